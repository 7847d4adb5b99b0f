"""The square of an image that a network is shown."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

_SIDE_PER_REACH = 2.5
"""The landmark network expects the hips in the middle, and the farthest point 0.4 of the side away."""
_OFF_CENTRE = 0.08
"""The share of its side by which a crop may miss the hips before the keypoints suffer."""
_VARIANTS = ((1.0, 0), (1.4, 0), (1.2, 40), (1.2, -40), (0.75, 0), (1.4, 0), (1.3, 80), (1.3, -80))
"""Zooms and degrees. A wider crop helps most, since the network sizes that of a foreshortened body too small."""


@dataclass(frozen=True, eq=False)
class Crop:
    centre: np.ndarray
    """Image pixels."""
    up: np.ndarray
    """From the centre to the middle of the top edge."""
    is_mirrored: bool = False

    @classmethod
    def around(cls, hips: np.ndarray, crown: np.ndarray) -> "Crop":
        """From the two points by which both networks describe a person: `crown` is above the hips, at full reach."""
        return cls(hips, (crown - hips) * _SIDE_PER_REACH / 2)

    @property
    def side(self) -> float:
        return 2 * float(np.hypot(*self.up))

    def misses(self, hips: np.ndarray) -> bool:
        return bool(np.hypot(*(hips - self.centre)) > _OFF_CENTRE * self.side)

    def varied(self, attempt: int) -> "Crop":
        """What to try after so many attempts have failed."""
        zoom, degrees = _VARIANTS[attempt % len(_VARIANTS)]
        return replace(self, up=cv2.getRotationMatrix2D((0, 0), degrees, zoom)[:, :2] @ self.up)

    def turn(self) -> np.ndarray:
        """(2, 2): an offset in the crop, in units of its side, to one in the image."""
        x, y = 2 * self.up
        return np.array([[y, -x], [-x, -y]] if self.is_mirrored else [[-y, -x], [x, -y]])

    def to_image(self, points: np.ndarray) -> np.ndarray:
        """Pixels of points (n, 2) that run from 0 to 1 over the crop."""
        return (points - 0.5) @ self.turn().T + self.centre

    def cut(self, rgb: np.ndarray, side: int, rows: slice, columns: slice, border: int) -> np.ndarray:
        """These rows and columns of the crop, were it `side` pixels wide."""
        corner = self.to_image((np.array([columns.start, rows.start]) + 0.5) / side)
        size = columns.stop - columns.start, rows.stop - rows.start
        matrix = np.column_stack([self.turn() / side, corner])
        return cv2.warpAffine(rgb, matrix, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=border)
