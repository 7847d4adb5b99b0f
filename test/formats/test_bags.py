import numpy as np
import pytest
from made_bags import KINDS, camera_info, image, latched, tf, transform, write_bag
from made_files import SIZE, camera_from_world, number_of, numbered, sample_rig, settings, write_toml

from actpose.errors import InputError
from actpose.formats.recording import open_recording
from actpose.formats.space import rigid

RIG = dict(list(sample_rig(SIZE).items())[:2])
POSES = {name: np.linalg.inv(camera_from_world(own)) for name, own in RIG.items()}


def filmed(count, names=tuple(RIG), rate=10, topic="/{}/image_raw", delays=(0.01, 0.25)):
    """The second camera's images reach the recorder late."""
    return [
        (index / rate + delay, topic.format(name), image(index / rate, name, numbered(index), "compressed" in topic))
        for index in range(count)
        for name, delay in zip(names, delays)
    ]


def opened(folder, entries, kind="sqlite3", calibration=None, cameras=None, **changes):
    path = write_bag(folder, sorted(entries, key=lambda entry: entry[0]), kind)
    return open_recording(path, settings(**changes), calibration, cameras)


def summary(recording):
    return sorted((frame.stamp, frame.camera.name, number_of(frame)) for frame in recording.frames())


def expected(numbers, names=tuple(RIG), rate=10):
    return [(index / rate, name, index % 50) for index in numbers for name in names]


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_bag_gives_the_same_frames_in_stamp_order(tmp_path, kind):
    recording = opened(tmp_path, latched(RIG) + filmed(15), kind)
    assert summary(recording) == expected(range(15))
    stamps = [frame.stamp for frame in recording.frames()]
    assert stamps == sorted(stamps)
    assert {id(frame.camera) for frame in recording.frames()} == set(map(id, recording.cameras))
    for camera in recording.cameras:
        np.testing.assert_allclose(camera.world_from_camera, POSES[camera.name], atol=1e-9)
        np.testing.assert_allclose(camera.lens.matrix, RIG[camera.name]["matrix"])


@pytest.mark.parametrize("kind", ["sqlite3", "split", "ros1"])
def test_a_start_in_the_middle_still_sees_latched_data(tmp_path, kind):
    recording = opened(tmp_path, latched(RIG) + filmed(60, rate=2), kind, start=25, end=27)
    assert summary(recording) == expected(range(50, 54), rate=2)
    np.testing.assert_allclose(recording.cameras[1].world_from_camera, POSES["cam2"], atol=1e-9)


def test_a_camera_that_dies_stops_nothing(tmp_path):
    entries = [entry for entry in filmed(40) if "cam1" in entry[1] or entry[0] < 0.7]
    assert summary(opened(tmp_path, latched(RIG) + entries)) == sorted(
        expected(range(40), ["cam1"]) + expected(range(5), ["cam2"])
    )


@pytest.mark.parametrize("start", [0, 15])
def test_a_camera_on_a_robot_has_its_pose_at_the_images_stamp_in_odom(tmp_path, start):
    entries = [(0, "/tf_static", tf(transform(0, "base", "cam1", POSES["cam1"]))), latched(RIG)[1]]
    for time in np.arange(0, 20.5, 0.33):
        links = (
            transform(time, "odom", "base", rigid(np.eye(3), (time, 0, 0))),
            transform(time, "map", "odom", POSES["cam2"]),
        )
        entries.append((time + 0.3, "/tf", tf(*links)))
    recording = opened(tmp_path, entries + filmed(100, ["cam1"], rate=5), start=start)
    frames = list(recording.frames())
    assert (len(frames), recording.moving) == (100 - 5 * start, {"cam1"})
    for frame in frames:
        np.testing.assert_allclose(frame.camera.centre, POSES["cam1"][:3, 3] + (frame.stamp, 0, 0), atol=1e-5)


def test_a_static_pose_that_is_corrected_counts_from_then_on(tmp_path):
    correction = (0.55, "/tf_static", tf(transform(0.55, "world", "cam1", POSES["cam2"])))
    frames = opened(tmp_path, [*latched(RIG), correction, *filmed(10, ["cam1"])]).frames()
    assert [np.allclose(frame.camera.world_from_camera, POSES["cam2"]) for frame in frames] == [False] * 6 + [True] * 4


