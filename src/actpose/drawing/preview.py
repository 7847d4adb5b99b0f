"""The preview video: every view with its overlay, and the 3D view beside them."""

import math
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from actpose.cameras.camera import Camera
from actpose.drawing.overlay import draw_overlay
from actpose.drawing.room import RoomView
from actpose.pipeline import Step
from actpose.records import FrameSet

_MOSAIC = 960, 720
_ROOM_WIDTH = 560
_TICKS = 1000


class Preview:
    def __init__(self, path: Path, cameras: Sequence[Camera]) -> None:
        self._cameras = {camera.name: camera for camera in cameras}
        width, height = np.max([camera.lens.size for camera in cameras], axis=0)

        def zoom(columns: int) -> float:
            return min(_MOSAIC[0] / columns / width, _MOSAIC[1] / math.ceil(len(cameras) / columns) / height)

        columns = max(range(1, len(cameras) + 1), key=zoom)
        self._zoom = zoom(columns)
        cell = 2 * np.ceil(np.array([height, width]) * self._zoom / 2).astype(int)
        self._corners = {camera.name: cell * divmod(index, columns) for index, camera in enumerate(cameras)}
        rows = math.ceil(len(cameras) / columns)
        self._canvas = np.zeros((rows * cell[0], columns * cell[1] + _ROOM_WIDTH, 3), np.uint8)
        self._room = RoomView((_ROOM_WIDTH, len(self._canvas)), cameras[0])

        self._file = av.open(str(path.absolute()), "w")
        self._stream = self._file.add_stream("libx264", options={"preset": "veryfast", "crf": "24"})
        self._stream.codec_context.height, self._stream.codec_context.width = self._canvas.shape[:2]
        self._stream.time_base = self._stream.codec_context.time_base = Fraction(1, _TICKS)
        self._tick = -1
        self._start: float | None = None

    def add(self, frames: FrameSet, step: Step) -> None:
        self._start = frames.stamp if self._start is None else self._start
        picture = av.VideoFrame.from_ndarray(self._draw(frames, step), format="rgb24")
        picture.pts = self._tick = max(round((frames.stamp - self._start) * _TICKS), self._tick + 1)
        self._file.mux(self._stream.encode(picture))

    def close(self) -> None:
        self._file.mux(self._stream.encode())
        self._file.close()

    def _draw(self, frames: FrameSet, step: Step) -> np.ndarray:
        """A camera with no frame in this set keeps its last picture."""
        for frame, view in zip(frames.frames, step.observations.views):
            self._cameras[frame.camera.name] = frame.camera
            rgb = frame.picture.rgb() if frame.picture else np.zeros((*frame.camera.lens.size[::-1], 3), np.uint8)
            overlay = draw_overlay(rgb, view, step.people, step.actions, self._zoom)
            top, left = self._corners[frame.camera.name]
            place = self._canvas[top : top + overlay.shape[0], left : left + overlay.shape[1]]
            place[:] = overlay[: place.shape[0], : place.shape[1]]
        self._canvas[:, -_ROOM_WIDTH:] = self._room.draw(self._cameras.values(), step.people, step.actions)
        return self._canvas
