"""`actpose calibrate`, and `track` on recordings whose geometry is missing or wrong."""

import json
from dataclasses import replace

import made_bags
import numpy as np
import pytest
import scenes
from hypothesis import given, settings
from hypothesis import strategies as st
from made_files import SAMPLE, camera_from_world, in_other_world, knocked, run, sample_rig, write_toml
from scipy.spatial.transform import Rotation
from walks import RATE, WALK, write_keypoints

from actpose.calibration.bundle import normals
from actpose.calibration.estimate import Given, estimate
from actpose.calibration.matching import instants, match
from actpose.calibration.views import View
from actpose.calibration.watching import Watch
from actpose.formats.calibration import load_calibration
from actpose.formats.recording import open_recording
from actpose.formats.takes import read_take
from actpose.settings import Settings

TRUE_POSES = [np.linalg.inv(camera_from_world(own)) for own in sample_rig().values()]
LENSES = {
    name: {key: value for key, value in own.items() if key not in ("rotation", "translation")}
    for name, own in sample_rig().items()
}


def misfit(poses, true_poses):
    """The worst camera's degrees and metres after alignment, the scale, and the degrees between the two z axes."""
    poses, true_poses = np.array(poses), np.array(true_poses)
    turns = Rotation.from_matrix(true_poses[:, :3, :3] @ poses[:, :3, :3].swapaxes(1, 2))
    ours, true = (own[:, :3, 3] - own[:, :3, 3].mean(axis=0) for own in (poses, true_poses))
    ours = turns.mean().apply(ours)
    scale = (ours * true).sum() / (ours * ours).sum()
    degrees = np.degrees((turns * turns.mean().inv()).magnitude().max())
    tilt = np.degrees(np.arccos(min(turns.mean().as_matrix()[2, 2], 1)))
    return degrees, np.linalg.norm(scale * ours - true, axis=1).max(), scale, tilt


def calibrate(recording, folder, *options):
    result = run("calibrate", recording, "-o", folder / "found.toml", *options)
    assert result.exit_code == 0, result.output
    return load_calibration(folder / "found.toml", Settings()).cameras, result.output


def watch_of(camera, poses, random, start=0.0):
    watch = Watch()
    for frame, pose in enumerate(poses):
        watch.add(camera, start + frame / RATE, [scenes.sight(camera, pose, random, with_depths=True)])
    return watch


def test_two_people_give_poses_clocks_and_floor(tmp_path):
    write_keypoints(tmp_path, sample_rig(), {"cam2": 7, "cam3": 20}, (WALK, WALK[::-1] * (-1, -1, 1)))
    write_toml(tmp_path / "calibration.toml", LENSES | {"metadata": {"fps": RATE}})
    cameras, said = calibrate(tmp_path, tmp_path)
    degrees, metres, scale, tilt = misfit([own.world_from_camera for own in cameras], TRUE_POSES)
    assert (degrees < 0.2, metres < 0.015, tilt < 1) == (True, True, True)
    assert [own.time_offset for own in cameras] == pytest.approx([0, 7 / RATE, 20 / RATE, 0], abs=0.007)
    assert scale * cameras[0].world_from_camera[2, 3] == pytest.approx(TRUE_POSES[0][2, 3], abs=0.04)
    assert "Warning" not in said


@settings(max_examples=4, deadline=None)
@given(st.integers(2, 6), st.floats(-30, 30), st.integers(0, 1000))
def test_any_ring_is_found_whenever_its_cameras_were_started(count, offset, seed):
    random = np.random.default_rng(seed)
    angles, heights = random.uniform(0, 0.5, count) + np.arange(count), random.uniform(1, 2.8, count)
    ring = [scenes.camera_at(f"{a}", (5 * np.cos(a), 5 * np.sin(a), z)) for a, z in zip(angles, heights)]
    watches = {own.name: watch_of(own, WALK, random, offset * (own is ring[1])) for own in ring}
    unplaced = tuple(replace(own, world_from_camera=np.eye(4)) for own in ring)
    found = list(estimate(Given(unplaced, has_poses=False), watches).cameras.values())
    poses = [[own.corrected.world_from_camera for own in found], [own.world_from_camera for own in ring]]
    assert misfit(*poses)[0] < 1
    assert found[1].correction.offset - found[0].correction.offset == pytest.approx(offset, abs=0.01)


def test_the_gradient_is_that_of_the_cost():
    random, ring = np.random.default_rng(0), scenes.ring(3)
    views = [View.of(watch_of(own, WALK[:60], random), own, focal_doubt=0.1) for own in ring]
    views[1] = views[1].changed(np.array([2e-3, -3e-3, 4e-3, 0.01, 0.02, 0.01, 0.01, 0.01, 1, -1, 0.02]))
    matches = match(views, instants(views, 30), 0.3)
    at = normals(views, matches, noise=0.3)

    def cost(change):
        return normals([views[0], views[1].changed(change), views[2]], matches, 0.3, at.spreads).cost

    slopes = np.array([(cost(step) - cost(-step)) / 2e-4 for step in 1e-4 * np.diag(at.spreads[1])])
    np.testing.assert_allclose(at.gradient.reshape(3, -1)[1], slopes, atol=0.03 * np.abs(slopes).max())


