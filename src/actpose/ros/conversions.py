"""rclpy's messages: a builder for `formats.ros.messages`, and the way back to records."""

import functools
import importlib
import math
import re
from typing import Any

import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image

from actpose.body.joints import JOINTS
from actpose.cameras.camera import Camera
from actpose.cameras.lens import Lens
from actpose.cameras.synchronizer import Group
from actpose.errors import InputError
from actpose.formats.ros.images import seconds_of, stamp_of
from actpose.formats.ros.messages import raw_image_message
from actpose.records import Action, Actions, Layer, Observations, People, Sighting, Skeleton, View

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_LAYER_TYPES = ("uint8", "uint64", "float32")


@functools.cache
def message_type(name: str) -> type:
    package, _, kind = name.split("/")
    return getattr(importlib.import_module(f"{package}.msg"), kind)


def build(type_name: str, /, **fields: Any) -> Any:
    if "data" not in fields:
        return message_type(type_name)(**fields)
    data = np.ascontiguousarray(fields.pop("data"))
    message = message_type(type_name)(**fields)
    message.data.frombytes(data.data)  # Assigning would convert byte by byte.
    return message


def image_message(header: Any, rgb: np.ndarray) -> Image:
    return raw_image_message(build, header, rgb)


def read_sighting(message: Any) -> Sighting:
    keypoints = np.array(message.keypoints, float).reshape(-1, 2)
    confidence = np.array(message.confidence, float)
    given = np.isfinite(keypoints).all(axis=1) & (confidence > 0)
    keypoints[~given] = np.nan
    depths = np.array(message.depths, float)
    if len(depths) not in (0, len(keypoints)):
        raise InputError(f"a sighting has {len(depths)} depths: give one for each of the 17 keypoints, or none")
    return Sighting(
        keypoints,
        np.where(given, np.minimum(confidence, 1.0), 0.0),
        depths if len(depths) else None,
        _person(message),
    )


def read_observations(group: Group) -> tuple[Any, Observations]:
    """Join the messages of several sources. Gives the header of the one whose stamp is nearest the group's, too."""
    messages = [entry.item for entry in group.entries]
    if len(frames := sorted({message.header.frame_id for message in messages})) > 1:
        raise InputError(f"observations come in the frames {' and '.join(frames)}: give all one ros.world_frame")
    views = {view.camera: _read_view(view) for message in messages for view in message.views}
    nearest = min(group.entries, key=lambda entry: abs(entry.stamp - group.stamp))
    return nearest.item.header, Observations(group.stamp, tuple(views.values()))


def _read_view(message: Any) -> View:
    numbers = (np.asarray(values, float).tobytes() for values in (message.k, message.d, message.world_from_camera))
    camera = _camera(message.camera, (message.width, message.height), message.fisheye, *numbers)
    sightings, layers = tuple(map(read_sighting, message.sightings)), tuple(map(_read_layer, message.layers))
    door_width = message.door_width if message.door_width >= 0 else None
    return View(camera, sightings, tuple(message.missed), layers, door_width)


def _read_layer(message: Any) -> Layer:
    if message.dtype not in _LAYER_TYPES or np.dtype(message.dtype).itemsize * math.prod(message.shape) != len(
        message.data
    ):
        raise InputError(
            f"layer {message.name} has data that does not fit its shape and dtype ({', '.join(_LAYER_TYPES)})"
        )
    values = np.frombuffer(message.data, message.dtype).reshape(tuple(message.shape))
    return Layer(message.name, values, np.reshape(message.image_from_layer, (2, 3)), _person(message))


def _person(message: Any) -> int | None:
    return message.id if message.id >= 0 else None


@functools.lru_cache(maxsize=128)
def _camera(name: str, size: tuple[int, int], fisheye: bool, k: bytes, d: bytes, pose: bytes) -> Camera:
    """Cached, since the stages expect a fixed camera to be the same object in every frame."""
    world_from_camera = np.frombuffer(pose).reshape(4, 4).copy()
    if not (np.isfinite(world_from_camera).all() and abs(np.linalg.det(world_from_camera[:3, :3]) - 1) < 0.01):
        raise InputError(f"the view of camera {name} has no rigid motion in world_from_camera: give it row by row")
    try:
        return Camera(name, _lens(size, fisheye, k, d), world_from_camera)
    except ValueError as error:
        raise InputError(f"the view of camera {name} has no usable lens: {error}") from error


@functools.lru_cache(maxsize=128)
def _lens(size: tuple[int, int], fisheye: bool, k: bytes, d: bytes) -> Lens:
    matrix, distortion = np.frombuffer(k).reshape(3, 3).copy(), np.frombuffer(d or bytes(32)).copy()
    if not (np.isfinite([*matrix.flat, *distortion]).all() and min(*size, matrix[0, 0], matrix[1, 1]) > 0):
        raise ValueError("give its width, height and k")
    if len(distortion) not in ((4,) if fisheye else (4, 5, 8, 12, 14)):
        raise ValueError(f"d cannot have {len(distortion)} terms")
    return Lens(size, matrix, distortion, fisheye)


def read_people(message: Any) -> People:
    return People(stamp_of(message), tuple(map(read_skeleton, message.skeletons)))


def body_names(message: Any) -> dict[int, str]:
    """From a SkeletonArray: the name in TF of each person who has one that fits into a topic."""
    return {each.id: each.body for each in message.skeletons if re.fullmatch(r"[A-Za-z][A-Za-z0-9]*", each.body)}


def read_skeleton(message: Any) -> Skeleton:
    joints = {joint.name: joint for joint in message.joints}
    if missing := [name for name in JOINTS if name not in joints]:
        raise InputError(f"skeleton {message.id} lacks the joints {', '.join(missing)}: give all 15")
    rows = np.array([_joint_row(joints[name]) for name in JOINTS])
    if not np.isfinite(rows).all():
        raise InputError(f"skeleton {message.id} has values that are not finite: mark such joints as not seen instead")
    positions, velocities, orientations = (part.copy() for part in np.hsplit(rows[:, :10], (3, 6)))
    return Skeleton(message.id, positions, velocities, orientations, rows[:, 10].copy(), rows[:, 11] > 0)


def _joint_row(joint: Any) -> tuple[float, ...]:
    p, v, q = joint.position, joint.velocity, joint.orientation
    return p.x, p.y, p.z, v.x, v.y, v.z, q.x, q.y, q.z, q.w, joint.confidence, joint.seen


def read_actions(message: Any) -> Actions:
    actions = (
        Action(each.id, each.label, each.confidence, dict(zip(each.classes, each.scores)), seconds_of(each.start))
        for each in message.actions
    )
    return Actions(stamp_of(message), tuple(actions))
