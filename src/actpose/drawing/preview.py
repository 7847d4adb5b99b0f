"""The preview: every view with its overlay, and the 3D view beside them."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from actpose.cameras.camera import Camera
from actpose.drawing.overlay import draw_overlay
from actpose.drawing.room import RoomView
from actpose.drawing.screen import Screen
from actpose.formats.video_writer import VideoWriter
from actpose.records import Actions, Frame, People, View

_MOSAIC = 960, 720
"""The most pixels across and down that the cameras' views share."""
_ROOM_WIDTH = 560


class Preview:
    """Goes to a video, a screen or both."""

    def __init__(self, cameras: Sequence[Camera], path: Path | None, screen: Screen | None = None) -> None:
        self._cameras = {camera.name: camera for camera in cameras}
        self._video, self._screen = VideoWriter(path) if path else None, screen
        self._canvas: np.ndarray | None = None

    def add(self, frames: Sequence[Frame], views: Sequence[View], people: People, actions: Actions) -> None:
        """Without any frames, there is only the 3D view."""
        if not (self._video or (self._screen and self._screen.wants_picture())):
            return
        picture = self._draw(frames, views, people, actions)
        if self._video:
            self._video.add(people.stamp, picture)
        if self._screen:
            self._screen.show(picture)

    def close(self) -> None:
        if self._video:
            self._video.close()

    def _draw(self, frames: Sequence[Frame], views: Sequence[View], people: People, actions: Actions) -> np.ndarray:
        """A camera with no frame in this set keeps its last picture."""
        self._cameras |= {view.camera.name: view.camera for view in views}
        if self._canvas is None:
            self._canvas = self._lay_out(with_pictures=bool(frames))
        for frame, view in zip(frames, views):
            rgb = frame.picture.rgb() if frame.picture else np.zeros((*view.camera.lens.size[::-1], 3), np.uint8)
            overlay = draw_overlay(rgb, view, people, actions, self._zoom)
            top, left = self._corners[view.camera.name]
            place = self._canvas[top : top + overlay.shape[0], left : left + overlay.shape[1]]
            place[:] = overlay[: place.shape[0], : place.shape[1]]
        room = self._room.draw(self._cameras.values(), people, actions)
        self._canvas[:, -room.shape[1] :] = room
        return self._canvas

    def _lay_out(self, with_pictures: bool) -> np.ndarray:
        cameras = list(self._cameras.values())
        if not with_pictures:
            self._room = RoomView(_MOSAIC, cameras[0] if cameras else None)
            return np.zeros((*_MOSAIC[::-1], 3), np.uint8)
        width, height = np.max([camera.lens.size for camera in cameras], axis=0)

        def zoom(columns: int) -> float:
            return min(_MOSAIC[0] / columns / width, _MOSAIC[1] / math.ceil(len(cameras) / columns) / height)

        columns = max(range(1, len(cameras) + 1), key=zoom)
        rows = math.ceil(len(cameras) / columns)
        self._zoom = zoom(columns)
        cell = 2 * np.ceil(np.array([height, width]) * self._zoom / 2).astype(int)  # H.264 wants even sizes.
        self._corners = {camera.name: cell * divmod(index, columns) for index, camera in enumerate(cameras)}
        self._room = RoomView((_ROOM_WIDTH, int(rows * cell[0])), cameras[0])
        return np.zeros((rows * cell[0], columns * cell[1] + _ROOM_WIDTH, 3), np.uint8)
