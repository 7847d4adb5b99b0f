"""Jumps by inverse kinematics: to a pixel drawn from a proposal map (section 4.2), or to the other depth.

Each changes the body in place and returns log(q(back) / q(forth)), with both densities taken over the angles.
A bone's direction has the density sin(swing) / swing over its swing, and a lower bone's sin(bend) over twist and bend.
`links` and `rotations` are those of the body before the jump.
"""

import math
from typing import NamedTuple

import numpy as np

from actpose.body.joints import JOINTS, SIDES
from actpose.body.skeleton import HIGH, JOINT_LINKS, LINK_INDEX, PARENTS, RESTS, TURNS
from actpose.body.vectors import Vector, dot
from actpose.compiled import kernel
from actpose.records.components import MAP_STEP, MAPS, PersonWindow

LIMBS = np.array(
    [
        [LINK_INDEX[f"{side}_{part}"] for part in parts]
        for side in SIDES
        for parts in (("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle"))
    ]
)
"""Each limb's root, middle and end."""
_PLACES_IN_LIMBS = np.array([[*np.argwhere(link == LIMBS), (0, 0)][0] for link in JOINT_LINKS])
_JUMPING = np.repeat(np.arange(len(JOINTS)), np.array([1, 4, 12])[_PLACES_IN_LIMBS[:, 1]])
"""Hands and feet get lost most often."""
_DEPTH_STEP = 0.1
_MAP_OF_JOINT = [MAPS.index(name.split("_")[-1]) for name in JOINTS]
_MAP_FLOOR = 0.2
"""The share of each map that is uniform, without which a jump from a place with no cue could have no way back."""


class Maps(NamedTuple):
    """Where each joint may be."""

    running: np.ndarray
    """(joints, cells): the running sum of each map's probabilities, row after row."""
    columns: int
    cell_from_world: np.ndarray
    """(3, 4). The third row gives the depth; cell (0, 0) reaches from 0 to 1."""
    world_from_cell: np.ndarray
    """(3, 4) the inverse, from (column * depth, row * depth, depth, 1)."""


def maps_of(window: PersonWindow) -> Maps:
    maps = window.proposals.reshape(len(MAPS), -1) + 1e-6
    running = np.cumsum(maps + _MAP_FLOOR * maps.mean(axis=1, keepdims=True), axis=1)
    cell_from_world = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, MAP_STEP]]) / MAP_STEP @ window.projection
    world_from_cell = np.linalg.inv(np.vstack([cell_from_world, (0, 0, 0, 1)]))[:3]
    return Maps((running / running[:, -1:])[_MAP_OF_JOINT], window.proposals.shape[2], cell_from_world, world_from_cell)


@kernel
def jump_to_map(
    body: np.ndarray, links: np.ndarray, rotations: np.ndarray, maps: Maps, random: np.random.Generator
) -> float:
    """A wrist or ankle bends its limb, an elbow or knee swings it, and a joint of the trunk takes the body along."""
    joint = _JUMPING[int(random.random() * len(_JUMPING))]
    limb, place = _PLACES_IN_LIMBS[joint]
    old = _point(links, JOINT_LINKS[joint])
    x, y, depth = _transformed(maps.cell_from_world, old)
    back = _density(maps, joint, x / depth, y / depth)
    cell = min(np.searchsorted(maps.running[joint], random.random()), maps.running.shape[1] - 1)
    column, row = cell % maps.columns + random.random(), cell // maps.columns + random.random()
    ratio = back / _density(maps, joint, column, row)

    origin = _transformed(maps.world_from_cell, (0.0, 0.0, 0.0))
    ray = _moved(_transformed(maps.world_from_cell, (column, row, 1.0)), origin, -1.0)
    if place == 0:
        for axis, shift in enumerate(_moved(_moved(origin, ray, depth), old, -1.0)):
            body[axis] += shift
    elif place == 1:
        root = _point(links, LIMBS[limb, 0])
        bone, away = _moved(old, root, -1.0), _moved(origin, root, -1.0)
        half_chord = math.sqrt(dot(away, ray) ** 2 - dot(ray, ray) * (dot(away, away) - dot(bone, bone)))
        new_depth = (math.copysign(half_chord, random.random() - 0.5) - dot(away, ray)) / dot(ray, ray)
        # A cell covers more of the sphere where its ray only grazes it.
        ratio *= abs(dot(bone, _moved(old, origin, -1.0))) / depth**3 * new_depth**2 / half_chord
        ratio *= _point_upper(body, rotations, limb, _moved(away, ray, new_depth))
    else:
        new_depth = depth + _DEPTH_STEP * random.standard_normal()
        ratio *= (new_depth / depth) ** 2 * _reach(body, links, rotations, limb, _moved(origin, ray, new_depth))
    return math.log(ratio)