def test_bare_videos_give_lenses_too_and_a_height_the_scale(tmp_path):
    for video in SAMPLE.glob("*.mp4"):
        (tmp_path / video.name).symlink_to(video)
    span = ("--set", "recording.start=5.5", "--set", "recording.end=13.5")
    cameras, _ = calibrate(tmp_path, tmp_path, "--height", 1.62, *span)
    degrees, metres, scale, tilt = misfit([own.world_from_camera for own in cameras], TRUE_POSES)
    assert (degrees < 1.5, metres < 0.15, abs(scale - 1) < 0.04, tilt < 1) == (True, True, True, True)
    focals = [own["matrix"][0][0] for own in sample_rig().values()]
    assert [own.matrix[0, 0] for own in cameras] == pytest.approx(focals, rel=0.05)


def test_too_little_is_said_and_unrelated_views_are_refused(tmp_path):
    write_keypoints(tmp_path, sample_rig())
    write_toml(tmp_path / "calibration.toml", LENSES | {"metadata": {"fps": RATE}})
    span = ("--set", "recording.start=1.5", "--set", "recording.end=3.5")
    assert "too little" in calibrate(tmp_path, tmp_path, *span)[1]
    for file in (tmp_path / "cam3_json").iterdir():
        file.write_text('{"people": []}')
    result = run("track", tmp_path, "-o", tmp_path / "out")
    assert (result.exit_code, "camera cam3, which saw nobody" in result.stderr) == (1, True)


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    return write_keypoints(tmp_path_factory.mktemp("walk"), sample_rig(), {"cam3": 6})


def tracked(walk, folder, rig, *options):
    """The notes, the cameras that were used, and the joints."""
    calibration = write_toml(folder / "given.toml", rig | {"metadata": {"fps": RATE}})
    result = run("track", walk, "--calibration", calibration, "-o", folder / "out", *options)
    assert result.exit_code == 0, result.output
    [motion] = read_take(folder / "out").motions.values()
    notes = json.loads((folder / "out" / "run.json").read_text())["notes"]
    return notes, load_calibration(folder / "out" / "calibration.toml", Settings()).cameras, motion


def test_a_right_calibration_is_used_as_it_is_and_in_silence(walk, tmp_path):
    rig = sample_rig()
    rig["cam3"]["time_offset"] = 6 / RATE
    notes, cameras, _ = tracked(walk, tmp_path, rig)
    assert notes == []
    np.testing.assert_allclose([own.world_from_camera for own in cameras], TRUE_POSES, atol=1e-9)


def test_a_wrong_clock_and_a_moved_camera_are_corrected_in_one_line(walk, tmp_path):
    [note], cameras, motion = tracked(walk, tmp_path, sample_rig() | {"cam2": knocked(sample_rig()["cam2"])})
    assert "cam2 has moved" in note
    assert "cam3 has a clock offset" in note
    assert cameras[2].time_offset == pytest.approx(6 / RATE, abs=0.005)
    np.testing.assert_allclose(cameras[0].world_from_camera, TRUE_POSES[0], atol=1e-9)
    true = WALK[np.rint(motion.times * RATE).astype(int)]
    assert np.linalg.norm(motion.positions - true, axis=2)[:, 3:].mean() < 0.03


def test_a_world_on_a_tilted_board_is_put_on_the_floor(walk, tmp_path):
    [note], _, motion = tracked(walk, tmp_path, in_other_world(sample_rig(), 1, 20), "--cameras", "cam1,cam2,cam4")
    assert "20 degrees off z" in note
    assert np.abs(motion.positions[..., 2] - WALK[-len(motion.times) :, :, 2])[:, 3:].mean() < 0.04


def test_two_cameras_that_nothing_reconciles_are_refused(tmp_path):
    rig = dict(list(sample_rig().items())[:2])
    write_keypoints(tmp_path, {"cam1": rig["cam1"]})
    write_keypoints(
        tmp_path, {"cam2": rig["cam2"]}, people=(np.random.default_rng(0).permutation(WALK)[:45].repeat(3, 0),)
    )
    write_toml(tmp_path / "calibration.toml", rig | {"metadata": {"fps": RATE}})
    result = run("track", tmp_path, "-o", tmp_path / "out")
    assert (result.exit_code, "contradict each other" in result.stderr) == (1, True)


def test_a_bag_whose_cameras_tf_does_not_join_is_there_to_be_calibrated(tmp_path):
    rig, black = sample_rig((64, 48)), np.zeros((48, 64, 3), np.uint8)
    images = [(t, f"/{name}/image_raw", made_bags.image(t, name, black)) for t in (0, 0.1) for name in rig]
    recording = open_recording(made_bags.write_bag(tmp_path, made_bags.latched(rig)[1:] + images), Settings())
    assert not recording.calibrated
    assert [frame.camera.lens.focal for frame in recording.frames()][:4] == [c["matrix"][0][0] for c in rig.values()]
