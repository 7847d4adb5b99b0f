"""Left and right. Detectors mix them up, for the whole body or for the arms or legs alone."""

from itertools import product

import numpy as np

from actpose.body.joints import KEYPOINTS, mirrored
from actpose.pose.rays import Rays

_PARTS = np.array(
    [1 if name.endswith(("elbow", "wrist")) else 2 if name.endswith(("knee", "ankle")) else 0 for name in KEYPOINTS]
)
"""Trunk, arms and legs."""
_MEMBERS = np.eye(3)[_PARTS]
TWINS = np.array(mirrored(KEYPOINTS))
_READINGS = np.array(list(product((False, True), repeat=3)))
_ORDERS = np.where(_READINGS[:, _PARTS], TWINS, np.arange(len(KEYPOINTS)))
_RELUCTANCE = 1.0 * _READINGS[:, 0] + 1.0 * (_READINGS[:, 1:] != _READINGS[:, :1]).sum(axis=1)
_CLEAR_GAIN = 3.0
_VOTE_SECONDS = 0.25
_MAJORITY = 0.15
"""Two cameras of three give at most a third."""


def repaired(rays: Rays, expected: np.ndarray, error: float) -> tuple[Rays, np.ndarray]:
    """The reading that fits keypoints (17, 3) expected within `error` metres, and its vote on each part.

    A vote runs from -1, for "clearly as the detector said", to 1, for "clearly swapped".
    """
    gains = swap_gains(rays.distances(expected), rays.distances(expected[TWINS]), rays.confidence, error)
    order = best_order(gains)
    return rays if (order == _ORDERS[0]).all() else rays.reordered(order), np.clip(gains / _CLEAR_GAIN, -1.0, 1.0)


def swap_gains(as_given: np.ndarray, swapped: np.ndarray, confidence: np.ndarray, error: float) -> np.ndarray:
    """(..., 3): the log of how much likelier each part is swapped, from its keypoints' distances (..., 17)."""
    gains = 2 * confidence * np.log((error**2 + as_given**2) / (error**2 + swapped**2))
    return np.where(np.isfinite(gains), gains, 0.0) @ _MEMBERS


def best_order(gains: np.ndarray) -> np.ndarray:
    """(..., 17): the order of the keypoints in the likeliest reading."""
    return _ORDERS[(gains @ _READINGS.T - _RELUCTANCE).argmax(axis=-1)]


class SideVotes:
    """Repair against the prediction confirms itself. So count how often each view had to be repaired."""

    def __init__(self) -> None:
        self._tallies: dict[str, np.ndarray] = {}
        self._stamps: dict[str, float] = {}

    def add(self, rays: Rays, votes: np.ndarray) -> None:
        name = rays.camera.name
        share = 1 - np.exp(-min(rays.stamp - self._stamps.get(name, -np.inf), 0.1) / _VOTE_SECONDS)
        self._tallies[name] = (1 - share) * self._tallies.get(name, 0.0) + share * votes
        self._stamps[name] = rays.stamp

    def objector(self, cameras: list[str]) -> str | None:
        """If most of these cameras keep finding a part swapped, the one that is surest of it."""
        tallies = np.array([self._tallies.get(name, np.zeros(3)) for name in cameras])
        part = tallies.sum(axis=0).argmax()
        return cameras[tallies[:, part].argmax()] if tallies[:, part].mean() > _MAJORITY else None
