"""Opens RViz on the frame and the cameras that the nodes use, which are known only once they run."""

import os
import shutil
import signal
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import yaml

from actpose.errors import InputError
from actpose.formats.ros.messages import topic_name
from actpose.ros.run import ros_session

_POLL_SECONDS = 0.5


def _configuration(template: str, world_frame: str, markers: str, overlays: Sequence[str]) -> str:
    """The text of config/actpose.rviz with these topics. Only the first overlay is switched on."""
    tree = yaml.safe_load(template)
    manager = tree["Visualization Manager"]
    manager["Global Options"]["Fixed Frame"] = world_frame
    displays = {display["Class"].rpartition("/")[2]: display for display in manager["Displays"]}
    displays["MarkerArray"]["Topic"]["Value"] = markers
    image = displays.pop("Image")
    manager["Displays"] = list(displays.values())
    for topic in overlays:
        is_on = topic == overlays[0]
        own = {"Name": topic, "Enabled": is_on, "Value": is_on, "Topic": image["Topic"] | {"Value": topic}}
        manager["Displays"].append(image | own)
    return yaml.safe_dump(tree, sort_keys=False)


def await_configuration(node: Any, spin: Callable[[], object]) -> str:
    """Calls `spin` until the first `observations` tell the world frame and the cameras."""
    from actpose_ros.msg import Observations
    from ament_index_python.packages import get_package_share_directory

    heard: list[Any] = []
    subscription = node.create_subscription(Observations, "observations", heard.append, 1)
    while not heard:
        spin()
    node.destroy_subscription(subscription)
    cameras = heard[0].source.split(",") if heard[0].source else []
    overlays = [node.resolve_topic_name(f"{topic_name(camera)}/overlay") for camera in cameras]
    template = Path(get_package_share_directory("actpose_ros"), "config", "actpose.rviz").read_text()
    return _configuration(template, heard[0].header.frame_id, node.resolve_topic_name("markers"), overlays)


def run_rviz(arguments: Sequence[str]) -> int:
    """Becomes rviz2, unless Ctrl-C comes first."""
    text = ""
    with ros_session(arguments):
        import rclpy

        node = rclpy.create_node("actpose_rviz")
        node.get_logger().info("RViz opens with the first image")
        text = await_configuration(node, lambda: rclpy.spin_once(node, timeout_sec=_POLL_SECONDS))
    if not text:
        return 0
    if not shutil.which("rviz2"):
        raise InputError("rviz2 is not installed: run `rosdep install`, or install ros-$ROS_DISTRO-rviz2")
    with tempfile.NamedTemporaryFile("w", prefix="actpose-", suffix=".rviz", delete=False) as file:
        file.write(text)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    return os.execvp("rviz2", ["rviz2", "-d", file.name, *arguments[1:]])
