"""Camera drivers that show the bundled sample by the wall clock, and can be made to misbehave."""

import functools
import itertools
import time
from importlib import resources

import cv2
import numpy as np
from rclpy.qos import QoSProfile
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from tf2_msgs.msg import TFMessage

from actpose.cameras.lens import Lens
from actpose.formats.recording import open_recording
from actpose.formats.ros import messages
from actpose.formats.ros.depth import depth_message
from actpose.formats.ros.images import stamp_of
from actpose.formats.space import rigid
from actpose.formats.takes import read_take
from actpose.ros.conversions import LATCHED, build, image_message, read_people
from actpose.settings import Settings

SAMPLE = resources.files("actpose") / "data" / "sample"
RECORDING = open_recording(SAMPLE, Settings())
CAMERAS = {camera.name: camera for camera in RECORDING.cameras}
TRUTH = read_take(SAMPLE / "truth").motions[0]
RATE = 10
RELIABLE = QoSProfile(depth=5)
_SHOWN = [*range(60, 150, 3), *range(150, 60, -3)]
"""Frames in which the person waves, forwards and then backwards."""


@functools.cache
def _pictures():
    frames = itertools.islice(RECORDING.frames(), len(CAMERAS) * (max(_SHOWN) + 1))
    numbered = ((frame, round(30 * frame.stamp)) for frame in frames)
    return {(frame.camera.name, number): frame.picture.rgb() for frame, number in numbered if number in _SHOWN}


def shown_at(stamp):
    return _SHOWN[round(stamp * RATE) % len(_SHOWN)]


def is_right(message, within=0.06):
    """Whether a SkeletonArray has the one person, within so many metres of where the drivers showed them."""
    skeletons = read_people(message).skeletons
    truth = TRUTH.positions[shown_at(stamp_of(message))]
    return len(skeletons) == 1 and np.linalg.norm(skeletons[0].positions - truth, axis=1).mean() < within


class Driver:
    def __init__(self, node, name, topic=None, qos=RELIABLE, info_once=False):
        self.name, self.topic = name, topic or f"{name}/image_raw"
        self.mend()
        self._node, self._info_once = node, info_once
        self.images = node.create_publisher(CompressedImage if "compressed" in self.topic else Image, self.topic, qos)
        beside = self.topic.removesuffix("/compressed").rpartition("/")[0]
        self._info = node.create_publisher(CameraInfo, f"{beside}/camera_info", LATCHED if info_once else qos)
        self._tf = node.create_publisher(TFMessage, "/tf_static", LATCHED)
        self.place(CAMERAS[name].world_from_camera)
        if info_once:
            self._send_info(0.0)

    def mend(self):
        self.every, self.clock, self.stuck = 1, 0.0, False
        self.alter_image = self.alter_info = lambda _: None

    def unplug(self):
        self.every = 0
        for publisher in (self.images, self._info):
            self._node.destroy_publisher(publisher)

    def place(self, pose):
        self._tf.publish(messages.tf_message(build, messages.header_message(build, 0.0, "world"), {self.name: pose}))

    def shoot(self, tick):
        if not self.every or tick % self.every:
            return
        stamp = tick / RATE + self.clock
        rgb = _pictures()[self.name, _SHOWN[0] if self.stuck else shown_at(tick / RATE)]
        header = messages.header_message(build, stamp, self.name)
        if "compressed" in self.topic:
            image = CompressedImage(header=header, format="rgb8; jpeg compressed bgr8")
            image.data.frombytes(cv2.imencode(".jpg", rgb[..., ::-1])[1].tobytes())
        else:
            image = image_message(header, rgb)
        self.alter_image(image)
        if not self._info_once:
            self._send_info(stamp)
        self.images.publish(image)

    def _send_info(self, stamp):
        header = messages.header_message(build, stamp, self.name)
        info = messages.camera_info_message(build, header, CAMERAS[self.name].lens)
        self.alter_info(info)
        self._info.publish(info)


class DepthDriver:
    """A depth camera that has a frame of its own and later stamps. It has noisy readings only in one corner."""

    def __init__(self, node, colour, topic):
        self.mend()
        self._node, self._frame = node, f"{colour}_depth"
        self.images = node.create_publisher(Image, topic, RELIABLE)
        header = messages.header_message(build, 0.0, self._frame)
        info = messages.camera_info_message(build, header, Lens.usual((80, 60)))
        node.create_publisher(CameraInfo, f"{topic.rpartition('/')[0]}/camera_info", LATCHED).publish(info)
        beside = {self._frame: rigid(np.eye(3), np.array([0.015, 0, 0]))}
        tf = messages.tf_message(build, messages.header_message(build, 0.0, colour), beside)
        node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(tf)

    def mend(self):
        self.every, self.clock, self.stuck, self.metres = 1, 0.01, False, 6.0
        self.alter_image = lambda _: None

    def shoot(self, tick):
        if self.every:
            metres = np.zeros((60, 80))
            metres[:9, :9] = np.random.default_rng(0 if self.stuck else tick).normal(self.metres, 0.01, (9, 9))
            header = messages.header_message(build, tick / RATE + self.clock, self._frame)
            image = depth_message(build, header, metres, compressed=False)[1]
            self.alter_image(image)
            self.images.publish(image)


def run(node, drivers):
    """Shoot on every tick of the wall clock, for as long as the node spins. `drivers` may change."""
    _pictures()
    last = [0]

    def shoot():
        tick = int(time.time() * RATE)
        if tick > last[0]:
            last[0] = tick
            for driver in drivers.values():
                driver.shoot(tick)

    return node.create_timer(0.01, shoot)
