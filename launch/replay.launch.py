"""The four nodes on a bag or any other recording, which loops. The arguments of live.launch.py apply too."""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, ExecuteProcess, IncludeLaunchDescription, OpaqueFunction, Shutdown
from launch.launch_context import LaunchContext
from launch.launch_description_sources import PythonLaunchDescriptionSource

from launch import LaunchDescription

LIVE = Path(get_package_share_directory("actpose_ros")) / "launch" / "live.launch.py"


def replay(context: LaunchContext) -> list[ExecuteProcess | IncludeLaunchDescription]:
    given = context.launch_configurations
    player = ["actpose", "play", given["recording"], "--clock", "--loop", "--rate", given["rate"]]
    player += [f"--{key}={given[key]}" for key in ("cameras", "calibration") if given.get(key)]
    return [
        ExecuteProcess(cmd=player, output="screen", on_exit=Shutdown()),
        # The player has applied the calibration, and publishes it.
        IncludeLaunchDescription(
            PythonLaunchDescriptionSource(str(LIVE)),
            launch_arguments={"use_sim_time": "true", "calibration": ""}.items(),
        ),
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("recording", description="A bag, or a folder of videos with a calibration."),
            DeclareLaunchArgument("cameras", description="Names, as a,b."),
            DeclareLaunchArgument("rate", default_value="1", description="Speed; 1 is real time."),
            OpaqueFunction(function=replay),
        ]
    )
