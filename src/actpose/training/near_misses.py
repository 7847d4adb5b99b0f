"""What a new class is not. A few examples show where it lies, and motions made from them show where it ends."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from actpose.actions.ticks import resample
from actpose.body.joints import HIPS, JOINT_PARENTS, JOINTS, SHOULDERS, SIDES, WRISTS
from actpose.training.examples import Example
from actpose.training.limbs import acting_arms

_ARMS, _LEGS = (
    [[JOINTS.index(f"{side}_{part}") for part in parts] for side in SIDES]
    for parts in (("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle"))
)
_UNDER_WAY = 0.45
"""An action is under way once it has got this share of its farthest from how it began or ends."""
_MOVING = 0.2
"""Metres. An action in which no joint gets this far from where it began is a held pose."""
_SHORTEST = 4
"""Ticks."""
_TURNS = np.radians([60, 120])
_WANDER = np.radians(45)
"""By which a limb is turned, or wanders, in a near miss. The same action by another person stays within the styles."""
_EACH = 24
_STYLE_TURN, _STYLE_WANDER = np.radians(16), np.radians(8)
_STYLE_SIZE = 0.3
"""The standard deviation of the logarithm of a movement's size, between people."""
_STYLE_TIMING = 0.3
"""The same for its tempo from moment to moment."""
_LOWERED = -0.3
"""Metres from the shoulder up to a hand that rests."""


def core_and_edges(example: Example, by_arms: bool) -> tuple[Example, list[Example]]:
    """People label generously. The rest before and after an action is the same as around any other."""
    poses = example.poses[example.first : example.end]
    hips = np.nan_to_num(poses[:, HIPS].mean(axis=1, keepdims=True))
    if by_arms:
        heights = (poses[:, WRISTS, 2] - poses[:, SHOULDERS, 2])[:, acting_arms(example)]
        lift = np.fmax.reduce(heights, axis=1)
        progress = [np.nan_to_num(lift - np.fmin.reduce(lift))] * 2
        is_lowered = np.fmin.reduce(lift) < _LOWERED
    else:
        shapes = poses - hips * (1, 1, 0)
        progress = [np.nan_to_num(np.linalg.norm(shapes - shapes[row], axis=2)).max(axis=1) for row in (0, -1)]
        is_lowered = True
    if not is_lowered or progress[0].max() < _MOVING:
        return replace(example), []
    first = example.first + int(np.flatnonzero(progress[0] >= _UNDER_WAY * progress[0].max())[0])
    end = example.first + int(np.flatnonzero(progress[1] >= _UNDER_WAY * progress[1].max())[-1]) + 1
    if end - first < _SHORTEST:
        return replace(example), []
    spans = (example.first, first - 2), (end + 3, example.end)
    edges = [replace(example, first=a, end=b) for a, b in spans if b > a]
    return replace(example, first=first, end=end), edges


def likenesses(example: Example, rng: np.random.Generator) -> list[Example]:
    """The same action as others might do it: larger or smaller, in a slightly other direction and rhythm."""
    variants, ticks = [], np.arange(len(example.poses), dtype=float)
    for _ in range(_EACH):
        poses = _resized(example.poses, slice(example.first, example.end), np.exp(rng.normal(0, _STYLE_SIZE, 3)))
        poses = _turned(poses, _ARMS, abs(rng.normal(0, _STYLE_TURN)), rng)
        poses = _wandering(poses, _ARMS + _LEGS, _STYLE_WANDER, rng)
        rhythm = gaussian_filter1d(rng.normal(size=len(ticks)), 4)
        at = np.exp(_STYLE_TIMING * rhythm / (rhythm.std() + 1e-9)).cumsum()
        at = (at - at[0]) / (at[-1] - at[0] + 1e-9) * ticks[-1]
        first, last = at.searchsorted([example.first, example.end - 1]).clip(0, len(at) - 1).tolist()
        variants.append(replace(example, poses=resample(ticks, poses, at), first=first, end=last + 1))
    return variants


