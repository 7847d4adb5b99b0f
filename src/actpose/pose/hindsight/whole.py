"""A person's whole motion, from overlapping stretches, so that only one stretch's cost terms are kept at a time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from actpose.body.kinematics import joint_positions
from actpose.body.skeleton import HEADING, LENGTHS, POSE, SPREAD, TRAITS, USUAL
from actpose.pose.costs.limits import Limits
from actpose.pose.costs.motion import whole_turns
from actpose.pose.gaussian import Gaussian
from actpose.pose.hindsight.fit import Fitted, fit_stretch
from actpose.pose.problem import Problem, Solution
from actpose.records import Motion

_STRETCH, _OVERLAP = 600, 100
"""Frames. Each stretch keeps the nearer half of an overlap."""
_LEAST_FRAMES = 3
_PROPORTIONS_WEIGHT = 16.0
"""A detector errs alike in every frame, so the frames overstate what they know of a body's proportions."""
_STATURE = TRAITS[0, LENGTHS]
_USUAL_LENGTHS = Gaussian(
    USUAL[LENGTHS], np.linalg.inv(np.diag(SPREAD[LENGTHS] ** 2 / _PROPORTIONS_WEIGHT) + np.outer(_STATURE, _STATURE))
)
_LONGEST_GAP = 1.5
"""Seconds without a fit that are filled from both sides."""
_BRIDGE_SECONDS = 0.06
"""Between the frames that are put into a gap."""
TIME_ROUNDING = 1e-4
"""Seconds to which a take stores its times."""


class PersonMotion:
    """What was seen under one id."""

    def __init__(self) -> None:
        self.stretches: list[Fitted] = []
        self.lengths = _USUAL_LENGTHS
        self._problems: list[Problem] = []
        self._solutions: list[Solution] = []
        self._done = 0
        """So many of those frames are in a stretch already."""

    def remember(self, problem: Problem, solution: Solution) -> None:
        self.end_if_absent(problem.stamp)
        gap = problem.stamp - self._problems[-1].stamp if self._problems else 0.0
        if gap >= 2 * _BRIDGE_SECONDS:
            problem = replace(problem, is_fresh=False, seconds=gap)
            self._bridge(problem, solution)
        self._add(problem, solution)

    def end_if_absent(self, stamp: float) -> bool:
        """After a long gap, fit the rest, which frees its memory. False if it is too early for that."""
        if self._problems and stamp - self._problems[-1].stamp < _LONGEST_GAP:
            return False
        if len(self._problems) >= _LEAST_FRAMES:
            self._fit(len(self._problems))
        self._problems, self._solutions, self._done = [], [], 0
        return True

    def _bridge(self, problem: Problem, solution: Solution) -> None:
        """Frames without cues across a gap, so that the legs go on walking through it."""
        earlier = self._solutions[-1].posterior.mean
        change = solution.posterior.mean - earlier
        change[HEADING] -= whole_turns(change[HEADING])
        unseen = replace(problem, measurements=(), priors={Limits.of: 1.0}, seconds=_BRIDGE_SECONDS)
        count = int(problem.seconds / _BRIDGE_SECONDS)
        for share in np.arange(1, count) / count:
            stamp = problem.stamp - (1 - share) * problem.seconds
            posterior = solution.posterior._replace(mean=earlier + share * change)
            self._add(replace(unseen, stamp=stamp), Solution(posterior))

    def _add(self, problem: Problem, solution: Solution) -> None:
        self._problems.append(problem)
        self._solutions.append(solution)
        if len(self._problems) == _STRETCH:
            self._fit(_STRETCH - _OVERLAP // 2)
            del self._problems[:-_OVERLAP], self._solutions[:-_OVERLAP]
            self._done = _OVERLAP // 2

    def _fit(self, until: int) -> None:
        fitted, self.lengths = fit_stretch(self._problems, self._solutions, self.lengths)
        self.stretches.append(Fitted(*(rows[self._done : until] for rows in fitted)))


def refitted(motion: Motion, parts: Sequence[PersonMotion]) -> np.ndarray:
    """The positions of a person's motion as it was reported, from all ids that they have had."""
    if not any(part.stretches for part in parts):
        return motion.positions.copy()
    stamps, bodies = _in_one_size(parts)
    times = motion.times.clip(stamps[0], stamps[-1])
    between = np.column_stack([np.interp(times, stamps, values) for values in bodies.T])
    positions = np.array([joint_positions(body) for body in between])

    before = (stamps.searchsorted(motion.times + TIME_ROUNDING) - 1).clip(0)
    is_fitted = np.abs(motion.times - stamps[before]) < TIME_ROUNDING
    is_enclosed = (np.diff(stamps, append=np.inf)[before] < _LONGEST_GAP) & (motion.times > stamps[0])
    is_known = is_fitted | is_enclosed
    # Nothing follows on a last prediction. It is only moved along with the frame that it started from.
    source = np.maximum.accumulate(np.where(is_known, np.arange(len(times)), -1))
    corrections = (positions - motion.positions)[source]
    return motion.positions + np.where(source[:, None, None] < 0, 0.0, corrections)


def _in_one_size(parts: Sequence[PersonMotion]) -> tuple[np.ndarray, np.ndarray]:
    """Rising stamps, and their bodies."""
    # Each part's posterior holds the prior, which must count once.
    shares = [(1, part.lengths) for part in parts] + [(1 - len(parts), _USUAL_LENGTHS)]
    precision = np.sum([count * own.precision for count, own in shares], axis=0)
    information = np.sum([count * own.precision @ own.mean for count, own in shares], axis=0)
    lengths = np.linalg.solve(precision, information)

    resized = []
    stretches = [stretch for part in parts for stretch in part.stretches]
    for stretch in stretches:
        own = stretch.bodies.copy()
        own[:, POSE] += stretch.following @ (lengths - own[0, LENGTHS])
        own[:, LENGTHS] = lengths
        resized.append(own)
    stamps, order = np.unique(np.concatenate([stretch.stamps for stretch in stretches]), return_index=True)
    bodies = np.concatenate(resized)[order]
    bodies[:, HEADING] = np.unwrap(bodies[:, HEADING])
    return stamps, bodies
