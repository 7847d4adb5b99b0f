"""One camera's topics, turned into frames."""

import math
import re
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from actpose_ros.msg import SightingArray
from rclpy.utilities import get_rmw_implementation_identifier
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from actpose.cameras.camera import Camera
from actpose.cameras.synchronizer import Source
from actpose.errors import InputError
from actpose.formats.ros.camera_info import USUAL_STREAMS
from actpose.formats.ros.images import picture_of, size_of, stamp_of
from actpose.formats.ros.messages import topic_name
from actpose.formats.trajectory import HOLD
from actpose.records import Frame
from actpose.ros.camera_model import CameraModel
from actpose.ros.conversions import read_sighting
from actpose.ros.depth_input import DepthInput
from actpose.ros.diagnostics import ERROR, STALE, Status
from actpose.ros.follower import IMAGE_QUEUE_DEPTH, Follower
from actpose.ros.node import StageNode

_PATIENCE = 0.3
"""Seconds that an image waits for its TF and CameraInfo."""
_REJECTION_SECONDS = 3.0
"""For so long a single bad image is reported, so that the diagnostics and the log cannot miss it."""
_OUR_IMAGES = ("/overlay", "/cropped")
_SAMPLE_STRIDE = 61
"""Bytes between those that tell whether a picture has changed. A prime, so that it meets every channel and column."""


@dataclass(frozen=True)
class Shot:
    frame: Frame
    header: Any
    unchanged: float
    """Seconds for which the camera has sent this very picture."""


class _Waiting(NamedTuple):
    arrival: float
    message: Any
    size: tuple[int, int] | None
    content: dict[str, Any]
    unchanged: float


class CameraInput:
    """Calls `on_shot` with each image once it knows the camera's lens, and its pose at the image's stamp."""

    def __init__(self, node: StageNode, model: CameraModel, on_shot: Callable[[Shot], None]) -> None:
        self.name, self.plan, self._model = model.plan.name, model.plan, model
        self._heard: Source[Any] = Source()
        self.unchanged = 0.0
        self._node, self._on_shot = node, on_shot
        self._images = Follower(node, self._receive, IMAGE_QUEUE_DEPTH)
        self._info = Follower(node, model.learn, 1)
        self.depth = DepthInput(node, model, self.deliver)
        self._topics = _topics(self.name, self.plan.topic, node.settings.ros.own_detector)
        self._waiting: deque[_Waiting] = deque()
        self._sample, self._changed_at = b"", 0.0
        self._problem = ""
        """Why the latest image was rejected."""
        self.has_delivered = False
        self.rejected = 0
        self._rejection, self._rejected_at = "", -math.inf

    @property
    def rejection(self) -> str:
        """What was wrong with a recent image, while the others are used."""
        return self._rejection if time.monotonic() - self._rejected_at < _REJECTION_SECONDS else ""

    @property
    def topic(self) -> str:
        return self._images.topic

    @property
    def delivers(self) -> bool:
        return not (self._problem or self._heard.is_silent(time.monotonic()))

    def close(self) -> None:
        self._images.close()
        self._info.close()
        self.depth.close()

    def follow(self) -> None:
        """Look for the publishers, unless all is well."""
        if not self.delivers:
            self._images.follow(self._topics)
        if not self.delivers or self._model.guesses_lens:
            is_wanted = self.topic and self.plan.calibration is None
            self._info.follow({_info_topic(self.topic): (CameraInfo,)} if is_wanted else {})
        self.depth.follow(self.topic)

    def deliver(self) -> None:
        """Deliver the images whose TF has come. Give up on one that has waited too long, or holds up a sound one."""
        while self._waiting:
            first = self._waiting[0]
            stamp = stamp_of(first.message)
            if self.depth.is_awaited(stamp, first.arrival):
                return
            is_overdue = time.monotonic() - first.arrival > _PATIENCE
            try:
                camera = self._camera(first, hold=HOLD if is_overdue else 0.0)
            except InputError as error:
                if not (is_overdue or self._next_is_ready()):
                    return
                self._reject(error)
            else:
                self._problem, self.has_delivered = "", True
                frame = Frame(camera, stamp, depth=self.depth.depth_for(camera, stamp), **first.content)
                self._on_shot(Shot(frame, first.message.header, first.unchanged))
            self._waiting.popleft()

    def _camera(self, image: _Waiting, hold: float) -> Camera:
        return self._model.camera(self.topic, image.message, image.size, hold)

    def _next_is_ready(self) -> bool:
        try:
            return len(self._waiting) > 1 and bool(self._camera(self._waiting[1], 0.0))
        except InputError:
            return False

    def _reject(self, error: InputError) -> None:
        self._problem = re.sub(f"^camera {re.escape(self.name)}:? ", "", str(error))
        if self.has_delivered:  # Until then it is no odd image, but a driver or TF that has yet to start.
            self.rejected += 1
            self._rejection = f"dropped {self.rejected} of its images, the latest because {self._problem}"
            self._rejected_at = time.monotonic()

    def fault(self) -> Status | None:
        """Why the camera delivers nothing."""
        subject, topic, now = f"camera {self.name}", self.topic, time.monotonic()
        if not topic:
            return Status(subject, STALE, f"nobody publishes {self._sought()}: start its driver, or set ros.topics")
        if self.delivers:
            return None
        if self._model.is_patient and not self.has_delivered:
            return Status(subject, STALE, "waiting a moment for its CameraInfo and TF")
        if not self._heard.is_silent(now):
            return Status(subject, ERROR, self._problem, {"rejected": self.rejected})
        if self._images.is_connecting:
            return Status(subject, STALE, f"connecting to {topic}")
        if self._heard.arrival < self._images.since:
            return Status(subject, STALE, f"{topic} has a publisher, but nothing has arrived: {_transport_remedy()}")
        return Status(subject, STALE, f"nothing on {topic} for {now - self._heard.arrival:.0f} s: check its driver")

    def _sought(self) -> str:
        there = [name for name, kinds in self._node.get_topic_names_and_types() if kinds[0].endswith("/Image")]
        published = [name for name in there if self._node.count_publishers(name) and not name.endswith(_OUR_IMAGES)]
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
            self._reject(error)
            return
        self._waiting.append(_Waiting(now, message, size, content, self.unchanged))
        self.deliver()

    def _compare(self, data: Any, stamp: float) -> None:
        sample = np.frombuffer(data, np.uint8)[::_SAMPLE_STRIDE].tobytes()
        if sample != self._sample or stamp < self._changed_at:
            self._sample, self._changed_at = sample, stamp
        self.unchanged = stamp - self._changed_at


def _transport_remedy() -> str:
    if "fastrtps" not in get_rmw_implementation_identifier():
        return "check its driver, and that the middleware carries messages as large as its images"
    return (
        "if its images are large, give its driver actpose's fastdds.xml; between containers that share no /dev/shm, "
        "set FASTDDS_BUILTIN_TRANSPORTS=UDPv4 instead"
    )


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