def _resized(poses: np.ndarray, action: slice, factors: np.ndarray) -> np.ndarray:
    """Each bone swings more or less far about its mean direction, by a factor for each axis."""
    bones = poses - poses[:, np.maximum(JOINT_PARENTS, 0)]
    mean = np.ma.masked_invalid(bones[action]).mean(axis=0).filled(np.nan)
    swung = mean + factors * (bones - mean)
    swung *= np.linalg.norm(bones, axis=2, keepdims=True) / (np.linalg.norm(swung, axis=2, keepdims=True) + 1e-9)
    result = poses.copy()
    for root, middle, end in _ARMS + _LEGS:
        result[:, middle] = poses[:, root] + swung[:, middle]
        result[:, end] = result[:, middle] + swung[:, end]
    return np.where(np.isnan(result), poses, result)


def near_misses(example: Example, by_arms: bool, rng: np.random.Generator) -> list[Example]:
    """The same body doing something else: its limbs turned elsewhere, wandering off, or, if they moved, held still."""
    arms = acting_arms(example)
    side = "both" if arms.all() else SIDES[int(arms.argmax())]
    limbs = [limb for limb, acts in zip(_ARMS, arms) if acts] if by_arms else _liveliest_limbs(example)
    own = example.poses[example.first : example.end]
    offsets = own[:, [limb[2] for limb in limbs]] - own[:, [limb[0] for limb in limbs]]
    moves = np.nan_to_num(np.linalg.norm(offsets - offsets[len(own) // 2], axis=2)).max() > _MOVING
    variants = []
    for _ in range(_EACH):
        variants += [
            _turned(example.poses, limbs, rng.uniform(*_TURNS), rng),
            _wandering(example.poses, limbs, _WANDER, rng),
        ]
        if moves and rng.random() < 0.4:
            variants.append(np.repeat(own[rng.integers(len(own))][None], len(example.poses), axis=0))
    return [replace(example, poses=poses, side=side) for poses in variants]


def _liveliest_limbs(example: Example) -> list[list[int]]:
    poses = example.poses[example.first : example.end]
    limbs = _ARMS + _LEGS
    offsets = np.ma.masked_invalid([poses[:, limb[2]] - poses[:, limb[0]] for limb in limbs])
    spreads = np.linalg.norm(offsets.std(axis=1).filled(0), axis=1)
    return [limb for limb, spread in zip(limbs, spreads) if spread >= 0.5 * spreads.max()]


def _turned(poses: np.ndarray, limbs: list[list[int]], angle: float, rng: np.random.Generator) -> np.ndarray:
    """Each limb turned about its root, across its own direction so that it does end up elsewhere."""
    result = poses.copy()
    for root, middle, end in limbs:
        along = np.nan_to_num(poses[:, end] - poses[:, root]).mean(axis=0)
        axis = np.cross(along, rng.normal(size=3)) + 1e-9
        turn = Rotation.from_rotvec(axis / np.linalg.norm(axis) * angle).as_matrix()
        result[:, [middle, end]] = poses[:, [root]] + (poses[:, [middle, end]] - poses[:, [root]]) @ turn.T
    return np.where(np.isnan(result), poses, result)


def _wandering(poses: np.ndarray, limbs: list[list[int]], spread: float, rng: np.random.Generator) -> np.ndarray:
    result = poses.copy()
    for root, middle, end in limbs:
        width = rng.uniform(1.5, 4)
        for parent, child in ((root, middle), (middle, end)):
            noise = gaussian_filter1d(rng.normal(size=(len(poses), 3)), width, axis=0)
            turns = Rotation.from_rotvec(spread * noise / noise.std()).as_matrix()
            result[:, child] = result[:, parent] + (turns @ (poses[:, child] - poses[:, parent])[..., None])[..., 0]
    return np.where(np.isnan(result), poses, result)
