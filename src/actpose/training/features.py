"""The pool of relations and windows from which a forest's nodes choose their tests."""

from typing import NamedTuple

import numpy as np

from actpose.actions.recogniser import ARM
from actpose.actions.relations import (
    ABOVE,
    BESIDE,
    DISTANCE,
    FLOOR,
    KINDS,
    MEMORY,
    NORMAL_PLANE,
    NORMAL_VELOCITY,
    PLANE,
    VELOCITY,
    measure,
)
from actpose.actions.windows import AT_PEAK, CHANGE, CIRCLING, HIGHEST, LOWEST, MEAN, RANGE, TOGETHER, TRAVEL
from actpose.body.joints import (
    ANKLES,
    HEAD,
    HIPS,
    JOINT_PARENTS,
    JOINTS,
    KNEES,
    NECK,
    PELVIS,
    SHOULDERS,
    WRISTS,
    mirrored,
)
from actpose.errors import InputError

WINDOWS_3D = np.array(
    [
        *[(MEAN, *ages) for ages in ((0, 2), (2, 5), (5, 9), (9, 15), (15, 25), (0, 15), (0, 45))],
        *[(statistic, 0, age) for statistic in (LOWEST, HIGHEST) for age in (8, 18, 45)],
        *[(statistic, 0, age) for statistic in (RANGE, TRAVEL) for age in (8, 20)],
        *[(CHANGE, 0, age) for age in (6, 14, 30)],
        *[(statistic, 0, age) for statistic in (TOGETHER, AT_PEAK) for age in (12, 24, 45)],
        *[(CIRCLING, 0, age) for age in (8, 14, 22, 32, 45)],
    ]
)
WINDOWS_2D = np.array(
    [
        *[(MEAN, *ages) for ages in ((0, 3), (3, 7), (7, 15))],
        *[(statistic, 0, 15) for statistic in (LOWEST, HIGHEST, RANGE, TRAVEL)],
        (RANGE, 0, 7),
        *[(CHANGE, 0, age) for age in (8, 20)],
    ]
)

WINDOWS_ARM = np.array(
    [
        *[(MEAN, *ages) for ages in ((0, 2), (2, 5), (5, 9), (9, 15), (0, 8), (0, 24))],
        *[(statistic, 0, age) for statistic in (LOWEST, HIGHEST) for age in (6, 12, 30)],
        *[(statistic, 0, age) for statistic in (RANGE, TRAVEL) for age in (5, 9, 18)],
        *[(CHANGE, 0, age) for age in (4, 10, 24)],
        *[(statistic, 0, age) for statistic in (TOGETHER, AT_PEAK, CIRCLING) for age in (10, 20, 36)],
    ]
)

_RELATIONS, _FEW_RELATIONS = 192, 96
"""For the whole body in 3D; for an arm or a picture."""
_FLAT_KINDS = ("distance", "normal_plane", "normal_plane", "velocity")
_WEIGHT_OF_PART = {"wrist": 4, "elbow": 2, "ankle": 1.5, "shoulder": 0.4, "hip": 0.2}
_WEIGHTS = np.array([_WEIGHT_OF_PART.get(name.split("_")[-1], 1) * (0.35 if "left" in name else 1) for name in JOINTS])
_TWINS = mirrored(JOINTS)
_FREE_SHARE = 0.2
"""Of the relations, this share takes any joints for its reference. The others take the body's own axes."""
_LAGS = (0, 0, 0, 3, 6, 10)


class Pool(NamedTuple):
    joints: tuple[str, ...]
    relations: np.ndarray
    windows: np.ndarray


def feature_pool(joints: tuple[str, ...], subject: str, flat: bool, kind: str, rng: np.random.Generator) -> Pool:
    """`kind` is one of KINDS, or `all`. A gesture owes nothing to the legs or the ground."""
    if flat:
        return Pool(joints, draw_relations(joints, _FLAT_KINDS, _FEW_RELATIONS, PELVIS, True, rng), WINDOWS_2D)
    kinds = KINDS if kind == "all" else (kind,)
    if subject == ARM:
        joints = tuple(joint for joint in joints if not joint.endswith(("knee", "ankle")))
        plain, count, base, windows = _plain_arm(), _FEW_RELATIONS, PELVIS, WINDOWS_ARM
    else:
        plain, count, base, windows = _plain_body(), _RELATIONS, FLOOR, WINDOWS_3D
    plain = _measurable(plain[np.isin(plain[:, 0], [KINDS.index(name) for name in kinds])], joints, False, rng)
    drawn = draw_relations(joints, kinds, count - len(plain), base, False, rng)
    return Pool(joints, np.concatenate([plain, drawn]), windows)


def _along_axes(joint: int, origin: int, lag: int = 0) -> list[list[int]]:
    """How far `joint` is to the side of `origin`, above it and ahead of it. Neighbours tell a movement's shape."""
    return [
        [NORMAL_PLANE, joint, BESIDE, PELVIS, origin, lag],
        [NORMAL_PLANE, joint, ABOVE, PELVIS, origin, lag],
        [PLANE, joint, BESIDE, ABOVE, origin, lag],
    ]


