"""A stretch of frames fitted at once: their own cost terms, smooth motion, contacts, and one body size."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from actpose.body.skeleton import HEADING, JOINT_LINKS, LENGTHS, PLACE_COUNT, POSE, POSTURE, SPREAD
from actpose.pose.contacts import HELD_JOINTS, Contacts
from actpose.pose.costs.posture import expected_posture
from actpose.pose.costs.student import FREEDOM
from actpose.pose.costs.term import Term
from actpose.pose.gaussian import Gaussian
from actpose.pose.hindsight.chain import FREE, Chain
from actpose.pose.hindsight.flips import without_flips
from actpose.pose.problem import Problem, Solution
from actpose.pose.solvers.gauss_newton import linearise
from actpose.pose.tracks.filter import joint_noise

_ROUNDS = ((0.05, 0.02), (0.0, 0.0, 0.0))
"""Robust scales in metres, one for each step. Each round reads the cues and chooses the postures anew."""
_LONGEST_STEP = 0.4
"""Radians or metres, beyond which the linearisation is of no use."""
_WANDER = 4.0 * np.concatenate([np.ones(PLACE_COUNT), SPREAD[POSTURE]])
"""Radians or metres in a second. It bounds the angles that move no joint."""
_LABEL_LAG = 0.45
"""Seconds by which live labels follow the motion."""
_SHORTEST_INTERVAL = 2e-3
"""Seconds. Stamps may repeat."""


class Fitted(NamedTuple):
    stamps: np.ndarray
    bodies: np.ndarray
    following: np.ndarray
    """(frames, POSE_COUNT, lengths): how the poses would change with other lengths."""


class _Joints(NamedTuple):
    positions: np.ndarray
    """(frames, 15, 3)"""
    slopes: np.ndarray
    """(frames, 15, 3, free)"""


def fit_stretch(
    problems: Sequence[Problem], solutions: Sequence[Solution], lengths: Gaussian
) -> tuple[Fitted, Gaussian]:
    """From at least three frames as they were tracked, and a prior on the lengths. Also gives their posterior."""
    stamps = np.array([problem.stamp for problem in problems])
    seconds = np.diff(stamps).clip(_SHORTEST_INTERVAL)
    labelled_at = stamps.searchsorted(stamps + _LABEL_LAG).clip(max=len(stamps) - 1)
    problems = [replace(own, action_prior=problems[later].action_prior) for own, later in zip(problems, labelled_at)]
    contacts = [problem.contacts() for problem in problems[1:]]
    seen = np.array([solution.seen for solution in solutions])

    bodies = without_flips(problems, np.array([solution.posterior.mean for solution in solutions]))
    bodies[:, HEADING] = np.unwrap(bodies[:, HEADING])
    bodies[:, LENGTHS] = np.median(bodies[:, LENGTHS], axis=0)
    for robust_scales in _ROUNDS:
        terms = [_terms(problem, body) for problem, body in zip(problems, bodies)]
        for robust_scale in robust_scales:
            chain, joints = _linearised(terms, bodies, robust_scale)
            chain.add_random_walk(bodies[:, POSE], _WANDER**-2 / seconds[:, None])
            _add_accelerations(chain, joints, seconds)
            _add_contacts(chain, joints, seconds, contacts, bodies[:, HEADING], seen)

            step = chain.solve(lengths._replace(mean=lengths.mean - bodies[0, LENGTHS]))
            longest = np.abs(step.poses).max(axis=1, keepdims=True)
            bodies[:, POSE] += step.poses * _LONGEST_STEP / longest.clip(_LONGEST_STEP)
            bodies[:, LENGTHS] += step.lengths.mean
    fitted = Fitted(stamps, bodies, step.following.astype(np.float32))
    return fitted, step.lengths._replace(mean=bodies[0, LENGTHS].copy())


def _terms(problem: Problem, body: np.ndarray) -> list[Term]:
    terms = problem.terms(body)
    if problem.library.manifolds:
        terms.append(expected_posture(problem, problem.expectation(body).posture))
    return terms


def _linearised(terms: Sequence[list[Term]], bodies: np.ndarray, robust_scale: float) -> tuple[Chain, _Joints]:
    chain, shape = Chain(len(bodies)), (len(bodies), len(JOINT_LINKS), 3)
    joints = _Joints(np.empty(shape), np.empty((*shape, FREE.stop)))
    for frame, body in enumerate(bodies):
        at = linearise(terms[frame], body, robust_scale)
        chain.gradients[frame] += at.gradient[FREE]
        chain.hessians[0, frame] += at.hessian[FREE, FREE]
        joints.positions[frame] = at.links[JOINT_LINKS]
        joints.slopes[frame] = at.jacobians[JOINT_LINKS, :, FREE]
    return chain, joints


def _add_accelerations(chain: Chain, joints: _Joints, seconds: np.ndarray) -> None:
    """With the filter's process noise, and heavy tails for impacts."""
    velocities = np.diff(joints.positions, axis=0) / seconds[:, None, None]
    changes = np.diff(velocities, axis=0)
    intervals = (seconds[1:] + seconds[:-1]) / 2
    variances = joint_noise((velocities[1:] + velocities[:-1]) / 2) ** 2 * intervals[:, None]
    variances += (changes**2).mean(axis=2) / FREEDOM
    whitening = variances[..., None] ** -0.5

    before = (whitening / seconds[:-1, None, None])[..., None]
    after = (whitening / seconds[1:, None, None])[..., None]
    slopes = before * joints.slopes[:-2], -(before + after) * joints.slopes[1:-1], after * joints.slopes[2:]
    chain.add(whitening * changes, slopes)


def _add_contacts(
    chain: Chain,
    joints: _Joints,
    seconds: np.ndarray,
    contacts: Sequence[Contacts | None],
    headings: np.ndarray,
    seen: np.ndarray,
) -> None:
    steps = np.diff(joints.positions, axis=0)
    whitening = np.zeros((len(steps), len(HELD_JOINTS), 2, 3))
    for frame, own in enumerate(contacts):
        if own:
            velocities, stays_seen = steps[frame] / seconds[frame], seen[frame] & seen[frame + 1]
            whitening[frame] = own.whitening(velocities, headings[frame], stays_seen) / np.sqrt(seconds[frame])
    slopes = joints.slopes[:, HELD_JOINTS]
    chain.add(whitening @ steps[:, HELD_JOINTS, :, None], (-whitening @ slopes[:-1], whitening @ slopes[1:]))
