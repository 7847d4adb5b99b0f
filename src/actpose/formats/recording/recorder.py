"""Keeping a live camera's video, without holding up the camera or the tracker."""

import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import BoundedSemaphore

import av

from actpose.formats.video_writer import VideoWriter
from actpose.records import Picture

logger = logging.getLogger(__name__)

_BACKLOG = 60
"""Pictures that may wait for the encoder. Further ones are left out."""


class Recorder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._video = VideoWriter(path, preset="superfast", quality=20)
        self._encoder = ThreadPoolExecutor(1, "actpose-recorder")
        self._room = BoundedSemaphore(_BACKLOG)
        self._has_begun = False
        self._fault: Exception | None = None

    def add(self, stamp: float, picture: Picture) -> None:
        if not self._fault and self._room.acquire(blocking=False):
            # The first picture stands in from time 0, so that the video's times are the take's.
            self._encoder.submit(self._encode, stamp if self._has_begun else 0.0, picture)
            self._has_begun = True

    def close(self) -> None:
        self._encoder.shutdown()
        if not self._fault:
            self._video.close()

    def _encode(self, stamp: float, picture: Picture) -> None:
        try:
            if not self._fault:
                self._video.add(stamp, picture.rgb())
        except (OSError, av.FFmpegError) as error:
            self._fault = error
            logger.error("%s ends at %.0f s: %s", self._path, stamp, error.strerror)
        finally:
            self._room.release()
