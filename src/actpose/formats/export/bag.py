"""Recordings and takes as bags, with the topics of `actpose play` and of the nodes."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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

from actpose.cameras.camera import Camera
from actpose.formats import messages
from actpose.formats.export.poses import oriented
from actpose.formats.humans import Body, BodyNames
from actpose.formats.markers import Markers
from actpose.formats.recording import Recording
from actpose.records import Action, Actions, People, Skeleton, Take, View

FIRST_STAMP = 1000.0
"""Of time 0. To TF, a stamp of 0 would mean "the latest"."""
_WORLD = "world"
_HUMBLE_VERSION = 5
_OBSERVATIONS = "actpose_ros/msg/Observations"
_NEVER = QosTime(0, 0)


class BagWriter:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._store = get_typestore(Stores.ROS2_HUMBLE)
        self._connections: dict[str, Any] = {}
        self.build = messages.bag_builder(self._store)

    def header(self, time: float, frame: str = _WORLD) -> Any:
        return messages.header_message(self.build, FIRST_STAMP + time, frame)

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
            convert([folder], path, "sqlite3", 8, None, "file", None, None, (), (), (), ())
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
    """`codec` is `raw`, `jpeg` or `png`. The keypoints of a user's own detector become `observations`."""
    fixed = [camera for camera in recording.cameras if recording.calibrated and camera.name not in recording.moving]
    if fixed:
        _write_poses(bag, "/tf_static", recording.start, fixed)
    for stamp, group in itertools.groupby(recording.frames(), key=lambda frame: frame.stamp):
        frames = list(group)
        if moving := [frame.camera for frame in frames if frame.camera.name in recording.moving]:
            _write_poses(bag, "/tf", stamp, moving)
        for frame in frames:
            if frame.picture is not None:
                _write_picture(bag, frame.camera, stamp, frame.picture.rgb(), codec)
        if views := [View(frame.camera, frame.sightings) for frame in frames if frame.picture is None]:
            entries = [messages.view_message(bag.build, view) for view in views]
            bag.write("/observations", stamp, bag.build(_OBSERVATIONS, header=bag.header(stamp), views=entries))
        on_frame(stamp)


def _optical_frame(camera: Camera) -> str:
    return f"{messages.topic_name(camera.name)}_optical_frame"


def _write_poses(bag: BagWriter, topic: str, time: float, cameras: list[Camera]) -> None:
    poses = {_optical_frame(camera): camera.world_from_camera for camera in cameras}
    bag.write(topic, time, messages.tf_message(bag.build, bag.header(time), poses))


def _write_picture(bag: BagWriter, camera: Camera, time: float, rgb: np.ndarray, codec: str) -> None:
    prefix, header = f"/{messages.topic_name(camera.name)}", bag.header(time, _optical_frame(camera))
    bag.write(f"{prefix}/camera_info", time, messages.camera_info_message(bag.build, header, camera.lens))
    if codec == "raw":
        layout = {"height": rgb.shape[0], "width": rgb.shape[1], "step": 3 * rgb.shape[1], "encoding": "rgb8"}
        bag.write(
            f"{prefix}/image_raw", time, bag.build("sensor_msgs/msg/Image", header=header, data=rgb.ravel(), **layout)
        )
    else:
        data = cv2.imencode(f".{codec}", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].ravel()
        layout = {"format": f"rgb8; {codec} compressed bgr8"}
        image = bag.build("sensor_msgs/msg/CompressedImage", header=header, data=data, **layout)
        bag.write(f"{prefix}/image_raw/compressed", time, image)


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
