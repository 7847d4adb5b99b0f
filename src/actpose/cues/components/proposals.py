"""The proposal maps of section 4.2, apportioned between people as in section 4.4."""

from collections.abc import Sequence

import cv2
import numpy as np

from actpose.cues.components.heads import Head
from actpose.cues.components.patch import Patch
from actpose.records.components import MAP_STEP, MAPS

_BELOW_HEAD = {"neck": 0.17, "shoulder": 0.23, "pelvis": 0.72, "hip": 0.72, "elbow": 0.5, "knee": 1.1}
_SPREADS = {"neck": 0.04, "shoulder": 0.13, "pelvis": 0.06, "hip": 0.1, "elbow": 0.25, "knee": 0.3}
_HEAD_JOINT = 0.05
"""Metres from the middle of the head down to the base of the skull."""
_ANKLE_HEIGHT = 0.08
_PERSON_SPREAD = 0.4


def proposal_maps(patch: Patch, heads: Sequence[Head], torso: np.ndarray, share: np.ndarray) -> np.ndarray:
    """As `Figure.proposals`. `torso` is what the tracker found, and `share` how much of each cell is this person's."""
    head, down = torso[0], torso[1] - torso[0]
    down *= 1 / max(np.hypot(*(down / patch.cells_a_metre)), 1e-3)
    maps = {
        name: patch.bump(head + down * metres, _SPREADS[name]) * patch.foreground
        for name, metres in _BELOW_HEAD.items()
    }
    candidates = [Head(head, 0.2), *heads]
    maps["head"] = np.sum([one.weight * patch.bump(one.place + down * _HEAD_JOINT, 0.03) for one in candidates], axis=0)
    hands = patch.blurred(patch.skin * (1 - patch.bump(head, 0.15)) ** 2, 0.04)
    maps["wrist"] = hands + 0.03 * patch.foreground
    maps["ankle"] = patch.blurred(_feet(patch), 0.04) * (1 - patch.bump(torso[1], 0.6))
    stack = cv2.merge([(maps[name] * share).astype(np.float32) for name in MAPS])
    small = stack.reshape(len(stack) // MAP_STEP, MAP_STEP, -1, MAP_STEP, len(MAPS)).sum(axis=(1, 3)).transpose(2, 0, 1)
    return np.ascontiguousarray(255 * small / (small.max(axis=(1, 2), keepdims=True) + 1e-9), np.uint8)


def share_of(patch: Patch, own: np.ndarray, others: Sequence[np.ndarray]) -> np.ndarray:
    """Each cell's share for the person at the point `own`, beside those at the `others`. Bodies are tall, not wide."""
    columns = np.array([patch.place_of(point)[0] for point in (own, *others)])
    apart = (np.arange(patch.scene.shape[1]) - columns[:, None]) / patch.cells_a_metre[0] / _PERSON_SPREAD
    nearness = np.exp(-(apart**2) / 2) + 1e-9
    return nearness[0] / nearness.sum(axis=0)


def _feet(patch: Patch) -> np.ndarray:
    """A little above wherever the foreground has no more foreground below it."""
    above_ground = np.maximum.accumulate(patch.foreground[::-1], axis=0)[::-1]
    soles = patch.foreground - np.vstack([above_ground[1:], np.zeros_like(above_ground[:1])]) > 0
    return np.roll(soles, -round(_ANKLE_HEIGHT * patch.cells_a_metre[1]), axis=0).astype(np.float32)
