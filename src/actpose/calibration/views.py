"""A camera with its clock and its sightings: what the bundle adjustment changes."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from actpose.body.vectors import unit
from actpose.calibration.tracklets import Tracklets
from actpose.calibration.watching import Watch
from actpose.cameras.camera import Camera
from actpose.cameras.lens import Lens
from actpose.formats.space import rigid

TURN, SHIFT, POSE, CLOCK, LENS = slice(0, 3), slice(3, 6), slice(0, 6), slice(6, 7), slice(7, 11)
PARAMETERS = 11
"""Of a view: a turn in its own frame, a shift in the world, its clock offset, and the four of `View.optics`."""


@dataclass(frozen=True, eq=False)
class View:
    camera: Camera
    seen: Tracklets
    optics: np.ndarray
    """The log of the focal length, the principal point, and the k of the radial distortion 1 + k r^2 + k^2 r^4."""
    guess: tuple[np.ndarray, float] | None
    """The optics that are expected, and the doubt of their first value.

    None for a lens that was given. Then the pixels in `seen` are undistorted and centred.
    """
    offset: float = 0.0
    """Seconds by which its clock is ahead."""

    @classmethod
    def of(cls, watch: Watch, camera: Camera, focal_doubt: float = 0.0) -> "View":
        lens, seen = camera.lens, Tracklets.of(watch)
        if focal_doubt:
            optics = np.array([np.log(lens.focal), *lens.matrix[:2, 2], lens.distortion[0]])
            return cls(camera, seen, optics, (optics, focal_doubt))
        return cls(camera, _undistorted(seen, lens), np.array([np.log(lens.focal), 0, 0, 0]), None)

    @property
    def focal(self) -> float:
        return float(np.exp(self.optics[0]))

    def at(self, pose: np.ndarray) -> "View":
        return replace(self, camera=replace(self.camera, world_from_camera=pose))

    def changed(self, change: np.ndarray) -> "View":
        """By one value for each of the `PARAMETERS`."""
        camera = self.camera
        if change[POSE].any():
            rotation = camera.rotation @ Rotation.from_rotvec(change[TURN]).as_matrix()
            camera = replace(camera, world_from_camera=rigid(rotation, camera.centre + change[SHIFT]))
        optics = self.optics + change[LENS]
        if change[LENS].any():
            camera = replace(camera, lens=Lens.radial(camera.lens.size, np.exp(optics[0]), optics[3], optics[1:3]))
        return replace(self, camera=camera, optics=optics, offset=self.offset + float(change[CLOCK][0]))

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """Unit directions (..., 3) in the optical frame."""
        slopes = distorted = (pixels - self.optics[1:3]) / self.focal
        for _ in range(8 if self.optics[3] else 0):
            bend = self.optics[3] * (slopes**2).sum(axis=-1, keepdims=True)
            slopes = distorted / (1 + bend + bend**2)
        return unit(np.concatenate([slopes, np.ones_like(slopes[..., :1])], axis=-1))

    def project(self, points: np.ndarray) -> np.ndarray:
        """Pixels (..., 2) of world points, as `seen` has them."""
        local = (points - self.camera.centre) @ self.camera.rotation
        slopes = local[..., :2] / np.maximum(local[..., 2:], 1e-3 * np.abs(local).max(axis=-1, keepdims=True) + 1e-12)
        bend = self.optics[3] * (slopes**2).sum(axis=-1, keepdims=True)
        return self.focal * slopes * (1 + bend + bend**2) + self.optics[1:3]


def _undistorted(seen: Tracklets, lens: Lens) -> Tracklets:
    """Motion is left as it is: it only bridges a few hundredths of a second."""
    pixels, given = np.full_like(seen.pixels, np.nan), np.isfinite(seen.pixels[..., 0])
    if given.any():
        rays = lens.rays(seen.pixels[given])
        pixels[given] = lens.focal * rays[:, :2] / rays[:, 2:]
    return replace(seen, pixels=pixels)
