import json
import re
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_files import SAMPLE, SIZE, number_of, numbered, sample_rig, settings, write_folder, write_toml, write_video
from scipy.spatial.transform import Rotation, Slerp

from actpose.body.joints import KEYPOINTS
from actpose.errors import InputError
from actpose.formats.names import match_names
from actpose.formats.recording import open_recording
from actpose.formats.trajectory import read_trajectory

BODY_25 = (
    "nose neck right_shoulder right_elbow right_wrist left_shoulder left_elbow left_wrist mid_hip right_hip right_knee "
    "right_ankle left_hip left_knee left_ankle right_eye left_eye right_ear left_ear a b c d e f"
)


def frames_of(path, cameras=None, **changes):
    return list(open_recording(path, settings(**changes), cameras=cameras).frames())


def seen_by(frames, name):
    return [(round(frame.stamp, 3), number_of(frame)) for frame in frames if frame.camera.name == name]


def test_videos_of_unequal_length_and_rate_are_merged_by_time(tmp_path):
    recording = open_recording(write_folder(tmp_path, (10, 4, 20), (25, 25, 50)), settings())
    frames = list(recording.frames())
    assert [frame.stamp for frame in frames] == sorted(frame.stamp for frame in frames)
    for name, count, rate in (("cam1", 10, 25), ("cam2", 4, 25), ("cam3", 20, 50)):
        assert seen_by(frames, name) == [(round(index / rate, 3), index) for index in range(count)]
    assert {id(frame.camera) for frame in recording.frames()} == set(map(id, recording.cameras))
    assert recording.duration == pytest.approx(0.4)


def test_pictures_equal_opencvs():
    frame = next(open_recording(SAMPLE, settings(), cameras=["Cam_02"]).frames())
    expected = cv2.VideoCapture(str(SAMPLE / "cam2.mp4")).read()[1][..., ::-1]
    assert np.abs(frame.picture.rgb().astype(int) - expected).mean() < 1
    assert np.corrcoef(frame.picture.luma().ravel(), cv2.cvtColor(expected, cv2.COLOR_RGB2GRAY).ravel())[0, 1] > 0.999


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [
        ("mp4", "libx264"),
        ("mkv", "libx264"),
        ("avi", "mpeg4"),
        ("avi", "libx264"),
        ("ts", "libx264"),
        ("h264", "libx264"),
    ],
)
@pytest.mark.parametrize("start", [0, 0.08, 0.92])
def test_start_and_end_keep_the_recordings_clock(tmp_path, suffix, codec, start):
    video = write_video(tmp_path / f"a.{suffix}", [numbered(index) for index in range(40)], codec=codec)
    first = round(25 * start)
    assert seen_by(frames_of(video, start=start, end=1.2), "a") == [(round(i / 25, 3), i) for i in range(first, 30)]
    assert seen_by(frames_of(video, start=start), "a")[-1] == (1.56, 39)


def test_a_varying_frame_rate_is_honoured(tmp_path):
    times = [0, 0.03, 0.1, 0.11, 0.4, 0.45]
    video = write_video(tmp_path / "a.mp4", [numbered(index) for index in range(6)], times=times)
    assert seen_by(frames_of(video), "a") == list(zip(times, range(6)))


@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_a_rotation_tag_turns_the_picture_as_opencv_does(tmp_path, degrees):
    picture = numbered(0)
    picture[:16, :24] = 255
    video = write_video(tmp_path / "a.mp4", [picture] * 2, degrees=degrees)
    expected = cv2.VideoCapture(str(video)).read()[1][..., 0] > 128
    frame = frames_of(video)[0]
    assert not expected[0, 0]
    assert np.array_equal(frame.picture.rgb()[..., 0] > 128, expected)
    assert np.array_equal(frame.picture.luma() > 128, expected)
    assert frame.camera.lens.size == expected.shape[::-1]


