"""What a robot's behaviours see: the topic `people`, ROS4HRI, and the example nodes."""

import itertools
import json
import math
import os
import re
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from actpose_ros.msg import ActionArray, Person, PersonArray, SkeletonArray, TrackArray
from geometry_msgs.msg import PoseStamped
from ros.drivers import CAMERAS, SAMPLE, TRUTH
from tf2_msgs.msg import TFMessage

from actpose.body.joints import JOINTS, PELVIS
from actpose.formats.export.poses import oriented
from actpose.formats.ros.images import seconds_of, stamp_of
from actpose.formats.ros.messages import header_message, skeletons_message
from actpose.formats.ros.people import tracks_message
from actpose.formats.ros.transforms import TransformTree
from actpose.formats.takes import read_take
from actpose.records import People, Skeleton
from actpose.ros.conversions import build
from actpose.ros.rviz import await_configuration

START = 1000.0
WAVE = (2.13, 5.9)
"""Seconds of the sample. The person walks off afterwards."""


def with_hri(release):
    """A command's prefix."""
    prefix = Path(os.environ.get("ACTPOSE_ROS_DIR", ""), f"hri_msgs-{release}")
    if not prefix.is_dir():
        pytest.skip("the tests' hri_msgs is built by `make test`")
    (packages,) = (path.parents[1] for path in prefix.glob("**/hri_msgs/__init__.py"))
    paths = {"PYTHONPATH": packages, "LD_LIBRARY_PATH": prefix / "lib", "AMENT_PREFIX_PATH": prefix}
    return ["env", *(f"{name}={path}:{os.environ[name]}" for name, path in paths.items())]


def start_client(bench, release, *bodies):
    """Gives a function that tells what it has heard on a topic."""
    client = bench.start(*with_hri(release), sys.executable, Path(__file__).with_name("hri_client.py"), *bodies)
    return lambda topic: [
        json.loads(line) for line in re.findall(rf'(?m)^{{"topic": "{topic}".*\n', client.path.read_text())
    ]


def start_example(bench, name):
    goals = bench.listen(PoseStamped, f"{name}/goal")
    bench.start(name, "--ros-args", "-r", f"goal_pose:={name}/goal")
    bench.until(lambda: bench.node.count_publishers(f"{name}/goal"))
    return goals


def xyz(vector):
    return np.array([vector.x, vector.y, vector.z])


def truth_at(stamp):
    return TRUTH.positions[round(30 * (stamp - START))]


def heading_error(goal, target):
    towards = target - xyz(goal.pose.position)
    heading = 2 * math.atan2(goal.pose.orientation.z, goal.pose.orientation.w)
    return abs(math.remainder(heading - math.atan2(towards[1], towards[0]), math.tau))


@pytest.fixture(scope="module")
def played(shared_bench):
    """One pass of the sample's first 12 s, from two cameras."""
    bench, cameras = shared_bench, "--cameras=cam2,cam1"
    bench.hri = start_client(bench, "jazzy")
    bench.live = bench.start(*with_hri("jazzy"), "actpose", "live", cameras)
    for topic, kind in {"people": PersonArray, "postures": ActionArray, "gestures": ActionArray}.items():
        bench.listen(kind, topic)
    bench.listen(TFMessage, "/tf")
    for example in ("go_to_waver", "follow_person"):
        start_example(bench, example)
    bench.until(lambda: "camera_sync: work" in bench.statuses)
    player = bench.start("actpose", "play", SAMPLE, cameras, "--clock", "--rate=0.6", "--set=recording.end=12")
    bench.rviz = yaml.safe_load(await_configuration(bench.node, lambda: bench.executor.spin_once(0.05)))
    bench.until(lambda: player.poll() == 0)
    return bench


