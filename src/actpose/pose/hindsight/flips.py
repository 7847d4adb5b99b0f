"""Front and back, and left and right, with hindsight.

The tracker starts afresh when it finds that it has had them the wrong way round, which leaves the frames before wrong.
So the body is tracked backwards from each fresh start, until it meets the earlier result. That also passes over a run
in which the detector erred, and the tracker gave in to it.
"""

from collections.abc import Sequence

import numpy as np

from actpose.body.kinematics import joint_positions
from actpose.body.skeleton import PLACE_COUNT, POSE, POSTURE, SPREAD
from actpose.pose.costs.motion import Motion
from actpose.pose.costs.term import Term
from actpose.pose.gaussian import Gaussian
from actpose.pose.problem import Problem
from actpose.pose.solvers.gauss_newton import minimise

_SAME_POSE = 0.15
"""Metres within which all joints of two fits lie, when they have met."""
_LONGEST_FLIP = 4.0
"""Seconds. What has stood for longer has been borne out by the detector, and stays."""
_WANDER = np.concatenate([np.ones(PLACE_COUNT), SPREAD[POSTURE]])
"""Radians or metres in a second. The sweeps know no velocities, and leave the finer work to the whole fit."""
_SHORTEST_INTERVAL = 0.01
"""Seconds. Stamps may repeat."""
_ROBUST_SCALES = (0.15, 0.08, 0.02, 0.0)


def without_flips(problems: Sequence[Problem], bodies: np.ndarray) -> np.ndarray:
    """`bodies` (frames, parameters) are as they were tracked."""
    mended = bodies.copy()
    for start in range(len(problems) - 1, 0, -1):
        if problems[start].is_fresh:
            found = _tracked_back(problems, mended, start)
            mended[start - len(found) : start] = np.reshape(found[::-1], (-1, bodies.shape[1]))
    return mended


def _tracked_back(problems: Sequence[Problem], bodies: np.ndarray, start: int) -> list[np.ndarray]:
    """Bodies for the frames before `start`, latest first, as far as they differ from `bodies`."""
    body, found = bodies[start], list[np.ndarray]()
    for frame in range(start - 1, -1, -1):
        problem = problems[frame]
        if problems[start].stamp - problem.stamp > _LONGEST_FLIP:
            return []
        precisions = np.ones(len(body))
        precisions[POSE] = _WANDER**-2 / max(problems[frame + 1].stamp - problem.stamp, _SHORTEST_INTERVAL)
        terms: list[Term] = [*problem.terms(body), Motion.of(Gaussian(body, np.diag(precisions)))]
        body = minimise(terms, body, _ROBUST_SCALES, POSE).mean
        apart = np.linalg.norm(joint_positions(body) - joint_positions(bodies[frame]), axis=1)
        if not problem.measurements or apart.max() < _SAME_POSE:
            return found
        found.append(body)
    # The two never met, so the longer one is believed.
    return found if start <= len(problems) - start else []
