import sqlite3
from contextlib import closing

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


def noisy(entries):
    """Images that do not shrink to nothing when they are compressed."""
    random = np.random.default_rng(0)
    for _, _, message in entries:
        message.data = message.data + random.integers(0, 3, len(message.data), np.uint8)
    return entries


@pytest.mark.parametrize("kind", ["sqlite3", "mcap", "mcap_zstd", "zstd_file", "zstd_message", "ros1", "ros1_lz4"])
@pytest.mark.parametrize("zeros", [0, 5000])
def test_all_that_is_whole_of_a_cut_off_bag_is_read(tmp_path, caplog, kind, zeros):
    path = write_bag(tmp_path, latched(RIG) + noisy(filmed(150, ["cam1"])), kind)
    file = next(path.glob(f"{kind}*"), path)
    file.write_bytes(file.read_bytes()[: int(0.7 * file.stat().st_size)] + bytes(zeros))
    found = summary(open_recording(path, settings()))[:-1]
    assert len(found) > 85 and found == expected(range(len(found)), ["cam1"])
    assert "cut off" in caplog.text


def test_a_bag_with_no_whole_message_gets_one_line(tmp_path):
    (tmp_path / "a.mcap").write_bytes(b"")
    with pytest.raises(InputError, match=r"^[^\n]*a\.mcap[^\n]*cut off[^\n]*$"):
        open_recording(tmp_path / "a.mcap", settings())


def test_messages_that_are_still_in_sqlites_log_are_read(tmp_path):
    file = next(write_bag(tmp_path, latched(RIG) + filmed(5, ["cam1"])).glob("*.db3"))
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        rows = database.execute("SELECT * FROM messages").fetchall()
        database.executescript("DELETE FROM messages; PRAGMA journal_mode = WAL")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        assert summary(open_recording(file, settings())) == expected(range(5), ["cam1"])


@pytest.mark.parametrize("kind", ["split", "zstd_file", "zstd_message"])
@pytest.mark.parametrize("metadata", ["", "{[", "relative_file_paths: [part0.mcap, renamed.db3]", "\0\0"])
def test_metadata_need_not_be_right(tmp_path, kind, metadata):
    path = write_bag(tmp_path, sorted(latched(RIG) + filmed(15), key=lambda entry: entry[0]), kind)
    (path / "metadata.yaml").write_text(metadata.replace("part0", "part_0"))
    for number in range(2 * (kind == "split")):
        (path / f"part{number}.mcap").rename(path / f"part_{number}.mcap")
    assert summary(open_recording(path, settings())) == expected(range(15))


@pytest.mark.parametrize(
    ("topic", "damage", "cause"),
    [
        ("/{}/image_raw", lambda own: {"data": own.data[: 2 * len(own.data) // 3], "step": 2 * own.width}, "too few"),
        ("/{}/image_raw", lambda own: {"data": np.resize(own.data, 4 * 64 * 48), "step": 4 * own.width}, "too many"),
        ("/{}/image_raw", lambda own: {"data": np.resize(own.data, 4 * 64 * 48)}, "too many"),
        ("/{}/image_raw", lambda own: {"encoding": "odd"}, "odd"),
        ("/{}/image_raw/compressed", lambda own: {"data": own.data[:200]}, "damaged"),
    ],
)
def test_bad_images_are_left_out_and_counted(tmp_path, caplog, topic, damage, cause):
    entries = filmed(6, ["cam1"], topic=topic)
    for index in (0, 3):
        vars(entries[index][2]).update(damage(entries[index][2]))
    assert summary(opened(tmp_path, latched(RIG) + entries)) == expected([1, 2, 4, 5], ["cam1"])
    [line] = caplog.messages
    assert line.startswith("2 images") and "/cam1/image_raw" in line and cause in line


def test_a_pose_is_looked_up_on_the_common_clock(tmp_path):
    entries = [(0, "/tf_static", tf(transform(0, "base", "cam1", POSES["cam1"]))), latched(RIG)[1]]
    entries += [
        (t, "/tf", tf(transform(t, "odom", "base", rigid(np.eye(3), (t, 0, 0))))) for t in np.arange(-1, 2, 0.1)
    ]
    for frame in opened(tmp_path, entries + filmed(5, ["cam1"]), **{"cameras.offsets": "cam1=0.3"}).frames():
        assert frame.camera.centre[0] - POSES["cam1"][0, 3] == pytest.approx(frame.stamp - 0.3, abs=1e-5)
