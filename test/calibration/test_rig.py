"""`actpose check`, on the sample's true joints seen through noisy keypoints, and once on its videos."""

import cv2
import numpy as np
import pytest
import tomli
from made_files import SAMPLE, camera_from_world, in_other_world, knocked, run, sample_joints, sample_rig, write_toml
from walks import RATE, WALK, pixels, write_keypoints


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    return write_keypoints(tmp_path_factory.mktemp("walk"), sample_rig())


def check(recording, folder, rig, *options):
    """The exit status, the faults, and the cameras and metadata that --fix writes."""
    calibration = write_toml(folder / "given.toml", rig | {"metadata": {"fps": RATE}})
    result = run("check", recording, "--calibration", calibration, "--fix", folder / "fixed.toml", *options)
    faults = [line for line in result.output.splitlines() if line.startswith("Fault")]
    assert result.exit_code == bool(faults), result.output
    fixed = tomli.loads((folder / "fixed.toml").read_text())
    assert fixed.pop("metadata") == {"fps": RATE}
    return faults, {camera["name"]: camera for camera in fixed.values()}


def assert_sees_as(fixed, rig, tolerance=1.0):
    for name, camera in rig.items():
        assert np.median(np.linalg.norm(pixels(fixed[name], WALK) - pixels(camera, WALK), axis=-1)) < tolerance, name


def test_a_right_rig_passes_and_is_left_alone(walk, tmp_path):
    faults, fixed = check(walk, tmp_path, sample_rig(), "-o", tmp_path / "rig.png")
    assert faults == []
    assert_sees_as(fixed, sample_rig(), 1e-6)
    assert cv2.imread(str(tmp_path / "rig.png")).std() > 5


@pytest.mark.parametrize(("degrees", "metres", "count"), [(3, 0.1, 4), (0, 0.4, 4), (15, 1.0, 4), (3, 0.1, 3)])
def test_a_moved_camera_is_named_and_put_back(walk, tmp_path, degrees, metres, count):
    rig = dict(list(sample_rig().items())[:count])
    faults, fixed = check(
        walk, tmp_path, sample_rig() | {"cam2": knocked(rig["cam2"], degrees, metres)}, "--cameras", ",".join(rig)
    )
    assert [fault.split(" by ")[0] for fault in faults] == ["Fault: camera cam2 has moved"]
    assert_sees_as(fixed, rig)


@pytest.mark.parametrize("frames", [3, -10])
def test_a_clock_offset_is_found_among_two_people_and_then_passes(tmp_path, frames):
    recording = write_keypoints(
        tmp_path,
        sample_rig(),
        {"cam3": max(frames, 0)} | {n: max(-frames, 0) for n in ("cam1", "cam2", "cam4")},
        (WALK, WALK[::-1] * (-1, -1, 1)),
    )
    [fault], fixed = check(recording, tmp_path, sample_rig())
    assert "cam3 has a clock offset" in fault
    assert fixed["cam3"]["time_offset"] == pytest.approx(frames / RATE, abs=0.015)
    assert_sees_as(fixed, sample_rig(), 1e-6)
    assert run("check", recording, "--calibration", tmp_path / "fixed.toml").exit_code == 0


@pytest.mark.parametrize("order", [(0, 3, 2, 1), (1, 2, 0, 3)])
def test_swapped_streams_are_named_and_sorted(walk, tmp_path, order):
    names, rig = list(sample_rig()), sample_rig()
    faults, fixed = check(
        walk, tmp_path, {name: rig[names[other]] | {"name": name} for name, other in zip(names, order)}
    )
    assert [fault.split()[2] for fault in faults if "swapped" in fault] == [
        n for n, i in zip(names, order) if n != names[i]
    ]
    assert_sees_as(fixed, rig, 1e-6)


@pytest.mark.parametrize(
    ("scale", "degrees", "options", "cause"),
    [
        (1000, 0, (), "millimetres"),
        (1000, 0, ("--set", "recording.unit=m"), "wrong units.* mm"),
        (0.1, 0, (), "wrong units"),
        (1, 180, (), "recording.up=-z"),
        (1, -90, ("--set", "recording.up=z"), "wrong up axis.*recording.up=y"),
    ],
)
def test_wrong_units_and_up_axes_are_named_and_undone(walk, tmp_path, scale, degrees, options, cause):
    [fault], fixed = check(walk, tmp_path, in_other_world(sample_rig(), scale, degrees), *options)
    assert all(part in fault for part in cause.split(".*"))
    assert_sees_as(fixed, sample_rig(), 1e-3)


def test_a_tilted_world_is_levelled(walk, tmp_path):
    faults, fixed = check(walk, tmp_path, in_other_world(sample_rig(), 1, 25))
    assert "wrong up axis" in faults[0]
    for name, camera in sample_rig().items():
        heights = [np.linalg.inv(camera_from_world(own))[2, 3] for own in (camera, fixed[name])]
        assert heights[1] == pytest.approx(heights[0], abs=0.15)


@pytest.mark.parametrize(("scale", "count"), [(1, 0), (2.5, 1)])
def test_a_camera_alone_is_checked_against_the_floor(walk, tmp_path, scale, count):
    assert len(check(walk, tmp_path, in_other_world(sample_rig(), scale), "--cameras", "cam1")[0]) == count


def test_a_camera_that_saw_nobody_cannot_pass(tmp_path):
    recording = write_keypoints(tmp_path, sample_rig())
    for file in (recording / "cam4_json").iterdir():
        file.write_text('{"people": []}')
    assert [fault.split(",")[0] for fault in check(recording, tmp_path, sample_rig())[0]] == [
        "Fault: camera cam4 saw nobody"
    ]


def test_a_wrong_image_size_is_named(tmp_path):
    rig = sample_rig() | {"cam3": sample_rig((1280, 720))["cam3"]}
    result = run("check", SAMPLE, "--calibration", write_toml(tmp_path / "a.toml", rig))
    assert (result.exit_code, "cam3 has pictures of 640x480" in result.output) == (1, True)


def test_a_moved_camera_is_put_back_from_the_videos(tmp_path):
    rig = sample_rig() | {"cam1": knocked(sample_rig()["cam1"])}
    [fault], fixed = check(SAMPLE, tmp_path, rig, "--set", "recording.start=6", "--set", "recording.end=12")
    assert "cam1 has moved" in fault
    assert_sees_as(fixed, sample_rig(), 3.0)


def test_a_desk_rig_that_sees_no_legs_blames_no_camera_for_an_odd_world(tmp_path):
    recording = write_keypoints(tmp_path, sample_rig(), hidden=("knee", "ankle"))
    faults, _ = check(recording, tmp_path, in_other_world(sample_rig(), 1, 50), "--set", "recording.up=z")
    assert [fault.split(":")[1] for fault in faults] == [" wrong up axis"]


def test_cameras_in_separate_rooms_are_not_blamed(tmp_path):
    rig = dict(list(sample_rig().items())[:2])
    write_keypoints(tmp_path, {"cam1": rig["cam1"]})
    write_keypoints(tmp_path, {"cam2": rig["cam2"]}, people=(sample_joints()[1][408:],))
    rig["cam2"]["translation"] = (camera_from_world(rig["cam2"]) @ (-30, 30, 0, 1))[:3].tolist()
    faults, fixed = check(tmp_path, tmp_path, rig)
    assert faults == []
    assert fixed["cam2"]["translation"] == pytest.approx(rig["cam2"]["translation"])
