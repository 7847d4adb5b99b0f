"""The depth streams of a bag's cameras."""

import itertools
import logging
from dataclasses import dataclass
from typing import Any

import numpy as np

from actpose.errors import InputError
from actpose.formats.names import listed
from actpose.formats.recording.bag_cameras import BagCamera, encoding_of, first_calibrated
from actpose.formats.recording.bag_file import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE, TF, BagFile
from actpose.formats.ros.depth import DepthCamera
from actpose.formats.ros.depth_topics import depth_topics_of, info_topics_of, is_depth_stream
from actpose.formats.ros.transforms import TransformTree
from actpose.settings.cameras import by_camera
from actpose.settings.recording import RecordingSettings

logger = logging.getLogger(__name__)

_IMAGE_TRIES = 10
_TF_TRIES = 500
"""Messages in which a driver must have told where its depth camera is."""


@dataclass(frozen=True, eq=False)
class BagDepth:
    topic: str
    camera: DepthCamera


def find_depth(bag: BagFile, cameras: list[BagCamera], settings: RecordingSettings) -> dict[str, BagDepth]:
    """By camera. Depth that cannot be used gets one line, and the camera goes on without."""
    if not settings.depth:
        return {}
    images = bag.topics(IMAGE, COMPRESSED_IMAGE)
    offered = [
        topic for topic in images if any(is_depth_stream(topic, encoding_of(own)) for own in _firsts(bag, topic, 1))
    ]
    named = by_camera("recording.depth_topics", settings.depth_topics, [camera.name for camera in cameras])
    found = {}
    for camera in cameras:
        topics = depth_topics_of(camera.images.topic, offered)
        if wanted := named.get(camera.name):
            topics = [topic for topic in images if topic.strip("/") == wanted.strip("/")]
            if not topics:
                raise InputError(f"{bag.path} has no images on {wanted}: choose from {listed(offered or images)}")
        if depth := _first_usable(bag, camera, topics):
            found[camera.name] = depth
    return found


def _first_usable(bag: BagFile, colour: BagCamera, topics: list[str]) -> BagDepth | None:
    faults = []
    for topic in topics:
        infos = (first_calibrated(bag, own) for own in info_topics_of(topic) if bag.types.get(own) == CAMERA_INFO)
        info = next(filter(None, infos), None)
        frame = colour.frame or colour.images.first.header.frame_id
        view = colour.frame_from_view if colour.frame else np.eye(4)

        def colour_from(other: str, frame: str = frame, view: np.ndarray = view) -> np.ndarray:
            return np.linalg.solve(view, _first_tree(bag).lookup(frame, other, 0.0, np.inf))

        for image in _firsts(bag, topic, _IMAGE_TRIES):
            try:
                return BagDepth(topic, DepthCamera.of(topic, image, info, colour.lens, frame, colour_from))
            except InputError as error:
                faults.append(error)
    if faults:
        logger.warning("%s: camera %s goes without depth: %s", bag.path, colour.name, faults[0])
    return None


def _firsts(bag: BagFile, topic: str, count: int) -> list[Any]:
    return [message for _, _, message in itertools.islice(bag.messages([topic]), count)]


def _first_tree(bag: BagFile) -> TransformTree:
    tree = TransformTree()
    for topic in bag.topics(TF):
        for message in _firsts(bag, topic, _TF_TRIES):
            tree.add(message.transforms, static=topic.endswith("tf_static"))
    return tree