def test_people_gives_position_posture_gesture_and_the_face_without_a_join(played):
    during = [each for each in played.heard["people"] if WAVE[0] + 1 < stamp_of(each) - START < WAVE[1] - 0.5]
    message = during[len(during) // 2]
    (person,) = message.people
    assert (person.state, person.posture, person.gesture) == (Person.SEEN, "stand", "wave")
    assert seconds_of(person.gesture_start) - START == pytest.approx(WAVE[0], abs=0.7)
    truth = truth_at(stamp_of(message))
    assert np.linalg.norm(xyz(person.position) - truth[PELVIS]) < 0.1
    forward = np.cross(truth[JOINTS.index("left_hip")] - truth[JOINTS.index("right_hip")], (0, 0, 1))
    assert xyz(person.face.direction) @ forward / np.linalg.norm(forward) > 0.7
    assert (person.face.valid, person.point.valid) == (True, False)

    def at_stamp(topic):
        return next(each for each in played.heard[topic] if each.header == message.header)

    assert [at_stamp(topic).actions[0].label for topic in ("postures", "gestures")] == ["stand", "wave"]
    assert (person.id, person.body) == (at_stamp("skeletons").skeletons[0].id, at_stamp("skeletons").skeletons[0].body)
    tree = TransformTree(history=100)
    tree.add(link for each in played.heard["/tf"] for link in each.transforms)
    facing = tree.lookup("world", f"facing_{person.body}", stamp_of(message))
    np.testing.assert_allclose(facing[:3, [3, 0]].T, [xyz(person.face.origin), xyz(person.face.direction)], atol=1e-4)


def test_the_robot_is_sent_once_to_the_person_who_waves(played):
    (goal,) = played.heard["go_to_waver/goal"]
    assert WAVE[0] - 0.3 < stamp_of(goal) - START < WAVE[0] + 1
    pelvis = truth_at(stamp_of(goal))[PELVIS] * (1, 1, 0)
    assert np.linalg.norm(xyz(goal.pose.position) - pelvis) == pytest.approx(1.2, abs=0.1)
    assert (goal.header.frame_id, heading_error(goal, pelvis)) == ("world", pytest.approx(0, abs=0.1))


def test_the_robot_follows_on_the_trail_of_the_person(played):
    goals = played.heard["follow_person/goal"]
    assert goals
    for goal in goals:
        position, pelvis = xyz(goal.pose.position), truth_at(stamp_of(goal))[PELVIS] * (1, 1, 0)
        assert 1.05 < np.linalg.norm(position - pelvis) < 2
        assert np.linalg.norm(TRUTH.positions[:, PELVIS] * (1, 1, 0) - position, axis=1).min() < 0.15
        assert heading_error(goal, pelvis) < 0.15


def test_ros4hri_clients_find_the_body_and_see_it_in_the_first_camera(played):
    (body,) = {name for each in played.hri("tracked") for name in each["ids"]}
    assert re.fullmatch("[a-z]{5}", body)
    assert [each["body"] for each in played.hri("urdf")[:1]] == [body]
    assert 1 in [each["posture"] for each in played.hri("posture")]
    assert {each["gesture"] for each in played.hri("gesture")} >= {0, 6}
    assert "handedness" in played.hri("gesture")[0]

    by_topic = [{str(each["header"]): each for each in played.hri(name)} for name in ("roi", "skeleton2d", "cropped")]
    header = next(header for header in by_topic[0] if all(header in heard for heard in by_topic))
    roi, skeleton, cropped = (heard[header] for heard in by_topic)
    assert roi["header"]["frame_id"] == "cam2_optical_frame"
    stamp = roi["header"]["stamp"]
    pixels = CAMERAS["cam2"].project(truth_at(stamp["sec"] + stamp["nanosec"] / 1e9))
    points = np.array([(point["x"], point["y"]) for point in skeleton["skeleton"]]) * (640, 480)
    for index, joint in {0: "head", 2: "right_shoulder", 7: "left_wrist", 9: "right_knee", 13: "left_ankle"}.items():
        assert np.linalg.norm(points[index] - pixels[JOINTS.index(joint)]) < 25
    low, high = np.array([[roi["xmin"], roi["ymin"]], [roi["xmax"], roi["ymax"]]]) * (640, 480)
    assert (np.array([pixels.min(axis=0) - low, high - pixels.max(axis=0)]) > 0).all()
    assert (high - low < np.ptp(pixels, axis=0) + 100).all()
    assert (cropped["width"], cropped["height"]) == pytest.approx(high - low, abs=1.5)


def test_the_list_of_bodies_is_emptied_when_the_images_stop(played):
    played.until(lambda: played.hri("tracked")[-1]["ids"] == [])
    played.live.send_signal(signal.SIGINT)
    assert played.live.wait(60) == 0


def test_rviz_is_set_to_the_frame_and_the_cameras_in_use(played):
    manager = played.rviz["Visualization Manager"]
    images = [(each["Topic"]["Value"], each["Enabled"]) for each in manager["Displays"] if "Image" in each["Class"]]
    assert (manager["Global Options"]["Fixed Frame"], images) == (
        "world",
        [("/cam2/overlay", True), ("/cam1/overlay", False)],
    )


@pytest.mark.parametrize("release", ["humble", "jazzy"])
def test_the_tests_hri_msgs_has_the_real_ones_hashes(release):
    prefix = Path(with_hri(release)[-1].partition("=")[2].partition(":")[0])
    for kind, real in {"IdsList": "RIHS01_7e0812d1ac945c98", "Skeleton2D": "RIHS01_1cb61f012db6ca43"}.items():
        hashes = json.loads((prefix / "share" / "hri_msgs" / "msg" / f"{kind}.json").read_text())["type_hashes"]
        assert hashes[0]["hash_string"].startswith(real)


def test_with_depth_two_people_get_a_goal_for_each_wave_and_for_no_other_gesture(bench, data):
    scene = data / "rendered" / "errand"
    live, goals = bench.start("actpose", "live", "--cameras=cam1"), start_example(bench, "go_to_waver")
    bench.until(lambda: "camera_sync: work" in bench.statuses)
    player = bench.start("actpose", "play", scene, "--clock", "--rate=0.7")
    bench.until(lambda: player.poll() == 0)
    truth = read_take(scene / "truth")
    waves = sorted((each for each in truth.tiers["gesture"] if each.action == "wave"), key=lambda each: each.start)
    assert [stamp_of(goal) - START for goal in goals] == [pytest.approx(wave.start + 0.45, abs=0.55) for wave in waves]
    for goal, wave in zip(goals, waves):
        motion = truth.motions[wave.person]
        assert heading_error(goal, motion.positions[motion.times.searchsorted(wave.start), PELVIS]) < 0.2
    assert any(layer.name == "depth" for each in bench.observations for layer in each.views[0].layers)
    assert not [kernel for kernel in live.late_kernels() if ".pose.costs." in kernel]


def test_clients_hear_of_a_merger_and_of_a_prediction_and_humble_of_the_gesture(bench):
    """The sample's true skeletons, whose id 5 turns out to be 2 in mid-wave. They are predicted for a while."""
    heard, people = start_client(bench, "humble", "abcde"), bench.listen(PersonArray, "people")
    bench.start(*with_hri("humble"), "action_3d")
    waver_goals, follower_goals = (start_example(bench, name) for name in ("go_to_waver", "follow_person"))
    tracks = bench.node.create_publisher(TrackArray, "tracks", 5)
    skeletons = bench.node.create_publisher(SkeletonArray, "skeletons", 5)
    bench.until(lambda: "action_3d: work" in bench.statuses)
    orientations, covariance = oriented(TRUTH)[1], np.diag([0.01, 0.02, 0.03])

    def send(row):
        person, predicted = 5 if row < 140 else 2, 200 <= row < 215
        state = TRUTH.positions[row], np.zeros((15, 3)), orientations[row], np.ones(15), np.ones(15, bool)
        sent = People(START + row / 30, (Skeleton(person, *state, covariance, predicted),))
        header = header_message(build, sent.stamp, "odom")
        tracks.publish(tracks_message(build, header, sent, {2: [5]}))
        skeletons.publish(skeletons_message(build, header, sent, {person: "abcde"}))
        bench.until(lambda: people and people[-1].header == header)

    bench.until(lambda: skeletons.get_subscription_count() > 1 and tracks.get_subscription_count())
    bench.until(lambda: bench.node.count_publishers("people"))
    for row in range(0, 360, 2):
        send(row)
    states = [(one.id, list(one.former_ids), one.state) for each in people for one in each.people]
    expected = [(5, [], Person.SEEN), (2, [5], Person.SEEN), (2, [5], Person.PREDICTED), (2, [5], Person.SEEN)]
    assert [state for state, _ in itertools.groupby(states)] == expected
    np.testing.assert_array_equal(people[-1].people[0].covariance, covariance.ravel())
    bench.until(lambda: follower_goals)
    assert len(waver_goals) == 1
    assert set(bench.until(lambda: heard("gesture"))[0]) == {"topic", "body", "header", "gesture"}
