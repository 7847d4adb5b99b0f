"""Which of a bag's topics are cameras, and what their lenses and frames are."""

import itertools
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from actpose.cameras.lens import Lens
from actpose.errors import InputError
from actpose.formats.calibration import Calibration
from actpose.formats.names import choose, listed
from actpose.formats.recording.bag_file import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE, BagFile
from actpose.formats.ros.camera_info import USUAL_STREAMS, check_suits, frame_from_view, lens_of, looks_rectified
from actpose.formats.ros.depth_topics import is_depth_stream, is_side_stream
from actpose.formats.ros.images import is_depth, picture_of, size_of, stamp_of
from actpose.formats.ros.transforms import plain_frame
from actpose.settings import Settings
from actpose.settings.cameras import by_camera

logger = logging.getLogger(__name__)

_INFO_TRIES = 300
_IMAGE_TRIES = 30


@dataclass(frozen=True, eq=False)
class ImageTopic:
    topic: str
    first: Any
    """Its first sound message."""
    recorded: float
    first_stamp: float = 0.0
    """Where faulty images came before that message."""

    @property
    def stamp(self) -> float:
        """Where a driver leaves stamps at zero, the time of recording is the best there is."""
        return self.first_stamp or stamp_of(self.first) or self.recorded


@dataclass(frozen=True, eq=False)
class BagCamera:
    name: str
    images: ImageTopic
    lens: Lens
    frame: str | None
    """In TF; None where a calibration file tells the camera's place."""
    frame_from_view: np.ndarray
    """From the lens to `frame`, or else to the world."""
    time_offset: float = 0.0


def encoding_of(message: Any) -> str:
    return message.encoding if hasattr(message, "encoding") else message.format


def image_topics(bag: BagFile) -> list[ImageTopic]:
    """All but depth."""
    firsts = [first for topic in bag.topics(IMAGE, COMPRESSED_IMAGE) if (first := _first_sound(bag, topic))]
    if not firsts:
        raise InputError(f"{bag.path} has no Image or CompressedImage topic, only {listed(list(bag.types)) or 'none'}")
    return firsts


def _first_sound(bag: BagFile, topic: str) -> ImageTopic | None:
    """If none of the first images is sound, the very first, whose fault is told if the camera is used."""
    first = None
    for _, recorded, message in itertools.islice(bag.messages([topic]), _IMAGE_TRIES):
        if is_depth(message) or is_depth_stream(topic, encoding_of(message)):
            continue
        first = first or ImageTopic(topic, message, recorded)
        with suppress(InputError):
            size_of(message, picture_of(message, topic))
            return replace(first, first=message, first_stamp=first.stamp)
    return first


def find_cameras(
    bag: BagFile,
    topics: list[ImageTopic],
    wanted: list[str] | None,
    calibration: Calibration | None,
    settings: Settings,
) -> list[BagCamera]:
    """Unless cameras are asked for by name, one that has no calibration is passed over, such as a debug view."""
    chosen = _chosen(bag, topics, wanted, settings.ros.topics)
    said_rectified = settings.ros.rectified_of(chosen)
    infos = {name: _camera_info(bag, images, len(chosen) == 1) for name, images in chosen.items()}
    frames = [_frame(chosen[name], info) for name, info in infos.items()]
    matches = calibration.match(list(chosen)) if calibration else {}
    cameras, faults = [], []
    for (name, images), info, frame in zip(chosen.items(), infos.values(), frames):
        size = size_of(images.first, picture_of(images.first, f"{bag.path}: {images.topic}"))
        rectified = said_rectified.get(name, looks_rectified(images.topic))
        if own := matches.get(name):
            check_suits(own, name, f"{bag.path}: {images.topic}", rectified)
            lens, place = own.lens(size, settings.recording.resized), own.world_from_camera
            carrier, view = (frame, np.eye(4)) if place is None else (None, place)
            cameras.append(BagCamera(name, images, lens, carrier, view, own.time_offset))
        elif info is not None:
            view = frame_from_view(info, rectified, frames.count(frame) > 1)
            cameras.append(BagCamera(name, images, lens_of(info, name, size, rectified), frame, view))
        elif len(chosen) == 1:
            logger.warning("%s: camera %s has no calibrated CameraInfo, so a usual lens is assumed", bag.path, name)
            cameras.append(BagCamera(name, images, Lens.usual(size), frame, np.eye(4)))
        else:
            faults.append(name)
    if faults:
        cause = f"{bag.path} has no calibrated CameraInfo for {listed(faults)}"
        if wanted or not cameras:
            raise InputError(f"{cause}: give --calibration, or choose among {listed(list(chosen))} with --cameras")
        logger.warning("%s: going on without", cause)
    return cameras


