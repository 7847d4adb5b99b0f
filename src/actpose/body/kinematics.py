"""Forward kinematics and its Jacobian."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from actpose.body.skeleton import (
    JOINT_LINKS,
    LINK_COUNT,
    OFFSETS,
    PARAMETER_COUNT,
    PARENTS,
    RESTS,
    SLIDE_DIRECTIONS,
    SLIDES,
    TURNS,
)
from actpose.body.vectors import Vector
from actpose.compiled import kernel


def joint_positions(body: np.ndarray) -> np.ndarray:
    """(15, 3) in the order of `JOINTS`, for one vector of parameters."""
    return link_frames(body)[0][JOINT_LINKS]


def joint_orientations(body: np.ndarray) -> np.ndarray:
    """(15, 4) xyzw, as `records.Skeleton` defines them."""
    return Rotation.from_matrix(link_frames(body)[1][JOINT_LINKS]).as_quat()


@kernel
def link_frames(body: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every link's position (links, 3) and rotation (links, 3, 3) in the world."""
    positions, rotations = np.empty((LINK_COUNT, 3)), np.empty((LINK_COUNT, 3, 3))
    place_links(body, positions, rotations)
    return positions, rotations


@kernel
def place_links(body: np.ndarray, positions: np.ndarray, rotations: np.ndarray) -> None:
    """`link_frames` into given arrays, for the particle loop."""
    for link in range(LINK_COUNT):
        x, y, z = OFFSETS[link, 0], OFFSETS[link, 1], OFFSETS[link, 2]
        for slot in range(3):
            if SLIDES[link, slot] >= 0:
                length = body[SLIDES[link, slot]]
                x += length * SLIDE_DIRECTIONS[link, slot, 0]
                y += length * SLIDE_DIRECTIONS[link, slot, 1]
                z += length * SLIDE_DIRECTIONS[link, slot, 2]
        turn = _swing_and_twist(_angle(body, link, 0), _angle(body, link, 1), _angle(body, link, 2))
        parent = PARENTS[link]
        for row in range(3):
            a, b, c = _parent_row(rotations, link, row)
            positions[link, row] = a * x + b * y + c * z + (positions[parent, row] if parent >= 0 else 0.0)
            a, b, c = _at_rest(a, b, c, link)
            for column in range(3):
                rotations[link, row, column] = a * turn[column] + b * turn[3 + column] + c * turn[6 + column]


@kernel
def link_jacobians(body: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every link's position (links, 3), and its derivative by the parameters (links, 3, parameters)."""
    positions, rotations = link_frames(body)
    jacobians = np.zeros((LINK_COUNT, 3, PARAMETER_COUNT))
    axes = _turning_axes(body, rotations)
    for link in range(LINK_COUNT):
        mover = link
        while mover >= 0:
            for row in range(3):
                second, third = (row + 1) % 3, (row + 2) % 3
                lever_second = positions[link, second] - positions[mover, second]
                lever_third = positions[link, third] - positions[mover, third]
                a, b, c = _parent_row(rotations, mover, row)
                for slot in range(3):
                    if TURNS[mover, slot] >= 0:
                        swept = axes[mover, slot, second] * lever_third - axes[mover, slot, third] * lever_second
                        jacobians[link, row, TURNS[mover, slot]] = swept
                    if SLIDES[mover, slot] >= 0:
                        along = SLIDE_DIRECTIONS[mover, slot]
                        jacobians[link, row, SLIDES[mover, slot]] += a * along[0] + b * along[1] + c * along[2]
            mover = PARENTS[mover]
    return positions, jacobians


@kernel
def _angle(body: np.ndarray, link: int, axis: int) -> float:
    return body[TURNS[link, axis]] if TURNS[link, axis] >= 0 else 0.0


@kernel
def _parent_row(rotations: np.ndarray, link: int, row: int) -> Vector:
    parent = PARENTS[link]
    if parent < 0:
        return 1.0 * (row == 0), 1.0 * (row == 1), 1.0 * (row == 2)
    return rotations[parent, row, 0], rotations[parent, row, 1], rotations[parent, row, 2]


@kernel
def _at_rest(a: float, b: float, c: float, link: int) -> Vector:
    """A row vector times the link's rest rotation."""
    return (
        a * RESTS[link, 0, 0] + b * RESTS[link, 1, 0] + c * RESTS[link, 2, 0],
        a * RESTS[link, 0, 1] + b * RESTS[link, 1, 1] + c * RESTS[link, 2, 1],
        a * RESTS[link, 0, 2] + b * RESTS[link, 1, 2] + c * RESTS[link, 2, 2],
    )


@kernel
def _rodrigues_terms(x: float, y: float) -> Vector:
    """sin(t)/t, (1 - cos(t))/t^2 and (t - sin(t))/t^3, for the swing's angle t."""
    squared = x * x + y * y
    if squared < 1e-8:
        return 1.0, 0.5, 1 / 6
    angle = math.sqrt(squared)
    first = math.sin(angle) / angle
    return first, (1 - math.cos(angle)) / squared, (1 - first) / squared


@kernel
def _swing_and_twist(x: float, y: float, twist: float) -> tuple[float, ...]:
    """exp([x, y, 0]) exp([0, 0, twist]), row by row."""
    first, second, _ = _rodrigues_terms(x, y)
    cos, sin = (math.cos(twist), math.sin(twist)) if twist != 0 else (1.0, 0.0)
    xx, xy, yy = 1 - second * y * y, second * x * y, 1 - second * x * x
    xz, yz = first * y, -first * x
    return (
        xx * cos + xy * sin, xy * cos - xx * sin, xz,
        xy * cos + yy * sin, yy * cos - xy * sin, yz,
        -xz * cos - yz * sin, xz * sin - yz * cos, xx + yy - 1,
    )  # fmt: skip


@kernel
def _turning_axes(body: np.ndarray, rotations: np.ndarray) -> np.ndarray:
    """(links, 3, 3): the angular velocity in the world that each of a link's three angles causes."""
    axes = np.empty((LINK_COUNT, 3, 3))
    for link in range(LINK_COUNT):
        x, y = _angle(body, link, 0), _angle(body, link, 1)
        _, second, third = _rodrigues_terms(x, y)
        for row in range(3):
            a, b, c = _parent_row(rotations, link, row)
            a, b, c = _at_rest(a, b, c, link)
            # The first two columns of the left Jacobian of exp([x, y, 0]).
            axes[link, 0, row] = a * (1 - third * y * y) + b * third * x * y - c * second * y
            axes[link, 1, row] = a * third * x * y + b * (1 - third * x * x) + c * second * x
            axes[link, 2, row] = rotations[link, row, 2]
    return axes
