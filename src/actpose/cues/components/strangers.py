"""Foreground that is nobody yet: a coarse guess at where a new person stands."""

from collections.abc import Sequence

import cv2
import numpy as np

from actpose.cameras.camera import Camera
from actpose.cues.foreground import Cutout
from actpose.figures import FOREGROUND

_STEP = 2
_GAP = np.ones((7, 3))
"""Pieces of one person that lie above each other are joined across so much."""
_HEIGHTS = 0.9, 2.3
_LEAST_AREA = 0.2
"""Square metres."""


def blobs(cutout: Cutout, taken: Sequence[np.ndarray] = ()) -> list[np.ndarray]:
    """The pixels (n, 2) of each large piece of foreground outside the `taken` outlines, the largest first."""
    step = _STEP * cutout.shrink
    free = (cutout.states[::_STEP, ::_STEP] == FOREGROUND).view(np.uint8)
    for outline in taken:
        cv2.fillConvexPoly(free, np.round(outline / step).astype(np.int32), 0)
    if cv2.countNonZero(free) < 1e-3 * free.size:
        return []
    _, labels, stats, _ = cv2.connectedComponentsWithStats(cv2.morphologyEx(free, cv2.MORPH_CLOSE, _GAP))
    areas = stats[1:, cv2.CC_STAT_AREA]
    large = [label + 1 for label in np.argsort(-areas)[:3] if areas[label] > 1e-3 * free.size]
    pieces = [np.argwhere(labels == label)[:, ::-1] * float(step) for label in large]
    # What stands on somebody's outline is more likely a part of them than a person far behind.
    return [one for one in pieces if all(cv2.pointPolygonTest(own, ends_of(one)[1], True) < -3 * step for own in taken)]


def ends_of(blob: np.ndarray) -> np.ndarray:
    """(2, 2) the pixels of its top and of its bottom."""
    rows = blob[:, 1]
    band = 0.08 * np.ptp(rows)
    top, bottom = blob[rows <= rows.min() + band], blob[rows >= rows.max() - band]
    return np.array([[np.median(top[:, 0]), rows.min()], [np.median(bottom[:, 0]), rows.max()]])


def stranger_points(camera: Camera, blob: np.ndarray, shrink: int) -> np.ndarray | None:
    """(2, 3) the top and the bottom in the world, if it stands on the floor and is of a person's size."""
    ends = ends_of(blob)
    top, bottom = camera.rays(ends)
    if ends[1, 1] >= camera.lens.size[1] - 2 * _STEP * shrink or not bottom[2] < -0.02:
        return None
    feet = camera.centre - bottom * camera.centre[2] / bottom[2]
    distance = np.hypot(*(feet - camera.centre)[:2])
    crown = camera.centre + top * distance / np.hypot(*top[:2])
    area = len(blob) * (_STEP * shrink * distance / camera.lens.focal) ** 2
    return np.array([crown, feet]) if _HEIGHTS[0] < crown[2] < _HEIGHTS[1] and area > _LEAST_AREA else None