def _split(topic: str) -> tuple[str, str]:
    """The camera's name, and which of its usual streams the topic is."""
    plain = topic.strip("/").removesuffix("/compressed")
    namespace, _, leaf = plain.rpartition("/")
    return (namespace or "camera", leaf) if leaf in USUAL_STREAMS else (plain, "")


def _chosen(
    bag: BagFile, topics: list[ImageTopic], wanted: list[str] | None, renamed: Sequence[str]
) -> dict[str, ImageTopic]:
    """`wanted` may name cameras, or exact topics. `renamed` has entries `camera=topic`."""
    best: dict[str, ImageTopic] = {}
    for images in sorted(
        topics, key=lambda images: ((*USUAL_STREAMS, "").index(_split(images.topic)[1]), images.topic)
    ):
        best.setdefault(_split(images.topic)[0], images)
    by_topic = {images.topic.strip("/"): images for images in topics}
    for name, topic in by_camera("ros.topics", renamed, [entry.partition("=")[0].strip() for entry in renamed]).items():
        if topic.strip("/") not in by_topic:
            raise InputError(
                f"{bag.path} has no images on {topic}: choose from {listed([own.topic for own in topics])}"
            )
        best.pop(_split(topic)[0], None)
        best[name] = by_topic[topic.strip("/")]
    exact = [by_topic[name.strip("/")] for name in wanted or () if name.strip("/") in by_topic]
    named = [name for name in wanted or () if name.strip("/") not in by_topic]
    offered = sorted(best)
    if not wanted:
        given = [entry.partition("=")[0].strip() for entry in renamed]
        offered = [name for name in offered if name in given or not is_side_stream(best[name].topic)] or offered
    chosen = {name: best[name] for name in choose(bag.path, named, offered)} if named or not wanted else {}
    return chosen | {_split(images.topic)[0]: images for images in exact}


def _camera_info(bag: BagFile, images: ImageTopic, alone: bool) -> Any:
    """The first calibrated one: from the camera's namespace, or else from the one topic that names its frame."""
    offered, name = bag.topics(CAMERA_INFO), _split(images.topic)[0]
    beside = [topic for topic in offered if topic.strip("/") in (f"{name}/camera_info", f"{name}_info")]
    infos = {topic: info for topic in beside or offered if (info := first_calibrated(bag, topic))}
    if not beside and not (alone and len(offered) == 1):
        frame = plain_frame(images.first.header.frame_id)
        infos = {topic: info for topic, info in infos.items() if plain_frame(info.header.frame_id) == frame}
        streams = {_split(topic)[0] for topic in bag.topics(IMAGE, COMPRESSED_IMAGE)}
        if not alone:  # What is another camera's own cannot make an overlay of its picture a second camera.
            infos = {topic: info for topic, info in infos.items() if topic.strip("/").rpartition("/")[0] not in streams}
    if len(infos) > 1:
        raise InputError(
            f"{bag.path}: {images.topic} may belong to {listed(list(infos))}: give its lens with --calibration"
        )
    return next(iter(infos.values()), None)


def first_calibrated(bag: BagFile, topic: str) -> Any:
    infos = (info for _, _, info in itertools.islice(bag.messages([topic]), _INFO_TRIES))
    return next((info for info in infos if (info.k if hasattr(info, "k") else info.K)[0]), None)


def _frame(images: ImageTopic, info: Any) -> str:
    return plain_frame(images.first.header.frame_id or (info.header.frame_id if info else ""))
