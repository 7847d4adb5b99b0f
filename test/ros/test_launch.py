"""The launch files. They need an installed ROS 2, as under `colcon test`: the wheels have no launch system."""

import os
import re
import signal
import sys
from pathlib import Path

import pytest
from actpose_ros.msg import SkeletonArray
from ament_index_python.packages import get_package_share_directory
from ros.bench import PATIENCE
from ros.drivers import SAMPLE

pytest.importorskip("launch_ros", reason="the launch files are tested where ROS 2 is installed")

LAUNCH = """
import sys
from launch import LaunchDescription, LaunchService
from launch.actions import GroupAction, IncludeLaunchDescription
from launch_ros.actions import PushRosNamespace

arguments = [argument.split(":=") for argument in sys.argv[3:]]
included = IncludeLaunchDescription(sys.argv[1], launch_arguments=arguments)
service = LaunchService()
service.include_launch_description(LaunchDescription([GroupAction([PushRosNamespace(sys.argv[2]), included])]))
sys.exit(service.run())
"""


def launch(bench, name, *arguments, namespace="/"):
    file = Path(get_package_share_directory("actpose_ros"), "launch", f"{name}.launch.py")
    return bench.start(sys.executable, "-u", "-c", LAUNCH, file, namespace, *arguments)


def test_without_cameras_it_says_so_once_and_ends(bench):
    process = launch(bench, "live")
    process.wait(PATIENCE)
    assert process.log.count("cameras:=") == 1


def test_a_process_that_is_killed_comes_back_in_its_namespace(bench):
    process = launch(bench, "live", "cameras:=head", namespace="robot")
    bench.says("robot/camera_sync: camera head", "nobody publishes /robot/head/image_raw")
    os.kill(int(re.search(r"process started with pid \[(\d+)", process.log)[1]), signal.SIGKILL)
    bench.until(lambda: process.log.count("camera_sync]: active") == 2)
    bench.says("robot/camera_sync: camera head", "nobody publishes /robot/head/image_raw")
    assert process.interrupt() == 0


def test_a_recording_is_replayed_into_four_processes(bench):
    process = launch(bench, "replay", f"recording:={SAMPLE}", "cameras:=cam1,cam2", "rate:=0.5", "one_process:=false")
    bench.next(bench.listen(SkeletonArray, "/skeletons"), lambda message: message.skeletons)
    bench.next(bench.actions, lambda message: message.actions)
    assert process.interrupt() == 0
