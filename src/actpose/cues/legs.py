"""The network reads the legs of chairs and tables as people's. But both of somebody's legs wear the same."""

from dataclasses import replace

import numpy as np

from actpose.body.joints import KEYPOINTS, SIDES
from actpose.records import Sighting

_LEGS = np.array([[KEYPOINTS.index(f"{side}_{part}") for part in ("hip", "knee", "ankle")] for side in SIDES])
_PLACES = np.array(
    [(1 - along, along, 0) for along in (0.6, 0.8, 1)] + [(0, 1 - along, along) for along in (0.2, 0.4, 0.6)]
)
"""Weights of hip, knee and ankle: from below a skirt's hem to above the sock."""
_UNLIKE = 0.18
"""The distance between two colours, over the length of their sum."""
_DARK = 60.0
"""Added to that length, since noise colours the dark."""
_PLAIN_TO_SEE = 0.55


def without_false_leg(sighting: Sighting, rgb: np.ndarray) -> Sighting:
    """If the legs differ in colour, the fainter is left to the tracker's prior."""
    confidences = sighting.confidence[_LEGS[:, 1:]].mean(axis=1)
    if not sighting.confidence[_LEGS].all() or confidences.min() > _PLAIN_TO_SEE:
        return sighting
    columns, rows = (_PLACES @ sighting.keypoints[_LEGS]).clip(0, np.array(rgb.shape[1::-1]) - 1).astype(int).T
    left, right = np.median(rgb[rows, columns], axis=0)
    difference = np.linalg.norm(left - right) / (np.linalg.norm(left + right) + _DARK)
    if difference < _UNLIKE:
        return sighting
    confidence = sighting.confidence.copy()
    confidence[_LEGS[confidences.argmin(), 1:]] = 0
    return replace(sighting, confidence=confidence)
