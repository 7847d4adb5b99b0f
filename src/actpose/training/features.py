"""The pool of relations and windows from which a forest's nodes choose their tests."""

import numpy as np

from actpose.actions.relations import (
    ABOVE,
    BESIDE,
    DISTANCE,
    FLOOR,
    KINDS,
    NORMAL_PLANE,
    NORMAL_VELOCITY,
    PLANE,
    VELOCITY,
    measure,
)
from actpose.actions.windows import AT_PEAK, CHANGE, CIRCLING, HIGHEST, LOWEST, MEAN, RANGE, TOGETHER, TRAVEL
from actpose.body.joints import HEAD, HIPS, JOINTS, NECK, PELVIS, SHOULDERS, mirrored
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

_WEIGHT_OF_PART = {"wrist": 4, "elbow": 2, "ankle": 1.5, "shoulder": 0.4, "hip": 0.2}
_WEIGHTS = np.array([_WEIGHT_OF_PART.get(name.split("_")[-1], 1) * (0.35 if "left" in name else 1) for name in JOINTS])
_TWINS = mirrored(JOINTS)
_FREE_SHARE = 0.2
"""Of the relations, this share takes any joints for its reference. The others take the body's own axes."""
_LAGS = (0, 0, 0, 3, 6, 10)


def draw_relations(
    joints: tuple[str, ...], kinds: tuple[str, ...], count: int, flat: bool, rng: np.random.Generator
) -> np.ndarray:
    """Up to `count` different relations (see `measure`) of these kinds that can be measured from these joints."""
    known = np.isin(JOINTS, joints)
    weights = _WEIGHTS * known / (_WEIGHTS * known).sum()
    drawn = np.array([_draw(KINDS.index(kinds[k % len(kinds)]), weights, flat, rng) for k in range(4 * count)])
    # A trial on random poses weeds out what is undefined or constant, such as a joint's distance from itself.
    poses = np.where(known[:, None], rng.normal(size=(20, len(JOINTS), 3)), np.nan) * (1, not flat, 1)
    values = measure(poses, drawn, 10, flat)
    _, distinct = np.unique(np.abs(values[-1]).round(5), return_index=True)
    useful = [index for index in sorted(distinct) if values[:, index].std() > 1e-3]
    if not useful:
        raise InputError(f"no {kinds[0]} can be measured from {', '.join(joints)}: set training.relations to all")
    return rng.permutation(drawn[useful[:count]])


def _draw(kind: int, weights: np.ndarray, flat: bool, rng: np.random.Generator) -> list[int]:
    joint, a, b, c = np.searchsorted(weights.cumsum(), rng.random(4) * weights.sum()).tolist()
    base = PELVIS if flat else FLOOR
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
