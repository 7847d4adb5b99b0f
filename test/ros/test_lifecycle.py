import os
import re
import shutil
import sys
from importlib import resources
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from ros import drivers
from ros.bench import PATIENCE
from ros.drivers import CAMERAS, SAMPLE, Driver, is_right
from visualization_msgs.msg import Marker, MarkerArray

import actpose
from actpose.settings import declarations


def change(bench, node, *labels):
    for label in labels:
        assert bench.call(ChangeState, f"{node}/change_state", transition=Transition(label=label)).success


def set_parameter(bench, node, name, value):
    parameters = [Parameter(name, value=value).to_parameter_msg()]
    return bench.call(SetParameters, f"{node}/set_parameters", parameters=parameters).results[0]


def test_a_manager_can_deactivate_and_reconfigure_the_nodes(bench):
    rig = {name: Driver(bench.node, name) for name in CAMERAS}
    for driver in rig.values():  # The file must win over both.
        driver.alter_info = lambda info: setattr(info, "k", np.zeros(9))
        driver.place(np.eye(4))
    rig["cam1"].clock = 0.7
    drivers.run(bench.node, rig)
    markers = bench.listen(MarkerArray, "markers")
    live = bench.start(
        "actpose",
        "live",
        "--calibration",
        SAMPLE / "calibration.toml",
        "--ros-args",
        "-p",
        "pose.particle:=5",
        "-p",
        "cameras.correct:=false",
    )
    bench.next(bench.skeletons, is_right)
    assert "did you mean 'pose.particles'" in live.log
    for impossible in (Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE, 0, 255):
        assert not bench.call(ChangeState, "action_2d/change_state", transition=Transition(id=impossible)).success
    assert "set ros.autostart to false" in live.log
    assert bench.call(GetState, "action_2d/get_state").current_state.label == "active"

    bench.next(markers, lambda array: any(marker.ns == "skeletons" for marker in array.markers))
    change(bench, "pose_estimator", "deactivate")
    bench.until(lambda: not bench.skeletons[-1].skeletons)
    bench.until(lambda: ("skeletons", Marker.DELETE) in [(m.ns, m.action) for each in markers for m in each.markers])
    bench.says("action_3d: input", "nothing arrives")
    by_id = Transition(id=Transition.TRANSITION_ACTIVATE)
    assert bench.call(ChangeState, "pose_estimator/change_state", transition=by_id).success

    bench.says("camera_sync: camera cam1", "ahead of")
    assert "clean up first" in set_parameter(bench, "camera_sync", "cameras.offsets", ["cam1=0.7"]).reason
    change(bench, "camera_sync", "deactivate", "cleanup")
    assert "choose from" in set_parameter(bench, "camera_sync", "pose.prior", "psychic").reason
    assert set_parameter(bench, "camera_sync", "cameras.offsets", ["cam1=0.7"]).successful
    change(bench, "camera_sync", "configure", "activate")
    bench.next(bench.observations, lambda message: len(message.views) == 4, count=3)
    bench.next(bench.skeletons, is_right, count=3)
    assert live.interrupt() == 0


def test_parameters_are_described_and_the_node_can_wait_for_a_manager(bench):
    bench.start("action_2d", "--ros-args", "-p", "ros.autostart:=false", "-p", "cameras.max_wait:=1")
    assert bench.call(GetState, "action_2d/get_state").current_state.label == "unconfigured"
    expected = {each.key: each.description for each in declarations() if not each.key.startswith("training.")}
    described = bench.call(DescribeParameters, "action_2d/describe_parameters", names=list(expected)).descriptors
    assert {each.name: each.description for each in described} == expected
    (particles,) = next(each.integer_range for each in described if each.name == "pose.particles")
    assert (particles.from_value, particles.to_value) == (4, 10000)


