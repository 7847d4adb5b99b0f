"""The depth cue: of a depth image, only what lies around people leaves stage 1."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from actpose.body.joints import PELVIS
from actpose.body.rough import rough_keypoints
from actpose.cameras.camera import Camera
from actpose.cameras.lens import Lens
from actpose.records import Frame, Layer, People, Sighting, Skeleton, View
from actpose.records.depth import DepthWindow

_CELL = 0.02
"""Metres at the person: a wrist is three cells wide."""
_MARGIN = 0.35
"""Metres around the joints, for the flesh and for what the prediction missed."""
_MOST_CELLS = 128
"""Along a side, which bounds a window at 64 kB."""
_NEAREST = 0.2
"""Metres. No depth camera measures nearer."""
_LONGEST_EXTRAPOLATION = 0.2
"""Seconds."""


class DepthCue:
    def layers(self, frame: Frame, view: View, people: People) -> Sequence[Layer]:
        if frame.depth is None:
            return []
        ahead = min(max(frame.stamp - people.stamp, 0.0), _LONGEST_EXTRAPOLATION)
        windows = [_following(one, ahead, frame) for one in people.skeletons]
        strangers = (rough_points(one, frame.camera) for one in view.sightings if one.person is None)
        windows += [window_around(points, frame) for points in strangers]
        return [layer for window in windows if window for layer in window.layers()]

    def reset(self) -> None:
        """It keeps nothing from frame to frame."""


def _following(skeleton: Skeleton, ahead: float, frame: Frame) -> DepthWindow | None:
    """Depth may be stamped a little before or after the picture. The window moves by what the person did meanwhile."""
    assert frame.depth
    window = window_around(skeleton.positions + ahead * skeleton.velocities, frame, skeleton.person)
    if window:
        way = (frame.depth.stamp - frame.stamp) * skeleton.velocities[PELVIS]
        window.camera_from_world[:, 3] += window.camera_from_world[:, :3] @ way
    return window


def rough_points(sighting: Sighting, camera: Camera) -> np.ndarray:
    return rough_keypoints(camera.centre, camera.rays(sighting.keypoints), sighting.confidence, sighting.depths)


def window_around(points: np.ndarray, frame: Frame, person: int | None = None) -> DepthWindow | None:
    """None if the depth camera has no reading near these world points (n, 3)."""
    assert frame.depth
    camera, lens = frame.depth.camera, frame.depth.camera.lens
    local = (points - camera.centre) @ camera.rotation
    local = local[local[:, 2] > _NEAREST]
    if not len(local):
        return None

    # The window's edges are slopes: x and y over z.
    distance = local[:, 2].mean()
    slopes, (least, greatest) = local[:, :2] / local[:, 2:], _field_of_view(lens)
    low = np.maximum(slopes.min(axis=0) - _MARGIN / distance, least)
    high = np.minimum(slopes.max(axis=0) + _MARGIN / distance, greatest)
    if (high <= low).any():
        return None
    focal = min(distance / _CELL, lens.focal, _MOST_CELLS / (high - low).max())
    matrix = np.array([[focal, 0, -focal * low[0]], [0, focal, -focal * low[1]], [0, 0, 1]])
    size = np.ceil(focal * (high - low)).astype(int).tolist()

    model = cv2.fisheye if lens.fisheye else cv2
    columns, rows = model.initUndistortRectifyMap(lens.matrix, lens.distortion, np.eye(3), matrix, size, cv2.CV_32FC1)
    # Interpolation would blend a person with the wall behind.
    metres = cv2.remap(frame.depth.metres(), columns, rows, cv2.INTER_NEAREST)
    if not metres.any():
        return None
    image_from_layer = (frame.camera.lens.matrix @ np.linalg.inv(matrix))[:2]
    return DepthWindow(person, image_from_layer, metres, np.linalg.inv(camera.world_from_camera)[:3], matrix)


@lru_cache(maxsize=32)
def _field_of_view(lens: Lens) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest slopes that the lens sees."""
    pixels = np.mgrid[0:1:9j, 0:1:9j].reshape(2, -1).T * lens.size
    rays = lens.rays(pixels)
    slopes = rays[:, :2] / rays[:, 2:]
    return np.nanmin(slopes, axis=0), np.nanmax(slopes, axis=0)
