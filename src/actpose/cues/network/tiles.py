"""Where in one camera's picture to search for people who are not tracked yet."""

from collections.abc import Sequence

import cv2
import numpy as np

from actpose.cameras.camera import Camera
from actpose.cues.crop import Crop
from actpose.cues.foreground import has_moved
from actpose.cues.projected import ProjectedTrack

_THUMBNAIL_SIDE = 96
_CHANGE = 14
"""Grey levels; more than sensor noise after shrinking."""
_LEAST_CELLS = 6
_TRACKED_MARGIN = 0.35
_JOINING = np.ones((5, 5), np.uint8)
_ROOM_DISTANCE = 5.0
_FINEST_SIDE = 520
"""Pixels. The detector finds those who span a third of a tile, so this is for people of 170."""
_TILE_STEP = 0.75
_QUARTER_TURN = np.array([[0, -1], [1, 0]])


class Tiles:
    def __init__(self) -> None:
        self._before: np.ndarray | None = None
        self._camera: Camera | None = None

    def moving(self, camera: Camera, luma: np.ndarray, tracked: Sequence[ProjectedTrack]) -> list[Crop]:
        """Tiles around what has changed since the last call, away from the tracked people; the largest first."""
        step = max(1, max(luma.shape) // (2 * _THUMBNAIL_SIDE))
        now = cv2.pyrDown(np.ascontiguousarray(luma[::step, ::step]))
        before, self._before = self._before, now
        earlier, self._camera = self._camera, camera
        if before is None or earlier is None or before.shape != now.shape:
            return []
        if has_moved(earlier, camera):
            before = _turned(before, earlier, camera, 2 * step, beyond=now)
        changed = (cv2.absdiff(now, before) > _CHANGE).view(np.uint8)
        for track in tracked:
            (left, top), (right, bottom) = (np.array(track.box(_TRACKED_MARGIN)) / (2 * step)).clip(0).astype(int)
            changed[top:bottom, left:right] = 0
        if cv2.countNonZero(changed) < _LEAST_CELLS:
            return []
        blobs = cv2.connectedComponentsWithStats(cv2.dilate(changed, _JOINING))[2][1:]
        blobs = blobs[blobs[:, cv2.CC_STAT_AREA] >= 2 * _JOINING.size]
        boxes = blobs[np.argsort(-blobs[:, cv2.CC_STAT_AREA]), :4] * 2 * step
        longest = max(camera.lens.size)
        return [_tile(camera, box[:2] + box[2:] / 2, np.clip(2 * box[2:].max(), longest / 5, longest)) for box in boxes]


def _turned(thumbnail: np.ndarray, earlier: Camera, camera: Camera, shrink: int, beyond: np.ndarray) -> np.ndarray:
    """As the room would look from the camera's new pose, were it all at a usual distance."""
    corners = np.array([(0.2, 0.2), (0.8, 0.2), (0.8, 0.8), (0.2, 0.8)]) * camera.lens.size
    sources = earlier.project(camera.centre + _ROOM_DISTANCE * camera.rays(corners))
    if not np.isfinite(sources).all():
        return thumbnail
    warp = cv2.getPerspectiveTransform((sources / shrink).astype(np.float32), (corners / shrink).astype(np.float32))
    return cv2.warpPerspective(thumbnail, warp, beyond.shape[::-1], beyond.copy(), borderMode=cv2.BORDER_TRANSPARENT)


def whole(camera: Camera, quarters: int = 0) -> Crop:
    return _tile(camera, np.array(camera.lens.size) / 2, max(camera.lens.size), quarters)


def parts(camera: Camera, quarters: int = 0, magnifications: Sequence[int] = (0, 1)) -> list[Crop]:
    """Overlapping tiles that cover the picture, at a middling and at a high magnification."""
    longest, tiles = max(camera.lens.size), []
    finest = np.clip(_FINEST_SIDE, longest / 4, longest / 3)
    for side in np.array([np.sqrt(finest * longest), finest])[list(magnifications)]:
        columns, rows = (
            np.linspace(side / 2, length - side / 2, int(np.ceil((length - side) / (_TILE_STEP * side))) + 1)
            if length > 1.15 * side
            else [length / 2]
            for length in camera.lens.size
        )
        tiles += [_tile(camera, np.array([x, y]), side, quarters) for y in rows for x in columns]
    return tiles


def survey(camera: Camera) -> list[Crop]:
    """What a new camera is searched with, for people who keep still.

    The detector finds those who lie in some turns of a tile and not in others.
    """
    is_large = max(camera.lens.size) > 2 * _FINEST_SIDE
    upright = parts(camera, magnifications=(0, 1) if is_large else (0,))
    turned = [tile for quarters in (1, 3, 2) for tile in (whole(camera, quarters), *parts(camera, quarters, (0,)))]
    return upright + turned


def sweep(camera: Camera, count: int) -> Crop:
    """After the survey: the whole picture and, every other time, a part of it. Each round turns them further."""
    rounds, index = divmod(count // 2, len(parts(camera)))
    return parts(camera, rounds)[index] if count % 2 else whole(camera, count // 2)


def _tile(camera: Camera, centre: np.ndarray, side: float, quarters: int = 0) -> Crop:
    """Turned so that people stand upright in it, however the camera is mounted, and then by so many quarters."""
    up = camera.rotation[2, :2]
    axis = int(abs(up[1]) + 0.1 >= abs(up[0]))
    upright = np.eye(2)[axis] * (side / 2 if up[axis] > 0.1 else -side / 2)
    return Crop(centre, np.linalg.matrix_power(_QUARTER_TURN, quarters % 4) @ upright)