def test_a_tag_that_is_not_utf_8_is_no_obstacle(tmp_path):
    video = write_video(tmp_path / "a.mp4", [numbered(0)] * 3)
    assert b"VideoHandler" in video.read_bytes()
    video.write_bytes(video.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert len(frames_of(video)) == 3


def test_a_calibration_of_the_stored_picture_overrules_the_tag(tmp_path):
    write_video(tmp_path / "cam1.mp4", [numbered(0, (96, 48))] * 2, degrees=90)
    write_toml(tmp_path / "calibration.toml", sample_rig((96, 48)))
    assert frames_of(tmp_path)[0].picture.rgb().shape == (48, 96, 3)


@pytest.mark.parametrize(
    ("suffix", "options"), [("mp4", {}), ("mp4", {"movflags": "faststart"}), ("mkv", {}), ("avi", {})]
)
@pytest.mark.parametrize("share", [0, 0.6])
def test_a_cut_off_video_is_named(tmp_path, suffix, options, share):
    noise = list(np.random.default_rng(0).integers(0, 255, (50, 48, 64, 3), np.uint8))
    video = write_video(tmp_path / f"a.{suffix}", noise, options=options)
    video.write_bytes(video.read_bytes()[: int(share * video.stat().st_size)])
    with pytest.raises(InputError, match=rf"^\S*a\.{suffix}: .*cut off: copy it again.*$") as raised:
        frames_of(video)
    if share and options:
        assert len(frames_of(video, end=re.search(r"recording.end=([\d.]+)", str(raised.value))[1])) > 20


def test_a_camera_without_calibration_is_named_and_one_without_video_is_passed_over(tmp_path, caplog):
    caplog.set_level("INFO", "actpose")
    write_folder(tmp_path, (2, 2))
    assert len(frames_of(tmp_path)) == 4
    assert "no video of cam3, cam4" in caplog.text
    with pytest.raises(InputError, match="camera 'cam3': choose from cam1, cam2"):
        frames_of(tmp_path, ["cam1", "cam3"])
    shutil.copy(tmp_path / "cam1.mp4", tmp_path / "door.mp4")
    with pytest.raises(InputError, match=r"calibration\.toml has no calibration for camera door.*--cameras"):
        frames_of(tmp_path)
    (tmp_path / "calibration.toml").unlink()
    assert not open_recording(tmp_path, settings()).calibrated
    assert not open_recording(tmp_path, settings(), cameras=["door"]).calibrated


@pytest.mark.parametrize(
    ("size", "message"), [((128, 96), "64x48 .*128x96.*resized"), ((100, 48), "64x48 .*100x48"), ((80, 48), None)]
)
def test_the_image_size_must_be_the_calibrated_one_but_for_padding(tmp_path, size, message):
    write_toml(write_folder(tmp_path, (2,)) / "calibration.toml", sample_rig(size))
    if message:
        with pytest.raises(InputError, match=f"cam1 .*{message}"):
            frames_of(tmp_path)
    else:
        assert frames_of(tmp_path)[0].camera.lens.size == SIZE


def test_a_resized_video_scales_the_lens(tmp_path):
    write_toml(write_folder(tmp_path, (2,)) / "calibration.toml", sample_rig())
    whole, small = open_recording(SAMPLE, settings()).cameras[0], frames_of(tmp_path, resized=True)[0].camera
    point = np.array([[0.5, -0.3, 1.2]])
    np.testing.assert_allclose(small.project(point) + 0.5, (whole.project(point) + 0.5) / 10)


def test_a_time_offset_in_the_calibration_shifts_that_camera(tmp_path):
    rig = sample_rig(SIZE)
    rig["cam2"]["time_offset"] = 0.2
    write_toml(write_folder(tmp_path, (8, 8)) / "calibration.toml", rig)
    assert seen_by(frames_of(tmp_path), "cam2") == [(0, 5), (0.04, 6), (0.08, 7)]


def test_image_folders_go_by_frame_number(tmp_path):
    for name, numbers in (("cam1", range(8, 12)), ("cam2", (9, 11))):
        (tmp_path / name).mkdir()
        (tmp_path / name / "._frame1.png").write_text("from macOS")
        for number in numbers:
            cv2.imwrite(str(tmp_path / name / f"{name}_frame{number}.PNG"), numbered(number))
    write_toml(tmp_path / "calibration.toml", sample_rig(SIZE))
    with pytest.raises(InputError, match=r"recording\.fps"):
        frames_of(tmp_path)
    write_toml(tmp_path / "calibration.toml", sample_rig(SIZE) | {"metadata": {"fps": 10}})
    frames = frames_of(tmp_path)
    assert seen_by(frames, "cam1") == [(0, 8), (0.1, 9), (0.2, 10), (0.3, 11)]
    assert seen_by(frames, "cam2") == [(0.1, 9), (0.3, 11)]


def test_an_image_of_another_size_is_named(tmp_path):
    cv2.imwrite(str(tmp_path / "1.png"), numbered(1))
    cv2.imwrite(str(tmp_path / "2.png"), numbered(2, (32, 32)))
    with pytest.raises(InputError, match=r"2\.png is 32x32"):
        frames_of(tmp_path, fps=10)[1].picture.rgb()


@pytest.mark.parametrize("names", [BODY_25.split(), KEYPOINTS, (*KEYPOINTS, *"abcdefghi")], ids=len)
def test_openpose_layouts_give_cocos_keypoints(tmp_path, names):
    rows = [(10 + KEYPOINTS.index(name), 5, 0.8) if name in KEYPOINTS[1:] else (0, 0, 0) for name in names]
    people = [{"pose_keypoints_2d": np.ravel(rows).tolist()}, {"pose_keypoints_2d": []}]
    (tmp_path / "cam1_json").mkdir()
    (tmp_path / "cam1_json" / "cam1_000000000000_keypoints.json").write_text(json.dumps({"people": people}))
    write_toml(tmp_path / "calibration.toml", sample_rig())
    [frame] = frames_of(tmp_path, fps=25)
    [sighting] = frame.sightings
    np.testing.assert_equal(sighting.keypoints[:, 0], [np.nan, *range(11, 27)])
    np.testing.assert_equal(sighting.confidence, [0] + [0.8] * 16)


@pytest.mark.parametrize("epoch", [0, 1_700_000_000])
def test_a_moving_camera_is_interpolated_as_scipy_does(tmp_path, epoch):
    times, turns = np.array([0, 0.15, 0.4]), Rotation.random(3, 1)
    rows = np.column_stack([epoch + times, times, 2 * times, np.ones(3), turns.as_quat() * [[1], [-1], [1]]])
    np.savetxt(write_folder(tmp_path, (10,)) / "camera_poses.txt", rows, header="time tx ty tz qx qy qz qw")
    frames = frames_of(tmp_path)
    assert len(frames) == 10
    for frame in frames:
        np.testing.assert_allclose(frame.camera.centre, (frame.stamp, 2 * frame.stamp, 1), atol=1e-5)
        np.testing.assert_allclose(frame.camera.rotation, Slerp(times, turns)(frame.stamp).as_matrix(), atol=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffRobot run\r\n\r\ntime,tx,ty,tz,qx,qy,qz,qw\r\n0.5,1.5,2,3,0,0,0,1\r\n,,,,,,,\r\n",
        "0,5;1,5;2;3;0;0;0;1",
        '"0.5"\t1.5\t2\t3\t0\t0\t0\t1 # start',
        "0.5, 1.5, 2, 3, 0, 0, 0, 1",
    ],
)
def test_poses_as_spreadsheets_save_them(tmp_path, text):
    (tmp_path / "poses.txt").write_text(text, encoding="utf-8")
    trajectory = read_trajectory(tmp_path / "poses.txt")
    assert trajectory.times == [0.5]
    assert trajectory.at(0.5)[:3, 3].tolist() == [1.5, 2, 3]


