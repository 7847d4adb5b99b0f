"""Recordings and takes as bags, with the topics of `actpose play` and of the nodes."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np
import yaml
from rosbags.convert import convert
from rosbags.interfaces import Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from actpose.formats.export.poses import oriented
from actpose.formats.recording import Recording
from actpose.formats.ros import messages
from actpose.formats.ros.humans import Body, BodyNames
from actpose.formats.ros.markers import Markers
from actpose.formats.ros.messages import FIRST_STAMP
from actpose.records import Action, Actions, People, Skeleton, Take

_WORLD = "world"
_HUMBLE_VERSION = 5
_NEVER = QosTime(0, 0)


class BagWriter:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._store = get_typestore(Stores.ROS2_HUMBLE)
        self._connections: dict[str, Any] = {}
        self.build = messages.bag_builder(self._store)

    def header(self, time: float) -> Any:
        return messages.header_message(self.build, FIRST_STAMP + time, _WORLD)

    def write(self, topic: str, time: float, message: Any) -> None:
        kind = message.__msgtype__
        if topic not in self._connections:
            profiles = [_qos(latched=topic == "/tf_static")]
            self._connections[topic] = self._writer.add_connection(
                topic, kind, typestore=self._store, offered_qos_profiles=profiles
            )
        nanoseconds = max(round((FIRST_STAMP + time) * 1e9), 0)
        self._writer.write(self._connections[topic], nanoseconds, self._store.serialize_cdr(message, kind))


def _qos(latched: bool) -> Qos:
    durability = QosDurability.TRANSIENT_LOCAL if latched else QosDurability.VOLATILE
    return Qos(
        QosHistory.KEEP_LAST,
        10,
        QosReliability.RELIABLE,
        durability,
        _NEVER,
        _NEVER,
        QosLiveliness.AUTOMATIC,
        _NEVER,
        False,
    )


@contextmanager
def new_bag(path: Path) -> Iterator[BagWriter]:
    """One MCAP file for `.mcap`, a ROS 1 bag for `.bag`, and else a folder in the layout of ROS 2 Humble."""
    with TemporaryDirectory(dir=path.parent) as scratch:
        folder = Path(scratch, path.stem)
        plugin = StoragePlugin.MCAP if path.suffix.lower() == ".mcap" else StoragePlugin.SQLITE3
        with Writer(folder, version=8, storage_plugin=plugin) as writer:
            yield BagWriter(writer)
        if path.suffix == ".bag":
            store = get_typestore(Stores.ROS1_NOETIC)
            with redirect_stdout(None):  # It prints a line for each type that ROS 1 lacks.
                convert([folder], path, "sqlite3", 8, None, "file", None, store, (), (), (), ())
        elif plugin == StoragePlugin.MCAP:
            next(folder.glob("*.mcap")).rename(path)
        else:
            _as_humble_writes_it(folder / "metadata.yaml")
            folder.rename(path)


def _as_humble_writes_it(path: Path) -> None:
    """Version 8 is the oldest that `rosbags` writes. It differs from Humble's only by these keys."""
    metadata = yaml.safe_load(path.read_text(encoding="utf-8"))
    information = metadata["rosbag2_bagfile_information"]
    information["version"] = _HUMBLE_VERSION
    del information["custom_data"], information["ros_distro"]
    for topic in information["topics_with_message_count"]:
        del topic["topic_metadata"]["type_description_hash"]
    path.write_text(yaml.safe_dump(metadata), encoding="utf-8")


def write_recording(bag: BagWriter, recording: Recording, codec: str, on_frame: Callable[[float], object]) -> None:
    """`codec` is `raw`, `jpeg` or `png`."""
    if cameras := recording.fixed_cameras:
        bag.write(
            "/tf_static", recording.start, messages.places_message(bag.build, bag.header(recording.start), cameras)
        )
    image = functools.partial(_image, bag.build, codec)
    for frame in recording.frames():
        moves_in = _WORLD if frame.camera.name in recording.moving else None
        for topic, message in messages.driver_messages(bag.build, frame, FIRST_STAMP + frame.stamp, moves_in, image):
            bag.write(f"/{topic.lstrip('/')}", frame.stamp, message)
        on_frame(frame.stamp)


def _image(build: messages.Build, codec: str, header: Any, rgb: np.ndarray) -> tuple[str, Any]:
    if codec == "raw":
        layout = {"height": rgb.shape[0], "width": rgb.shape[1], "step": 3 * rgb.shape[1], "encoding": "rgb8"}
        return "image_raw", build("sensor_msgs/msg/Image", header=header, data=rgb.ravel(), **layout)
    data = cv2.imencode(f".{codec}", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].ravel()
    text = f"rgb8; {codec} compressed bgr8"
    return "image_raw/compressed", build("sensor_msgs/msg/CompressedImage", header=header, data=data, format=text)


def write_results(bag: BagWriter, take: Take) -> None:
    """Skeletons, actions, markers and TF, as the nodes publish them."""
    markers, pool = Markers(bag.build), BodyNames()
    for people, actions in _instants(take):
        time, header = people.stamp, bag.header(people.stamp)
        names = pool.assign([skeleton.person for skeleton in people.skeletons])
        bodies = [Body(skeleton, names[skeleton.person]) for skeleton in people.skeletons if skeleton.person in names]
        links = [link for body in bodies for link in body.transforms(bag.build, header)]
        shown = markers.skeletons(header, people) + markers.labels(header, people, actions)
        bag.write("/tf", time, bag.build("tf2_msgs/msg/TFMessage", transforms=links))
        bag.write("/skeletons", time, messages.skeletons_message(bag.build, header, people, names))
        bag.write("/actions", time, messages.actions_message(bag.build, header, actions))
        bag.write("/markers", time, markers.message(header, shown))


def _instants(take: Take) -> Iterator[tuple[People, Actions]]:
    """A take keeps no beliefs, so labels are given as certain, and so are the joints that were seen."""
    skeletons, actions = defaultdict(list), defaultdict(list)
    for person, whole in take.motions.items():
        motion, orientations = oriented(whole)
        assert motion.seen is not None
        moves = len(motion.times) > 1
        velocities = np.gradient(motion.positions, motion.times, axis=0) if moves else np.zeros_like(motion.positions)
        for row, (time, seen) in enumerate(zip(motion.times.tolist(), motion.seen)):
            state = motion.positions[row], velocities[row], orientations[row]
            skeletons[time].append(Skeleton(person, *state, seen.astype(float), seen))
        for segment in (segment for segment in take.segments if segment.person == person):
            action = Action(person, segment.action, 1.0, {segment.action: 1.0}, FIRST_STAMP + segment.start)
            for time in motion.times[slice(*np.searchsorted(motion.times, (segment.start, segment.end)))].tolist():
                actions[time].append(action)
    return ((People(time, tuple(skeletons[time])), Actions(time, tuple(actions[time]))) for time in sorted(skeletons))
