import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import motion
from scipy.spatial.transform import Rotation

from actpose.body.joints import BONES, JOINTS, mirrored
from actpose.body.kinematics import joint_orientations, joint_positions, link_frames, link_jacobians
from actpose.body.skeleton import HIGH, JOINT_LINKS, LINKS, LOW, PARAMETER_INDEX, SPREAD, USUAL
from actpose.pose.costs.limits import Limits
from actpose.pose.costs.term import total_costs
from actpose.pose.inverse_kinematics import fit_joints


@st.composite
def bodies(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    return np.clip(random.normal(USUAL, np.minimum(SPREAD, 2) * 0.7), LOW, HIGH)


@given(bodies())
def test_forward_kinematics_agrees_with_scipy(body):
    value = dict(zip(PARAMETER_INDEX, body))
    frames = {None: (np.zeros(3), Rotation.identity())}
    for link in LINKS:
        origin, turn = frames[link.parent]
        offset = np.array(link.offset, float) + sum(value[name] * np.array(way) for name, way in link.slides.items())
        x, y, z = (value.get(f"{link.name}.{axis}", 0) for axis in "xyz")
        own = Rotation.from_rotvec(link.rest) * Rotation.from_rotvec([x, y, 0]) * Rotation.from_rotvec([0, 0, z])
        frames[link.name] = origin + turn.apply(offset), turn * own
    np.testing.assert_allclose(joint_positions(body), [frames[name][0] for name in JOINTS], atol=1e-9)
    turns = Rotation.concatenate([frames[name][1] for name in JOINTS])
    assert (Rotation.from_quat(joint_orientations(body)) * turns.inv()).magnitude().max() < 1e-6


@given(bodies())
def test_jacobians_agree_with_finite_differences(body):
    steps = 1e-6 * np.eye(len(body))
    numeric = [(link_frames(body + step)[0] - link_frames(body - step)[0]) / 2e-6 for step in steps]
    np.testing.assert_allclose(link_jacobians(body)[1], np.moveaxis(numeric, 0, -1), atol=1e-6)


@given(bodies())
def test_fit_finds_the_joints_of_any_pose(body):
    target = link_frames(body)[0][JOINT_LINKS]
    assert np.linalg.norm(joint_positions(fit_joints(target[None])[0]) - target, axis=1).mean() < 0.02


def test_fit_follows_recorded_motion_with_one_size():
    poses = motion(slice(0, None, 10))
    fitted = np.array([joint_positions(body) for body in fit_joints(poses)])
    assert np.linalg.norm(fitted - poses, axis=2).mean() < 0.015
    thigh = np.linalg.norm(np.diff(fitted[:, BONES[9]], axis=1), axis=2)
    assert np.ptp(thigh) < 1e-3


def test_fit_leaves_out_frames_without_a_trunk_and_poses_missing_limbs():
    poses = motion(slice(0, 2))
    poses[0, JOINTS.index("left_hip")] = poses[1, JOINTS.index("left_wrist")] = np.nan
    without_trunk, without_wrist = fit_joints(poses)
    assert np.isnan(without_trunk).all()
    assert np.isfinite(without_wrist).all()


@pytest.mark.parametrize(("name", "allowed"), [("left_knee.y", 1.0), ("right_elbow.y", -1.0)])
def test_hinges_bend_one_way(name, allowed):
    body = USUAL.copy()
    body[PARAMETER_INDEX[name]] = allowed
    assert total_costs([Limits()], body) == 0
    body[PARAMETER_INDEX[name]] = -allowed
    assert total_costs([Limits()], body) > 100


def test_mirroring_swaps_sides_only():
    assert [JOINTS[index] for index in mirrored(JOINTS)[2:5]] == ["head", "right_shoulder", "right_elbow"]
