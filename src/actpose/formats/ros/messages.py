"""Records as ROS messages, for the nodes and for bags alike.

Each function takes a `Build`, which makes a message from its type's name and its fields. Arrays are passed as lists,
but for `data`, which is an ndarray of bytes.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from importlib import resources
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from actpose.body.joints import JOINTS
from actpose.cameras.lens import Lens
from actpose.records import Action, Layer, People, Sighting, View

Build = Callable[..., Any]

NOBODY = -1
FIRST_STAMP = 1000.0
"""What time 0 of a recording is stamped. To TF, a stamp of 0 would mean "the latest"."""
_BILLION = 1_000_000_000


def topic_name(camera: str) -> str:
    """The camera's name, changed as far as ROS demands of topics and frames."""
    return re.sub(r"(^|/)(?=\d)", r"\1camera_", re.sub(r"[^A-Za-z0-9/]+", "_", camera))


def time_message(build: Build, stamp: float) -> Any:
    stamp = max(stamp, 0.0)
    carry, nanoseconds = divmod(round(stamp % 1 * _BILLION), _BILLION)
    return build("builtin_interfaces/msg/Time", sec=int(stamp) + carry, nanosec=nanoseconds)


def header_message(build: Build, stamp: float, frame: str) -> Any:
    return build("std_msgs/msg/Header", stamp=time_message(build, stamp), frame_id=frame)


def geometry(build: Build, kind: str, values: list[float]) -> Any:
    """A Point, Vector3 or Quaternion."""
    return build(f"geometry_msgs/msg/{kind}", **dict(zip("xyzw", values)))


def skeletons_message(build: Build, header: Any, people: People, bodies: Mapping[int, str]) -> Any:
    """`bodies` gives each person's name in TF."""
    skeletons = []
    for skeleton in people.skeletons:
        columns = (skeleton.positions, skeleton.orientations, skeleton.velocities, skeleton.confidence, skeleton.seen)
        joints = [
            build(
                "actpose_ros/msg/Joint",
                name=name,
                position=geometry(build, "Point", position),
                orientation=geometry(build, "Quaternion", orientation),
                velocity=geometry(build, "Vector3", velocity),
                confidence=confidence,
                seen=seen,
            )
            for name, position, orientation, velocity, confidence, seen in zip(JOINTS, *(c.tolist() for c in columns))
        ]
        body = bodies.get(skeleton.person, "")
        skeletons.append(build("actpose_ros/msg/Skeleton", id=int(skeleton.person), body=body, joints=joints))
    return build("actpose_ros/msg/SkeletonArray", header=header, skeletons=skeletons)


def actions_message(build: Build, header: Any, actions: Iterable[Action]) -> Any:
    entries = [
        build(
            "actpose_ros/msg/Action",
            id=int(action.person),
            label=action.label,
            confidence=float(action.confidence),
            classes=list(action.scores),
            scores=[float(score) for score in action.scores.values()],
            start=time_message(build, action.start),
        )
        for action in actions
    ]
    return build("actpose_ros/msg/ActionArray", header=header, actions=entries)


def sighting_message(build: Build, sighting: Sighting) -> Any:
    return build(
        "actpose_ros/msg/Sighting",
        id=_id(sighting.person),
        keypoints=_floats(sighting.keypoints),
        confidence=_floats(sighting.confidence),
        depths=[] if sighting.depths is None else _floats(sighting.depths),
    )


def view_message(build: Build, view: View) -> Any:
    lens = view.camera.lens
    return build(
        "actpose_ros/msg/View",
        camera=view.camera.name,
        width=int(lens.size[0]),
        height=int(lens.size[1]),
        k=_floats(lens.matrix),
        d=_floats(lens.distortion),
        fisheye=bool(lens.fisheye),
        world_from_camera=_floats(view.camera.world_from_camera),
        sightings=[sighting_message(build, sighting) for sighting in view.sightings],
        missed=[int(person) for person in view.missed],
        layers=[_layer_message(build, layer) for layer in view.layers],
        door_width=-1.0 if view.door_width is None else float(view.door_width),
    )