@pytest.mark.parametrize("text", ["# time x y z qw qx qy qz\n0 1 2 3 1 0 0 0", "nan 1 2 3 0 0 0 1\n1 1 2 3 0 0 0 1"])
def test_poses_that_would_be_misread_are_refused(tmp_path, text):
    (tmp_path / "poses.txt").write_text(text)
    with pytest.raises(InputError, match="line 1"):
        read_trajectory(tmp_path / "poses.txt")


@given(st.permutations(range(1, 13)), st.sampled_from(["Cam{:02}", "cam_{}", "CAM-{:03}", "take1_cam{}", "{}"]))
def test_names_match_whatever_their_spelling_and_order(order, spelling):
    expected = {f"cam{number}": spelling.format(number) for number in order}
    assert match_names(sorted(expected), list(expected.values())) == expected


def test_an_ambiguous_name_matches_nothing():
    assert match_names(["cam1"], ["left_cam1", "right_cam1", "cam11"]) == {}


def test_backgrounds_may_be_videos_or_images(tmp_path):
    write_video(write_folder(tmp_path, (2, 2, 2)) / "background" / "cam1.mp4", [numbered(7)] * 2)
    cv2.imwrite(str(tmp_path / "background" / "cam3.png"), numbered(9))
    frames = open_recording(tmp_path, settings()).site.backgrounds()
    assert [(frame.camera.name, number_of(frame)) for frame in frames] == [("cam1", 7), ("cam1", 7), ("cam3", 9)]


def test_masks_belong_to_a_camera_and_have_its_size(tmp_path):
    scene = write_folder(tmp_path, (2, 2)) / "scene"
    (scene / "Cam02").mkdir(parents=True)
    mask = np.tri(*SIZE[::-1], dtype=np.uint8)
    cv2.imwrite(str(scene / "Cam02" / "Table_occluder.png"), mask)
    site = open_recording(tmp_path, settings()).site
    assert (site.occluders("cam1"), site.occluders("cam2").tolist()) == (None, (mask > 0).tolist())
    cv2.imwrite(str(scene / "door.png"), mask[:20])
    with pytest.raises(InputError, match="which camera"):
        frames_of(tmp_path)
    with pytest.raises(InputError, match=r"door\.png is 64x20.*64x48"):
        frames_of(tmp_path, ["cam1"])


def test_reading_videos_imports_nothing_slow():
    script = (
        "import sys, pathlib; from actpose.formats.recording import open_recording, Settings;"
        "next(open_recording(pathlib.Path(sys.argv[1]), Settings()).frames());"
        "print(*{'rosbags', 'matplotlib', 'c3d'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, SAMPLE], text=True).strip() == ""


@pytest.mark.parametrize(("name", "count"), [("odd_files", 41), ("seated", 1704), ("shelf", 1505)])
def test_filmed_recordings_are_read_to_their_end(data, name, count):
    frames = frames_of(data / "real" / name)
    assert len(frames) == count
    assert frames[-1].sightings or frames[-1].picture.luma().shape[::-1] == frames[-1].camera.lens.size
