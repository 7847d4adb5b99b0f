"""The live estimate, fed with the keypoints of an ideal detector."""

from concurrent.futures import wait
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import scenes
from walks import RATE, WALK

from actpose.calibration.live import LiveGeometry
from actpose.errors import InputError
from actpose.formats.calibration import read_calibration
from actpose.records import Frame, FrameSet, Observations, View
from actpose.settings import Settings, load_settings

TO_AND_FRO = np.concatenate([WALK, WALK[::-1]] * 3)


def feed(live, true, told, seconds, delays={}):  # noqa: B006
    """The last frames, as corrected. The solver is waited for, so that no test depends on its speed."""
    random = np.random.default_rng(0)
    for index in range(seconds * RATE):
        frames = []
        for own, camera in zip(true, told):
            late = delays.get(own.name, 0) - round(live.offsets[own.name] * RATE)
            seen = scenes.sight(own, TO_AND_FRO[max(index - late, 0)], random, with_depths=True)
            frames.append(Frame(camera, index / RATE, sightings=(seen,)))
        corrected = live.corrected(FrameSet(index / RATE, tuple(frames)))
        live.observe(Observations(corrected.stamp, tuple(View(one.camera, one.sightings) for one in corrected.frames)))
        wait(filter(None, [live._job]))
    return corrected.frames


def unplaced(cameras, settings):
    live = LiveGeometry([camera.name for camera in cameras], settings)
    for camera in cameras:
        live.declare(camera.name, has_pose=False)
    return closing(live), [replace(camera, world_from_camera=np.eye(4)) for camera in cameras]


@pytest.mark.parametrize(("seconds", "tolerance"), [(1, 0.6), (9, 0.25)])
def test_a_lone_webcam_is_placed_at_once_and_settles(seconds, tolerance):
    true = scenes.ring(1)
    opened, told = unplaced(true, Settings())
    with opened as live:
        [frame] = feed(live, true, told, seconds)
    assert frame.camera.centre[2] == pytest.approx(2.2, abs=tolerance)
    is_well, _, values = live.status("cam0")
    assert is_well
    assert values["height_m"] == frame.camera.centre[2]


def test_cameras_without_poses_calibrate_themselves_and_save(tmp_path):
    true = scenes.ring(3)
    opened, told = unplaced(true, load_settings(changes={"cameras.save_to": str(tmp_path / "rig.toml")}))
    with opened as live:
        assert len(feed(live, true, told, 1)) == 1
        assert not live.status("cam1")[0]
        with pytest.raises(InputError, match="not calibrated yet"):
            live.save(tmp_path / "early.toml")
        assert len(feed(live, true, told, 11)) == 3
    first, second, third = read_calibration(tmp_path / "rig.toml", Settings())
    ratio = np.linalg.norm(first.centre - third.centre) / np.linalg.norm(first.centre - second.centre)
    assert ratio == pytest.approx(2**0.5, abs=0.01)
    assert live.status("cam1")[2]["doubt_deg"] < 2


def test_a_knocked_camera_and_a_late_one_are_corrected_and_the_others_left_alone():
    true = scenes.ring(4)
    told = [true[0], scenes.camera_at("cam1", true[1].centre, target=(0.3, 0, 0.7)), *true[2:]]
    with closing(LiveGeometry([camera.name for camera in true], Settings())) as live:
        frames = feed(live, true, told, 35, {"cam3": 3})
    assert live.offsets == pytest.approx({"cam0": 0, "cam1": 0, "cam2": 0, "cam3": 3 / RATE}, abs=0.005)
    for frame, right, tolerance in zip(frames, true, (1e-9, 0.045, 1e-9, 1e-9)):
        np.testing.assert_allclose(frame.camera.world_from_camera, right.world_from_camera, atol=tolerance)
    assert ["corrected" in live.status(camera.name)[1] for camera in true] == [False, True, False, True]
    assert len(live.notes) == 1


def test_a_rig_goes_on_refining_its_clocks_and_keeps_its_world():
    true = scenes.ring(2)
    opened, told = unplaced(true, Settings())
    with opened as live:
        first, _ = feed(live, true, told, 22, {"cam1": 3})
    assert live.revision > len(true) + 2
    assert live.offsets["cam1"] - live.offsets["cam0"] == pytest.approx(3 / RATE, abs=0.01)
    np.testing.assert_allclose(first.camera.centre, (0, 0, 2.2), atol=0.2)


def test_a_body_frame_is_corrected_within_two_seconds():
    [true] = scenes.ring(1)
    pose = true.world_from_camera[:, [2, 0, 1, 3]] * (1, -1, -1, 1)
    with closing(LiveGeometry([true.name], Settings())) as live:
        [frame] = feed(live, [true], [replace(true, world_from_camera=pose)], 2)
    np.testing.assert_allclose(frame.camera.world_from_camera, true.world_from_camera, atol=1e-9)
