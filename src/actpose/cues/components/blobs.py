"""Foreground that is nobody yet: a coarse guess at where a new person stands."""

from collections.abc import Sequence

import cv2
import numpy as np

from actpose.cameras.camera import Camera
from actpose.cues.foreground import Cutout
from actpose.records.components import FOREGROUND, HIDDEN, ROOM, SHADOW

_STEP = 2
_GAP = np.ones((7, 3))
"""Pieces of one person that lie above each other are joined across so much."""
_SPECK, _MOST_PIECES = 1e-3, 4
_CLEAR_BELOW = 6
_HEIGHTS = 0.9, 2.3
_LEAST_AREA = 0.2
"""Square metres."""


def blobs(cutout: Cutout, taken: Sequence[np.ndarray] = ()) -> list[np.ndarray]:
    """The pixels (n, 2) of each large piece of foreground outside the `taken` outlines, the largest first.

    A grey shirt before a white wall passes for a shadow. So a shadow with foreground above and below it is part of a
    piece, and of pieces that shadows join, only the largest counts.
    """
    step, states = _STEP * cutout.shrink, cutout.states[::_STEP, ::_STEP].copy()
    for outline in taken:
        cv2.fillConvexPoly(states, np.round(outline / step).astype(np.int32), ROOM)
    solid, shadow = states == FOREGROUND, states == SHADOW
    if solid.mean() < _SPECK:
        return []
    between = np.logical_or.accumulate(solid) & np.logical_or.accumulate(solid[::-1])[::-1]
    free = cv2.morphologyEx((solid | shadow & between).view(np.uint8), cv2.MORPH_CLOSE, _GAP)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(free)
    groups, areas = cv2.connectedComponents(free | shadow)[1], stats[:, cv2.CC_STAT_AREA]
    pieces: dict[int, np.ndarray] = {}
    for label in 1 + np.argsort(-areas[1:])[:_MOST_PIECES]:
        if areas[label] > _SPECK * free.size:
            cells = np.argwhere(labels == label)
            pieces.setdefault(groups[tuple(cells[0])], cells[:, ::-1] * float(step))
    return [piece for piece in pieces.values() if not _stands_on(piece, taken, 3 * step)]


def _stands_on(blob: np.ndarray, outlines: Sequence[np.ndarray], reach: float) -> bool:
    """If so, it is more likely a part of that person than somebody far behind them."""
    return any(cv2.pointPolygonTest(outline, ends_of(blob)[1].tolist(), True) > -reach for outline in outlines)


def ends_of(blob: np.ndarray) -> np.ndarray:
    """(2, 2) the pixels of its top and of its bottom."""
    rows = blob[:, 1]
    band = 0.08 * np.ptp(rows)
    top, bottom = blob[rows <= rows.min() + band], blob[rows >= rows.max() - band]
    return np.array([[np.median(top[:, 0]), rows.min()], [np.median(bottom[:, 0]), rows.max()]])


def crown_and_feet(camera: Camera, blob: np.ndarray, cutout: Cutout) -> np.ndarray | None:
    """(2, 3) the top and the bottom in the world, if it stands on open floor and is of a person's size."""
    ends = ends_of(blob)
    top, bottom = camera.rays(ends)
    column, row = (ends[1] / cutout.shrink).astype(int)
    below = cutout.states[row : row + _CLEAR_BELOW, max(column - _CLEAR_BELOW, 0) : column + _CLEAR_BELOW]
    if len(below) < _CLEAR_BELOW or (below == HIDDEN).any() or not bottom[2] < -0.02:
        return None
    feet = camera.centre - bottom * camera.centre[2] / bottom[2]
    distance = np.hypot(*(feet - camera.centre)[:2])
    crown = camera.centre + top * distance / np.hypot(*top[:2])
    area = len(blob) * (_STEP * cutout.shrink * distance / camera.lens.focal) ** 2
    return np.array([crown, feet]) if _HEIGHTS[0] < crown[2] < _HEIGHTS[1] and area > _LEAST_AREA else None
