"""The integrated head detector of section 3.1: cascades and blobs propose, and foreground and contour weigh."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from actpose.cues.components.patch import Patch
from actpose.cues.foreground import sobel_edges
from actpose.records.components import COLUMNS, ROWS

_HEAD_RADIUS, _HEADROOM = 0.09, 0.19
_CASCADES = (("frontalface_alt2", False, 0.0), ("profileface", False, -1.1), ("profileface", True, 1.1))
"""Each with whether it sees the mirror image, and the pan that a hit means."""
_CROP_PIXELS, _CROP_METRES = 44, 0.34
_FACE_PIXELS = 20, 32
_CASCADE_HIT_RATE, _BLOB_HIT_RATE = 0.9, 0.6
_SHAPE_SPREAD, _FOREGROUND_SPREAD = 0.035, 0.5
_MOST_BLOBS = 4
_AROUND = np.ones((3, 3))

_CROWN = [(0.09 * np.sin(angle), -0.11 * np.cos(angle)) for angle in np.linspace(-1.9, 1.9, 9)]
_CONTOURS = [
    np.array([*_CROWN, *((side * x, y) for side in (-1, 1) for x, y in shoulder)])
    for shoulder in ([(0.07, 0.13), (0.13, 0.18), (0.2, 0.22)], [(0.07, 0.12), (0.09, 0.18), (0.12, 0.25)])
]
"""Head and shoulders from the front and from the side, in metres from the head's middle."""


class Head(NamedTuple):
    place: np.ndarray
    weight: float
    pan: float | None = None
    """As `records.components.PANS` counts, if a cascade found the face."""


def find_heads(patch: Patch, turn: int | None) -> list[Head]:
    """The best first. A cascade is slow, so each searches only around the best blob, and in its `turn` if given."""
    evidence = np.exp(-((_contour_errors(patch) / _SHAPE_SPREAD) ** 2))
    filled = patch.blurred(patch.foreground, _HEAD_RADIUS / 2)
    above = np.roll(filled, round(_HEADROOM * patch.cells_a_metre[1]), axis=0)
    evidence *= np.exp(-((1 - filled) ** 2 + above**2) / _FOREGROUND_SPREAD**2)
    weights = evidence * patch.blurred(np.maximum(patch.skin, patch.hair), _HEAD_RADIUS / 2) * _BLOB_HIT_RATE
    rows, columns = np.nonzero((weights == cv2.dilate(weights, np.ones((7, 7)))) & (weights > 0.01))
    best = np.argsort(-weights[rows, columns])[:_MOST_BLOBS]
    heads = [Head(np.array([columns[at], rows[at]], float), float(weights[rows[at], columns[at]])) for at in best]
    if heads:
        nearby = cv2.dilate(evidence, _AROUND)
        cascades = _CASCADES if turn is None else [_CASCADES[turn % len(_CASCADES)]]
        for place, pan in [face for cascade in cascades for face in _faces(patch, heads[0].place, *cascade)]:
            column, row = np.clip(place.round(), 0, (COLUMNS - 1, ROWS - 1)).astype(int)
            heads.append(Head(place, float(nearby[row, column]) * _CASCADE_HIT_RATE, pan))
    return sorted(heads, key=lambda head: -head.weight)


def _contour_errors(patch: Patch) -> np.ndarray:
    """For a head at each cell: the mean distance in metres from its contour to the edges at the foreground's rim."""
    body = patch.foreground.astype(np.uint8)
    rim = cv2.morphologyEx(body, cv2.MORPH_GRADIENT, _AROUND).astype(np.uint8)
    edges = (rim & sobel_edges(patch.rgb)) | (rim & body)
    distances = cv2.distanceTransform(1 - edges, cv2.DIST_L2, 3).clip(max=ROWS) / patch.cells_a_metre.mean()
    offsets = np.round(np.array(_CONTOURS) * patch.cells_a_metre).astype(int)
    reach = np.abs(offsets).max()
    padded = np.pad(distances.astype(np.float32), reach, "edge")
    errors = [np.mean([padded[y : y + ROWS, x : x + COLUMNS] for x, y in own], axis=0) for own in offsets + reach]
    return np.minimum(*errors)


def _faces(
    patch: Patch, near: np.ndarray, name: str, is_mirrored: bool, pan: float
) -> Iterator[tuple[np.ndarray, float]]:
    step = patch.cells_a_metre * _CROP_METRES / _CROP_PIXELS * (-1 if is_mirrored else 1, 1)
    corner = near - step * _CROP_PIXELS / 2
    layer_from_crop = np.vstack([np.column_stack([np.diag(step), corner]), (0, 0, 1)])
    # The window's affine map is a little off, so it is pinned to the head.
    image_from_layer = patch.image_from_layer
    image_from_layer[:, 2] += patch.pixel_of(near) - image_from_layer @ (*near, 1)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    where = image_from_layer @ layer_from_crop / patch.cutout.shrink
    crop = cv2.cvtColor(cv2.warpAffine(patch.cutout.rgb, where, (_CROP_PIXELS,) * 2, flags=flags), cv2.COLOR_RGB2GRAY)
    least, most = ((side, side) for side in _FACE_PIXELS)
    for x, y, width, height in _cascade(name).detectMultiScale(crop, 1.15, 1, minSize=least, maxSize=most):
        yield corner + step * (x + width / 2, y + height / 2), pan


@cache
def _cascade(name: str) -> cv2.CascadeClassifier:
    return cv2.CascadeClassifier(str(Path(cv2.data.haarcascades) / f"haarcascade_{name}.xml"))  # type: ignore[attr-defined]
