"""Video files, through PyAV: `cv2.VideoCapture` aborts on some ordinary files, and always converts colours."""

import functools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Any, cast

import av
import cv2
import numpy as np
from av.container import InputContainer

from actpose.formats.pictures import LazyPicture
from actpose.formats.reading import blaming
from actpose.formats.recording.streams import Stream
from actpose.records import Picture

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".m2ts", ".ts", ".wmv", ".flv", ".ogv"}
    | {".3gp", ".mxf", ".y4m", ".h264", ".h265", ".mjpeg", ".mjpg"}
)
_LUMA_FIRST = frozenset(
    ("gray", "nv12", "nv21", "yuv411p", "yuv420p", "yuv422p", "yuv444p", "yuvj420p", "yuvj422p", "yuvj444p")
)
_ODD_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
"""Before PyAV 19, which Python 3.10 cannot have, a tag that is not UTF-8 is an error without this."""
_USUAL_RATE = 30
_MISSING_SECONDS = 0.25


def open_video(path: Path, rate: float | None = None) -> Stream:
    """With `rate`, frames are counted and the file's own times are ignored."""
    with _opened(path) as container:
        duration = _declared_duration(container)
        first = next(container.decode(video=0), None)
        if first is None:
            raise ValueError("no frame can be decoded")
        if rate and duration:
            duration *= _rate(container) / rate
    turns = round(first.rotation / 90) % 4
    stored = Stream(path, (first.width, first.height), duration, functools.partial(_read, path, 0, rate))
    turned = replace(stored, read=functools.partial(_read, path, turns, rate))
    return replace(turned, size=(first.height, first.width), untagged=stored) if turns % 2 else turned


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    remedy = "the video is damaged or cut off: copy it again, or leave its camera out with --cameras"
    # A playlist that poses as a video must not make FFmpeg reach for the network.
    options = {"protocol_whitelist": "file"}
    with (
        blaming(path, remedy, av.FFmpegError),
        av.open(str(path.absolute()), options=options, **_ODD_TAGS) as container,
    ):
        if not container.streams.video or container.streams.video[0].codec_context is None:
            raise ValueError("there is no video track that FFmpeg can decode")
        container.streams.video[0].codec_context.thread_count = 1  # More threads cost more CPU time in all.
        yield container


def _read(path: Path, turns: int, rate: float | None, start: float) -> Iterator[tuple[float, Picture]]:
    with _opened(path) as container:
        size, time = None, 0.0
        try:
            for index, (own_time, frame) in enumerate(_timed_frames(container, 0.0 if rate else start)):
                size = size or (frame.width, frame.height)
                if (frame.width, frame.height) != size:
                    raise ValueError("the picture changes its size")
                time = index / rate if rate else own_time
                yield time, _picture(frame, turns)
        except (ValueError, av.FFmpegError) as error:
            cause, last = getattr(error, "strerror", error), math.floor(100 * time) / 100
            raise ValueError(f"{cause} after {last} s (`--set recording.end={last}` reads up to there)") from error


def _timed_frames(container: InputContainer, start: float) -> Iterator[tuple[float, av.VideoFrame]]:
    """Times are the file's own, so a varying frame rate is honoured. Where they are missing or go back, we count on."""
    stream, duration = container.streams.video[0], _declared_duration(container)
    # AVI stores no presentation times. With B-frames FFmpeg's are out of order, but its decoding times are right.
    is_avi = container.format.name == "avi"
    time_of = _decoding_time if is_avi else attrgetter("time")
    frames = container.decode(stream)
    frame = next(frames)
    yield 0.0, frame
    origin, time, interval = time_of(frame) or 0.0, 0.0, 1 / _rate(container)
    if not is_avi and stream.frames and stream.time_base and frame.pts is not None and 0 < start < (duration or 0):
        container.seek(frame.pts + int(start / stream.time_base), stream=stream)
        frames = (frame for frame in container.decode(stream) if (frame.time or 0.0) > origin)
    for frame in frames:
        own = time_of(frame)
        time = own - origin if own is not None and own - origin > time else time + interval
        yield time, frame
    last_interval = max(interval, float(frame.duration * (frame.time_base or 0)))
    if duration and time + 2 * last_interval + _MISSING_SECONDS < duration:
        raise ValueError(f"it should last {duration:.2f} s but ends")


def _decoding_time(frame: av.VideoFrame) -> float | None:
    return None if frame.dts is None or frame.time_base is None else float(frame.dts * frame.time_base)


def _rate(container: InputContainer) -> float:
    stream = container.streams.video[0]
    return float(stream.average_rate or stream.guessed_rate or _USUAL_RATE)


def _declared_duration(container: InputContainer) -> float | None:
    stream = container.streams.video[0]
    if container.format.name == "avi":  # FFmpeg shortens the duration of a cut-off AVI, but not the count.
        return float(stream.frames * (stream.time_base or 0)) or None
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return container.duration / av.time_base if container.duration and len(container.streams) == 1 else None


def _picture(frame: av.VideoFrame, turns: int) -> Picture:
    """`turns` counts quarter turns to the left."""

    def rgb() -> np.ndarray:
        pixels = frame.to_ndarray(format="rgb24", threads=1)
        return cv2.rotate(pixels, 3 - turns) if turns else pixels  # OpenCV's codes count to the right, from 0.

    def luma() -> np.ndarray:
        pixels = np.frombuffer(cast(bytes, frame.planes[0]), np.uint8).reshape(frame.height, -1)[:, : frame.width]
        return np.rot90(pixels, turns) if turns else pixels

    return LazyPicture(rgb, luma if frame.format.name in _LUMA_FIRST else None)
