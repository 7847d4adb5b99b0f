"""A lens at a place in the world."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from actpose.cameras.lens import Lens


@dataclass(frozen=True, eq=False)
class Camera:
    """One camera at one instant. A camera that moves is a new `Camera` in each frame, with the same name."""

    name: str
    lens: Lens
    world_from_camera: np.ndarray
    """(4, 4), from the optical frame. The world is in metres with z up and the floor at z = 0."""

    @cached_property
    def centre(self) -> np.ndarray:
        return np.array(self.world_from_camera[:3, 3], dtype=float)

    @property
    def rotation(self) -> np.ndarray:
        """Columns: the optical frame's axes in the world."""
        return self.world_from_camera[:3, :3]

    def pyramid(self, depth: float) -> np.ndarray:
        """(10, 3): a path along the edges of its field of view, `depth` metres deep."""
        x, y = np.array(self.lens.size) / 2 / self.lens.focal
        corners = depth * np.array([(0, 0, 0), (-x, -y, 1), (x, -y, 1), (x, y, 1), (-x, y, 1)])
        return corners[[1, 2, 0, 1, 4, 0, 3, 4, 3, 2]] @ self.rotation.T + self.centre

    def project(self, points: np.ndarray) -> np.ndarray:
        """Pixels (n, 2) of world points (n, 3); NaN where the lens cannot see them."""
        return self.lens.project((points - self.centre) @ self.rotation)

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """Unit world directions (n, 3) from the centre through pixels (n, 2)."""
        return self.lens.rays(pixels) @ self.rotation.T


def looking_along(heading: float, elevation: float) -> np.ndarray:
    """The axes of an upright camera, as rows: right, down and forward."""
    x, y, level, rise = np.cos(heading), np.sin(heading), np.cos(elevation), np.sin(elevation)
    return np.array([[y, -x, 0], [x * rise, y * rise, -level], [x * level, y * level, rise]])
