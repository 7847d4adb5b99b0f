"""Frames as the messages that their cameras' drivers would publish, for `play` and for bags."""

from collections.abc import Iterable, Iterator
from typing import Any

import cv2
import numpy as np

from actpose.cameras.camera import Camera
from actpose.formats.ros.depth import depth_message
from actpose.formats.ros.messages import (
    Build,
    camera_info_message,
    header_message,
    raw_image_message,
    sighting_message,
    tf_message,
    topic_name,
)
from actpose.records import Depth, Frame

Messages = Iterator[tuple[str, Any]]
"""Each with its topic, which is relative but for /tf."""


def extrinsics_message(build: Build, header: Any, cameras: Iterable[Camera]) -> Any:
    """For /tf or /tf_static: where the cameras' optical frames are."""
    return tf_message(build, header, {_optical_frame(camera): camera.world_from_camera for camera in cameras})


class Drivers:
    """For one pass over a recording. `codec` is `raw`, `jpeg` or `png`; depth is compressed without loss."""

    def __init__(self, build: Build, world: str, moving: Iterable[str], codec: str = "raw") -> None:
        self._build, self._world, self._moving, self._codec = build, world, set(moving), codec
        self._depth_stamps: dict[str, float] = {}

    def messages(self, frame: Frame, stamp: float) -> Messages:
        """What an image needs comes before it."""
        build, camera = self._build, frame.camera
        prefix, header = topic_name(camera.name), header_message(build, stamp, _optical_frame(camera))
        if camera.name in self._moving:
            yield "/tf", extrinsics_message(build, header_message(build, stamp, self._world), [camera])
        if frame.depth and frame.depth.stamp != self._depth_stamps.get(camera.name):  # Two frames may share one.
            self._depth_stamps[camera.name] = frame.depth.stamp
            yield from self._depth(frame.depth, camera, stamp + frame.depth.stamp - frame.stamp)
        yield f"{prefix}/camera_info", camera_info_message(build, header, camera.lens)
        if frame.picture:
            topic, message = self._image(header, frame.picture.rgb())
            yield f"{prefix}/{topic}", message
        else:
            sightings = [sighting_message(build, sighting) for sighting in frame.sightings]
            yield f"{prefix}/sightings", build("actpose_ros/msg/SightingArray", header=header, sightings=sightings)

    def _image(self, header: Any, rgb: np.ndarray) -> tuple[str, Any]:
        if self._codec == "raw":
            return "image_raw", raw_image_message(self._build, header, rgb)
        data = cv2.imencode(f".{self._codec}", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].ravel()
        fields = {"header": header, "data": data, "format": f"rgb8; {self._codec} compressed bgr8"}
        return "image_raw/compressed", self._build("sensor_msgs/msg/CompressedImage", **fields)

    def _depth(self, depth: Depth, colour: Camera, stamp: float) -> Messages:
        build, prefix = self._build, f"{topic_name(colour.name)}/depth"
        header = header_message(build, stamp, _optical_frame(colour))
        colour_from_depth = np.linalg.solve(colour.world_from_camera, depth.camera.world_from_camera)
        if not np.allclose(colour_from_depth, np.eye(4)):
            frame = f"{topic_name(colour.name)}_depth_optical_frame"
            yield "/tf", tf_message(build, header, {frame: colour_from_depth})
            header = header_message(build, stamp, frame)
        yield f"{prefix}/camera_info", camera_info_message(build, header, depth.camera.lens)
        topic, message = depth_message(build, header, depth.metres(), compressed=self._codec != "raw")
        yield f"{prefix}/{topic}", message


def _optical_frame(camera: Camera) -> str:
    return f"{topic_name(camera.name)}_optical_frame"
