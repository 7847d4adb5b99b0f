"""One connection to a webcam or a stream, through PyAV."""

import errno
import itertools
import math
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import av
from av.container import InputContainer

from actpose.errors import InputError
from actpose.formats.recording.addresses import STREAM_SCHEMES, scheme_of, without_secrets
from actpose.formats.recording.display import Display
from actpose.records import Picture
from actpose.settings.recording import RecordingSettings

_TIMEOUTS = (10.0, 5.0)
"""Seconds to connect, and without data."""
_STREAM_OPTIONS = {
    # Without UDP nothing listens, and no picture is smeared by a lost packet.
    "rtsp_transport": "tcp",
    "protocol_whitelist": "rtsp,rtsps,http,https,httpproxy,tcp,tls,crypto",
    "analyzeduration": "500000",
}
_UNTIMED = ("mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc")
"""FFmpeg makes their times up, at 25 a second."""
_CLOCK_DRIFT = 1e-3
"""By which a camera's clock may be slower than ours."""
_LONGEST_LAG = 2.0
"""Seconds. A frame that seems later than this comes from a clock that was set back."""
_LEAST_STEP = 0.002
"""Seconds between stamps, so that they still rise when rounded."""
_LEAST_WAIT, _FIRST_WAITS = 0.008, 3
"""Seconds between two frames that show that the second was waited for, and how often that must be seen."""
_LONGEST_BACKLOG = 120
"""Frames."""
_WEBCAM_REMEDIES = {
    errno.ENOENT: "there is no such webcam; `ls /dev/video*` lists those that there are",
    errno.EBUSY: "the webcam is busy; close the program that uses it",
    errno.EACCES: "you may not use the webcam; join the group `video`",
}


@dataclass(frozen=True, repr=False)
class Source:
    address: str
    settings: RecordingSettings

    @property
    def device(self) -> str:
        return f"/dev/video{int(self.address)}" if self.address.isdecimal() else self.address

    @property
    def shown(self) -> str:
        return without_secrets(self.device)

    def open(self) -> InputContainer:
        scheme = scheme_of(self.address)
        if scheme and scheme not in STREAM_SCHEMES:
            raise InputError(f"{self.shown} cannot be read: a stream's URL begins with {', '.join(STREAM_SCHEMES)}")
        if scheme:
            url = f"{scheme}://{self.address.partition(':')[2].lstrip('/')}"
            return av.open(url, "r", options=_STREAM_OPTIONS, timeout=_TIMEOUTS)
        options = {name: value for name, _, value in (entry.partition("=") for entry in self.settings.webcam)}
        return av.open(self.device, "r", "v4l2", options, timeout=_TIMEOUTS)

    @contextmanager
    def blame(self) -> Iterator[None]:
        """FFmpeg's own errors hold the whole URL, so they go no further."""
        try:
            yield
        except (av.FFmpegError, OSError, UnicodeError) as error:
            cause = "no answer in time" if isinstance(error, av.ExitError) else getattr(error, "strerror", "bad text")
            if scheme_of(self.address):
                said = f"{cause}; check the URL, the password and the network"
            else:
                usual = f"{cause}; it may be no webcam, or not offer what recording.webcam asks for"
                said = _WEBCAM_REMEDIES.get(abs(getattr(error, "errno", 0) or 0), usual)
            raise InputError(f"{self.shown}: {said}") from None


class Connection:
    """Open once it has given a picture, which must have the `size`."""

    def __init__(self, source: Source, size: tuple[int, int] | None = None) -> None:
        self.source = source
        with source.blame():
            self._container = source.open()
        self._frames = self._decoded()
        try:
            self._first = next(self._frames, None)
            if self._first is None:
                raise InputError(f"{source.shown} gives no video: check the address")
            self._display = Display.of(self._first, self._container.streams.video[0])
            self.size = self._display.size
            if size not in (None, self.size):
                raise InputError(f"{source.shown} has changed its size")
        except BaseException:
            self.close()
            raise
        self.is_file = bool(self._container.duration) and self._container.format.name not in _UNTIMED
        """A server may offer a video that has an end."""

    def close(self) -> None:
        self._frames.close()
        self._container.close()

    def pictures(self) -> Iterator[tuple[float, Picture]]:
        """With the `time.monotonic` of their exposure; for a file, with seconds from its start."""
        first = self._first
        assert first
        clock, has_times = _Clock(), self._container.format.name not in _UNTIMED
        for frame in itertools.chain([first], self._frames):
            if (frame.width, frame.height) != (first.width, first.height):
                raise InputError(f"{self.source.shown} has changed its size")
            if self.is_file:
                moment = clock.rising((frame.time or 0.0) - (first.time or 0.0))
            else:
                moment = clock.moment(frame.time if has_times else None, time.monotonic())
            if self.is_file or clock.has_caught_up:
                yield moment, self._display.picture(frame)

    def _decoded(self) -> Generator[av.VideoFrame, None, None]:
        streams = self._container.streams.video
        if not streams or streams[0].codec_context is None:
            return
        streams[0].codec_context.thread_count = 1  # Further threads would hold frames back.
        with self.source.blame():
            packets = self._container.demux(streams[0])
            for packet in packets if scheme_of(self.source.address) else map(_copied, packets):
                with suppress(av.InvalidDataError):  # A damaged frame, or one from before the first key frame.
                    yield from packet.decode()


def _copied(packet: av.Packet) -> av.Packet:
    """A webcam's raw frames lie in the driver's memory, which goes when it is closed. Ours may be used after that."""
    copy = av.Packet(bytes(packet))
    copy.stream, copy.time_base = packet.stream, packet.time_base
    copy.pts, copy.dts = packet.pts, packet.dts
    return copy


class _Clock:
    """A camera's own times are even, and arrivals are not. The quickest arrival ties the two clocks together."""

    def __init__(self) -> None:
        self._delay, self._latest = math.inf, -math.inf
        self._arrival, self._waits, self._count = time.monotonic(), 0, 0

    @property
    def has_caught_up(self) -> bool:
        """At first, the frames that piled up while connecting come all at once. Later ones are waited for."""
        return self._waits >= _FIRST_WAITS or self._count > _LONGEST_BACKLOG

    def moment(self, own: float | None, arrival: float) -> float:
        elapsed, self._arrival = arrival - self._arrival, arrival
        self._waits += elapsed > _LEAST_WAIT
        self._count += 1
        if own is None:
            return self.rising(arrival)
        expected, delay = self._delay + _CLOCK_DRIFT * elapsed, arrival - own
        self._delay = delay if delay > expected + _LONGEST_LAG else min(delay, expected)
        return self.rising(own + self._delay)

    def rising(self, moment: float) -> float:
        self._latest = max(moment, self._latest + _LEAST_STEP)
        return self._latest
