"""A video's frames as a player shows them: turned, mirrored and stretched as its tags say."""

import threading
from dataclasses import dataclass, field
from typing import Any, cast

import av
import cv2
import numpy as np

from actpose.formats.pictures import LazyPicture, in_eight_bits

_LUMA_FIRST = frozenset(
    ("gray", "nv12", "nv21", "yuv411p", "yuv420p", "yuv422p", "yuv444p", "yuvj420p", "yuvj422p", "yuvj444p")
)
_SLIGHT = np.sin(np.radians(1))
"""FFmpeg's player, too, passes over a turn of less than a degree."""
_MOST_STRETCH = 8
"""A pixel that claims to be more oblong than this has a damaged tag."""


@dataclass(frozen=True, eq=False)
class Display:
    stretched: tuple[int, int]
    """Width and height with square pixels, before any turn."""
    shown_from_stored: np.ndarray = field(default_factory=lambda: np.eye(2))
    """(2, 2) a turn or a mirroring about the picture's centre, with y down."""

    @classmethod
    def of(cls, frame: av.VideoFrame, stream: av.VideoStream) -> "Display":
        aspect = float(stream.sample_aspect_ratio or 1)
        width = round(frame.width * aspect) if 1 / _MOST_STRETCH <= aspect <= _MOST_STRETCH else frame.width
        tag: Any = frame.side_data.get("DISPLAYMATRIX")
        matrix = np.eye(2) if tag is None else np.frombuffer(tag, np.int32).reshape(3, 3)[:2, :2].T.astype(float)
        matrix = matrix / np.linalg.norm(matrix, axis=0) if np.linalg.det(matrix) else np.eye(2)
        return cls((max(width, 1), frame.height), np.where(np.abs(matrix) < _SLIGHT, 0, matrix))

    @property
    def size(self) -> tuple[int, int]:
        return self.stretched[::-1] if self.shown_from_stored[0, 0] == 0 else self.stretched

    def picture(self, frame: av.VideoFrame) -> LazyPicture:
        converting = threading.Lock()  # The recorder's thread may ask too, and a frame has one converter.

        def rgb() -> np.ndarray:
            layout = "rgb48le" if frame.format.components[0].bits == 16 else "rgb24"
            with converting:
                pixels = frame.to_ndarray(format=layout, threads=1)
            return np.ascontiguousarray(self._shown(in_eight_bits(pixels)))

        def luma() -> np.ndarray:
            rows = np.frombuffer(cast(bytes, frame.planes[0]), np.uint8).reshape(frame.height, -1)
            return self._shown(rows[:, : frame.width])

        return LazyPicture(rgb, luma if frame.format.name in _LUMA_FIRST else None)

    def _shown(self, pixels: np.ndarray) -> np.ndarray:
        if pixels.shape[1] != self.stretched[0]:
            pixels = cv2.resize(pixels, self.stretched)
        matrix = self.shown_from_stored
        if matrix.all():
            centre = (np.array(self.size) - 1) / 2
            return cv2.warpAffine(pixels, np.column_stack([matrix, centre - matrix @ centre]), self.size)
        if matrix[0, 0] == 0:
            pixels = cv2.transpose(pixels)
        mirrored = tuple((matrix.sum(axis=1) < 0).tolist())
        return cv2.flip(pixels, _FLIP_CODES[mirrored]) if any(mirrored) else pixels


_FLIP_CODES = {(True, False): 1, (False, True): 0, (True, True): -1}
"""OpenCV's, by whether x and y are reversed."""
