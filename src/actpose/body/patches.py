"""Small patches of the body's surface, on whichever side faces a camera."""

import math

import numpy as np

from actpose.body.kinematics import link_frames
from actpose.body.surface import BALL_COUNT, PART_BALLS, PARTS, SURFACE, place_balls
from actpose.body.vectors import Vector
from actpose.compiled import kernel

_ALONG = {
    "neck": (),
    "head": (0.3, 1.0),
    "belly": (0.2, 0.7),
    "chest": (0.3, 0.9),
    "collar": (0.5, 1.0),
    "upper_arm": (0.3, 0.6, 0.9),
    "forearm": (0.2, 0.55, 0.9),
    "hand": (0.5,),
    "thigh": (0.3, 0.6, 0.9),
    "shin": (0.15, 0.45, 0.75),
    "foot": (),
}
"""Shares of each part's length. The floor would pass for a foot, and the model's ankle does not bend."""
_SIDEWAYS = (-0.6, 0.0, 0.6)
"""Shares of the radius. Nearer to the outline, a reading may be blended with what lies behind."""
_PATCHES = [
    (part, along, sideways)
    for part, name in enumerate(PARTS)
    for along in _ALONG[name.removeprefix("left_").removeprefix("right_")]
    for sideways in _SIDEWAYS
]
PATCH_COUNT = len(_PATCHES)
PATCH_PARTS, PATCH_ALONG, PATCH_SIDEWAYS = map(np.array, zip(*_PATCHES))
PATCH_BALLS = PART_BALLS[PATCH_PARTS]
_SKIN = 0.01
"""Metres by which a patch may lie under another part, and still show."""
_FRINGE, _CLEARLY_BEFORE = 0.02, 0.08
"""Metres. A part that is clearly before a patch may hide it from a little beside, since no fit is exact."""


@kernel
def to_camera(camera_from_world: np.ndarray, balls: np.ndarray) -> None:
    """Move the balls (balls, 4) from the world to the optical frame."""
    for ball in range(len(balls)):
        x, y, z = balls[ball, 0], balls[ball, 1], balls[ball, 2]
        for axis in range(3):
            turned = camera_from_world[axis, 0] * x + camera_from_world[axis, 1] * y + camera_from_world[axis, 2] * z
            balls[ball, axis] = turned + camera_from_world[axis, 3]


@kernel
def balls_before(camera_from_world: np.ndarray, body: np.ndarray) -> np.ndarray:
    """(balls, 4) of one body, in the optical frame."""
    balls = np.empty((BALL_COUNT, 4))
    links, rotations = link_frames(body)
    place_balls(body, links, rotations, SURFACE, balls)
    to_camera(camera_from_world, balls)
    return balls


@kernel
def patch_on(balls: np.ndarray, patch: int) -> tuple[Vector, Vector]:
    """Its position and its outward normal, for balls in the optical frame."""
    first, second, along = PATCH_BALLS[patch, 0], PATCH_BALLS[patch, 1], PATCH_ALONG[patch]
    axis = balls[second, 0] - balls[first, 0], balls[second, 1] - balls[first, 1], balls[second, 2] - balls[first, 2]
    x, y, z = balls[first, 0] + along * axis[0], balls[first, 1] + along * axis[1], balls[first, 2] + along * axis[2]
    radius = (1 - along) * balls[first, 3] + along * balls[second, 3]

    side = _unit_cross(axis, (x, y, z))
    front = _unit_cross(axis, side)
    sideways = PATCH_SIDEWAYS[patch]
    forward = math.sqrt(1 - sideways**2)
    normal = (
        sideways * side[0] + forward * front[0],
        sideways * side[1] + forward * front[1],
        sideways * side[2] + forward * front[2],
    )
    return (x + radius * normal[0], y + radius * normal[1], z + radius * normal[2]), normal


@kernel
def is_covered(balls: np.ndarray, patch: int, point: Vector) -> bool:
    """Whether another part of the body is between the camera and the patch, which is at `point`."""
    across, down = point[0] / point[2], point[1] / point[2]
    for part in range(len(PART_BALLS)):
        if part == PATCH_PARTS[patch]:
            continue
        # Sheared so that the line of sight is the z axis.
        first, second = PART_BALLS[part, 0], PART_BALLS[part, 1]
        x, y = balls[first, 0] - across * balls[first, 2], balls[first, 1] - down * balls[first, 2]
        dx, dy = balls[second, 0] - across * balls[second, 2] - x, balls[second, 1] - down * balls[second, 2] - y
        along = min(max(-(x * dx + y * dy) / (dx * dx + dy * dy + 1e-9), 0.0), 1.0)
        squared = (x + along * dx) ** 2 + (y + along * dy) ** 2
        radius = (1 - along) * balls[first, 3] + along * balls[second, 3]
        if squared < (radius + _FRINGE) ** 2:
            lead = point[2] - (1 - along) * balls[first, 2] - along * balls[second, 2]
            if lead > _CLEARLY_BEFORE or (squared < radius**2 and lead + math.sqrt(radius**2 - squared) > _SKIN):
                return True
    return False


@kernel
def _unit_cross(a: Vector, b: Vector) -> Vector:
    x, y, z = a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
    length = math.sqrt(x * x + y * y + z * z) + 1e-12
    return x / length, y / length, z / length
