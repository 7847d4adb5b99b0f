"""The depth images that go with one camera's colour images."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from actpose.cameras.camera import Camera
from actpose.cameras.synchronizer import Source
from actpose.errors import InputError
from actpose.formats.depth import LARGEST_SKEW, DepthQueue, lazy_depth
from actpose.formats.ros.depth import content_of, metres_of
from actpose.formats.ros.depth_topics import depth_topics_of, info_topics_of, is_depth_stream
from actpose.formats.ros.images import stamp_of
from actpose.records import Depth
from actpose.ros.camera_model import CameraModel, DepthModel
from actpose.ros.diagnostics import OK, STALE, WARN, Status
from actpose.ros.follower import IMAGE_QUEUE_DEPTH, Follower
from actpose.ros.node import StageNode

_PATIENCE = 0.05
"""Seconds that a colour image waits for its depth. Drivers send the two one after the other."""
_SEARCH_SECONDS = 1.0
"""Between searches of the graph for a depth topic. Most cameras never get one."""


class DepthInput:
    """Finds the topic by itself. Whatever is wrong with depth, the colour images go on without it."""

    def __init__(self, node: StageNode, colour: CameraModel, on_image: Callable[[], None]) -> None:
        self._node, self._plan, self._on_image = node, colour.plan, on_image
        self._model = DepthModel(colour)
        self._images = Follower(node, self._receive, IMAGE_QUEUE_DEPTH)
        self._info = Follower(node, self._model.learn, 1)
        self._queue: DepthQueue[Any] = DepthQueue()
        self._heard: Source[Any] = Source()
        self._searched = "", 0.0
        """For which colour topic, and when."""
        self._expected = self._plan.depth_topic
        """The topic that the user has named, or that has had depth before."""
        self._latest: Depth | None = None
        self._problem = ""
        self._colour_stamp, self._lag = 0.0, 0.0
        """Seconds by which the latest depth image was older than the colour image that was then at hand."""
        self._paired = self._asked = 0

    def close(self) -> None:
        self._images.close()
        self._info.close()

    def follow(self, colour_topic: str) -> None:
        """Look for the publishers of the device that has this topic."""
        now, (searched_for, searched_at) = time.monotonic(), self._searched
        if colour_topic == searched_for and now - searched_at < _SEARCH_SECONDS:
            return
        self._searched = colour_topic, now
        if self._heard.is_silent(now):
            self._images.follow(dict.fromkeys(self._candidates(colour_topic), (Image, CompressedImage)))
        topic = self._images.topic
        self._info.follow(dict.fromkeys(info_topics_of(topic) if topic else [], (CameraInfo,)))

    def is_awaited(self, stamp: float, arrival: float) -> bool:
        """Whether a depth image is due that will suit the colour image with this stamp and arrival better."""
        now, period = time.monotonic(), self._heard.period
        self._colour_stamp = stamp
        if now - arrival > _PATIENCE or self._heard.is_silent(now) or self._lag > _PATIENCE + LARGEST_SKEW:
            return False
        gap = stamp - self._heard.latest
        return gap > period / 2 and abs(math.remainder(gap, period)) <= LARGEST_SKEW

    def depth_for(self, colour: Camera, stamp: float) -> Depth | None:
        if not self._images.topic:
            return None
        self._asked += 1
        nearest = self._queue.nearest(stamp)
        if nearest is None:
            self._problem = f"{self._images.topic} {self._queue.why_none()}"
            return None
        own_stamp, message = nearest
        try:
            camera = self._model.camera(self._images.topic, message, colour)
        except InputError as error:
            self._problem = str(error)
            return None
        self._paired += 1
        unit = self._node.settings.recording.depth_unit
        decode = partial(metres_of, message, self._images.topic, camera.lens.size, unit)
        self._latest = lazy_depth(camera, own_stamp - self._plan.offset, decode, self._note_fault)
        return self._latest

    def status(self) -> Status:
        """Of the time since the last call."""
        subject, topic = f"depth {self._plan.name}", self._images.topic
        if not topic and not self._expected:
            return Status(subject, OK, "no depth is published")
        if not topic:
            return Status(subject, STALE, f"nobody publishes {self._expected}, so only colour is used")
        if self._heard.is_silent(time.monotonic()) and self._images.is_connecting:
            return Status(subject, OK, f"connecting to {topic}")
        if self._heard.is_silent(time.monotonic()):
            return Status(subject, STALE, f"nothing on {topic}, so only colour is used: check its driver")
        has_readings = self._latest is not None and self._latest.metres().any()
        share = self._paired / max(self._asked, 1)
        values = {"topic": topic, "rate_hz": 1 / self._heard.period, "paired": share, "lag_s": self._lag}
        is_well = has_readings or not self._asked
        self._paired, self._asked, self._latest = 0, 0, None
        if is_well:
            return Status(subject, values=values)
        return Status(subject, WARN, f"only colour is used: {self._problem}", values)

    def _candidates(self, colour_topic: str) -> list[str]:
        if not (colour_topic and self._node.settings.recording.depth):
            return []
        if self._plan.depth_topic:
            return [self._plan.depth_topic]
        names = (name for name, _ in self._node.get_topic_names_and_types())
        return depth_topics_of(colour_topic, filter(is_depth_stream, names))

    def _receive(self, message: Any) -> None:
        self._expected = self._images.topic
        self._heard.note(stamp_of(message), time.monotonic())
        self._lag = max(self._colour_stamp - stamp_of(message), 0.0)
        self._queue.add(stamp_of(message), content_of(message), message)
        self._on_image()

    def _note_fault(self, error: InputError) -> None:
        self._problem = str(error)
