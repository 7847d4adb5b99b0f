"""The four nodes, on cameras whose drivers run already."""

from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, GroupAction, OpaqueFunction, TimerAction
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription

CONFIG = Path(get_package_share_directory("actpose_ros")) / "config"
STAGES = ("camera_sync", "action_2d", "pose_estimator", "action_3d")
CANNOT_START = 1
RESPAWN_SECONDS = 2.0
ARGUMENTS = {
    "cameras": ("", "Names, as a,b. Each is read from <name>/image_raw or the like."),
    "calibration": ("", "A calibration file, in place of CameraInfo and TF."),
    "model": ("", "A model from `actpose train`."),
    "preset": ("", "Such as fast."),
    "params_file": (str(CONFIG / "actpose.yaml"), "Further settings."),
    "one_process": ("true", "With false, each node has a process of its own."),
    "use_sim_time": ("false", "Follow /clock."),
    "rviz": ("false", "Show the result in RViz."),
}


def respawned(scope: dict[str, Any], **arguments: Any) -> Node:
    """A node that is started again after a crash, but not after it has said why it cannot start.

    `scope` holds the namespace and remappings of a launch file that includes this one, which have ended by then.
    """

    def again(context: LaunchContext) -> list[Node]:
        context.launch_configurations.update(scope)
        return [respawned(scope, **arguments)]

    def on_exit(event: Any, context: LaunchContext) -> list[TimerAction]:
        if context.is_shutdown or event.returncode in (0, CANNOT_START):
            return []
        return [TimerAction(period=RESPAWN_SECONDS, actions=[GroupAction([OpaqueFunction(function=again)])])]

    return Node(package="actpose_ros", output="screen", on_exit=on_exit, **arguments)


def nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    one_process, use_sim_time, rviz = (
        given[key].lower() in ("true", "1") for key in ("one_process", "use_sim_time", "rviz")
    )
    clock = {"use_sim_time": use_sim_time}
    settings = {f"ros.{key}": given[key] for key in ("cameras", "calibration", "model") if given[key]}
    settings |= {"preset": given["preset"]} if given["preset"] else {}
    parameters = [given["params_file"], clock | settings]
    executables = ["all_nodes"] if one_process else STAGES
    started = [respawned(dict(given), executable=name, parameters=parameters) for name in executables]
    if rviz:
        started.append(Node(package="actpose_ros", executable="rviz", output="screen", parameters=[clock]))
    return started


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=value, description=text) for name, (value, text) in ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])
