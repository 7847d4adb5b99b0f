"""TUM Kitchen and HumanEva, as files written to their descriptions."""

import shutil

import cv2
import numpy as np
import pytest
from made_files import (
    CALIBRATION_WRITERS,
    SIZE,
    number_of,
    numbered,
    sample_joints,
    sample_rig,
    settings,
    tum_bvh,
    vicon_points,
    write_c3d,
    write_toml,
    write_video,
)

from actpose.errors import InputError
from actpose.formats.calibration import read_calibration
from actpose.formats.recording import open_recording, read_truth

LABELS = [
    ("CarryingWhileLocomoting", "Reaching", "StandingStill"),
    ("CarryingWhileLocomoting", "Reaching", "HumanWalkingProcess"),
    ("OpeningADoor", "Reaching", "HumanWalkingProcess"),
    ("OpeningADoor", "ClosingADrawer", "StandingStill"),
]


@pytest.fixture
def episode(tmp_path):
    folder = tmp_path / "0-2"
    for name in ("cam0", "cam1"):
        write_video(folder / f"{name}.avi", [numbered(index) for index in range(4)], codec="mpeg4")
    (folder / "poses.bvh").write_text(tum_bvh(4))
    rows = [f"{instance},{','.join(row)}" for instance, row in enumerate(LABELS, start=1)]
    (folder / "labels.csv").write_text("\n".join(["instance,lefthand,righthand,trunk", *rows]))
    return folder


def frames_and_labels(take):
    return [(round(25 * own.start), round(25 * own.end), own.action) for own in take.segments]


def test_an_episode_needs_a_calibration_only_for_its_videos(episode):
    take = read_truth(episode, settings())
    np.testing.assert_allclose(take.motions[0].times, np.arange(234, 238) / 25)
    np.testing.assert_allclose(take.motions[0].positions[3, 0], (0.03, 2, 0.9))
    assert frames_and_labels(take) == [
        (234, 235, "StandingStill"),
        (235, 236, "HumanWalkingProcess"),
        (236, 238, "OpeningADoor"),
    ]
    assert not open_recording(episode, settings()).calibrated
    rig = {f"cam{index}": own | {"name": f"cam{index}"} for index, own in enumerate(sample_rig(SIZE).values())}
    recording = open_recording(episode, settings(), write_toml(episode.parent / "rig.toml", rig))
    assert [frame.stamp for frame in recording.frames()][-2:] == [0.12, 0.12]
    assert recording.truth().segments == take.segments


def test_one_label_column_and_other_start_frames(episode):
    take = read_truth(episode, settings(labels="righthand", first_pose_frame=10, first_label_frame=0))
    assert frames_and_labels(take) == [(0, 3, "Reaching"), (3, 4, "ClosingADrawer")]
    assert take.motions[0].times[0] == 0.4
    with pytest.raises(InputError, match="first_pose_frame"):
        read_truth(episode.rename(episode.with_name("1-6")), settings())


def test_poses_csv_is_read_by_column_name_and_joined_on_instance(episode):
    joints = sample_joints()[1][:3]
    codes = {"CLO": "OA", "HUO": "UA", "RAO": "HA", "FEP": "OS", "FEO": "US", "TIO": "FU"}
    points = {codes[name[1:]] + name[0]: path for name, path in vicon_points(joints).items() if name != "TRXO"}
    points["BEC"] = 1e3 * joints[:, 0]
    columns = {name + axis: path[:, index] for index, axis in enumerate("XYZ") for name, path in points.items()}
    columns |= {"time": [7, 8, 9], "instance": [2, 3, 4]}
    (episode / "poses.bvh").unlink()
    np.savetxt(
        episode / "poses.csv", np.transpose(list(columns.values())), "%g", ";", header=";".join(columns), comments=""
    )
    take = read_truth(episode, settings())
    np.testing.assert_allclose(take.motions[0].positions[:, 3:], joints[:, 3:])
    assert frames_and_labels(take)[-1] == (235, 237, "OpeningADoor")


def test_a_real_episodes_poses(data, tmp_path):
    shutil.copy(data / "motion" / "tum" / "poses.bvh", tmp_path)
    motion = read_truth(tmp_path, settings(first_pose_frame=0)).motions[0]
    speeds = np.linalg.norm(np.diff(motion.positions[:, 0], axis=0), axis=1) / np.diff(motion.times)
    assert (len(motion.times), np.percentile(speeds, 95)) == (1241, pytest.approx(0.9, abs=0.05))
    assert motion.positions[:, 11, 2].mean() == pytest.approx(0.034, abs=0.002)


