"""Writes bags as ROS's recorders do, with `rosbags` alone."""

import sqlite3
from contextlib import closing

import cv2
import numpy as np
import yaml
from made_files import camera_from_world
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation

STORE = get_typestore(Stores.ROS2_HUMBLE)
EPOCH = 1_700_000_000
KINDS = (
    "sqlite3",
    "mcap",
    "mcap_zstd",
    "zstd_file",
    "zstd_message",
    "split",
    "humble",
    "lone_mcap",
    "ros1",
    "ros1_lz4",
)


def make(kind, *fields, **named):
    return STORE.types[kind.replace("/", "/msg/")](*fields, **named)


def header(time, frame):
    seconds, nanoseconds = divmod(EPOCH * 10**9 + round(time * 1e9), 10**9) if time is not None else (0, 0)
    return make("std_msgs/Header", make("builtin_interfaces/Time", seconds, nanoseconds), frame)


def image(time, frame, rgb, jpeg=False):
    if jpeg:
        data = cv2.imencode(".jpg", rgb[..., ::-1])[1].ravel()
        return make("sensor_msgs/CompressedImage", header(time, frame), "rgb8; jpeg compressed bgr8", data)
    height, width = rgb.shape[:2]
    return make("sensor_msgs/Image", header(time, frame), height, width, "rgb8", 0, 3 * width, rgb.ravel())


def camera_info(frame, camera, **changes):
    """With a zero stamp, as some drivers send it."""
    fields = {"header": header(None, frame), "width": camera["size"][0], "height": camera["size"][1]}
    fields |= {"distortion_model": "plumb_bob", "d": np.array([*camera["distortions"], 0.0])}
    fields |= {"k": np.ravel(camera["matrix"]), "r": np.eye(3).ravel(), "p": (camera["matrix"] @ np.eye(3, 4)).ravel()}
    fields |= {"binning_x": 0, "binning_y": 0, "roi": make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)}
    return make("sensor_msgs/CameraInfo", **fields | changes)


def transform(time, parent, child, pose):
    place = make("geometry_msgs/Vector3", *pose[:3, 3])
    turn = make("geometry_msgs/Quaternion", *Rotation.from_matrix(pose[:3, :3]).as_quat())
    return make(
        "geometry_msgs/TransformStamped", header(time, parent), child, make("geometry_msgs/Transform", place, turn)
    )


def tf(*transforms):
    return make("tf2_msgs/TFMessage", list(transforms))


def latched(rig):
    """What a rig publishes once: entries of (time of recording, topic, message)."""
    poses = [transform(0, "world", name, np.linalg.inv(camera_from_world(own))) for name, own in rig.items()]
    infos = [(0, f"/{name}/camera_info", camera_info(name, own)) for name, own in rig.items()]
    return [(0, "/tf_static", tf(*poses)), *infos]


def write_bag(folder, entries, kind="sqlite3"):
    """`entries` come in the order of recording. Returns the path to open."""
    path = folder / kind
    if kind == "split":
        entries = list(entries)
        parts = [_ros2(folder / f"part{i}", own, "mcap") for i, own in enumerate((entries[:20], entries[20:]))]
        return _joined(path, parts)
    if kind.startswith("ros1"):
        return _ros1(path.with_suffix(".bag"), entries, kind)
    _ros2(path, entries, kind)
    if kind == "humble":
        with closing(sqlite3.connect(next(path.glob("*.db3")))) as database:
            database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version = 3")
    return next(path.glob("*.mcap")) if kind == "lone_mcap" else path


def _ros2(path, entries, kind):
    plugin = rosbag2.StoragePlugin.MCAP if "mcap" in kind else rosbag2.StoragePlugin.SQLITE3
    writer = rosbag2.Writer(path, version=8 if kind == "humble" else 9, storage_plugin=plugin)
    if mode := {"mcap_zstd": "STORAGE", "zstd_file": "FILE", "zstd_message": "MESSAGE"}.get(kind):
        writer.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)
    with writer:
        _write(writer, entries, STORE, STORE.serialize_cdr)
    return path


def _ros1(path, entries, kind):
    store = get_typestore(Stores.ROS1_NOETIC)
    store.register({"tf2_msgs/msg/TFMessage": STORE.fielddefs["tf2_msgs/msg/TFMessage"]})
    writer = rosbag1.Writer(path)
    if kind == "ros1_lz4":
        writer.set_compression(rosbag1.Writer.CompressionFormat.LZ4)
    with writer:
        _write(
            writer, entries, store, lambda message, kind: STORE.cdr_to_ros1(STORE.serialize_cdr(message, kind), kind)
        )
    return path


def _write(writer, entries, store, serialize):
    connections = {}
    for time, topic, message in entries:
        if topic not in connections:
            connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=store)
        writer.write(connections[topic], EPOCH * 10**9 + round(time * 1e9), serialize(message, message.__msgtype__))


def _joined(path, parts):
    """Latched topics are in the first file only, as in a bag that the recorder has split."""
    path.mkdir()
    first, second = (
        yaml.safe_load((part / "metadata.yaml").read_text())["rosbag2_bagfile_information"] for part in parts
    )
    first["relative_file_paths"] += second["relative_file_paths"]
    first["files"] += second["files"]
    first["message_count"] += second["message_count"]
    end = second["starting_time"]["nanoseconds_since_epoch"] + second["duration"]["nanoseconds"]
    first["duration"]["nanoseconds"] = end - first["starting_time"]["nanoseconds_since_epoch"]
    for part in parts:
        next(part.glob("*.mcap")).rename(path / f"{part.name}.mcap")
    (path / "metadata.yaml").write_text(yaml.safe_dump({"rosbag2_bagfile_information": first}))
    return path
