"""The four nodes, on cameras whose drivers run already."""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription

CONFIG = Path(get_package_share_directory("actpose_ros")) / "config"
STAGES = ("camera_sync", "action_2d", "pose_estimator", "action_3d")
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


def nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    one_process, use_sim_time, rviz = (
        given[key].lower() in ("true", "1") for key in ("one_process", "use_sim_time", "rviz")
    )
    clock = {"use_sim_time": use_sim_time}
    settings = {f"ros.{key}": given[key] for key in ("cameras", "calibration", "model") if given[key]}
    settings |= {"preset": given["preset"]} if given["preset"] else {}
    parameters = [given["params_file"], clock | settings]
    started = [
        Node(
            package="actpose_ros",
            executable=name,
            parameters=parameters,
            output="screen",
            respawn=True,
            respawn_delay=2.0,
        )
        for name in (["all_nodes"] if one_process else STAGES)
    ]
    if rviz:
        arguments = ["-d", str(CONFIG / "actpose.rviz")]
        started.append(Node(package="rviz2", executable="rviz2", arguments=arguments, parameters=[clock]))
    return started


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=value, description=text) for name, (value, text) in ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])