def subject(folder, cameras, samples=0):
    """The person slides along x by 1 mm a sample."""
    CALIBRATION_WRITERS["humaneva"](folder / "Calibration_Data", dict(zip(cameras, sample_rig(SIZE).values())))
    (folder / "Sync_Data").mkdir()
    joints = sample_joints()[1][0] + np.arange(samples)[:, None, None] * (0.001, 0, 0)
    return vicon_points(joints) | {"LFIN": np.ones((samples, 3)), "LHipMoment": np.zeros((samples, 3))}


def test_humaneva_i_puts_videos_and_truth_on_the_common_clock_and_masks_invalid_frames(tmp_path, caplog):
    caplog.set_level("INFO", "actpose")
    folder = tmp_path / "S1"
    points = subject(folder, ("C1", "BW1"), samples=43)
    points["LFIN"][22] = points["LFIN"][31] = 0
    write_c3d(folder / "Mocap_Data" / "Jog_1.c3d", points, 120)
    for name, offsets in (("C1", "1\n3.5\n2\n"), ("BW1", "5\n5.5\n2\n")):
        write_video(folder / "Image_Data" / f"Jog_1_({name}).avi", [numbered(i) for i in range(12)], codec="mpeg4")
        write_video(tmp_path / "Background" / f"Background_1_({name}).avi", [numbered(40)], codec="mpeg4")
        (folder / "Sync_Data" / f"Jog_1_({name}).ofs").write_text(offsets)
    for path in (
        folder,
        folder / "Jog_1",
        folder / "Image_Data" / "Jog_1_(C1).avi",
        folder / "Mocap_Data" / "Jog_1.c3d",
    ):
        recording = open_recording(path, settings())
        first = [(frame.camera.name, round(60 * frame.stamp), number_of(frame)) for frame in recording.frames()][:2]
        assert sorted(first) == [("BW1", 5, 8), ("C1", 5, 5)]
    assert [number_of(frame) for frame in recording.site.backgrounds()] == [40, 40]

    take = recording.truth()
    expected = sample_joints()[1][0, 5, 0] + 0.001 * (2.5 + 2 * np.arange(5, 20))
    expected[[10 - 5, 14 - 5]] = np.nan
    np.testing.assert_allclose(take.motions[0].times, np.arange(5, 20) / 60)
    np.testing.assert_allclose(take.motions[0].positions[:, 5, 0], expected, atol=1e-6)
    assert "2 of 15 frames" in caplog.text
    assert [own.action for own in take.segments] == ["Jog"]


def test_humaneva_i_parts_and_trials_without_video(tmp_path):
    folder = tmp_path / "S1"
    points = subject(folder, ("C1",), samples=1600)
    for trial in ("Jog_1", "Jog_3"):
        write_c3d(folder / "Mocap_Data" / f"{trial}.c3d", points, 120)
    for trial in ("Jog_1", "Box_2"):
        write_video(folder / "Image_Data" / f"{trial}_(C1).avi", [numbered(0)], codec="mpeg4")
    for part, frames in (("validate", [6, 367]), ("train", [368, 740])):
        times = read_truth(folder / "Jog_1", settings(part=part)).motions[0].times
        assert (np.rint(60 * times[[0, -1]]) + 1).tolist() == frames
    assert len(read_truth(folder / "Jog_3", settings()).motions[0].times) == 800
    assert read_truth(folder / "Box_2", settings()) is None
    with pytest.raises(InputError, match="Box_2, Jog_1, Jog_3"):
        open_recording(folder, settings())
    with pytest.raises(InputError, match="name one trial"):
        open_recording(tmp_path, settings())


def test_humaneva_ii_prefers_image_folders(tmp_path):
    folder = tmp_path / "S2"
    subject(folder, ("C1",))
    write_video(folder / "Image_Data" / "Combo_1_(C1).avi", [numbered(30)] * 9, codec="mpeg4")
    (folder / "Image_Data" / "Combo_1_(C1)").mkdir()
    for index in (9, 10, 11):
        cv2.imwrite(str(folder / "Image_Data" / "Combo_1_(C1)" / f"frame{index}.png"), numbered(index))
    recording = open_recording(folder, settings())
    assert [(round(60 * frame.stamp), number_of(frame)) for frame in recording.frames()] == [(0, 9), (1, 10), (2, 11)]
    assert recording.truth() is None


def test_cameras_fitted_to_humaneva_look_at_the_middle_of_the_room(data):
    for camera in read_calibration(data / "motion" / "humaneva1" / "refitted_cal" / "S1", settings()):
        assert 1 < camera.centre[2] < 2
        assert np.abs(camera.project(np.array([[0, 0, 0.9]])) - (320, 240)).max() < 100
