"""Publishes a recording as its cameras' drivers would."""

import itertools
import time
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any

from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from tf2_msgs.msg import TFMessage

from actpose.formats.recording import Recording
from actpose.formats.ros.drivers import Drivers, extrinsics_message
from actpose.formats.ros.messages import FIRST_STAMP, header_message, time_message
from actpose.records import Frame
from actpose.ros.conversions import LATCHED, build
from actpose.ros.run import Stop

_QUEUE_DEPTH = 5
_DISCOVERY_SECONDS = 2.0
_SETTLING_SECONDS = 0.3
_LEAST_GAP = 0.02


class Player(Node):
    def __init__(self, recording: Recording, world: str, simulated: bool) -> None:
        """With `simulated` it publishes /clock, and each pass has the same stamps, as with `ros2 bag play --clock`."""
        super().__init__("actpose_play")
        self._recording, self._world, self._simulated = recording, world, simulated
        self._topics: dict[str, Any] = {}
        if recording.fixed_cameras:
            message = extrinsics_message(build, header_message(build, 0.0, world), recording.fixed_cameras)
            self.create_publisher(TFMessage, "/tf_static", LATCHED).publish(message)

    def play(self, passes: Iterable[int], rate: float, stop: Stop) -> None:
        self._await_subscribers(stop)
        start, wall_start, played = time.monotonic(), time.time(), 0.0
        for _ in passes:
            self._begin_pass()
            origin, elapsed = FIRST_STAMP if self._simulated else wall_start + played, 0.0
            for stamp, frames in itertools.groupby(self._recording.frames(), attrgetter("stamp")):
                elapsed = stamp - self._recording.start
                outgoing = list(self._outgoing(frames, origin + elapsed))  # Decoded before they are due.
                if stop.wait(start + (played + elapsed) / rate - time.monotonic()):
                    return
                for publisher, message in outgoing:
                    publisher.publish(message)
            played += max(elapsed + _LEAST_GAP, self._recording.duration or 0.0)
        stop.wait(_SETTLING_SECONDS)

    def _begin_pass(self) -> None:
        self._drivers = Drivers(build, self._world, self._recording.moving)

    def _await_subscribers(self, stop: Stop) -> None:
        """Discovery takes a moment, in which the first frames would be lost."""
        self._begin_pass()
        first_frames = itertools.islice(self._recording.frames(), 2 * len(self._recording.cameras))
        publishers = [publisher for publisher, _ in self._outgoing(first_frames, 0.0)]
        content = [each for each in publishers if each.topic_name.endswith(("/image_raw", "/sightings"))]
        deadline = time.monotonic() + _DISCOVERY_SECONDS
        while time.monotonic() < deadline and not all(each.get_subscription_count() for each in content):
            if stop.wait(0.05):
                return
        stop.wait(_SETTLING_SECONDS)

    def _outgoing(self, frames: Iterable[Frame], stamp: float) -> Iterator[tuple[Any, Any]]:
        """Publishers and their messages."""
        messages = [("/clock", Clock(clock=time_message(build, stamp)))] if self._simulated else []
        for frame in frames:
            messages += self._drivers.messages(frame, stamp)
        for topic, message in messages:
            if topic not in self._topics:
                self._topics[topic] = self.create_publisher(type(message), topic, _QUEUE_DEPTH)
            yield self._topics[topic], message
