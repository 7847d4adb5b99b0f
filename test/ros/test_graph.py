"""The four nodes as separate processes, with `actpose play` as the cameras."""

import signal
from xml.etree import ElementTree

import numpy as np
import pytest
from actpose_ros.msg import ActionArray
from geometry_msgs.msg import PointStamped, TwistStamped
from ros.drivers import CAMERAS, SAMPLE, TRUTH
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from actpose.body.joints import JOINTS
from actpose.formats.ros.humans import FRAMES
from actpose.formats.ros.images import stamp_of
from actpose.formats.ros.transforms import TransformTree
from actpose.ros.conversions import LATCHED, read_people
from actpose.ros.run import NODES

ARGUMENTS = ["--ros-args", "-p", f"ros.cameras:=[{','.join(CAMERAS)}]", "-p", "use_sim_time:=true"]
START = 1000.0


@pytest.fixture(scope="module")
def nodes(shared_bench):
    started = {name: shared_bench.start(name, *ARGUMENTS) for name in NODES}
    shared_bench.until(lambda: all(f"{name}: work" in shared_bench.statuses for name in NODES))
    shared_bench.listen(CameraInfo, "cam1/camera_info")
    shared_bench.start("actpose", "play", SAMPLE, "--clock", "--loop", "--rate=0.5", "--set=recording.end=4.5")
    return started


@pytest.fixture
def bench(shared_bench, nodes):
    return shared_bench


def has_somebody(message):
    return bool(message.skeletons)


def test_skeletons_and_actions_are_right_in_every_pass_of_a_loop(bench):
    actions_2d = bench.listen(ActionArray, "actions_2d")
    ids = []
    for _ in range(2):
        bench.next(bench.skeletons, lambda message: stamp_of(message) < START + 2)
        for topic in (bench.actions, actions_2d):
            bench.next(topic, lambda message: [action.label for action in message.actions] == ["wave"])
        message = bench.next(bench.skeletons, lambda each: has_somebody(each) and stamp_of(each) > START + 3)
        truth = TRUTH.positions[round(30 * (stamp_of(message) - START))]
        (skeleton,) = read_people(message).skeletons
        assert np.linalg.norm(skeleton.positions - truth, axis=1).mean() < 0.06
        assert message.header.frame_id == "world"
        ids.append(skeleton.person)
    assert ids[1] > ids[0]
    action = next(action for message in bench.actions for action in message.actions if action.label == "wave")
    assert sum(action.scores) == pytest.approx(1, abs=1e-3)
    assert START <= action.start.sec <= START + 4


def test_outputs_carry_the_images_own_stamps(bench):
    bench.next(bench.actions, count=10)
    bench.next(bench.heard["cam1/camera_info"], count=10)
    shot = {(info.header.stamp.sec, info.header.stamp.nanosec) for info in bench.heard["cam1/camera_info"]}
    for messages in (bench.observations, bench.skeletons, bench.actions):
        assert {(each.header.stamp.sec, each.header.stamp.nanosec) for each in messages[-20:-12]} <= shot


def test_tf_has_every_joint_and_every_link_of_the_urdf(bench):
    tf = bench.listen(TFMessage, "/tf")
    bench.next(tf)
    message = bench.next(bench.skeletons, has_somebody)
    body = message.skeletons[0].body

    def is_of(transform):
        return (transform.header.stamp, transform.child_frame_id) == (message.header.stamp, f"body_{body}")

    mine = bench.until(lambda: [each for each in tf if is_of(each.transforms[0])])
    tree = TransformTree()
    tree.add(mine[-1].transforms)
    for joint, position in zip(JOINTS, read_people(message).skeletons[0].positions):
        np.testing.assert_allclose(
            tree.lookup("world", f"{FRAMES[joint]}_{body}", stamp_of(message))[:3, 3], position, atol=1e-6
        )

    kinds = {"urdf": String, "joint_states": JointState, "position": PointStamped, "velocity": TwistStamped}
    bodies = {}

    def heard_of_one_body():
        """The name changes with each pass."""
        for name in {each.body for each in bench.skeletons[-1].skeletons} - set(bodies):
            bodies[name] = [
                bench.listen(kind, f"/humans/bodies/{name}/{topic}", LATCHED if kind is String else 10)
                for topic, kind in kinds.items()
            ]
        return next(((name, *(each[-1] for each in heard)) for name, heard in bodies.items() if all(heard)), None)

    name, urdf, states, position, velocity = bench.until(heard_of_one_body)
    robot = ElementTree.fromstring(urdf.data)
    frames = {each.child_frame_id.replace(f"_{body}", f"_{name}") for each in mine[-1].transforms}
    assert {link.get("name") for link in robot.iter("link")} == frames
    assert set(states.name) == {joint.get("name") for joint in robot.iter("joint") if joint.get("type") != "fixed"}
    assert position.point.z == pytest.approx(TRUTH.positions[0, 0, 2], abs=0.15)
    assert velocity.header.frame_id == "world"


def test_rviz_gets_markers_and_overlays(bench):
    markers, overlays = bench.listen(MarkerArray, "markers"), bench.listen(Image, "cam2/overlay", 1)
    wanted = {"skeletons", "actions", "cameras", "camera_names"}
    bench.until(lambda: {marker.ns for array in markers for marker in array.markers} >= wanted)
    assert {marker.text for array in markers for marker in array.markers if marker.ns == "camera_names"} <= set(CAMERAS)
    overlay = bench.next(overlays)
    assert (overlay.width, overlay.height, overlay.header.frame_id) == (640, 480, "cam2_optical_frame")


def test_no_frame_waits_for_a_kernel(bench, nodes):
    bench.next(bench.actions, lambda message: message.actions, count=5)
    assert "[cache] data" in nodes["pose_estimator"].path.read_text()
    assert [kernel for node in nodes.values() for kernel in node.late_kernels()] == []


@pytest.mark.parametrize("name", NODES)
def test_any_node_can_be_killed_and_started_again(bench, nodes, name):
    # Between frames: Fast DDS can hang a publisher whose subscriber is killed in mid-delivery. See docs/ros-topics.md.
    player = next(process for process in bench.processes if "play" in process.args)
    player.send_signal(signal.SIGSTOP)
    bench.says("action_3d: input", "nothing arrives")
    nodes[name].kill()
    nodes[name].wait()
    player.send_signal(signal.SIGCONT)
    if after := {"camera_sync": "pose_estimator", "pose_estimator": "action_3d"}.get(name):
        bench.says(f"{after}: input", name)
    else:
        bench.next(bench.skeletons, has_somebody, count=10)
    held = {(one.id, one.body) for message in bench.skeletons for one in message.skeletons}
    nodes[name] = bench.start(name, *ARGUMENTS)
    bench.until(lambda: "]: active" in nodes[name].log)
    bench.says(f"{name}: work")
    bench.next(bench.actions, lambda message: message.actions, count=5)
    if name == "pose_estimator":
        (new,) = bench.next(bench.skeletons, has_somebody).skeletons
        assert all(new.id > person and new.body != body for person, body in held)


def test_ctrl_c_ends_each_process_with_status_0(bench):
    for process in [process for process in bench.processes if process.poll() is None]:
        assert process.interrupt() == 0
        assert "Traceback" not in process.log