def test_other_streams_of_a_camera_are_passed_over(tmp_path, caplog):
    depth = image(0, "cam1", numbered(0))
    depth.encoding = "16UC1"
    others = (
        filmed(3, topic="/{}/image_rect") + filmed(3, ["cam1"], topic="/{}/overlay") + [(0, "/cam1/depth/image", depth)]
    )
    recording = opened(tmp_path, latched(RIG) + filmed(3, topic="/{}/image_raw/compressed") + others)
    assert summary(recording) == expected(range(3))
    assert recording.cameras[0].lens.distortion.any()
    assert "cam1/overlay" in caplog.text
    exact = open_recording(tmp_path / "sqlite3", settings(), cameras=["/cam1/image_rect"])
    assert not exact.cameras[0].lens.distortion.any()


def test_camera_info_is_found_by_its_frame_and_a_topic_may_be_named(tmp_path):
    infos = [(0, f"/lenses/of_{name}", camera_info(name, own)) for name, own in RIG.items()]
    recording = opened(
        tmp_path, latched(RIG)[:1] + infos + filmed(2, topic="/rgb_{}"), **{"ros.topics": "door=/rgb_cam2"}
    )
    focals = {camera.name: camera.lens.focal for camera in recording.cameras}
    assert focals == {"rgb_cam1": RIG["cam1"]["matrix"][0][0], "door": RIG["cam2"]["matrix"][0][0]}


def test_an_uncalibrated_camera_is_named_and_the_others_go_on(tmp_path, caplog):
    entries = [*latched(RIG)[:2], (0, "/cam2/camera_info", camera_info("cam2", RIG["cam2"], k=np.zeros(9)))]
    assert summary(opened(tmp_path, entries + filmed(2))) == expected(range(2), ["cam1"])
    assert "no calibrated CameraInfo for cam2" in caplog.text


def test_a_raw_lens_from_a_file_is_not_applied_to_rectified_images(tmp_path):
    with pytest.raises(InputError, match="image_rect is rectified, but the calibration file describes the raw lens"):
        opened(tmp_path, filmed(2, topic="/{}/image_rect"), calibration=write_toml(tmp_path / "rig.toml", RIG))


def test_a_calibration_file_stands_in_for_camera_info_and_tf(tmp_path):
    recording = opened(tmp_path, filmed(2), calibration=write_toml(tmp_path / "rig.toml", RIG))
    np.testing.assert_allclose(recording.cameras[1].world_from_camera, POSES["cam2"], atol=1e-9)


def test_a_lone_camera_without_tf_keeps_its_lens(tmp_path):
    recording = opened(tmp_path, latched(RIG)[1:] + filmed(2, ["cam1"]))
    assert (recording.calibrated, recording.cameras[0].lens.focal) == (False, RIG["cam1"]["matrix"][0][0])


def test_zero_stamps_fall_back_on_the_time_of_recording(tmp_path):
    entries = [(index / 10, "/cam1/image_raw", image(None, "cam1", numbered(index))) for index in range(3)]
    assert summary(opened(tmp_path, latched(RIG) + entries)) == expected(range(3), ["cam1"])


@pytest.mark.parametrize(
    ("entries", "cameras", "cause"),
    [
        (latched(RIG), None, "no Image or CompressedImage topic, only .*/tf_static"),
        (latched(RIG) + filmed(2), ["left"], "choose from cam1, cam2"),
        (filmed(2), None, "CameraInfo for cam1, cam2: give --calibration"),
        (latched(RIG)[1:] + filmed(2), None, r"TF does not join .*cam1, cam2.*--calibration"),
        (latched(RIG) + filmed(2, delays=(0, 100)), None, "clock of camera cam. is 100.0 s off"),
        (
            [(0, topic, camera_info("cam1", RIG["cam1"])) for topic in ("/a", "/b")] + filmed(2, ["cam1"]),
            None,
            "may belong to /a, /b",
        ),
    ],
)
def test_what_is_missing_or_ambiguous_is_listed(tmp_path, entries, cameras, cause):
    with pytest.raises(InputError, match=cause):
        opened(tmp_path, entries, cameras=cameras)


@pytest.mark.parametrize("kind", ["sqlite3", "mcap", "zstd_file", "ros1"])
def test_a_cut_off_bag_gets_one_line(tmp_path, kind):
    path = write_bag(tmp_path, sorted(latched(RIG) + filmed(15), key=lambda entry: entry[0]), kind)
    file = next(path.glob(f"{kind}*"), path)
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with pytest.raises(InputError, match=f"^[^\n]*{kind}[^\n]*cut off[^\n]*$"):
        summary(open_recording(path, settings()))
