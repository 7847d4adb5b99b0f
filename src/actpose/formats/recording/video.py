"""Video files, through PyAV: `cv2.VideoCapture` aborts on some ordinary files, and always converts colours."""

import functools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile
from operator import attrgetter
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from actpose.errors import InputError
from actpose.formats.reading import blaming
from actpose.formats.recording.display import Display
from actpose.formats.recording.streams import FilePicture, Stream
from actpose.records import Picture

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".m2ts", ".ts", ".wmv", ".flv", ".ogv"}
    | {".3gp", ".mxf", ".y4m", ".h264", ".h265", ".mjpeg", ".mjpg"}
)
_DECLARE_THEIR_END = ("matroska,webm", "asf", "nut")
"""Their "duration" counts from 0, wherever the stamps start."""
_ODD_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
"""Before PyAV 19, which Python 3.10 cannot have, a tag that is not UTF-8 is an error without this."""
_USUAL_RATE = 30
_MISSING_SECONDS = 0.25
"""By which a whole video may fall short of the length that it declares."""


def open_video(path: Path, rate: float | None = None) -> Stream:
    """With `rate`, frames are counted and the file's own times are ignored."""
    with _opened(path) as container:
        duration = _declared_duration(container)
        first = next(container.decode(video=0), None)
        if first is None:
            raise ValueError("no frame can be decoded")
        if rate and duration:
            duration *= _rate(container) / rate
        display = Display.of(first, container.streams.video[0])
    as_stored = Display((first.width, first.height))
    stored = Stream(path, as_stored.size, duration, functools.partial(_read, path, as_stored, rate))
    shown = replace(stored, read=functools.partial(_read, path, display, rate))
    return shown if display.size == stored.size else replace(shown, size=display.size, untagged=stored)


def depth_frames(path: Path, rate: float | None, start: float) -> Iterator[tuple[float, np.ndarray]]:
    """The times and values of a video with one channel of 16 bits."""
    for time, frame in _frames(path, rate, start):
        if not frame.format.name.startswith("gray16"):
            raise InputError(f"{path} is {frame.format.name}: depth needs 16-bit grey, such as FFV1 with gray16le")
        yield time, frame.to_ndarray()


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


def _read(path: Path, display: Display, rate: float | None, start: float) -> Iterator[tuple[float, Picture]]:
    skipped = functools.cache(functools.partial(_frames_before, path))
    resumed_at = None
    for count, (time, frame) in enumerate(_frames(path, rate, start)):
        resumed_at = frame.pts if count == 1 else resumed_at

        def index(count: int = count, resumed_at: int | None = resumed_at) -> int:
            """A seek, if there is one, comes after the first frame."""
            return skipped(resumed_at) + count - 1 if start > 0 and not rate and resumed_at else count

        picture = display.picture(frame)
        yield time, FilePicture(picture.rgb, picture.luma, path, time, index)


def _frames_before(path: Path, pts: int) -> int:
    with _opened(path) as container:
        if not _can_seek(container):
            return 1
        packets = takewhile(lambda packet: (packet.dts or 0) < pts, container.demux(video=0))
        return sum(packet.pts is not None and packet.pts < pts and not packet.is_discard for packet in packets)


def _can_seek(container: InputContainer) -> bool:
    return container.format.name != "avi" and bool(container.streams.video[0].frames)


def _frames(path: Path, rate: float | None, start: float) -> Iterator[tuple[float, av.VideoFrame]]:
    with _opened(path) as container:
        size, time = None, 0.0
        try:
            for index, (own_time, frame) in enumerate(_timed_frames(container, 0.0 if rate else start)):
                size = size or (frame.width, frame.height)
                if (frame.width, frame.height) != size:
                    raise ValueError("the picture changes its size")
                time = index / rate if rate else own_time
                yield time, frame
        except (ValueError, av.FFmpegError) as error:
            cause, last = getattr(error, "strerror", error), math.floor(100 * time) / 100
            raise ValueError(f"{cause} after {last} s (`--set recording.end={last}` reads up to there)") from error


def _timed_frames(container: InputContainer, start: float) -> Iterator[tuple[float, av.VideoFrame]]:
    """Times are the file's own, so a varying frame rate is honoured. Where they are missing or go back, we count on."""
    stream, duration = container.streams.video[0], _declared_duration(container)
    # AVI stores no presentation times. With B-frames FFmpeg's are out of order, but its decoding times are right.
    time_of = _decoding_time if container.format.name == "avi" else attrgetter("time")
    frames = container.decode(stream)
    frame = next(frames)
    yield 0.0, frame
    origin, time, interval = time_of(frame) or 0.0, 0.0, 1 / _rate(container)
    if _can_seek(container) and stream.time_base and frame.pts is not None and 0 < start < (duration or 0):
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
        declared = float(stream.duration * stream.time_base)
    elif container.duration and len(container.streams) == 1:
        declared = container.duration / av.time_base
    else:
        return None
    begins = float((stream.start_time or 0) * (stream.time_base or 0))
    return declared - begins if container.format.name in _DECLARE_THEIR_END and begins < declared else declared
