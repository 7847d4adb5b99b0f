"""BlazePose's detector: where in a tile of the image people are."""

from typing import NamedTuple

import cv2
import numpy as np

from actpose.cues.crop import Crop
from actpose.cues.network import weights
from actpose.cues.network.runtime import Network, Recipe

_SIDE = 224
_RECIPE = Recipe("detector1", weights.DETECTOR, _SIDE, -1.0, cv2.BORDER_CONSTANT, (441, 429), (42, 303))
_ANCHORS = np.concatenate(
    [
        np.repeat((np.indices((cells, cells))[::-1].reshape(2, -1).T + 0.5) / cells, count, axis=0)
        for cells, count in ((28, 2), (14, 2), (7, 6))
    ]
)
_LEAST_LOGIT, _CLEAR_LOGIT = -0.5, 0.8
_SAME_FACE = 0.7
"""Anchors whose faces lie within this many face widths vote for the same person."""


class Find(NamedTuple):
    crop: Crop
    is_clear: bool
    """An empty room seldom gives such a score."""


class Detector:
    def __init__(self, own_weights: str) -> None:
        self._network = Network(_RECIPE, own_weights)

    def find(self, rgb: np.ndarray, tile: Crop) -> list[Find]:
        """A rough crop for each person, the surest first. They must span about a quarter of the tile or more."""
        boxes, logits = self._network.run(rgb, tile)
        left = np.flatnonzero(logits[:, 0] > _LEAST_LOGIT)
        left = left[np.argsort(-logits[left, 0])]
        finds = []
        while len(left):
            # Each row: the face's centre and size, the hips, and the crown.
            points = boxes[left, :8].reshape(-1, 4, 2) / _SIDE + _ANCHORS[left, None]
            same = np.linalg.norm(points[:, 0] - points[0, 0], axis=1) <= _SAME_FACE * abs(boxes[left[0], 2]) / _SIDE
            crop = Crop.around(*tile.to_image(points[same, 2:].mean(axis=0)))
            finds.append(Find(crop, is_clear=logits[left[0], 0] > _CLEAR_LOGIT))
            left = left[~same]
        return finds
