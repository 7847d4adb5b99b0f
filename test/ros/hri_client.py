"""Finds bodies as libhri does, and prints what it hears as lines of JSON. It runs with a release of hri_msgs."""

import json
from contextlib import suppress
from functools import partial

import rclpy
from hri_msgs import msg
from rclpy.executors import ExternalShutdownException
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image
from std_msgs.msg import String

TOPICS = {
    "roi": msg.NormalizedRegionOfInterest2D,
    "skeleton2d": msg.Skeleton2D,
    "cropped": Image,
    "posture": msg.BodyPosture,
    "gesture": msg.Gesture,
    "urdf": String,
}


def plain(message):
    return {name: getattr(message, name) for name in message.get_fields_and_field_types() if name != "data"}


def tell(topic, body, message):
    print(json.dumps({"topic": topic, "body": body, **plain(message)}, default=plain), flush=True)


def on_list(message):
    for body in set(message.ids) - known:
        known.add(body)
        for topic, kind in TOPICS.items():
            qos = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL) if topic == "urdf" else 1
            node.create_subscription(kind, f"/humans/bodies/{body}/{topic}", partial(tell, topic, body), qos)
    tell("tracked", "", message)


if __name__ == "__main__":
    rclpy.init()
    node, known = rclpy.create_node("hri_client"), set()
    node.create_subscription(msg.IdsList, "/humans/bodies/tracked", on_list, 1)
    for name in rclpy.utilities.remove_ros_args()[1:]:
        on_list(msg.IdsList(ids=[name]))
    with suppress(ExternalShutdownException):
        rclpy.spin(node)
    node.destroy_node()
