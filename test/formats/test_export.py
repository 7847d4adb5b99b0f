"""What `actpose convert` writes, read back by other people's readers."""

import csv
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pybvh
import pytest
import trc
import yaml
from hypothesis import given
from hypothesis import strategies as st
from made_files import number_of, run, sample_joints, settings, write_folder
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from rosbags.highlevel import AnyReader
from scipy.spatial.transform import Rotation

from actpose.body.joints import JOINTS
from actpose.formats.export.angles import joint_angles
from actpose.formats.recording import open_recording
from actpose.formats.takes import read_take, write_take
from actpose.records import Motion, Segment, Take

TIMES, TRUE = (part[240:300] for part in sample_joints())
Y_UP = TRUE[..., [0, 2, 1]] * (1, 1, -1)


@pytest.fixture
def take(tmp_path):
    write_take(tmp_path / "take", Take({3: Motion(TIMES, TRUE)}, [Segment(3, 8.5, 9.0, "walk")]))
    return tmp_path / "take"


def converted(source, name, *options):
    result = run("convert", source, source.parent / name, *options)
    assert result.exit_code == 0, result.output
    return source.parent / name


def test_trc_is_in_metres_with_y_up(take):
    file = trc.TRCData()
    file.load(converted(take, "a.trc"))
    assert (file["Units"], file["DataRate"], file["NumFrames"]) == ("m", 30, 60)
    np.testing.assert_allclose(file["Time"], TIMES)
    np.testing.assert_allclose(np.swapaxes([file[name] for name in JOINTS], 0, 1), Y_UP, atol=1e-5)


def test_bvh_follows_the_joints_across_a_gap(take):
    kept = np.arange(60) != 30
    write_take(take, Take({3: Motion(TIMES[kept], TRUE[kept])}))
    file = pybvh.read_bvh_file(converted(take, "a.bvh"), world_up="+y")
    positions = file.joint_positions()[:, [file.joint_names.index(name) for name in JOINTS]]
    errors = np.linalg.norm(positions - Y_UP, axis=2)
    assert (file.frame_time, errors.mean() < 0.004, errors.max() < 0.03) == (pytest.approx(1 / 30), True, True)


@pytest.mark.parametrize("suffix", ["trc", "bvh"])
def test_a_take_comes_back(take, suffix):
    motion = read_take(converted(converted(take, f"a.{suffix}"), "back")).motions[0]
    np.testing.assert_allclose(motion.positions, TRUE, atol=0.02)


def test_each_visit_gets_a_file_that_holds_only_its_own_frames(take):
    (take / "actions.csv").unlink()
    twice = Motion(TIMES + 3600 * (np.arange(60) >= 20), TRUE)
    write_take(take, Take({0: Motion(TIMES[:1], TRUE[:1]), 4: Motion(TIMES[10:], TRUE[10:]), 5: twice}))
    converted(take, "a.bvh")
    with (take.parent / "a_starts.csv").open() as file:
        starts = {row["file"]: float(row["start"]) for row in csv.DictReader(file)}
    assert list(starts.values()) == pytest.approx([TIMES[0], TIMES[10], TIMES[0], TIMES[20] + 3600])
    assert [pybvh.read_bvh_file(take.parent / name).frame_count for name in starts] == [1, 50, 20, 40]


def test_a_take_as_mcap_is_read_by_foxgloves_library(take):
    with converted(take, "a.mcap").open("rb") as file:
        entries = list(make_reader(file, decoder_factories=[DecoderFactory()]).iter_decoded_messages())
    topics = {
        name: [own for _, channel, _, own in entries if channel.topic == name]
        for name in ("/skeletons", "/actions", "/markers", "/tf")
    }
    assert {len(messages) for messages in topics.values()} == {60}
    [skeleton] = topics["/skeletons"][7].skeletons
    assert (skeleton.id, [joint.name for joint in skeleton.joints]) == (3, list(JOINTS))
    np.testing.assert_allclose([(j.position.x, j.position.y, j.position.z) for j in skeleton.joints], TRUE[7])
    assert [len(message.actions) for message in topics["/actions"]] == [0] * 15 + [1] * 15 + [0] * 30
    assert "walk" in [marker.text for marker in topics["/markers"][20].markers]


def test_a_take_for_ros_1_has_noetics_markers(take):
    with AnyReader([converted(take, "a.bag")]) as reader:
        [connection] = reader.topics["/markers"].connections
        _, _, data = next(reader.messages([connection]))
        assert connection.digest == "d155b9ce5188fbaf89745847fd5882d7"
        assert reader.deserialize(data, connection.msgtype).markers[0].points[0].z == TRUE[0, 0, 2]


@pytest.mark.parametrize(("name", "images"), [("bag", "jpeg"), ("a.mcap", "raw"), ("a.bag", "png")])
def test_a_recording_comes_back_from_a_bag(tmp_path, name, images):
    folder = write_folder(tmp_path / "videos", (5, 3))
    (folder / "cam2_poses.txt").write_text("0 1 2 1.5 0 0 0 1\n1 3 2 1.5 0 0 0 1")
    before, after = (open_recording(path, settings()) for path in (folder, converted(folder, name, "--images", images)))
    assert after.moving == {"cam2"}
    for old, new in zip(before.frames(), after.frames(), strict=True):
        assert (new.camera.name, new.stamp, number_of(new)) == (old.camera.name, old.stamp, number_of(old))
        np.testing.assert_allclose(new.camera.world_from_camera, old.camera.world_from_camera, atol=1e-9)
        np.testing.assert_allclose(new.camera.lens.matrix, old.camera.lens.matrix)


