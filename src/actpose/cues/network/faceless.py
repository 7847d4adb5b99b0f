"""The network takes somebody without a face for somebody seen from behind, as when faces are blurred for privacy.

So a face is drawn on them. If it is on the right side of the head, the network becomes surer of all the limbs.
"""

import cv2
import numpy as np

from actpose.body.joints import FACE_KEYPOINTS, KEYPOINTS
from actpose.cues.crop import Crop
from actpose.records import Sighting

_EARS, _SHOULDERS = ([KEYPOINTS.index(f"{side}_{part}") for side in ("left", "right")] for part in ("ear", "shoulder"))
_FAINTER = 0.07
"""By so much a face's confidence is below that of the limbs. The back of a real head is about as sure as they are."""
_LEAST_GAIN = 0.05
_HEAD_RADIUS = 0.05
"""As a share of the crop's side."""
_DARK, _SKIN, _SHADE = (50, 35, 30), (200, 150, 125), (140, 85, 75)
_FEATURES = [
    ((0, -0.15), (0.85, 1.0), _DARK),
    ((0, 0.12), (0.72, 0.98), _SKIN),
    *(((side * 0.32, -0.08), (0.18, 0.1), _DARK) for side in (-1, 1)),
    *(((side * 0.32, -0.3), (0.22, 0.05), _DARK) for side in (-1, 1)),
    ((0, 0.3), (0.13, 0.07), _SHADE),
    ((0, 0.6), (0.28, 0.08), _SHADE),
]
"""Hair, face, eyes, brows, nose and mouth: the centre and half axes of each ellipse in head radii, and its colour."""


def may_face_us(rgb: np.ndarray, sighting: Sighting, crop: Crop) -> bool:
    """Whether the whole head is in the picture without a face, and the body was read as a back."""
    if sighting.confidence[:FACE_KEYPOINTS].mean() > sighting.confidence[FACE_KEYPOINTS:].mean() - _FAINTER:
        return False
    head = sighting.keypoints[_EARS].mean(axis=0)
    to_border = np.minimum(head, rgb.shape[1::-1] - head).min()
    return bool(to_border > _HEAD_RADIUS * crop.side and not _is_front(sighting, crop))


def with_face(rgb: np.ndarray, sighting: Sighting, crop: Crop) -> np.ndarray:
    drawn, head, radius = rgb.copy(), sighting.keypoints[_EARS].mean(axis=0), _HEAD_RADIUS * crop.side
    degrees = np.degrees(np.arctan2(crop.up[0], -crop.up[1]))
    for centre, half_axes, colour in _FEATURES:
        place, axes = head + _HEAD_RADIUS * crop.turn() @ centre, 2 * radius * np.array(half_axes)
        cv2.ellipse(drawn, (place.tolist(), axes.tolist(), degrees), colour, cv2.FILLED, cv2.LINE_AA)
    return drawn


def is_borne_out(drawn: Sighting, plain: Sighting, crop: Crop) -> bool:
    gain = drawn.confidence[FACE_KEYPOINTS:].mean() - plain.confidence[FACE_KEYPOINTS:].mean()
    return bool(gain > _LEAST_GAIN and _is_front(drawn, crop))


def _is_front(sighting: Sighting, crop: Crop) -> bool:
    left, right = sighting.keypoints[_SHOULDERS]
    return bool((left - right) @ (-crop.up[1], crop.up[0]) > 0)