@kernel
def flip_limb(
    body: np.ndarray, links: np.ndarray, rotations: np.ndarray, eye: np.ndarray, random: np.random.Generator
) -> float:
    """A limb's upper or lower bone, or both, point away from the camera instead of towards it, or the reverse."""
    limb, which = int(random.random() * len(LIMBS)), int(random.random() * 3)
    root, middle, end = _point(links, LIMBS[limb, 0]), _point(links, LIMBS[limb, 1]), _point(links, LIMBS[limb, 2])
    sight = _unit(_moved(root, (eye[0], eye[1], eye[2]), -1.0))
    upper, lower = _moved(middle, root, -1.0), _moved(end, middle, -1.0)
    upper, lower = _reflected(upper, sight) if which != 0 else upper, _reflected(lower, sight) if which != 1 else lower
    return math.log(_point_limb(body, rotations, limb, upper, lower))


@kernel
def _reach(body: np.ndarray, links: np.ndarray, rotations: np.ndarray, limb: int, target: Vector) -> float:
    """Put the limb's end on `target`, bent to the same side as before. NaN if it is out of reach."""
    root, middle, end = _point(links, LIMBS[limb, 0]), _point(links, LIMBS[limb, 1]), _point(links, LIMBS[limb, 2])
    upper, lower = _moved(middle, root, -1.0), _moved(end, middle, -1.0)
    old, new = _moved(end, root, -1.0), _moved(target, root, -1.0)
    old_length, length = math.sqrt(dot(old, old)), math.sqrt(dot(new, new))
    old, direction = _unit(old), _unit(new)
    # The least rotation between the two directions, which is its own way back.
    side = _reflected(_unit(_moved(upper, old, -dot(upper, old))), _unit(_moved(old, direction, 1.0)))
    along = (length**2 + dot(upper, upper) - dot(lower, lower)) / (2 * length)
    upper = _moved(_moved((0.0, 0.0, 0.0), direction, along), side, math.sqrt(dot(upper, upper) - along**2))
    return old_length / length * _point_limb(body, rotations, limb, upper, _moved(new, upper, -1.0))


@kernel
def _point_limb(body: np.ndarray, rotations: np.ndarray, limb: int, upper: Vector, lower: Vector) -> float:
    """Turn both bones into these directions. Returns the directions' density before, over that after."""
    ratio = _point_upper(body, rotations, limb, upper)
    root, bend = LIMBS[limb, 0], TURNS[LIMBS[limb, 1], 1]
    # Undo the swing, which is the least rotation from straight down to the upper bone.
    halfway = _unit(_moved(_at_rest(rotations, root, upper), (0.0, 0.0, -1.0), 1.0))
    x, y, z = _reflected(_at_rest(rotations, root, lower), halfway)
    way = 1.0 if HIGH[bend] > 0 else -1.0
    before = math.sin(body[bend])
    body[TURNS[root, 2]], body[bend] = math.atan2(-way * y, -way * x), way * math.acos(z)
    return ratio * before / math.sin(body[bend])


@kernel
def _point_upper(body: np.ndarray, rotations: np.ndarray, limb: int, direction: Vector) -> float:
    root = LIMBS[limb, 0]
    x, y, z = _at_rest(rotations, root, direction)
    before, swing = math.hypot(body[TURNS[root, 0]], body[TURNS[root, 1]]), math.acos(-z)
    stretch = swing / math.sin(swing)
    body[TURNS[root, 0]], body[TURNS[root, 1]] = y * stretch, -x * stretch
    return math.sin(before) / before * stretch


@kernel
def _at_rest(rotations: np.ndarray, link: int, direction: Vector) -> Vector:
    """A direction of the world as a unit vector in the frame that the link has before it turns."""
    return _unit(_unrotated(RESTS[link], _unrotated(rotations[PARENTS[link]], direction)))


@kernel
def _density(maps: Maps, joint: int, column: float, row: float) -> float:
    if not (0 <= column < maps.columns and 0 <= row < maps.running.shape[1] // maps.columns):
        return 0.0
    cell = int(row) * maps.columns + int(column)
    return maps.running[joint, cell] - (maps.running[joint, cell - 1] if cell else 0.0)


@kernel
def _point(links: np.ndarray, link: int) -> Vector:
    return links[link, 0], links[link, 1], links[link, 2]


@kernel
def _transformed(matrix: np.ndarray, point: Vector) -> Vector:
    x, y, z = dot(_point(matrix, 0), point), dot(_point(matrix, 1), point), dot(_point(matrix, 2), point)
    return x + matrix[0, 3], y + matrix[1, 3], z + matrix[2, 3]


@kernel
def _unrotated(rotation: np.ndarray, vector: Vector) -> Vector:
    return dot(_point(rotation.T, 0), vector), dot(_point(rotation.T, 1), vector), dot(_point(rotation.T, 2), vector)


@kernel
def _moved(point: Vector, step: Vector, times: float) -> Vector:
    return point[0] + times * step[0], point[1] + times * step[1], point[2] + times * step[2]


@kernel
def _reflected(vector: Vector, normal: Vector) -> Vector:
    return _moved(vector, normal, -2 * dot(vector, normal))


@kernel
def _unit(vector: Vector) -> Vector:
    return _moved((0.0, 0.0, 0.0), vector, 1 / math.sqrt(dot(vector, vector)))
