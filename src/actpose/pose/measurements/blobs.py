"""Where somebody may stand who is not tracked yet: the place at which the views' silhouettes agree."""

from collections.abc import Sequence

import cv2
import numpy as np

from actpose.cameras.camera import Camera
from actpose.records import SOLID, Layer

Shot = tuple[Camera, Layer]
"""A view's silhouettes."""

_STEP = 3
"""Every third row and column is enough."""
_LEAST_SHARE = 1e-3
"""Of the picture. A smaller blob is noise."""
_MOST_BLOBS = 3
"""For each view, which bounds the cost of a cluttered foreground."""
_RAYS = 32
_DISTANCES = np.geomspace(0.8, 16, 100)
"""Metres, in steps of 3%: less than a body's depth across a room."""
_BODY_MARGIN = 0.2
"""Metres around a tracked body that its clothes and errors may cover."""
_AREAS = 0.12, 2.0
"""Square metres that a person's silhouette may have."""
_HEIGHTS = -0.3, 2.6
"""Metres between which a person lies, with room for a shadow below and a raised hand above."""
_AGREEMENT = 0.4
"""The share of a blob that must lie in the other views' silhouettes. A flat cut-out of a body misses the rest."""


def find_position(shots: Sequence[Shot], tracked: Sequence[np.ndarray]) -> np.ndarray | None:
    """The centre of a body that would explain one of the largest blobs. `tracked` has the others' balls' centres."""
    blobs = [(shot, pixels) for shot in shots for pixels in _blobs(shot, tracked)]
    for shot, pixels in sorted(blobs, key=lambda blob: -len(blob[1]))[: _MOST_BLOBS * len(shots)]:
        if (position := _position_of(shot, pixels, [other for other in shots if other is not shot])) is not None:
            return position
    return None


def _blobs(shot: Shot, tracked: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The pixels (n, 2) of each piece of foreground that is nobody's."""
    camera, layer = shot
    image_from_mask = layer.image_from_layer * (_STEP, _STEP, 1)
    mask = layer.values[::_STEP, ::_STEP] & SOLID
    for centres in tracked:
        pixels = camera.project(centres)
        if len(pixels := pixels[np.isfinite(pixels[:, 0])]):
            hull = cv2.convexHull(_in_layer(pixels, image_from_mask).astype(np.int32))
            reach = _BODY_MARGIN * camera.lens.focal / max(np.linalg.norm(centres[0] - camera.centre), _DISTANCES[0])
            cv2.fillConvexPoly(mask, hull, 0)
            cv2.polylines(mask, [hull], True, 0, int(2 * reach / image_from_mask[0, 0]) + 1)
    least = _LEAST_SHARE * np.prod(camera.lens.size) / image_from_mask[0, 0] ** 2
    labels = cv2.connectedComponents(cv2.dilate(mask, None))[1] * mask  # type: ignore[call-overload]
    large = np.flatnonzero(np.bincount(labels.ravel())[1:] > least) + 1
    return [np.argwhere(labels == one)[:, ::-1] @ image_from_mask[:, :2].T + image_from_mask[:, 2] for one in large]


def _position_of(shot: Shot, pixels: np.ndarray, others: Sequence[Shot]) -> np.ndarray | None:
    """Slide the blob along its rays, until it lies in the other views' silhouettes or, with one view, on the floor."""
    camera, layer = shot
    rays = camera.rays(pixels[np.linspace(0, len(pixels) - 1, _RAYS).astype(int)])
    points = camera.centre + _DISTANCES[:, None, None] * np.nan_to_num(rays)
    areas = len(pixels) * (_STEP * layer.image_from_layer[0, 0] * _DISTANCES / camera.lens.focal) ** 2
    low, high = points[..., 2].min(axis=1), points[..., 2].max(axis=1)
    possible = (_AREAS[0] < areas) & (areas < _AREAS[1]) & (low > _HEIGHTS[0]) & (high < _HEIGHTS[1])
    if not possible.any():
        return None
    points = points[possible]
    if others:
        solid, pictured = np.sum([_sampled(other, points) for other in others], axis=0)
        scores = solid.sum(axis=1) / (pictured.sum(axis=1) + _RAYS / 2)
    else:
        scores = 1 - np.abs(low[possible])
    return points[scores.argmax()].mean(axis=0) if scores.max() > _AGREEMENT else None


def _sampled(shot: Shot, points: np.ndarray) -> np.ndarray:
    """(2, ...) whether each of the points (..., 3) lies in the silhouettes, and whether in the picture."""
    camera, layer = shot
    pixels = camera.project(points.reshape(-1, 3))
    places = _in_layer(np.nan_to_num(pixels, nan=-1), layer.image_from_layer).astype(np.float32)
    values = cv2.remap(layer.values, places[None], None, cv2.INTER_NEAREST)[0]  # type: ignore[call-overload]
    return np.reshape([values & SOLID, camera.lens.contains(pixels)], (2, *points.shape[:-1]))


def _in_layer(pixels: np.ndarray, image_from_layer: np.ndarray) -> np.ndarray:
    return np.clip((pixels - image_from_layer[:, 2]) / image_from_layer[0, 0], -1e4, 1e4)
