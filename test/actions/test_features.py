import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from actpose.actions import relations, windows
from actpose.actions.poses import flat_pose
from actpose.actions.relations import KINDS, mirror
from actpose.actions.ticks import resample
from actpose.body.joints import JOINTS, KEYPOINTS
from actpose.cameras.camera import Camera
from actpose.cameras.lens import Lens
from actpose.records import Sighting
from actpose.training.features import WINDOWS_3D, draw_relations

seeds = st.integers(0, 2**31)
POOL = draw_relations(JOINTS, KINDS, 64, relations.FLOOR, False, np.random.default_rng(0))


def measure(poses, *others):
    return relations.measure(poses, np.zeros(len(poses)), *others)


@given(seeds)
def test_the_five_relations_are_equations_5_to_9(seed):
    poses = np.random.default_rng(seed).normal(size=(4, 15, 3))
    j, a, b, c = 5, 7, 10, 2
    values = measure(poses, np.array([[kind, j, a, b, c, 2] for kind in range(5)]), 3, False)[0]
    now, then, velocity = poses[3, j], poses[1], 6 * (poses[3, j] - poses[2, j])
    along, normal = then[a] - then[b], np.cross(then[a] - then[b], then[c] - then[b])
    along, normal = along / np.linalg.norm(along), normal / np.linalg.norm(normal)
    offset = now - then[c]
    expected = [np.linalg.norm(now - then[a]), offset @ normal, offset @ along, velocity @ along, velocity @ normal]
    assert values / values[0] == pytest.approx(np.array(expected) / expected[0], abs=1e-4)


@given(seeds, st.floats(0, 360), st.floats(0.5, 1.5))
def test_relations_ignore_heading_place_and_size(seed, heading, size):
    poses = np.random.default_rng(seed).normal(size=(20, 15, 3))
    moved = size * poses @ Rotation.from_euler("z", heading, degrees=True).as_matrix() + (40, -7, 0)
    assert measure(moved, POOL, 12, False) == pytest.approx(measure(poses, POOL, 12, False), abs=1e-3)


def test_a_hidden_joint_blanks_its_own_relations_only():
    poses = np.random.default_rng(0).normal(size=(20, 15, 3))
    poses[:, 8] = np.nan
    points = np.where(POOL[:, :1] == relations.DISTANCE, POOL[:, [1, 2, 2, 2]], POOL[:, 1:5])
    points = np.where(POOL[:, :1] == relations.VELOCITY, POOL[:, [1, 2, 3, 3]], points)
    assert (np.isnan(measure(poses, POOL, 19, False)[0]) == (points == 8).any(axis=1)).all()


@given(seeds)
def test_a_mirror_image_gives_the_same_responses(seed):
    poses = np.random.default_rng(seed).normal(0, 0.3, size=(50, 15, 3))
    one, other = (
        windows.summarise(
            relations.measure_sides(own, np.zeros(50), POOL, 0, False, True), np.array([30, 49]), WINDOWS_3D
        )
        for own in (poses, mirror(poses))
    )
    assert (one == other).all()


@given(seeds, st.integers(8, 29))
def test_window_statistics_match_numpy(seed, row):
    values = np.random.default_rng(seed).uniform(-0.3, 0.3, (30, 40)).astype(np.float32)
    values[row - 3, :5] = np.nan
    own = values[max(row - 11, 0) : row - 1]
    centred = np.nan_to_num(own - np.nanmean(own, axis=0))
    beside, squares = np.roll(centred, -1, axis=1), (centred**2 + 0.03**2).sum(axis=0)
    norms, half = np.sqrt(squares * np.roll(squares, -1)), len(own) // 2
    expected = [
        128 + 60 * np.nanmean(own, axis=0),
        128 + 60 * np.nanmin(own, axis=0),
        128 + 60 * np.nanmax(own, axis=0),
        1 + 100 * (np.nanmax(own, axis=0) - np.nanmin(own, axis=0)),
        1 + 400 * np.nanmean(np.abs(np.diff(own, axis=0)), axis=0),
        128 + 100 * (np.nanmean(own[half:], axis=0) - np.nanmean(own[:half], axis=0)),
        128 + 120 * (centred * beside).sum(axis=0) / norms,
        128 + 120 * (centred[:-1] * beside[1:] - centred[1:] * beside[:-1]).sum(axis=0) / norms,
        128 + 60 * (beside[centred.argmax(axis=0), np.arange(40)] + np.roll(np.nanmean(own, axis=0), -1)),
    ]
    got = windows.summarise(values[None], np.array([row]), np.array([[statistic, 2, 12] for statistic in range(9)]))
    assert got.reshape(9, 40) + 0.5 == pytest.approx(np.clip(expected, 1, 255), abs=0.51)


def test_a_window_without_values_is_missing():
    values = np.full((1, 60, 8), np.nan, np.float32)
    assert not windows.summarise(values, np.array([0, 59]), WINDOWS_3D).any()


@given(seeds)
def test_resampling_is_linear_interpolation(seed):
    rng = np.random.default_rng(seed)
    times, poses, at = rng.uniform(0.1, 0.3, 9).cumsum(), rng.normal(size=(9, 15, 3)), rng.uniform(-1, 3, 20)
    assert resample(times, poses, at)[:, 4, 1] == pytest.approx(np.interp(at, times, poses[:, 4, 1]), abs=0.05)


@given(st.floats(0, 360), st.floats(-15, 15))
def test_a_flat_pose_does_not_depend_on_how_the_camera_is_turned(roll, pan):
    points = np.random.default_rng(0).uniform((3.8, -0.3, 0.2), (4.2, 0.3, 1.7), (len(KEYPOINTS), 3))
    level = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 1.2], [0, 0, 0, 1.0]])
    turned = level.copy()
    turned[:3, :3] = level[:3, :3] @ Rotation.from_euler("zy", (roll, pan), degrees=True).as_matrix()
    cameras = [Camera("a", Lens.usual((640, 480)), pose) for pose in (level, turned)]
    one, other = (flat_pose(Sighting(camera.project(points), np.ones(17)), camera) for camera in cameras)
    assert other == pytest.approx(one, abs=2e-3)