def _plain_arm() -> np.ndarray:
    """The relations by which anybody would describe a gesture. Chance alone leaves some of them out."""
    shoulder, wrist, other = SHOULDERS[1], WRISTS[1], WRISTS[0]
    elbow = JOINT_PARENTS[wrist]
    pairs = (wrist, shoulder), (wrist, elbow), (elbow, shoulder), (wrist, HEAD), (wrist, other), (other, SHOULDERS[0])
    rows = [row for pair in pairs for row in _along_axes(*pair)] + _along_axes(wrist, wrist, lag=2)
    rows += [[DISTANCE, wrist, point, 0, 0, 0] for point in (shoulder, HEAD, other, HIPS[1], SHOULDERS[0])]
    rows += [[DISTANCE, wrist, wrist, 0, 0, lag] for lag in (1, 3)]
    rows += [[NORMAL_PLANE, joint, NECK, PELVIS, shoulder, 0] for joint in (wrist, elbow, other)]
    return np.array(rows + [[NORMAL_PLANE, NECK, ABOVE, PELVIS, *origin] for origin in ((PELVIS, 0), (NECK, 6))])


def _plain_body() -> np.ndarray:
    """The same for a posture: heights, the slopes of trunk and legs, and how the trunk has moved."""
    heights = [(joint, FLOOR, lag) for joint in (PELVIS, NECK) for lag in (0, 12)] + [(NECK, PELVIS, 0)]
    heights += [(joint, joint, lag) for joint in (PELVIS, NECK) for lag in (2, 5, 9, 15)]
    rows = [[NORMAL_PLANE, joint, ABOVE, PELVIS, origin, lag] for joint, origin, lag in heights]
    rows += [[DISTANCE, joint, joint, 0, 0, lag] for joint in (PELVIS, NECK) for lag in (4, 12)]
    rows += _along_axes(NECK, PELVIS)[::2]
    for hip, knee, ankle in zip(HIPS, KNEES, ANKLES):
        rows += [row for pair in ((knee, hip), (ankle, hip), (ankle, knee)) for row in _along_axes(*pair)[1:]]
        rows += [[DISTANCE, ankle, hip, 0, 0, 0], [DISTANCE, knee, NECK, 0, 0, 0], [DISTANCE, ankle, ankle, 0, 0, 3]]
    return np.array(rows + _along_axes(*ANKLES) + _along_axes(*KNEES))


def draw_relations(
    joints: tuple[str, ...], kinds: tuple[str, ...], count: int, base: int, flat: bool, rng: np.random.Generator
) -> np.ndarray:
    """Up to `count` different relations (see `measure`) of these kinds and joints, with heights above `base`."""
    weights = _WEIGHTS * np.isin(JOINTS, joints)
    drawn = np.array([_draw(KINDS.index(kinds[k % len(kinds)]), weights, base, rng) for k in range(4 * count)])
    if not len(useful := _measurable(drawn, joints, flat, rng)):
        raise InputError(f"no {kinds[0]} can be measured from {', '.join(joints)}: set training.relations to all")
    return rng.permutation(useful[:count])


def _measurable(relations: np.ndarray, joints: tuple[str, ...], flat: bool, rng: np.random.Generator) -> np.ndarray:
    # A trial on random poses weeds out what is undefined or constant, such as a joint's distance from itself.
    poses = np.where(np.isin(JOINTS, joints)[:, None], rng.normal(size=(25, len(JOINTS), 3)), np.nan) * (1, not flat, 1)
    values = measure(poses, np.zeros(len(poses)), relations, MEMORY, flat)
    _, distinct = np.unique(np.abs(values[-1]).round(5), return_index=True)
    return relations[[index for index in sorted(distinct) if values[:, index].std() > 1e-3]]


def _draw(kind: int, weights: np.ndarray, base: int, rng: np.random.Generator) -> list[int]:
    joint, a, b, c = np.searchsorted(weights.cumsum(), rng.random(4) * weights.sum()).tolist()
    if rng.random() > _FREE_SHARE:
        axes = [(ABOVE, base), (ABOVE, base), (BESIDE, PELVIS), (NECK, PELVIS)]
        planes = [(BESIDE, ABOVE, base), (BESIDE, ABOVE, base), (*SHOULDERS, PELVIS), (*HIPS, NECK)]
        if kind == DISTANCE:
            a = rng.choice([a, a, _TWINS[joint], base, HEAD])
        elif kind in (NORMAL_PLANE, VELOCITY):
            a, b = axes[rng.integers(len(axes))]
            c = rng.choice([c, base, PELVIS, NECK])
        elif kind in (PLANE, NORMAL_VELOCITY):
            a, b, c = planes[rng.integers(len(planes))]
    return [kind, joint, a, b, c, _LAGS[rng.integers(len(_LAGS))] if kind < VELOCITY else 0]
