"""The energy of a body: a sum of terms for keypoints, their depths, the floor and the joint limits.

The particle search needs its value, and the polish its derivatives too. Errors are heavy-tailed, so each term is the
negative log of a Student's t.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from actpose.body.joints import KEYPOINTS, SIDES
from actpose.body.kinematics import add_limit_derivatives, limit_energy, link_jacobians, place_links
from actpose.body.skeleton import JOINT_LINKS, KEYPOINT_LINKS, LINK_COUNT, PARAMETER_COUNT
from actpose.compiled import kernel
from actpose.pose.rays import FACE, Rays

_FREEDOM = 4.0
_JOINT_ABOVE_FLOOR = 0.103
_NEAREST = 0.05
_KEYPOINT_TRUST = np.array([0.1] * FACE + [0.6 if name.endswith("hip") else 1.0 for name in KEYPOINTS[FACE:]])
"""Faces differ, and the model has only one. Hips lie deep under the clothes."""

# The network's depths err less along a bone than from end to end of the body.
_DEPTH_STEPS = [
    *(
        (f"{side}_{upper}", f"{side}_{lower}", error)
        for side in SIDES
        for upper, lower, error in [
            ("ear", "shoulder", 0.1),
            ("shoulder", "hip", 0.1),
            ("shoulder", "elbow", 0.06),
            ("elbow", "wrist", 0.06),
            ("hip", "knee", 0.07),
            ("knee", "ankle", 0.08),
        ]
    ),
    *((f"left_{part}", f"right_{part}", error) for part, error in [("ear", 0.04), ("shoulder", 0.05), ("hip", 0.04)]),
]
_STEP_ENDS = np.array([[KEYPOINTS.index(name) for name in step[:2]] for step in _DEPTH_STEPS])
_STEP_LINKS = KEYPOINT_LINKS[_STEP_ENDS]
_STEP_PRECISIONS = np.array([step[2] for step in _DEPTH_STEPS]) ** -2.0
_TOO_NEAR = np.array([{"elbow": 0.04, "wrist": 0.08, "knee": 0.02}.get(name.split("_")[-1], 0.0) for name in KEYPOINTS])
"""The network puts the limbs nearer to the camera than they are, whichever way the person faces."""


class Evidence(NamedTuple):
    """What the views of one frame say about one person."""

    origins: np.ndarray
    """(views, 17, 3)"""
    directions: np.ndarray
    precisions: np.ndarray
    """(views, 17); zero for a keypoint that is left out."""
    sights: np.ndarray
    """(views, 3) from each camera to the person."""
    steps: np.ndarray
    """(views, steps) differences in depth."""
    step_precisions: np.ndarray
    floor_precision: float
    """How firmly the lowest joint is held on the floor."""


def gather(
    views: Sequence[Rays],
    shifts: Sequence[np.ndarray],
    trusts: Sequence[float],
    pelvis: np.ndarray,
    depth_trust: float,
    floor: float,
) -> Evidence:
    """For each view, `shifts` (17, 3) moves the rays sideways and `trusts` scales their precision."""
    origins, directions = np.empty((2, len(views), len(KEYPOINTS), 3))
    precisions, sights = np.empty((len(views), len(KEYPOINTS))), np.empty((len(views), 3))
    steps, step_precisions = np.zeros((2, len(views), len(_STEP_ENDS)))
    for index, (view, shift, trust) in enumerate(zip(views, shifts, trusts)):
        centre = view.origin
        origins[index], directions[index], sights[index] = centre + shift, view.directions, pelvis - centre
        precisions[index] = view.precisions * _KEYPOINT_TRUST * trust
        if view.depths is not None:
            _fill_steps(view.depths, view.confidence, depth_trust * trust, steps[index], step_precisions[index])
    return Evidence(origins, directions, precisions, sights, steps, step_precisions, floor)


@kernel
def _fill_steps(
    depths: np.ndarray, confidence: np.ndarray, trust: float, steps: np.ndarray, precisions: np.ndarray
) -> None:
    for step, (start, end) in enumerate(_STEP_ENDS):
        steps[step] = depths[end] + _TOO_NEAR[end] - depths[start] - _TOO_NEAR[start]
        if np.isfinite(steps[step]):
            precisions[step] = trust * _STEP_PRECISIONS[step] * min(confidence[start], confidence[end]) ** 2


@kernel
def pose_energies(
    predicted: np.ndarray, joints: np.ndarray, joint_precisions: np.ndarray, fields: tuple, poses: np.ndarray
) -> np.ndarray:
    """The energy of each particle, with a term for motion that keeps unseen joints near the predicted `joints`.

    `fields` are those of an `Evidence`, since numba is slow to take a named tuple from Python.
    """
    positions, rotations = np.empty((LINK_COUNT, 3)), np.empty((LINK_COUNT, 3, 3))
    body, energies = predicted.copy(), np.empty(len(poses))
    for particle in range(len(poses)):
        for index in range(poses.shape[1]):
            body[index] = poses[particle, index]
        place_links(body, positions, rotations)
        motion = 1.0
        for joint, link in enumerate(JOINT_LINKS):
            apart = 0.0
            for axis in range(3):
                apart += (positions[link, axis] - joints[joint, axis]) ** 2
            motion *= 1 + apart * joint_precisions[joint]
        energies[particle] = energy(body, positions, Evidence(*fields)) + math.log(motion)
    return energies


@kernel
def energy(body: np.ndarray, positions: np.ndarray, evidence: Evidence) -> float:
    """`positions` are those of the body's links."""
    # The terms are logarithms, so multiply first and take one.
    total = limit_energy(body)
    for view in range(len(evidence.sights)):
        product, distance = 1.0, _length(evidence.sights[view])
        for keypoint, link in enumerate(KEYPOINT_LINKS):
            if evidence.precisions[view, keypoint] > 0:
                x, y, z, along = _off_ray(positions, link, evidence.origins, evidence.directions, view, keypoint)
                product *= _tail((x * x + y * y + z * z) * (distance / along) ** 2, evidence.precisions[view, keypoint])
        for step in range(len(_STEP_LINKS)):
            if evidence.step_precisions[view, step] > 0:
                error = _depth_step(positions, step, evidence.sights[view]) / distance - evidence.steps[view, step]
                product *= _tail(error**2, evidence.step_precisions[view, step])
        total += (_FREEDOM + 1) / 2 * math.log(product)
    clearance = positions[_lowest(positions), 2] - _JOINT_ABOVE_FLOOR
    if clearance < 0:  # People jump and climb, but nobody sinks into the floor.
        return total + clearance**2 * _weight(0.0, evidence.floor_precision, 0.0) / 2
    return total + (_FREEDOM + 1) / 2 * math.log(_tail(clearance**2, evidence.floor_precision))


