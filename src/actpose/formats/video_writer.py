"""Writing H.264, with each picture at its own time."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np

_TICKS = 1000
"""In a second."""


class VideoWriter:
    """The file appears with the first picture, which is its time 0. Even after a crash, most of it can be played."""

    def __init__(self, path: Path, preset: str = "veryfast", quality: int = 23) -> None:
        """`preset` and `quality` are x264's preset and constant rate factor."""
        self._path = path
        self._options = {"preset": preset, "crf": str(quality), "g": "60", "tune": "zerolatency"}
        self._stream: av.VideoStream | None = None
        self._start, self._tick = 0.0, -1

    def add(self, time: float, rgb: np.ndarray) -> None:
        if self._stream is None:
            self._stream, self._start = self._open(*rgb.shape[1::-1]), time
        picture = av.VideoFrame.from_ndarray(rgb, format="rgb24")
        picture.pts = self._tick = max(round((time - self._start) * _TICKS), self._tick + 1)
        self._file.mux(self._stream.encode(picture))

    def close(self) -> None:
        if self._stream is not None:
            with self._file:
                self._file.mux(self._stream.encode())
            self._stream = None

    def _open(self, width: int, height: int) -> av.VideoStream:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._file = av.open(str(self._path.absolute()), "w", "mp4", {"movflags": "frag_keyframe+hybrid_fragmented"})
        stream = self._file.add_stream("libx264", options=self._options)
        context = stream.codec_context
        context.width, context.height, context.thread_count = width, height, 1
        context.pix_fmt = "yuv444p" if width % 2 or height % 2 else "yuv420p"
        stream.time_base = context.time_base = Fraction(1, _TICKS)
        return stream
