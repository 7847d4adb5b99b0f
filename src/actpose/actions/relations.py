"""The five relational pose features of Yao, Gall and Van Gool (equations 5 to 9).

They do not depend on heading or place. Three helper points stand beside the joints, so that the same five relations
also tell heights and upright directions. Lengths are divided by the body's size.
"""

import numpy as np

from actpose.body.joints import HIPS, JOINTS, NECK, PELVIS, SHOULDERS, SIDES, mirrored
from actpose.body.vectors import Vector, cross, dot
from actpose.compiled import kernel

KINDS = ("distance", "plane", "normal_plane", "velocity", "normal_velocity")
DISTANCE, PLANE, NORMAL_PLANE, VELOCITY, NORMAL_VELOCITY = range(len(KINDS))

ABOVE, BESIDE, FLOOR = range(len(JOINTS), len(JOINTS) + 3)
"""Above the pelvis; level with it on the person's left (in a picture: on the right); on the ground below it."""
POINTS = FLOOR + 1

TRUNK = (PELVIS, NECK, *HIPS, *SHOULDERS)

_USUAL_BONES = {
    ("shoulder", "elbow"): 0.28,
    ("elbow", "wrist"): 0.25,
    ("shoulder", "hip"): 0.50,
    ("hip", "knee"): 0.42,
    ("knee", "ankle"): 0.41,
}
_BONES = np.array([[JOINTS.index(f"{side}_{end}") for end in bone] for side in SIDES for bone in _USUAL_BONES])
_USUAL_LENGTHS = np.array([*_USUAL_BONES.values()] * len(SIDES))
_TWINS, _REFLECTION = np.array(mirrored(JOINTS)), np.array([-1.0, 1.0, 1.0])
_HELPER_REACH = 0.5
_SPEED_SCALE = 6.0
"""Metres a tick become 0.4 s worth of travel, which gives velocities the range of the other relations."""

MEMORY = 15
"""Earlier ticks that `measure` looks at: it averages the body's size over them, and no lag is longer."""


def mirror(poses: np.ndarray) -> np.ndarray:
    """The same motion done with the other side of the body."""
    return poses.take(_TWINS, axis=1) * _REFLECTION


def measure_sides(
    poses: np.ndarray, grounds: np.ndarray, relations: np.ndarray, first: int, flat: bool, two_sided: bool
) -> np.ndarray:
    """(sides, ticks, relations): `measure` of the poses and, if `two_sided`, of their mirror image too."""
    sides = (poses, mirror(poses)) if two_sided else (poses,)
    return np.array([measure(side, grounds, relations, first, flat) for side in sides])


@kernel
def measure(poses: np.ndarray, grounds: np.ndarray, relations: np.ndarray, first: int, flat: bool) -> np.ndarray:
    """Each relation's value at the ticks from `first` on; NaN where one of its joints is hidden.

    `poses` is (ticks, 15, 3), and `grounds` the heights of the ground under them. A relation is a row of kind, four
    points and a lag: the first point is taken now, and the others `lag` ticks ago.
    `flat` poses are pictures in the plane y = 0.
    """
    sizes = _sizes(poses)
    points = _with_helpers(poses, grounds, sizes, flat)
    values = np.full((len(poses) - first, len(relations)), np.nan, np.float32)
    for now in range(first, len(poses)):
        for index in range(len(relations)):
            values[now - first, index] = _relation(points, now, relations, index) / sizes[now]
    return values


@kernel
def _relation(points: np.ndarray, now: int, relations: np.ndarray, index: int) -> float:
    kind, joint, a = relations[index, 0], relations[index, 1], relations[index, 2]
    b, c, then = relations[index, 3], relations[index, 4], now - relations[index, 5]
    if then < 0 or (kind >= VELOCITY and now == 0):
        return np.nan
    if kind == DISTANCE:
        offset = _between(points, now, joint, then, a)
        return np.sqrt(dot(offset, offset))
    direction = _between(points, then, a, then, b)
    if kind in (PLANE, NORMAL_VELOCITY):
        direction = cross(direction, _between(points, then, c, then, b))
    if kind >= VELOCITY:
        along = _SPEED_SCALE * dot(_between(points, now, joint, now - 1, joint), direction)
    else:
        along = dot(_between(points, now, joint, then, c), direction)
    return along / np.sqrt(dot(direction, direction))


@kernel
def _sizes(poses: np.ndarray) -> np.ndarray:
    """The visible bones' length over a usual body's, in the last second; 1 where no bone is known."""
    lengths, usual = np.zeros(len(poses)), np.zeros(len(poses))
    for now in range(len(poses)):
        for bone in range(len(_BONES)):
            offset = _between(poses, now, _BONES[bone, 0], now, _BONES[bone, 1])
            if dot(offset, offset) > 0:
                lengths[now] += np.sqrt(dot(offset, offset))
                usual[now] += _USUAL_LENGTHS[bone]
    sizes = np.ones(len(poses))
    for now in range(len(poses)):
        recent = slice(max(now - MEMORY, 0), now + 1)
        if usual[recent].sum() > 0:
            sizes[now] = lengths[recent].sum() / usual[recent].sum()
    return sizes


@kernel
def _with_helpers(poses: np.ndarray, grounds: np.ndarray, sizes: np.ndarray, flat: bool) -> np.ndarray:
    points = np.empty((len(poses), POINTS, 3))
    for now in range(len(poses)):
        for axis in range(3):
            for joint in range(ABOVE):
                points[now, joint, axis] = poses[now, joint, axis]
            # Skeletons disagree on the pelvis and the neck far more than on the hips and the shoulders.
            for centre, (left, right) in ((PELVIS, HIPS), (NECK, SHOULDERS)):
                middle = (poses[now, left, axis] + poses[now, right, axis]) / 2
                if np.isfinite(middle):
                    points[now, centre, axis] = middle
            anchor = _first_known(points, now, axis)
            for helper in range(ABOVE, POINTS):
                points[now, helper, axis] = anchor
        x, y = (1.0, 0.0) if flat else _leftwards(poses, now)
        points[now, ABOVE, 2] += _HELPER_REACH * sizes[now]
        points[now, BESIDE, 0] += _HELPER_REACH * sizes[now] * x
        points[now, BESIDE, 1] += _HELPER_REACH * sizes[now] * y
        points[now, FLOOR, 2] = grounds[now]
    return points


@kernel
def _first_known(points: np.ndarray, now: int, axis: int) -> float:
    """The pelvis, or what stands in for it in a take without one."""
    for joint in range(ABOVE):
        if np.isfinite(points[now, joint, axis]):
            return points[now, joint, axis]
    return np.nan


@kernel
def _leftwards(poses: np.ndarray, now: int) -> tuple[float, float]:
    x = y = 0.0
    for left, right in (HIPS, SHOULDERS):
        across = _between(poses, now, left, now, right)
        if np.isfinite(across[0]):
            x, y = x + across[0], y + across[1]
    length = np.sqrt(x * x + y * y)
    return x / length, y / length


@kernel
def _between(points: np.ndarray, now: int, tip: int, then: int, base: int) -> Vector:
    return (
        points[now, tip, 0] - points[then, base, 0],
        points[now, tip, 1] - points[then, base, 1],
        points[now, tip, 2] - points[then, base, 2],
    )
