"""Publishes a recording as its cameras' drivers would."""

import itertools
import time
from collections.abc import Iterable, Iterator
from operator import attrgetter
from threading import Event
from typing import Any

from actpose_ros.msg import SightingArray
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image
from tf2_msgs.msg import TFMessage

from actpose.formats.messages import (
    camera_info_message,
    header_message,
    sighting_message,
    tf_message,
    time_message,
    topic_name,
)
from actpose.formats.recording import Recording
from actpose.records import Frame
from actpose.ros.wire import LATCHED, build, image_message

_DEPTH = 5
_SIMULATED_START = 1000.0
"""Not 0, which ROS takes for "no stamp"."""
_DISCOVERY_SECONDS = 2.0
_SETTLING_SECONDS = 0.3
_BETWEEN_PASSES = 0.04


class Player(Node):
    def __init__(self, recording: Recording, world: str, simulated: bool) -> None:
        """With `simulated` it publishes /clock, and each pass has the same stamps, as with `ros2 bag play --clock`."""
        super().__init__("actpose_play")
        self._recording, self._world = recording, world
        self._clock_publisher = self.create_publisher(Clock, "/clock", 1) if simulated else None
        self._tf = self.create_publisher(TFMessage, "/tf", 100)
        self._static_tf = self.create_publisher(TFMessage, "/tf_static", LATCHED)
        self._content: dict[str, Any] = {}
        self._info: dict[str, Any] = {}
        self._moving = self._open_topics()

    def play(self, passes: Iterable[int], rate: float, stop: Event) -> None:
        self._await_subscribers(stop)
        start, wall_start, played = time.monotonic(), time.time(), 0.0
        for _ in passes:
            origin = _SIMULATED_START if self._clock_publisher else wall_start + played
            elapsed = 0.0
            for stamp, frames in itertools.groupby(self._recording.frames(), attrgetter("stamp")):
                elapsed = stamp - self._recording.start
                outgoing = list(self._messages(frames, origin + elapsed))  # Decoded before they are due.
                if stop.wait(start + (played + elapsed) / rate - time.monotonic()):
                    return
                for publisher, message in outgoing:
                    publisher.publish(message)
            played += max(elapsed + _BETWEEN_PASSES / 2, self._recording.duration or 0.0, _BETWEEN_PASSES)
        stop.wait(_SETTLING_SECONDS)

    def _open_topics(self) -> set[str]:
        """Gives the cameras that move: those that are not the same object in their first two frames."""
        cameras = {camera.name: camera for camera in self._recording.cameras}
        firsts = list(itertools.islice(self._recording.frames(), 4 * len(cameras)))
        for name in cameras:
            has_sightings = any(frame.camera.name == name and frame.picture is None for frame in firsts)
            kind, topic = (SightingArray, "sightings") if has_sightings else (Image, "image_raw")
            self._content[name] = self.create_publisher(kind, f"{topic_name(name)}/{topic}", _DEPTH)
            self._info[name] = self.create_publisher(CameraInfo, f"{topic_name(name)}/camera_info", _DEPTH)
        moving = {frame.camera.name for frame in firsts if frame.camera is not cameras[frame.camera.name]}
        fixed = {_frame_id(name): camera.world_from_camera for name, camera in cameras.items() if name not in moving}
        if fixed and self._recording.calibrated:
            self._static_tf.publish(tf_message(build, header_message(build, 0.0, self._world), fixed))
        return moving

    def _await_subscribers(self, stop: Event) -> None:
        """Discovery takes a moment, in which the first frames would be lost."""
        deadline = time.monotonic() + _DISCOVERY_SECONDS
        while time.monotonic() < deadline and not all(each.get_subscription_count() for each in self._content.values()):
            if stop.wait(0.05):
                return
        stop.wait(_SETTLING_SECONDS)

    def _messages(self, frames: Iterable[Frame], stamp: float) -> Iterator[tuple[Any, Any]]:
        if self._clock_publisher:
            yield self._clock_publisher, Clock(clock=time_message(build, stamp))
        for frame in frames:
            name = frame.camera.name
            header = header_message(build, stamp, _frame_id(name))
            if name in self._moving:
                pose = {header.frame_id: frame.camera.world_from_camera}
                yield self._tf, tf_message(build, header_message(build, stamp, self._world), pose)
            yield self._info[name], camera_info_message(build, header, frame.camera.lens)
            if frame.picture:
                yield self._content[name], image_message(header, frame.picture.rgb())
            else:
                sightings = [sighting_message(build, sighting) for sighting in frame.sightings]
                yield self._content[name], SightingArray(header=header, sightings=sightings)


def _frame_id(camera: str) -> str:
    return f"{topic_name(camera)}_optical_frame"
