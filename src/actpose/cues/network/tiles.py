"""Where in one camera's picture to search for people who are not tracked yet."""

from collections.abc import Sequence

import cv2
import numpy as np

from actpose.cameras.camera import Camera
from actpose.cues.crop import Crop
from actpose.cues.projected import ProjectedTrack

_THUMBNAIL_SIDE = 96
_CHANGE = 14
"""Grey levels; more than sensor noise after shrinking."""
_LEAST_CELLS = 6
_TRACKED_MARGIN = 0.35
_JOINING = np.ones((5, 5), np.uint8)


class Tiles:
    def __init__(self) -> None:
        self._before: np.ndarray | None = None
        self._swept = 0

    def moving(self, camera: Camera, luma: np.ndarray, tracked: Sequence[ProjectedTrack]) -> list[Crop]:
        """Tiles around what has changed since the last call, away from the tracked people; the largest first."""
        step = max(1, max(luma.shape) // (2 * _THUMBNAIL_SIDE))
        now = cv2.pyrDown(np.ascontiguousarray(luma[::step, ::step]))
        before, self._before = self._before, now
        if before is None or before.shape != now.shape:
            return []
        changed = (cv2.absdiff(now, before) > _CHANGE).view(np.uint8)
        for outline in tracked:
            (left, top), (right, bottom) = (np.array(outline.box(_TRACKED_MARGIN)) / (2 * step)).clip(0).astype(int)
            changed[top:bottom, left:right] = 0
        if cv2.countNonZero(changed) < _LEAST_CELLS:
            return []
        blobs = cv2.connectedComponentsWithStats(cv2.dilate(changed, _JOINING))[2][1:]
        blobs = blobs[blobs[:, cv2.CC_STAT_AREA] >= 2 * _JOINING.size]
        boxes = blobs[np.argsort(-blobs[:, cv2.CC_STAT_AREA]), :4] * 2 * step
        longest = max(camera.lens.size)
        return [_tile(camera, box[:2] + box[2:] / 2, np.clip(2 * box[2:].max(), longest / 5, longest)) for box in boxes]

    def next_in_sweep(self, camera: Camera) -> Crop:
        """For people who keep still: the whole picture and, every other time, a part of it."""
        self._swept += 1
        if self._swept % 2:
            return whole(camera)
        tiles = parts(camera)
        return tiles[self._swept // 2 % len(tiles)]


def whole(camera: Camera) -> Crop:
    return _tile(camera, np.array(camera.lens.size) / 2, max(camera.lens.size))


def parts(camera: Camera) -> list[Crop]:
    """Overlapping tiles that cover the picture at two magnifications."""
    tiles = []
    for side in (0.6 * max(camera.lens.size), 0.33 * max(camera.lens.size)):
        columns, rows = (
            np.linspace(side / 2, length - side / 2, int(np.ceil((length - side) / (0.7 * side))) + 1)
            if length > 1.15 * side
            else [length / 2]
            for length in camera.lens.size
        )
        tiles += [_tile(camera, np.array([x, y]), side) for y in rows for x in columns]
    return tiles


def _tile(camera: Camera, centre: np.ndarray, side: float) -> Crop:
    """Turned by quarters so that people stand upright in it, however the camera is mounted."""
    up = camera.rotation[2, :2]
    axis = int(abs(up[1]) + 0.1 >= abs(up[0]))
    return Crop(centre, np.eye(2)[axis] * (side / 2 if up[axis] > 0.1 else -side / 2))
