"""One `actpose live`, and everything that cameras do to it."""

import re
import signal
import time

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import qos_profile_sensor_data
from ros import drivers
from ros.drivers import CAMERAS, RATE, DepthDriver, Driver, is_right
from scipy.spatial.transform import Rotation

from actpose.formats.ros.images import stamp_of
from actpose.ros.conversions import LATCHED

MAX_WAIT = 0.3


@pytest.fixture(scope="module")
def rig(shared_bench):
    """Each driver has its own habits, and all were there before the node."""
    node = shared_bench.node
    rig = {
        "cam1": Driver(node, "cam1"),
        "cam2": Driver(node, "cam2", "cam2/image_raw/compressed", qos_profile_sensor_data),
        "cam3": Driver(node, "cam3", "cam3/image_rect_color", LATCHED, info_once=True),
        "cam4": Driver(node, "cam4", "head/rgb/picture", qos_profile_sensor_data),
        "depth": DepthDriver(node, "cam4", "head/depth/image_rect_raw"),
    }
    drivers.run(node, rig)
    settings = ["--set=ros.topics=cam4=head/rgb/picture", f"--set=cameras.max_wait={MAX_WAIT}"]
    shared_bench.start("actpose", "live", "--cameras", ",".join(CAMERAS), *settings)
    return rig


@pytest.fixture
def bench(shared_bench, rig):
    """Each test begins and ends with all four cameras in use."""
    tracks_with(shared_bench, *CAMERAS)
    yield shared_bench
    for driver in rig.values():
        driver.mend()
    tracks_with(shared_bench, *CAMERAS)


def tracks_with(bench, *names):
    bench.next(bench.observations, lambda message: {view.camera for view in message.views} == set(names), count=2)
    bench.next(bench.skeletons, is_right, count=2)


def goes_on_without(bench, name, cause):
    status = bench.says(f"camera_sync: camera {name}", cause)
    assert status.hardware_id == name
    bench.until(lambda: re.search(f"camera {name}: .*{cause}", bench.processes[0].log))
    tracks_with(bench, *(set(CAMERAS) - {name}))
    return status.message


def test_reliable_best_effort_and_latched_publishers_all_connect(bench, rig):
    for name in CAMERAS:
        values = {each.key: each.value for each in bench.says(f"camera_sync: camera {name}").values}
        assert values["topic"] == f"/{rig[name].topic}"


def test_depth_is_found_beside_its_colour_topic_and_paired(bench):
    def values():
        return {each.key: each.value for each in bench.says("camera_sync: depth cam4").values}

    bench.until(lambda: float(values()["paired"]) > 0.7)
    assert values()["topic"] == "/head/depth/image_rect_raw"
    bench.says("camera_sync: depth cam1", "no depth is published", DiagnosticStatus.OK)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"every": 0}, "nothing on /head/depth/image_rect_raw"),
        ({"clock": -0.55}, "no depth within 40 ms"),
        ({"stuck": True}, "frozen"),
        ({"metres": 40.0}, "farther than 10 m"),
        ({"alter_image": lambda image: setattr(image, "encoding", "rgb8")}, "encoding 'rgb8'"),
    ],
)
def test_depth_that_cannot_be_used_is_named_and_colour_goes_on(bench, rig, fault, cause):
    vars(rig["depth"]).update(fault)
    assert bench.says("camera_sync: depth cam4", cause).hardware_id == "cam4"
    tracks_with(bench, *CAMERAS)


def test_a_camera_dies_and_returns_with_another_qos(bench, rig):
    rig["cam1"].every = 0
    goes_on_without(bench, "cam1", "nothing on /cam1/image_raw")
    rig["cam1"].unplug()
    try:
        goes_on_without(bench, "cam1", "nobody publishes /cam1/image_raw")
    finally:
        rig["cam1"] = Driver(bench.node, "cam1", qos=qos_profile_sensor_data)


def test_one_camera_of_four_is_enough(bench, rig):
    for name in ("cam1", "cam2", "cam3"):
        rig[name].every = 0
    bench.next(bench.observations, lambda message: [view.camera for view in message.views] == ["cam4"], count=10)
    bench.next(bench.skeletons, lambda message: len(message.skeletons) == 1, count=3)


