"""Webcams and network streams as a recording, which keeps up by dropping its oldest frames."""

import logging
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from actpose.cameras.camera import Camera
from actpose.errors import InputError
from actpose.formats.calibration import load_calibration
from actpose.formats.recording.base import Recording
from actpose.formats.recording.connection import Connection, Source
from actpose.formats.recording.recorder import Recorder
from actpose.formats.recording.rig import camera_inputs
from actpose.formats.recording.streams import Stream
from actpose.records import Frame
from actpose.settings import Settings

logger = logging.getLogger(__name__)

_QUEUE = 3
"""Frames of a camera that may wait: enough to bridge a search of the whole picture."""
_RETRY_SECONDS = 1.0
_POLL_SECONDS = 0.2


class LiveRig:
    """Connects at once. Time 0 is when `recording.frames()` is first read, which can be done only once.

    `names` are the cameras', in the order of the `addresses`. With `record`, each gets a video in that folder.
    """

    def __init__(
        self,
        addresses: Sequence[str],
        settings: Settings,
        calibration_path: Path | None = None,
        names: Sequence[str] | None = None,
        record: Path | None = None,
    ) -> None:
        names = names or [f"cam{number}" for number in range(1, len(addresses) + 1)]
        if not len(set(names)) == len(names) == len(addresses) or any(name != Path(name).name for name in names):
            raise InputError(f"--cameras must give {len(addresses)} plain names, one for each webcam or stream in turn")
        calibration = load_calibration(calibration_path, settings) if calibration_path else None
        self._settings, self._record = settings.recording, record
        self._changed, self._stop = threading.Condition(), threading.Event()
        self._queues: dict[str, deque[Frame]] = {name: deque(maxlen=_QUEUE) for name in names}
        self._recorders: dict[str, Recorder] = {}
        self._threads: list[threading.Thread] = []
        self._origin: float | None = None
        self.dropped = 0
        sources = {name: Source(address, settings.recording) for name, address in zip(names, addresses)}
        try:
            streams = {name: self._start(name, source) for name, source in sources.items()}
            inputs = camera_inputs(streams, calibration, settings.recording)
        except BaseException:
            self.close()
            raise
        self._cameras: dict[str, Camera] = {own.camera.name: own.camera for own in inputs}
        self.recording = Recording(
            tuple(self._cameras.values()),
            self._frames,
            duration=settings.recording.end or None,
            calibrated=all(own.placed for own in inputs),
            calibration=calibration,
            live=True,
        )

    def close(self) -> None:
        self._stop.set()
        with self._changed:
            self._changed.notify_all()
            recorders, self._recorders = self._recorders, {}
        for thread in self._threads:
            thread.join(_RETRY_SECONDS)  # One that waits for the network ends by itself later.
        for recorder in recorders.values():
            recorder.close()

    def _start(self, name: str, source: Source) -> Stream:
        connection = Connection(source)
        self._threads.append(threading.Thread(target=self._read, args=(name, connection), daemon=True))
        self._threads[-1].start()
        return Stream(Path(source.shown), connection.size, None, lambda _: iter(()))

    def _frames(self) -> Iterator[Frame]:
        if self._origin is not None:
            raise InputError("a webcam or stream can be read only once: use --record, and then track the recording")
        with self._changed:
            if self._record:
                self._recorders = {name: Recorder(self._record / f"{name}.mp4") for name in self._cameras}
            self._origin = time.monotonic()
            self._changed.notify_all()
        try:
            while frame := self._next_frame():
                if frame.stamp >= self._settings.start:
                    yield frame
        finally:
            self.close()

    def _next_frame(self) -> Frame | None:
        """The oldest that waits. None at the end."""
        end = self._settings.end or np.inf
        with self._changed:
            while not (waiting := [queue for queue in self._queues.values() if queue]):
                is_late = time.monotonic() - (self._origin or 0) > end + _RETRY_SECONDS
                if is_late or not any(thread.is_alive() for thread in self._threads):
                    return None
                self._changed.wait(_POLL_SECONDS)
            frame = min(waiting, key=lambda queue: queue[0].stamp).popleft()
            self._changed.notify_all()
        return frame if frame.stamp < end else None

    def _read(self, name: str, connection: Connection | None) -> None:
        """A camera's thread."""
        while connection:
            try:
                self._pass_on(name, connection)
                if connection.is_file or self._stop.is_set():
                    return
                cause = f"{connection.source.shown} has ended"
            except InputError as error:
                cause = str(error)
            finally:
                connection.close()
            if connection.is_file:
                logger.warning("%s", cause)
                return
            logger.warning("Camera %s is lost, and will be tried again until it is back: %s", name, cause)
            if connection := self._reconnected(connection):
                logger.warning("Camera %s is back", name)

    def _reconnected(self, lost: Connection) -> Connection | None:
        while not self._stop.wait(_RETRY_SECONDS):
            try:
                return Connection(lost.source, lost.size)
            except InputError:
                continue
        return None

    def _pass_on(self, name: str, connection: Connection) -> None:
        queue = self._queues[name]

        def has_room() -> bool:
            return self._stop.is_set() or (self._origin is not None and len(queue) < _QUEUE)

        for moment, picture in connection.pictures():
            with self._changed:
                if connection.is_file:  # It can wait, so nothing of it is dropped.
                    self._changed.wait_for(has_room)
                if self._stop.is_set():
                    return
                if self._origin is None:
                    continue
                stamp = round(moment if connection.is_file else moment - self._origin, 3)
                if stamp >= 0:
                    self.dropped += len(queue) == _QUEUE
                    queue.append(Frame(self._cameras[name], stamp, picture))
                    if name in self._recorders:
                        self._recorders[name].add(stamp, picture)
                    self._changed.notify_all()
