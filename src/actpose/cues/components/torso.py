"""The face-and-torso tracker of section 3.2, and the torso's pan."""

import cv2
import numpy as np

from actpose.cues.components.heads import Head
from actpose.cues.components.patch import Patch
from actpose.records.components import COLOUR_BINS, PANS

_HEAD_TO_TORSO = 0.42
_RADII = 0.07, 0.15
"""Of the kernels on the head and on the torso."""
_SHIFTS = 3
_LEARNING_SECONDS = 1.0
_FLOW_SECONDS = 0.25
_FACE_SECONDS = 0.2
_WALKING_FLOW = 0.6
"""Metres a second across the picture."""
_FACE_CERTAINTY, _FLOW_CERTAINTY = 5.0, 3.0


class TorsoTracker:
    """Mean shift on the colours of head and torso, which a rod keeps at their distance."""

    def __init__(self) -> None:
        self._histograms = np.zeros((2, np.prod(COLOUR_BINS)), np.float32)
        self._pixels = np.empty((0, 2))
        self._stamp = -np.inf
        self._flow = 0.0
        self._face = 0j
        """The pans of recent faces as a vector, whose length fades."""

    def step(self, patch: Patch, heads: list[Head], expected: np.ndarray, stamp: float) -> np.ndarray:
        """(2, 2) the places of head and torso. They start from the best head near `expected`, and its torso."""
        seconds, self._stamp = max(stamp - self._stamp, 1e-3), stamp
        places = expected.copy()
        if heads:
            nearness = [
                np.exp(-(((head.place - expected[0]) / patch.cells_a_metre / 0.3) ** 2).sum()) for head in heads
            ]
            places[0] = heads[int(np.argmax([head.weight * near for head, near in zip(heads, nearness)]))].place
        likeness = self._histograms[:, patch.colours] * patch.foreground + 1e-3 * patch.foreground
        for _ in range(_SHIFTS):
            places = np.array([_shifted(patch, *each) for each in zip(likeness, places, _RADII)])
            rod = (places[1] - places[0]) / patch.cells_a_metre
            places[1] = places[0] + rod * patch.cells_a_metre * _HEAD_TO_TORSO / max(np.hypot(*rod), 1e-3)
        self._learn(patch, places, seconds)
        self._watch_turning(patch, heads, places, seconds)
        return places

    def pans(self) -> np.ndarray:
        """People face the way their face does, and the way they walk."""
        walking = np.clip(self._flow / _WALKING_FLOW, -1, 1) ** 3
        towards = _FACE_CERTAINTY * self._face + _FLOW_CERTAINTY * 1j * walking
        likelihoods = np.exp(towards.real * np.cos(PANS) + towards.imag * np.sin(PANS))
        return (likelihoods / likelihoods.sum()).astype(np.float32)

    def _learn(self, patch: Patch, places: np.ndarray, seconds: float) -> None:
        for histogram, place, radius in zip(self._histograms, places, _RADII):
            weights = patch.bump(place, radius / 2) * patch.foreground
            counts = np.bincount(patch.colours.ravel(), weights.ravel(), len(histogram))
            histogram += min(seconds / _LEARNING_SECONDS, 1) * (np.sqrt(counts / (counts.sum() + 1e-6)) - histogram)

    def _watch_turning(self, patch: Patch, heads: list[Head], places: np.ndarray, seconds: float) -> None:
        pixels = np.array([patch.pixel_of(place) for place in places])
        if len(self._pixels):
            pixels_a_metre = np.hypot(*patch.image_from_layer[:, 0]) * patch.cells_a_metre[0]
            flow = (pixels - self._pixels)[:, 0].mean() / pixels_a_metre / seconds
            self._flow += min(seconds / _FLOW_SECONDS, 1) * (flow - self._flow)
        self._pixels = pixels
        faces = [np.exp(1j * head.pan) for head in heads if head.pan is not None]
        self._face = self._face * np.exp(-seconds / _FACE_SECONDS) + sum(faces)
        self._face /= max(abs(self._face), 1)


def torso_below(head: np.ndarray, patch: Patch) -> np.ndarray:
    return head + patch.cells_a_metre * (0, _HEAD_TO_TORSO)


def _shifted(patch: Patch, likeness: np.ndarray, place: np.ndarray, radius: float) -> np.ndarray:
    moments = cv2.moments(likeness * patch.bump(place, radius))
    return np.array([moments["m10"], moments["m01"]]) / moments["m00"] if moments["m00"] > 1e-6 else place
