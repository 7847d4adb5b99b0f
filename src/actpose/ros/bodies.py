"""The TF frames and the REP-155 topics of everybody who is tracked, for ROS4HRI's tools."""

from collections.abc import Mapping, Set
from importlib import util
from typing import Any

import numpy as np
from geometry_msgs.msg import PointStamped, Twist, TwistStamped
from rclpy.node import Node
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from actpose.body.joints import PELVIS
from actpose.formats.ros.hri import gesture_message, posture_message
from actpose.formats.ros.humans import Body
from actpose.formats.ros.messages import geometry
from actpose.formats.ros.people import labels_of
from actpose.records import Actions, People, Skeleton
from actpose.ros.conversions import LATCHED, build, message_type

HAS_HRI = util.find_spec("hri_msgs") is not None
"""Kilted has no such package, so it cannot be a dependency."""
TF_QUEUE_DEPTH = 100
"""As tf2's broadcaster has it."""
_RESIZED_METRES = 0.02
_URDF_SECONDS = 2.0
"""A person's size is learned as they are watched, but each new URDF makes its clients rebuild their model."""


class BodyTopics:
    """The publishers under /humans/bodies/<name>/, for as long as each body is tracked."""

    def __init__(self, node: Node, types: Mapping[str, str]) -> None:
        """`types` has the name of each topic's type."""
        self._node, self._types = node, types
        self._publishers: dict[str, dict[str, Any]] = {}

    def keep(self, names: Set[str]) -> None:
        """Have publishers for these bodies, and for no others."""
        for name in self._publishers.keys() - names:
            for publisher in self._publishers.pop(name).values():
                self._node.destroy_publisher(publisher)
        for name in names - self._publishers.keys():
            self._publishers[name] = {topic: self._create(name, topic) for topic in self._types}

    def read(self, name: str) -> dict[str, Any]:
        """The body's publishers that have a subscriber, by topic."""
        return {topic: each for topic, each in self._publishers[name].items() if each.get_subscription_count()}

    def publish(self, name: str, topic: str, message: Any) -> None:
        self._publishers[name][topic].publish(message)

    def _create(self, name: str, topic: str) -> Any:
        kind, qos = message_type(self._types[topic]), LATCHED if topic == "urdf" else 1
        return self._node.create_publisher(kind, f"/humans/bodies/{name}/{topic}", qos)


class BodyPublisher:
    """The list of bodies, and the pose and size of each."""

    def __init__(self, node: Node) -> None:
        self._tf = node.create_publisher(TFMessage, "/tf", TF_QUEUE_DEPTH)
        types = {
            "urdf": "std_msgs/msg/String",
            "joint_states": "sensor_msgs/msg/JointState",
            "position": "geometry_msgs/msg/PointStamped",
            "velocity": "geometry_msgs/msg/TwistStamped",
        }
        self._topics = BodyTopics(node, types)
        self._described: dict[str, tuple[float, np.ndarray]] = {}
        """When each body's URDF was sent, and with which lengths."""
        self._listed: list[str] = []
        self._tracked = None
        if HAS_HRI:
            self._tracked = node.create_publisher(message_type("hri_msgs/msg/IdsList"), "/humans/bodies/tracked", 1)

    def publish(self, header: Any, people: People, names: Mapping[int, str]) -> None:
        named = {names[skeleton.person]: skeleton for skeleton in people.skeletons if skeleton.person in names}
        self._topics.keep(named.keys())
        self._described = {name: each for name, each in self._described.items() if name in named}
        bodies = {name: Body(skeleton, name) for name, skeleton in named.items()}
        if bodies and self._tf.get_subscription_count():
            links = [link for body in bodies.values() for link in body.transforms(build, header)]
            self._tf.publish(TFMessage(transforms=links))
        for name, body in bodies.items():
            self._describe(name, body, people.stamp)
            self._publish_state(header, name, named[name], body)
        self._list(header, list(named))  # Last, so that a client which hears of a body finds its frames and URDF.

    def unlist(self, header: Any) -> None:
        """For when the images stop: ROS4HRI's clients have no time-out."""
        if self._listed:
            self._list(header, [])

    def _list(self, header: Any, names: list[str]) -> None:
        self._listed = names
        if self._tracked:
            self._tracked.publish(build("hri_msgs/msg/IdsList", header=header, ids=names))

    def _describe(self, name: str, body: Body, stamp: float) -> None:
        sent_at, lengths = self._described.get(name, (-np.inf, np.zeros(1)))
        if abs(stamp - sent_at) > _URDF_SECONDS and np.abs(body.lengths - lengths).max() > _RESIZED_METRES:
            self._described[name] = stamp, body.lengths
            self._topics.publish(name, "urdf", String(data=body.urdf()))

    def _publish_state(self, header: Any, name: str, skeleton: Skeleton, body: Body) -> None:
        read = self._topics.read(name)
        if "joint_states" in read:
            read["joint_states"].publish(body.joint_states(build, header))
        if "position" in read:
            point = geometry(build, "Point", skeleton.positions[PELVIS].tolist())
            read["position"].publish(PointStamped(header=header, point=point))
        if "velocity" in read:
            twist = Twist(linear=geometry(build, "Vector3", skeleton.velocities[PELVIS].tolist()))
            read["velocity"].publish(TwistStamped(header=header, twist=twist))


class BodyLabelPublisher:
    """Each body's posture and gesture."""

    def __init__(self, node: Node) -> None:
        types = {"posture": "hri_msgs/msg/BodyPosture", "gesture": "hri_msgs/msg/Gesture"}
        self._topics = BodyTopics(node, types if HAS_HRI else {})

    def publish(self, header: Any, actions: Actions, names: Mapping[int, str]) -> None:
        self._topics.keep(set(names.values()))
        for person, name in names.items():
            read = self._topics.read(name)
            posture, gesture = labels_of(actions, person)
            if "posture" in read:
                read["posture"].publish(posture_message(build, header, posture))
            if "gesture" in read:
                read["gesture"].publish(gesture_message(build, header, gesture))
