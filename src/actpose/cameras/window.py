"""A small pinhole camera that looks from a real camera's centre at one person, upright and free of distortion."""

from functools import cache

import cv2
import numpy as np

from actpose.cameras.camera import Camera, looking_along

_KNOTS = 7
"""The lens is asked at so many places along each side. Between them it is smooth."""
_NEAREST = 0.3
_NOWHERE = 1e6


class Window:
    def __init__(self, camera: Camera, points: np.ndarray, margin: float, size: tuple[int, int]) -> None:
        """It holds `points` (n, 3) with `margin` metres to spare, in `size` columns and rows."""
        self.camera, self.size = camera, size
        sight = (points.min(axis=0) + points.max(axis=0)) / 2 - camera.centre
        axes = looking_along(np.arctan2(sight[1], sight[0]), np.arctan2(sight[2], np.hypot(sight[0], sight[1])))
        local = (points - camera.centre) @ axes.T
        depths = np.maximum(local[:, 2:], _NEAREST)
        low, high = ((local[:, :2] - margin) / depths).min(axis=0), ((local[:, :2] + margin) / depths).max(axis=0)
        across, focal = (np.array(size) - 1) / (high - low)

        self.squeeze = float(across / focal)
        """Columns for each unit of x: the window's pixels are not square."""
        rotation = np.array([[focal, 0, -focal * low[0]], [0, focal, -focal * low[1]], [0, 0, 1]]) @ axes
        self.projection = np.column_stack([rotation, -rotation @ camera.centre]).astype(np.float32)
        """(3, 4) from the world to x, the row, and depth."""

        slopes = low + (high - low) * _lattice()
        knots = camera.project(camera.centre + slopes @ axes[:2] + axes[2])
        knots[np.isnan(knots)] = _NOWHERE
        spread = _between_knots(size[0]) @ knots.reshape(_KNOTS, _KNOTS, 2).astype(np.float32)
        self.pixels = (_between_knots(size[1]) @ spread.reshape(_KNOTS, -1)).reshape(size[1], size[0], 2)
        """(rows, columns, 2) where each pixel lies in the camera's picture."""

    def in_picture(self) -> np.ndarray:
        """(rows, columns) uint8, zero where the window reaches beyond the picture."""
        width, height = self.camera.lens.size
        return cv2.inRange(self.pixels, (0, 0), (width - 1, height - 1))

    def sample(self, values: np.ndarray, image_from_layer: np.ndarray) -> np.ndarray:
        """(rows, columns, ...) the nearest of a layer's values, and zero beyond it."""
        places = cv2.transform(self.pixels, cv2.invertAffineTransform(image_from_layer.astype(float)))
        return cv2.remap(values, places, None, cv2.INTER_NEAREST)  # type: ignore[call-overload]


@cache
def _lattice() -> np.ndarray:
    """(knots * knots, 2) from 0 to 1, row by row."""
    return np.dstack(np.meshgrid(*[np.linspace(0, 1, _KNOTS)] * 2)).reshape(-1, 2)


@cache
def _between_knots(count: int) -> np.ndarray:
    """(count, knots) the weights of linear interpolation."""
    apart = np.linspace(0, _KNOTS - 1, count)[:, None] - np.arange(_KNOTS)
    return np.maximum(1 - np.abs(apart), 0).astype(np.float32)
