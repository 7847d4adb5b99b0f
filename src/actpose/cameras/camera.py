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

    def project(self, points: np.ndarray) -> np.ndarray:
        """Pixels (n, 2) of world points (n, 3); NaN where the lens cannot see them."""
        return self.lens.project((points - self.centre) @ self.rotation)

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """Unit world directions (n, 3) from the centre through pixels (n, 2)."""
        return self.lens.rays(pixels) @ self.rotation.T
