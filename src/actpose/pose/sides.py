"""Left and right. Detectors mix them up, for the whole body or for the arms or legs alone."""

from itertools import product

import numpy as np

from actpose.body.joints import KEYPOINTS, mirrored
from actpose.compiled import kernel
from actpose.pose.rays import Rays

_PARTS = np.array(
    [1 if name.endswith(("elbow", "wrist")) else 2 if name.endswith(("knee", "ankle")) else 0 for name in KEYPOINTS]
)
"""Trunk, arms and legs."""
_TWINS = np.array(mirrored(KEYPOINTS))
_READINGS = np.array(list(product((False, True), repeat=3)))
_ORDERS = np.where(_READINGS[:, _PARTS], _TWINS, np.arange(len(KEYPOINTS)))
_RELUCTANCE = 1.0 * _READINGS[:, 0] + 1.0 * (_READINGS[:, 1:] != _READINGS[:, :1]).sum(axis=1)
_CLEAR_GAIN = 3.0
_VOTE_SECONDS = 0.25
_MAJORITY = 0.15
"""Two cameras of three give at most a third."""


def repaired(rays: Rays, expected: np.ndarray, error: float) -> tuple[Rays, np.ndarray]:
    """The reading that fits keypoints (17, 3) expected within `error` metres, and its vote on each part.

    A vote runs from -1, for "clearly as the detector said", to 1, for "clearly swapped".
    """
    gains, votes = _gains(rays.distances(expected), rays.distances(expected[_TWINS]), rays.confidence, error)
    best = (_READINGS @ gains - _RELUCTANCE).argmax()
    return rays.reordered(_ORDERS[best]) if best else rays, votes


@kernel
def _gains(
    as_given: np.ndarray, swapped: np.ndarray, confidence: np.ndarray, error: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each part, the log of how much likelier it is swapped, and the vote that follows."""
    gains, votes = np.zeros(3), np.zeros(3)
    for keypoint, part in enumerate(_PARTS):
        if confidence[keypoint] > 0:
            odds = (error**2 + as_given[keypoint] ** 2) / (error**2 + swapped[keypoint] ** 2)
            gains[part] += 2 * confidence[keypoint] * np.log(odds)
            votes[part] = min(max(gains[part] / _CLEAR_GAIN, -1.0), 1.0)
    return gains, votes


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