def test_a_bag_has_humbles_layout_and_latches_tf_static(tmp_path):
    bag = converted(write_folder(tmp_path / "videos", (2, 2)), "bag")
    metadata = yaml.safe_load((bag / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
    assert (metadata["version"], metadata["storage_identifier"]) == (5, "sqlite3")
    topics = [entry["topic_metadata"] for entry in metadata["topics_with_message_count"]]
    durabilities = {topic["name"]: yaml.safe_load(topic["offered_qos_profiles"])[0]["durability"] for topic in topics}
    assert (durabilities["/tf_static"], durabilities["/cam1/camera_info"]) == (1, 2)


def test_keypoints_become_sightings(data, tmp_path):
    options = "--cameras", "cam1", "--set", "recording.end=0.2"
    assert run("convert", data / "real" / "shelf", tmp_path / "bag", *options).exit_code == 0
    with AnyReader([tmp_path / "bag"]) as reader:
        counts = {name: topic.msgcount for name, topic in reader.topics.items()}
    assert counts == {"/tf_static": 1, "/cam1/camera_info": 5, "/cam1/sightings": 5}


@pytest.mark.parametrize("name", ["a.trc", "a.bvh", "a.mcap", "bag"])
def test_nothing_is_overwritten_unasked(take, name):
    converted(take, name)
    result = run("convert", take, take.parent / name)
    assert (result.exit_code, "--overwrite" in result.output) == (1, True)
    converted(take, name, "--overwrite")


def test_a_failure_or_a_wrong_target_costs_nothing(tmp_path, take):
    folder = write_folder(tmp_path / "videos", (2, 2))
    bag = converted(folder, "bag")
    (bag / "notes.txt").write_text("mine")
    (folder / "cam3").mkdir()
    (folder / "cam3" / "1.png").write_text("damaged")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    for source, target in ((folder, bag), (take, take), (take, folder), (bag, bag), (take, tmp_path / "a.c3d")):
        assert run("convert", source, target, "--overwrite", "--set", "recording.fps=25").exit_code == 1
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
    assert (converted(take, "bag", "--overwrite") / "notes.txt").exists()


@pytest.mark.parametrize("name", ["a.xyz", "a.txt", "a.MP4", "a.3gp"])
def test_an_ending_that_is_not_written_is_refused(take, name):
    result = run("convert", take, take.parent / name)
    assert result.exit_code == 1 and ".trc" in result.output and not (take.parent / name).exists()


def test_new_joints_get_no_old_labels_and_those_are_kept(take):
    typed = (take / "actions.csv").read_text()
    converted(converted(take, "a.trc"), "take", "--overwrite")
    assert not read_take(take).segments and (take / "edited-labels" / "actions.csv").read_text() == typed


@pytest.mark.parametrize("name", ["bag", "a.mcap"])
def test_a_full_disk_gets_one_line_and_leaves_nothing(take, name):
    converted(take, "compiled.bvh")
    done = subprocess.run(
        [Path(sys.executable).with_name("actpose"), "convert", take, take.parent / name],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and done.stderr.splitlines()[-1].startswith("Error:") and "Traceback" not in done.stderr
    assert {path.name for path in take.parent.iterdir()} == {"take", "compiled.bvh"}


def posed(swing, twist, bend, world):
    """All four limbs swing forward and outward, turn inward and bend, by these degrees."""
    joints = {"pelvis": (0, 0, 0), "neck": (0, 0, 0.55), "head": (0, 0, 0.7)}
    turn = Rotation.from_rotvec([swing[1], -swing[0], 0], degrees=True) * Rotation.from_euler("z", -twist, degrees=True)
    for names, root, sign in (
        (("shoulder", "elbow", "wrist"), (0, 0.2, 0.5), -1),
        (("hip", "knee", "ankle"), (0, 0.1, 0), 1),
    ):
        hinge = Rotation.from_euler("y", sign * bend, degrees=True)
        chain = np.cumsum([root, turn.apply((0, 0, -0.3)), (turn * hinge).apply((0, 0, -0.3))], axis=0)
        for name, place in zip(names, chain):
            joints |= {f"left_{name}": place, f"right_{name}": place * (1, -1, 1)}
    return world.apply([joints[name] for name in JOINTS])[None]


@given(st.floats(-60, 120), st.floats(-30, 120), st.floats(-80, 80), st.floats(25, 150), st.floats(-100, 100))
def test_joint_angles_are_those_that_posed_the_body(flexion, abduction, twist, bend, lean):
    world = Rotation.from_euler("yz", [lean, 3 * twist], degrees=True)
    angles = {name: own[0] for name, own in joint_angles(posed((flexion, abduction), twist, bend, world)).items()}
    expected = dict.fromkeys(angles, 0) | {"trunk_flexion": lean}
    for side in ("left", "right"):
        for root, hinge in (("shoulder", "elbow"), ("hip", "knee")):
            own = {"flexion": flexion, "abduction": abduction, "rotation": twist}
            expected |= {f"{side}_{root}_{name}": value for name, value in own.items()}
            expected[f"{side}_{hinge}_flexion"] = bend
    assert angles == pytest.approx(expected, abs=1e-4)


def test_a_table_of_angles_has_a_row_for_each_pose(take):
    rows = np.genfromtxt(converted(take, "angles.csv"), delimiter=",", names=True)
    thigh, shin = np.diff(TRUE[:, 9:12], axis=1).swapaxes(0, 1)
    cosines = (thigh * shin).sum(axis=1) / np.linalg.norm(thigh, axis=1) / np.linalg.norm(shin, axis=1)
    np.testing.assert_allclose(rows["left_knee_flexion"], np.degrees(np.arccos(cosines)), atol=0.1)