def _layer_message(build: Build, layer: Layer) -> Any:
    return build(
        "actpose_ros/msg/Layer",
        name=layer.name,
        dtype=layer.values.dtype.name,
        shape=list(layer.values.shape),
        data=np.frombuffer(layer.values.tobytes(), np.uint8),
        image_from_layer=_floats(layer.image_from_layer),
        id=_id(layer.person),
    )


def _id(person: int | None) -> int:
    return NOBODY if person is None else int(person)


def raw_image_message(build: Build, header: Any, rgb: np.ndarray) -> Any:
    height, width = rgb.shape[:2]
    layout = {"height": height, "width": width, "step": 3 * width, "encoding": "rgb8"}
    return build("sensor_msgs/msg/Image", header=header, data=rgb.ravel(), **layout)


def camera_info_message(build: Build, header: Any, lens: Lens) -> Any:
    terms = _floats(lens.distortion)
    if lens.fisheye:
        model = "equidistant"
    else:
        model = "rational_polynomial" if len(terms) > 5 else "plumb_bob"
        terms += [0.0] * (5 - len(terms))
    return build(
        "sensor_msgs/msg/CameraInfo",
        header=header,
        width=int(lens.size[0]),
        height=int(lens.size[1]),
        distortion_model=model,
        d=terms,
        k=_floats(lens.matrix),
        r=_floats(np.eye(3)),
        p=_floats(lens.matrix @ np.eye(3, 4)),
    )


def transform_message(build: Build, header: Any, child: str, translation: list[float], xyzw: list[float]) -> Any:
    transform = build(
        "geometry_msgs/msg/Transform",
        translation=geometry(build, "Vector3", translation),
        rotation=geometry(build, "Quaternion", xyzw),
    )
    return build("geometry_msgs/msg/TransformStamped", header=header, child_frame_id=child, transform=transform)


def tf_message(build: Build, header: Any, poses: Mapping[str, np.ndarray]) -> Any:
    """`poses` maps child frames to (4, 4) matrices from them to the header's frame."""
    transforms = [
        transform_message(
            build, header, child, _floats(pose[:3, 3]), _floats(Rotation.from_matrix(pose[:3, :3]).as_quat())
        )
        for child, pose in poses.items()
    ]
    return build("tf2_msgs/msg/TFMessage", transforms=transforms)


def _floats(values: np.ndarray) -> list[float]:
    return np.asarray(values, dtype=float).ravel().tolist()


def bag_builder(typestore: Any) -> Build:
    """Add our messages to a type store of `rosbags`, and give a `Build` for it."""
    from rosbags.interfaces import Nodetype
    from rosbags.typesys import get_types_from_msg

    for file in (resources.files("actpose") / "data" / "msg").iterdir():
        typestore.register(get_types_from_msg(file.read_text(), f"actpose_ros/msg/{file.name.removesuffix('.msg')}"))

    def field(kind: Any, detail: Any, value: Any) -> Any:
        """`rosbags` has no defaults, and wants arrays of numbers as ndarrays."""
        if kind == Nodetype.NAME:
            return build(detail) if value is None else value
        if kind == Nodetype.BASE:
            return ("" if detail[0] == "string" else 0) if value is None else value
        (item_kind, item), length = detail
        if value is None:
            value = [field(item_kind, item, None)] * (length if kind == Nodetype.ARRAY else 0)
        return np.asarray(value, dtype=item[0]) if item_kind == Nodetype.BASE and item[0] != "string" else value

    def build(type_name: str, /, **given: Any) -> Any:
        fields = typestore.fielddefs[type_name][1]
        return typestore.types[type_name](
            **{name: field(kind, detail, given.get(name)) for name, (kind, detail) in fields}
        )

    return build
