"""The part of the floor on which people can be."""

import math
from collections.abc import Sequence

import cv2
import numpy as np


class Area:
    def __init__(self, corners: Sequence[float]) -> None:
        """`corners` are x, y, x, y and so on. Without any, it is everywhere."""
        points = np.reshape(corners, (-1, 2))
        # OpenCV counts in float32, which is too coarse for a map's coordinates.
        self._origin = points[0] if len(points) else np.zeros(2)
        self._polygon = (points - self._origin).astype(np.float32)

    def beyond(self, position: np.ndarray) -> float:
        """Metres by which a point is outside, seen from above; negative inside."""
        if not len(self._polygon):
            return -math.inf
        return -cv2.pointPolygonTest(self._polygon, (position[:2] - self._origin).tolist(), measureDist=True)
