"""One camera's topics, turned into frames."""

import re
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from actpose_ros.msg import SightingArray
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from actpose.cameras.synchronizer import Source
from actpose.errors import InputError
from actpose.formats.ros.camera_info import USUAL_STREAMS
from actpose.formats.ros.images import picture_of, size_of, stamp_of
from actpose.formats.ros.messages import topic_name
from actpose.formats.trajectory import HOLD
from actpose.records import Frame
from actpose.ros.diagnostics import ERROR, STALE, Status
from actpose.ros.follower import Follower
from actpose.ros.mount import Mount
from actpose.ros.node import StageNode
from actpose.ros.wire import read_sighting

_DEPTH = 3
"""Images that DDS keeps for us. It drops the oldest, so a node that is too slow lags by no more than these."""
_PATIENCE = 0.3
"""Seconds that an image waits for its TF and CameraInfo."""
_DISCOVERY_SECONDS = 2.0
_SAMPLE_STRIDE = 61


@dataclass(frozen=True)
class Shot:
    frame: Frame
    header: Any
    unchanged: float
    """Seconds for which the camera has sent this very picture."""


class _Unplaced(NamedTuple):
    arrival: float
    message: Any
    size: tuple[int, int] | None
    content: dict[str, Any]
    unchanged: float


class Feed:
    """Calls `deliver` with each image once it knows the camera's lens, and its place at the image's stamp."""

    def __init__(self, node: StageNode, mount: Mount, deliver: Callable[[Shot], None]) -> None:
        self.name, self.plan, self._mount = mount.plan.name, mount.plan, mount
        self._heard: Source[Any] = Source()
        self.unchanged = 0.0
        self._node, self._deliver = node, deliver
        self._images = Follower(node, self._receive, _DEPTH)
        self._info = Follower(node, mount.learn, 1)
        self._topics = _topics(self.name, self.plan.topic, node.settings.ros.own_detector)
        self._waiting: deque[_Unplaced] = deque()
        self._sample, self._changed_at = b"", 0.0
        self._problem = ""

    @property
    def topic(self) -> str:
        return self._images.topic

    @property
    def delivers(self) -> bool:
        return not (self._problem or self._heard.is_silent(time.monotonic()))

    def close(self) -> None:
        self._images.close()
        self._info.close()

    def follow(self) -> None:
        """Look for the publishers, unless all is well."""
        if not self.delivers:
            self._images.follow(self._topics)
            is_wanted = self.topic and self.plan.calibration is None
            self._info.follow({_info_topic(self.topic): (CameraInfo,)} if is_wanted else {})

    def place(self) -> None:
        """Deliver the images whose TF has come, and give up on those that have waited too long."""
        while self._waiting:
            arrival, message, size, content, unchanged = self._waiting[0]
            is_overdue = time.monotonic() - arrival > _PATIENCE
            try:
                camera = self._mount.camera(self.topic, message, size, hold=HOLD if is_overdue else 0.0)
            except InputError as error:
                if not is_overdue:
                    return
                self._problem = str(error)
            else:
                self._problem = ""
                self._deliver(Shot(Frame(camera, stamp_of(message), **content), message.header, unchanged))
            self._waiting.popleft()

    def fault(self) -> Status | None:
        """Why the camera delivers nothing."""
        subject, topic, now = f"camera {self.name}", self.topic, time.monotonic()
        if not topic:
            return Status(subject, STALE, f"nobody publishes {self._sought()}: start its driver, or set ros.topics")
        if self.delivers:
            return None
        if not self._heard.is_silent(now):
            return Status(subject, ERROR, re.sub(f"^{re.escape(subject)}:? ", "", self._problem))
        if now - self._images.since < _DISCOVERY_SECONDS:
            return Status(subject, STALE, f"connecting to {topic}")
        if self._heard.arrival < self._images.since:
            remedy = "if its images are large, give its driver actpose's fastdds.xml"
            return Status(subject, STALE, f"{topic} has a publisher, but nothing has arrived: {remedy}")
        return Status(subject, STALE, f"nothing on {topic} for {now - self._heard.arrival:.0f} s: check its driver")

    def _sought(self) -> str:
        there = [name for name, kinds in self._node.get_topic_names_and_types() if kinds[0].endswith("/Image")]
        published = [name for name in there if self._node.count_publishers(name) and not name.endswith("/overlay")]
        first = self._node.resolve_topic_name(next(iter(self._topics)))
        return f"{first} or the like" + (f" (there are images on {', '.join(published[:8])})" if published else "")

    def _receive(self, message: Any) -> None:
        stamp, now = stamp_of(message), time.monotonic()
        self._heard.note(stamp, now)
        content: dict[str, Any]
        try:
            if isinstance(message, SightingArray):
                size, content = None, {"sightings": tuple(map(read_sighting, message.sightings))}
            else:
                content = {"picture": picture_of(message, self.topic)}
                size = size_of(message, content["picture"])
                self._compare(message.data, stamp)
        except InputError as error:
            self._problem = str(error)
            return
        self._waiting.append(_Unplaced(now, message, size, content, self.unchanged))
        self.place()

    def _compare(self, data: Any, stamp: float) -> None:
        sample = np.frombuffer(data, np.uint8)[::_SAMPLE_STRIDE].tobytes()
        if sample != self._sample or stamp < self._changed_at:
            self._sample, self._changed_at = sample, stamp
        self.unchanged = stamp - self._changed_at


def _topics(camera: str, given: str, own_detector: bool) -> dict[str, tuple[type, ...]]:
    """In order of preference: decoding costs more than copying."""
    if given:
        kinds = (SightingArray,) if own_detector else (Image, CompressedImage, SightingArray)
        return {given: kinds} | ({} if own_detector else {f"{given}/compressed": (CompressedImage,)})
    images = [] if own_detector else [f"{topic_name(camera)}/{name}" for name in USUAL_STREAMS]
    topics: dict[str, tuple[type, ...]] = dict.fromkeys(images, (Image,))
    topics |= {f"{topic}/compressed": (CompressedImage,) for topic in images}
    return topics | {f"{topic_name(camera)}/sightings": (SightingArray,)}


def _info_topic(images: str) -> str:
    return re.sub(r"[^/]+$", "camera_info", images.removesuffix("/compressed"))