def test_an_empty_room_gives_empty_lists_and_no_complaint_until_it_is_dark(bench):
    wall = np.linspace(60, 180, 480 * 640 * 3).astype(np.uint8)
    rig = {name: Driver(bench.node, name) for name in CAMERAS}
    for driver in rig.values():
        driver.alter_image = lambda image: np.copyto(np.frombuffer(image.data, np.uint8), wall)
    drivers.run(bench.node, rig)
    bench.start("actpose", "live", "--cameras", ",".join(CAMERAS))
    bench.says("camera_sync: camera cam1", "the same picture", DiagnosticStatus.OK)
    bench.until(lambda: all(status.level == DiagnosticStatus.OK for status in bench.statuses.values()))
    bench.next(bench.actions, count=5)
    assert not any(message.skeletons for message in bench.skeletons)
    assert not any(message.actions for message in bench.actions)
    wall //= 100
    bench.says("camera_sync: camera cam1", "too dark")


@pytest.mark.parametrize(
    ("executable", "choice", "megabytes"),
    [("camera_sync", [], 10), ("action_2d", [], 0.5), ("camera_sync", ["FASTDDS_BUILTIN_TRANSPORTS=UDPv4"], 0.5)],
)
def test_only_a_sender_of_images_takes_shared_memory_and_only_if_the_user_has_not_chosen(
    bench, executable, choice, megabytes
):
    unset = [f"--unset=FAST{name}_DEFAULT_PROFILES_FILE" for name in ("RTPS", "DDS")]
    alone = f"ROS_DOMAIN_ID={bench.domain - 19}"  # Else it would also map the bench's memory.
    node = bench.start("env", *unset, alone, *choice, executable, "--ros-args", "-p", "ros.autostart:=false")
    bench.until(lambda: "waiting for a lifecycle manager" in node.log)
    segments = re.findall(r"(\w+)-(\w+) .*/dev/shm", Path(f"/proc/{node.pid}/maps").read_text())
    largest = max(int(end, 16) - int(start, 16) for start, end in segments)
    assert largest / 2**20 == pytest.approx(megabytes, rel=0.1)


def test_the_profile_leaves_the_network_to_ros():
    """Humble's ROS_LOCALHOST_ONLY turns the built-in transports off, and keeps any that a profile names."""
    profile = ElementTree.fromstring((resources.files("actpose") / "data" / "fastdds.xml").read_text())
    assert [each.text for each in profile.iterfind(".//{*}type")] == ["SHM"]
    assert [each.tag.partition("}")[2] for each in profile.find(".//{*}rtps")] == ["userTransports"]


def test_a_missing_library_is_named_with_the_command_that_installs_it(bench):
    """Python's -S hides what pip has installed."""
    paths = [str(Path(actpose.__file__).parents[1]), os.environ["PYTHONPATH"]]
    node = bench.start("env", f"PYTHONPATH={os.pathsep.join(paths)}", sys.executable, "-S", shutil.which("action_2d"))
    assert node.wait(PATIENCE) == 1
    (line,) = node.log.splitlines()
    assert "No module named" in line
    assert "msgspec" in Path(re.search(r"pip install -r (\S+)", line)[1]).read_text()


def test_ctrl_c_while_it_starts_ends_with_status_0(bench):
    live = bench.start("actpose", "live", "--cameras", "a")
    bench.until(lambda: "loading" in live.log)
    assert live.interrupt() == 0
    assert "Traceback" not in live.log


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("actpose live", "--cameras"),
        ("actpose live --cameras a --calibration missing.toml", "missing.toml does not exist"),
        ("actpose live --cameras a --set cameras.offsets=b=1", "for one of a"),
        ("actpose live --cameras a --set ros.topics=a=no-such", "no valid topic"),
        ("action_3d --ros-args -p ros.model:=missing.actpose", "missing.actpose"),
        ("action_3d --ros-args -p pose.particles:=1", "pose.particles"),
        ("actpose play missing", "missing does not exist"),
    ],
)
def test_bad_input_ends_with_one_clear_line(bench, command, cause):
    process = bench.start(*command.split())
    assert process.wait(PATIENCE) == 1
    (line,) = process.log.splitlines()
    assert cause in line
