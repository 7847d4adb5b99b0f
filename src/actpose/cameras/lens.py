"""The lens: between directions in the optical frame (x right, y down, z forward) and pixels."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

CODEC_PADDING = 16
"""Pixels by which a picture may differ from the size that it should have."""
_OFF_CENTRE = 0.2
_NO_MOTION = np.zeros(3)
_CONVERGED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-4)
_WIDEST_ANGLE = np.radians(89.0)
_ROUND_TRIP_PIXELS = 0.5
_USUAL_DIAGONAL_VIEW = np.radians(72.0)


def is_centred(matrix: np.ndarray, size: tuple[int, int]) -> bool:
    """Whether a camera matrix has its principal point near the middle of such a picture."""
    return bool((np.abs(matrix[:2, 2] / size - 0.5) < _OFF_CENTRE).all())


@dataclass(frozen=True, eq=False)
class Lens:
    """OpenCV's pinhole model with 4, 5, 8, 12 or 14 distortion terms, or its fisheye model with 4."""

    size: tuple[int, int]
    """Width and height in pixels."""
    matrix: np.ndarray
    distortion: np.ndarray
    fisheye: bool = False
    is_guess: bool = False

    @classmethod
    def usual(cls, size: tuple[int, int]) -> "Lens":
        """A guess for an uncalibrated camera: webcams and phones see about 72 degrees from corner to corner."""
        focal = np.hypot(*size) / 2 / np.tan(_USUAL_DIAGONAL_VIEW / 2)
        return replace(cls.radial(size, focal), is_guess=True)

    @classmethod
    def radial(cls, size: tuple[int, int], focal: float, k: float = 0.0, centre: np.ndarray | None = None) -> "Lens":
        """With square pixels and the distortion 1 + k r^2 + k^2 r^4, which never folds back."""
        x, y = np.divide(size, 2) if centre is None else centre
        return cls(size, np.array([[focal, 0, x], [0, focal, y], [0, 0, 1]]), np.array([k, k * k, 0, 0]))

    @property
    def focal(self) -> float:
        return float(self.matrix[0, 0])

    def project(self, points: np.ndarray) -> np.ndarray:
        """Pixels (n, 2) of points (n, 3). NaN behind the camera, and where the distortion folds back."""
        in_range = np.hypot(points[:, 0], points[:, 1]) < self._widest_slope * points[:, 2]
        pixels = self._distort(points)
        pixels[~in_range] = np.nan
        return pixels

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """Unit directions (n, 3) through pixels (n, 2). NaN where no direction maps to the pixel."""
        flat = np.ascontiguousarray(pixels, dtype=float).reshape(-1, 1, 2)
        if self.fisheye:
            slopes = cv2.fisheye.undistortPoints(flat, self.matrix, self.distortion, criteria=_CONVERGED)
        else:
            slopes = cv2.undistortPointsIter(flat, self.matrix, self.distortion, np.eye(3), np.eye(3), _CONVERGED)
        rays = np.ones((len(flat), 3))
        rays[:, :2] = slopes[:, 0]
        rays[~(np.abs(self.project(rays) - pixels).max(axis=1) < _ROUND_TRIP_PIXELS)] = np.nan
        return rays / np.linalg.norm(rays, axis=1, keepdims=True)

    def contains(self, pixels: np.ndarray) -> np.ndarray:
        """Which pixels (n, 2) lie in the image."""
        return np.all((pixels >= 0) & (pixels < self.size), axis=1)

    def _distort(self, points: np.ndarray) -> np.ndarray:
        model = cv2.fisheye if self.fisheye else cv2
        column = np.ascontiguousarray(points, dtype=float).reshape(-1, 1, 3)
        return model.projectPoints(column, _NO_MOTION, _NO_MOTION, self.matrix, self.distortion)[0][:, 0]

    @cached_property
    def _widest_slope(self) -> float:
        """The distortion polynomial is a lens only as long as it grows with the angle."""
        slopes = np.tan(np.linspace(0, _WIDEST_ANGLE, 357))
        radii = self._distort(np.column_stack([slopes, np.zeros_like(slopes), np.ones_like(slopes)]))[:, 0]
        shrinking = np.flatnonzero(np.diff(radii) <= 0)
        return float(slopes[shrinking[0] if len(shrinking) else -1])
