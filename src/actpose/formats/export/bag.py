"""Recordings and takes as bags, with the topics of `actpose play` and of the nodes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml
from rosbags.convert import convert
from rosbags.interfaces import Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from actpose.formats.export.instants import instants
from actpose.formats.recording import Recording
from actpose.formats.ros import messages
from actpose.formats.ros.drivers import Drivers, extrinsics_message
from actpose.formats.ros.humans import Body, BodyNames
from actpose.formats.ros.markers import Markers
from actpose.formats.ros.messages import FIRST_STAMP
from actpose.formats.ros.people import people_message, ray_transforms, tier_topic, tiers_of
from actpose.records import Take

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
        bag.write("/tf_static", recording.start, extrinsics_message(bag.build, bag.header(recording.start), cameras))
    drivers = Drivers(bag.build, _WORLD, recording.moving, codec)
    for frame in recording.frames():
        for topic, message in drivers.messages(frame, FIRST_STAMP + frame.stamp):
            bag.write(f"/{topic.lstrip('/')}", frame.stamp, message)
        on_frame(frame.stamp)


def write_results(bag: BagWriter, take: Take) -> None:
    """People, skeletons, labels, markers and TF, as the nodes publish them."""
    build = bag.build
    markers, pool = Markers(build), BodyNames(seed=0)
    for people, actions in instants(take, FIRST_STAMP):
        time = people.stamp - FIRST_STAMP
        header = bag.header(time)
        names = pool.assign([skeleton.person for skeleton in people.skeletons])
        bodies = [Body(skeleton, names[skeleton.person]) for skeleton in people.skeletons if skeleton.person in names]
        links = [link for body in bodies for link in body.transforms(build, header)]
        links += ray_transforms(build, header, actions, names)
        bag.write("/tf", time, build("tf2_msgs/msg/TFMessage", transforms=links))
        bag.write("/skeletons", time, messages.skeletons_message(build, header, people, names))
        bag.write("/actions", time, messages.actions_message(build, header, actions.actions))
        for tier, labels in tiers_of(actions).items():
            bag.write(f"/{tier_topic(tier)}", time, messages.actions_message(build, header, labels))
        bag.write("/people", time, people_message(build, header, people, actions, names, {}))
        shown = markers.skeletons(header, people) + markers.labels(header, people, actions)
        bag.write("/markers", time, markers.message(header, shown + markers.rays(header, actions)))
