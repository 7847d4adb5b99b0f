"""The TF frames and REP-155 topics of everybody who is tracked."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from geometry_msgs.msg import PointStamped, Twist, TwistStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from actpose.formats.ros.humans import Body
from actpose.formats.ros.messages import geometry
from actpose.records import People, Skeleton
from actpose.ros.wire import LATCHED, build

_RESIZED_METRES = 0.02
_URDF_SECONDS = 2.0


class BodyPublisher:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._tf = node.create_publisher(TFMessage, "/tf", 100)
        self._topics: dict[str, _Topics] = {}

    def publish(self, header: Any, people: People, names: Mapping[int, str]) -> None:
        named = {names[skeleton.person]: skeleton for skeleton in people.skeletons if skeleton.person in names}
        for name in self._topics.keys() - named.keys():
            self._topics.pop(name).close()
        bodies = {name: Body(skeleton, name) for name, skeleton in named.items()}
        if bodies and self._tf.get_subscription_count():
            self._tf.publish(
                TFMessage(transforms=[t for body in bodies.values() for t in body.transforms(build, header)])
            )
        for name, body in bodies.items():
            if name not in self._topics:
                self._topics[name] = _Topics(self._node, name)
            self._topics[name].publish(header, people.stamp, named[name], body)


class _Topics:
    def __init__(self, node: Node, name: str) -> None:
        self._node, prefix = node, f"/humans/bodies/{name}"
        self._urdf = node.create_publisher(String, f"{prefix}/urdf", LATCHED)
        self._joint_states = node.create_publisher(JointState, f"{prefix}/joint_states", 1)
        self._position = node.create_publisher(PointStamped, f"{prefix}/position", 1)
        self._velocity = node.create_publisher(TwistStamped, f"{prefix}/velocity", 1)
        self._described_lengths, self._described_at = np.zeros(1), -np.inf

    def close(self) -> None:
        for publisher in (self._urdf, self._joint_states, self._position, self._velocity):
            self._node.destroy_publisher(publisher)

    def publish(self, header: Any, stamp: float, skeleton: Skeleton, body: Body) -> None:
        # A person's size is learned as they are watched, but each new URDF makes its clients rebuild their model.
        if abs(stamp - self._described_at) > _URDF_SECONDS and (
            np.abs(body.lengths - self._described_lengths).max() > _RESIZED_METRES
        ):
            self._described_lengths, self._described_at = body.lengths, stamp
            self._urdf.publish(String(data=body.urdf()))
        if self._joint_states.get_subscription_count():
            self._joint_states.publish(body.joint_states(build, header))
        if self._position.get_subscription_count():
            point = geometry(build, "Point", skeleton.positions[0].tolist())
            self._position.publish(PointStamped(header=header, point=point))
        if self._velocity.get_subscription_count():
            twist = Twist(linear=geometry(build, "Vector3", skeleton.velocities[0].tolist()))
            self._velocity.publish(TwistStamped(header=header, twist=twist))