def test_a_camera_sticks_on_one_picture(bench, rig):
    rig["cam2"].stuck = True
    goes_on_without(bench, "cam2", "stuck on the same picture")


@pytest.mark.parametrize("clock", [0.7, -0.7])
def test_a_wrong_clock_is_measured_and_corrected(bench, rig, clock):
    rig["cam1"].clock = clock
    bench.says("camera_sync: camera cam1", "ahead of" if clock > 0 else "behind")
    bench.says("camera_sync: camera cam1")
    tracks_with(bench, *CAMERAS)
    values = {each.key: each.value for each in bench.statuses["camera_sync: geometry cam1"].values}
    assert float(values["offset_s"]) == pytest.approx(clock, abs=0.04)


def test_stamps_of_zero_are_named(bench, rig):
    rig["cam1"].alter_image = lambda image: setattr(image.header, "stamp", type(image.header.stamp)())
    goes_on_without(bench, "cam1", "stamps stand still at 0.000")


def test_a_camera_runs_at_another_rate(bench, rig):
    rig["cam4"].every = 3
    tracks_with(bench, "cam1", "cam2", "cam3")
    tracks_with(bench, *CAMERAS)
    bench.says("camera_sync: camera cam4")


@pytest.mark.parametrize(
    ("part", "field", "value", "cause"),
    [
        ("info", "k", np.zeros(9), "not calibrated"),
        ("info", "width", 1280, "640x480 .*1280x480"),
        ("image", "encoding", "32FC1", "depth image"),
        ("image", "height", 4800, "too few"),
    ],
)
def test_a_camera_that_cannot_be_used_is_named_with_the_cause(bench, rig, part, field, value, cause):
    setattr(rig["cam1"], f"alter_{part}", lambda message: setattr(message, field, value))
    assert re.search(cause, goes_on_without(bench, "cam1", cause.split(" .*")[0]))


@pytest.mark.parametrize(("field", "value", "cause"), [("encoding", "rgb9", "rgb9"), ("height", 240, "640x240")])
def test_one_mislabelled_image_is_dropped_counted_and_explained(bench, rig, field, value, cause):
    def rejected(status):
        return int(next(each.value for each in status.values if each.key == "rejected"))

    def mislabel_once(image):
        setattr(image, field, value)
        rig["cam1"].mend()

    before = rejected(bench.says("camera_sync: camera cam1"))
    rig["cam1"].alter_image = mislabel_once
    assert rejected(bench.says("camera_sync: camera cam1", cause)) == before + 1
    bench.until(lambda: re.search(f"camera cam1: .*{cause}", bench.processes[0].log))


def test_a_camera_that_tf_does_not_know_is_named(bench, rig):
    rig["cam1"].alter_image = lambda image: setattr(image.header, "frame_id", "adrift")
    goes_on_without(bench, "cam1", "TF does not join frame 'adrift' to 'world'")


def test_a_knocked_camera_loses_its_weight(bench, rig):
    knock = np.eye(4)
    knock[:3, :3] = Rotation.from_euler("y", 3, degrees=True).as_matrix()
    rig["cam2"].place(CAMERAS["cam2"].world_from_camera @ knock)
    try:
        bench.says("pose_estimator: camera cam2", "disagrees with the others")
        bench.next(bench.skeletons, is_right, count=5)
    finally:
        rig["cam2"].place(CAMERAS["cam2"].world_from_camera)
    bench.says("pose_estimator: camera cam2")


def test_after_a_stall_the_oldest_frames_are_dropped(bench):
    live, began = bench.processes[0], time.time()
    live.send_signal(signal.SIGSTOP)
    bench.until(lambda: time.time() > began + 25 / RATE)
    live.send_signal(signal.SIGCONT)
    ended = time.time()
    bench.next(bench.skeletons, lambda message: stamp_of(message) > ended)
    assert len([each for each in bench.skeletons if began + 1 / RATE < stamp_of(each) < ended]) <= 6
