"""Which arms take part in an action, and how limbs are hidden so that hiding says nothing of the class."""

from collections import defaultdict

import numpy as np

from actpose.actions.poses import IS_TRUNK, trunk_axes
from actpose.actions.ticks import RATE
from actpose.body.joints import ANKLES, HIPS, JOINTS, SHOULDERS, SIDES, WRISTS, mirrored
from actpose.training.examples import Example


def _joints(*endings: str) -> np.ndarray:
    return np.array([name.endswith(endings) for name in JOINTS])


_ARMS = np.array([_joints(f"{side}_elbow", f"{side}_wrist") for side in SIDES])
_HIDDEN_TOGETHER = (
    (~IS_TRUNK, 0.06),
    (_joints("knee", "ankle"), 0.16),
    (_joints("ankle"), 0.2),
    *((_joints(f"{side}_knee", f"{side}_ankle"), 0.08) for side in SIDES),
    *((_joints(f"{side}_ankle"), 0.08) for side in SIDES),
    *((arm, 0.14) for arm in _ARMS),
    *((_joints(f"{side}_wrist"), 0.08) for side in SIDES),
    *((_joints(f"{side}_{part}"), 0.08) for side in SIDES for part in ("knee", "elbow")),
    (_joints("head"), 0.08),
)
"""Joints, and the chance that they are hidden. On film, feet and the far arm are hidden much of the time."""
_BRIEFLY = 0.45
"""The chance that they are hidden for only a part of the time."""
_FLICKERING, _BLINK = 0.15, 5
"""The chance that limbs come and go, as those do that the network is unsure of, and the ticks that each stays."""
_MOST_HIDDEN = 0.85
"""Other classes keep some samples with a limb that one class never shows."""
_TWINS = mirrored(JOINTS)
_HANGING = np.array([0.05, 0.0, -1.0])
"""From the shoulder to the wrist of an idle arm, in the trunk's frame and in its lengths."""
_LIFTED = 0.55
"""Trunk lengths from there, beyond which an arm takes part."""
_SECOND_ARM = 0.65
"""The less lively arm takes part too if it is at least this lively beside the other."""
_BRISK_FEET = 0.8
"""Metres a second, against the hips."""


def arm_efforts(example: Example) -> np.ndarray:
    """For the left and the right arm: how far the hand gets from hanging, and how it moves there. 0 if it is hidden."""
    poses = example.poses[example.first : example.end]
    axes = trunk_axes(poses[:, SHOULDERS], poses[:, HIPS])
    length = np.linalg.norm((poses[:, SHOULDERS] - poses[:, HIPS]).mean(axis=1), axis=1)
    hands = (poses[:, WRISTS] - poses[:, SHOULDERS]) @ axes / length[:, None, None]
    efforts = np.zeros(2)
    for side in range(2):
        if len(own := hands[np.isfinite(hands[:, side, 0]), side]):
            lift = np.percentile(np.linalg.norm(own - _HANGING, axis=1), 80)
            efforts[side] = lift + np.linalg.norm(own.std(axis=0))
    return efforts


def acting_arms(example: Example) -> np.ndarray:
    """(2,) bool for the left and the right: by the label's side if it has one, and else by the motion."""
    if example.side:
        return np.array([example.side in (side, "both") for side in SIDES])
    efforts = arm_efforts(example)
    return efforts >= _SECOND_ARM * efforts.max()


def is_made_by_the_arms(example: Example) -> bool:
    """Whether an arm is lifted while the feet are quiet, so that nothing of the action is left without the arms."""
    poses = example.poses[example.first : example.end]
    feet = poses[:, ANKLES] - poses[:, HIPS]
    speeds = np.linalg.norm(feet[3:] - feet[:-3], axis=2).max(axis=1) * RATE / 3
    known = speeds[np.isfinite(speeds)]
    return bool(arm_efforts(example).max() > _LIFTED and not (len(known) and np.median(known) > _BRISK_FEET))


class Hider:
    """Hides each limb equally often in every class, counting what the examples lack already."""

    def __init__(self, examples: list[Example]) -> None:
        shares = defaultdict(list)
        for example in examples:
            hidden = np.isnan(example.poses[example.first : example.end, :, 0]).mean(axis=0)
            shares[example.action].append((hidden + hidden[_TWINS]) / 2 * ~IS_TRUNK)
        own = {action: np.mean(rows, axis=0) for action, rows in shares.items()}
        wanted = np.minimum(np.max(list(own.values()), axis=0), _MOST_HIDDEN)
        self._shortfall = {action: (wanted - share) / np.maximum(1 - share, 1e-6) for action, share in own.items()}

    def hide(self, poses: np.ndarray, action: str, kept_arms: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """An arm that makes the action is kept: without it, the sample would teach that a hidden arm acts."""
        hidden = np.zeros(poses.shape[:2], bool)
        hidden |= rng.random() < self._shortfall[action]
        for (joints, chance), draw in zip(_HIDDEN_TOGETHER, rng.random(len(_HIDDEN_TOGETHER))):
            if draw < chance:
                first, end = (
                    sorted(rng.integers(-5, len(poses) + 5, 2).clip(0)) if draw < _BRIEFLY * chance else (0, None)
                )
                hidden[first:end] |= joints
        if rng.random() < _FLICKERING:
            blinks = rng.random((len(poses) // _BLINK + 1, len(JOINTS))) < rng.uniform(0.1, 0.7)
            hidden |= blinks.repeat(_BLINK, axis=0)[: len(poses)] & ~IS_TRUNK
        poses[hidden & ~_ARMS[kept_arms].any(axis=0)] = np.nan
        return poses
