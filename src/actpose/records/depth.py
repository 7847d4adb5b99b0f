"""What the depth cue tells stage 3: the readings around one person. They travel as the layers of a view."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from actpose.body.joints import BONES
from actpose.records import Layer, View

DEPTH = "depth"
_NAMES = (DEPTH, "depth_camera_from_world", "depth_matrix")
_NOISE_AT_A_METRE = 0.004
"""Metres. It grows with the square of range, as in a RealSense D435; most other cameras are better."""
_FROM, _TO = np.array(BONES).T
_ALONG = np.array([0.3, 0.9])[:, None, None]
"""Shares of each bone's length at which a figure is probed."""
_BESIDE = 0.24 * np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])
"""Metres from there to the probes of its surroundings."""
_CLEAR = 0.2
"""Metres from the nearest bone, beyond which a probe is off the body."""
_LEAST_PROBES = 10
_RELIEF = 0.025
"""Metres, besides the noise, by which a plane may be uneven. A body stands out by four times that, at least."""
_NOISIEST = 0.1
"""Metres of noise, beyond which somebody who leans on a wall would pass for flat."""


def depth_noise(distance: float) -> float:
    """The standard deviation of a reading, in metres."""
    return _NOISE_AT_A_METRE * distance**2


@dataclass(frozen=True, eq=False)
class DepthWindow:
    """A piece of a depth image, without the lens's distortion."""

    person: int | None
    """None for somebody who is not tracked yet."""
    image_from_layer: np.ndarray
    """Only for drawing, since it leaves out the distortion and the way from one lens to the other."""
    metres: np.ndarray
    """(rows, columns) float32 along the optical axis; 0 is no reading."""
    camera_from_world: np.ndarray
    """(3, 4) to the depth camera's optical frame."""
    matrix: np.ndarray
    """(3, 3) from there to columns and rows. Cells are square."""

    @property
    def eye(self) -> np.ndarray:
        return -self.camera_from_world[:, 3] @ self.camera_from_world[:, :3]

    def project(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The cells (n, 2) and the depths (n,) of world points (n, 3)."""
        local = points @ self.camera_from_world[:, :3].T + self.camera_from_world[:, 3]
        depths = local[:, 2]
        return local @ self.matrix[:2].T / np.where(depths > 0, depths, np.nan)[:, None], depths

    def flat_normal(self, joints: np.ndarray) -> np.ndarray | None:
        """If a figure (15, 3) and its surroundings lie in one plane, that plane's normal in the world."""
        on_bones = (joints[_FROM] + _ALONG * (joints[_TO] - joints[_FROM])).reshape(-1, 3)
        cells, depths = self.project(on_bones)
        figure = self._points(cells)
        if len(figure) < _LEAST_PROBES or (noise := depth_noise(figure[:, 2].mean())) > _NOISIEST:
            return None

        # The noise lies along the line of sight, so the plane is fitted to the inverse depth.
        plane = np.linalg.lstsq(figure / figure[:, 2:], 1 / figure[:, 2], rcond=None)[0]
        normal, offset = plane / np.linalg.norm(plane), 1 / np.linalg.norm(plane)
        if np.abs(figure @ normal - offset).mean() > _RELIEF + noise:
            return None

        cells_a_metre = self.matrix[0, 0] / np.nanmean(depths)
        beside = (cells[:, None] + cells_a_metre * _BESIDE).reshape(-1, 2)
        is_on_body = (cdist(beside, cells) < cells_a_metre * _CLEAR).any(axis=1)
        heights = self._points(beside[~is_on_body]) @ normal - offset
        if len(heights) < _LEAST_PROBES:
            return None
        is_flat = abs(np.median(heights)) < _RELIEF + noise / 3 and np.median(np.abs(heights)) < _RELIEF + noise
        return normal @ self.camera_from_world[:, :3] if is_flat else None

    def layers(self) -> list[Layer]:
        arrays = self.metres, self.camera_from_world, self.matrix
        return [
            Layer(name, values.astype(np.float32), self.image_from_layer, self.person)
            for name, values in zip(_NAMES, arrays)
        ]

    def _points(self, cells: np.ndarray) -> np.ndarray:
        """What was measured at those of the cells (n, 2) that have a reading, in the optical frame."""
        nearest = np.rint(cells)
        inside = nearest[((nearest >= 0) & (nearest < self.metres.shape[::-1])).all(axis=1)]
        columns, rows = inside.astype(int).T
        metres = self.metres[rows, columns]
        rays = np.column_stack([(inside - self.matrix[:2, 2]) / self.matrix[0, 0], np.ones(len(inside))])
        return (rays * metres[:, None])[metres > 0]


def has_depth(view: View) -> bool:
    return any(layer.name in _NAMES for layer in view.layers)


def depth_windows(view: View, person: int | None) -> list[DepthWindow]:
    """At most one for a tracked person. For None, one for each sighting that matches nobody."""
    own = [layer for layer in view.layers if layer.person == person]
    parts = ([layer for layer in own if layer.name == name] for name in _NAMES)
    windows = []
    for depth, *geometry in zip(*parts):
        pose, matrix = (layer.values.astype(float) for layer in geometry)
        windows.append(DepthWindow(person, depth.image_from_layer, depth.values, pose, matrix))
    return windows