@kernel
def derivatives(body: np.ndarray, evidence: Evidence, slack: float) -> tuple[np.ndarray, np.ndarray]:
    """The energy's gradient and Gauss-Newton Hessian. With `slack`, errors of that many metres are no outliers yet."""
    positions, jacobians = link_jacobians(body)
    gradient, hessian = np.zeros(PARAMETER_COUNT), np.zeros((PARAMETER_COUNT, PARAMETER_COUNT))
    add_limit_derivatives(body, gradient, hessian)
    _add_keypoints(positions, jacobians, evidence, slack, gradient, hessian)
    row = np.empty(PARAMETER_COUNT)
    for view in range(len(evidence.sights)):
        sight, distance = evidence.sights[view], _length(evidence.sights[view])
        for step in range(len(_STEP_LINKS)):
            if evidence.step_precisions[view, step] > 0:
                for index in range(PARAMETER_COUNT):
                    row[index] = _depth_step(jacobians[:, :, index], step, sight) / distance
                error = _depth_step(positions, step, sight) / distance - evidence.steps[view, step]
                weight = _weight(error**2, evidence.step_precisions[view, step], slack)
                _add_row(row, weight * error, weight, gradient, hessian)
    lowest = _lowest(positions)
    clearance = positions[lowest, 2] - _JOINT_ABOVE_FLOOR
    weight = _weight(max(clearance, 0.0) ** 2, evidence.floor_precision, slack)
    _add_row(jacobians[lowest, 2], weight * clearance, weight, gradient, hessian)
    return gradient, hessian


@kernel
def _add_keypoints(
    positions: np.ndarray,
    jacobians: np.ndarray,
    evidence: Evidence,
    slack: float,
    gradient: np.ndarray,
    hessian: np.ndarray,
) -> None:
    """Sum the views in the three dimensions of each keypoint first, so that more views cost next to nothing."""
    pull, stiffness, away = np.empty(3), np.empty((3, 3)), np.empty(3)
    for keypoint, link in enumerate(KEYPOINT_LINKS):
        pull[:], stiffness[:] = 0.0, 0.0
        for view in range(len(evidence.sights)):
            if evidence.precisions[view, keypoint] > 0:
                x, y, z, along = _off_ray(positions, link, evidence.origins, evidence.directions, view, keypoint)
                apart, zoom = x * x + y * y + z * z, (_length(evidence.sights[view]) / along) ** 2
                weight = zoom * _weight(apart * zoom, evidence.precisions[view, keypoint], slack)
                for axis, off in enumerate((x, y, z)):
                    pull[axis] += weight * (off - evidence.directions[view, keypoint, axis] * apart / along)
                    away[axis] = off + along * evidence.directions[view, keypoint, axis]
                for i in range(3):
                    for j in range(3):
                        stiffness[i, j] += weight * ((i == j) - away[i] * away[j] / (apart + along**2))
        for i in range(3):
            for first in range(PARAMETER_COUNT):
                slopes = jacobians[link, :, first]
                if slopes[0] != 0 or slopes[1] != 0 or slopes[2] != 0:
                    gradient[first] += pull[i] * slopes[i]
                    factor = stiffness[i, 0] * slopes[0] + stiffness[i, 1] * slopes[1] + stiffness[i, 2] * slopes[2]
                    for second in range(PARAMETER_COUNT):
                        hessian[first, second] += factor * jacobians[link, i, second]


@kernel
def _add_row(row: np.ndarray, pull: float, weight: float, gradient: np.ndarray, hessian: np.ndarray) -> None:
    for first in range(PARAMETER_COUNT):
        if row[first] != 0:
            gradient[first] += pull * row[first]
            for second in range(PARAMETER_COUNT):
                hessian[first, second] += weight * row[first] * row[second]


@kernel
def _off_ray(
    positions: np.ndarray, link: int, origins: np.ndarray, directions: np.ndarray, view: int, keypoint: int
) -> tuple[float, float, float, float]:
    """The link's offset from the ray, and its distance along it."""
    x = positions[link, 0] - origins[view, keypoint, 0]
    y = positions[link, 1] - origins[view, keypoint, 1]
    z = positions[link, 2] - origins[view, keypoint, 2]
    dx, dy, dz = directions[view, keypoint, 0], directions[view, keypoint, 1], directions[view, keypoint, 2]
    along = max(x * dx + y * dy + z * dz, _NEAREST)
    return x - along * dx, y - along * dy, z - along * dz, along


@kernel
def _depth_step(positions: np.ndarray, step: int, sight: np.ndarray) -> float:
    total = 0.0
    for axis in range(3):
        total += sight[axis] * (positions[_STEP_LINKS[step, 1], axis] - positions[_STEP_LINKS[step, 0], axis])
    return total


@kernel
def _lowest(positions: np.ndarray) -> int:
    lowest = JOINT_LINKS[0]
    for link in JOINT_LINKS:
        if positions[link, 2] < positions[lowest, 2]:
            lowest = link
    return lowest


@kernel
def _length(vector: np.ndarray) -> float:
    return math.sqrt(vector[0] ** 2 + vector[1] ** 2 + vector[2] ** 2)


@kernel
def _tail(squared_error: float, precision: float) -> float:
    return 1 + squared_error * precision / _FREEDOM


@kernel
def _weight(squared_error: float, precision: float, slack: float) -> float:
    """The precision of the Gaussian that has the t's slope at this error."""
    return (_FREEDOM + 1) / _FREEDOM * precision / _tail(squared_error, precision / (1 + slack**2 * precision))
