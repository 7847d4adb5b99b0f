import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import WALKING, motion, problem_of

from actpose.body.kinematics import link_frames
from actpose.body.skeleton import POSE_COUNT, POSTURE
from actpose.errors import InputError
from actpose.formats.model import load_model
from actpose.pose.gaussian import Gaussian, solve_positive
from actpose.pose.inverse_kinematics import fit_joints
from actpose.pose.manifolds import from_arrays
from actpose.pose.postures import PostureLibrary
from actpose.pose.smoothing import smoothed
from actpose.pose.solvers import annealing
from actpose.pose.solvers.particles import Particles
from actpose.pose.tracks.filter import BodyFilter
from actpose.records import Motion
from actpose.settings import Settings

seeds = st.integers(0, 2**32).map(np.random.default_rng)


@pytest.fixture(scope="module")
def walk():
    return fit_joints(motion(WALKING))


@given(seeds)
def test_solving_agrees_with_numpy(random):
    root, vector = random.normal(size=(20, 9)), random.normal(size=9)
    np.testing.assert_allclose(solve_positive(root.T @ root, vector), np.linalg.solve(root.T @ root, vector), atol=1e-9)


def test_selection_keeps_particles_in_proportion_to_their_weights():
    random, weights = np.random.default_rng(0), np.array([1.0, 0.5, 0.1, 0.0])
    parents = np.concatenate([annealing.select(weights, random) for _ in range(4000)])
    np.testing.assert_allclose(np.bincount(parents, minlength=4) / len(parents), weights / weights.sum(), atol=0.01)


def test_mutation_has_a_share_of_each_groups_own_covariance():
    random, covariance = np.random.default_rng(0), np.array([[4.0, 1.5], [1.5, 1.0]])
    groups = np.array([0, 2] * 10000 + [1])
    states = random.multivariate_normal([0, 0], covariance, len(groups)) * np.where(groups == 2, 0.1, 1)[:, None]
    moved = states.copy()
    annealing.mutate(moved, random.standard_normal(states.shape), groups, 0, 2)
    np.testing.assert_allclose(np.cov((moved - states)[groups == 0].T), 0.4 * covariance, rtol=0.08)
    np.testing.assert_allclose(np.cov((moved - states)[groups == 2].T), 0.004 * covariance, rtol=0.08)
    assert np.abs(moved - states)[-1].max() < 0.05


def test_the_walking_manifold_holds_an_unseen_walk_better_than_the_sitting_one(walk):
    actions, manifolds = from_arrays(load_model().manifolds)

    def loss(action):
        which = np.full(len(walk), actions.index(action))
        return np.abs(manifolds.restore(which, manifolds.embed(which, walk[:, POSTURE])) - walk[:, POSTURE]).mean()

    assert loss("walk") < min(0.15, loss("sit"))


def test_annealed_particles_find_a_stride_from_half_a_step_before(walk):
    target, start = link_frames(walk[30])[0], np.concatenate([walk[30, :4], walk[15, 4:]])

    def energies(poses):
        bodies = np.hstack([poses, np.tile(start[POSE_COUNT:], (len(poses), 1))])
        return np.array([np.linalg.norm(link_frames(body)[0] - target, axis=1).mean() for body in bodies])

    problem, found = problem_of(start, PostureLibrary(from_arrays(load_model().manifolds)[1])), []
    for seed in range(9):
        particles = Particles(Settings().pose, seed=seed)
        particles.anneal_on_manifolds(energies, problem)
        found.append(particles.anneal_in_full(energies, problem)[:POSE_COUNT])
    left = energies(np.array(found)) / energies(start[None, :POSE_COUNT])
    assert np.median(left) < 0.65
    assert left.max() < 0.75


def test_damaged_manifolds_are_refused():
    arrays = dict(load_model().manifolds)
    arrays["restore_weights"] = arrays["restore_weights"][:, :-1]
    with pytest.raises(InputError, match="damaged"):
        from_arrays(arrays)


@pytest.mark.parametrize("fps", [10, 60])
def test_the_filter_learns_a_velocity_at_any_frame_rate(walk, fps):
    belief, sure = BodyFilter(walk[0]), 1e6 * np.eye(walk.shape[1])
    for frame in range(fps):
        belief.predict(1 / fps)
        belief.correct(belief.belief(), Gaussian(walk[0] + np.eye(walk.shape[1])[0] * 1.2 * (frame + 1) / fps, sure))
    np.testing.assert_allclose(belief.joint_velocities[0], [1.2, 0, 0], atol=0.15)


@given(seeds)
def test_smoothing_keeps_a_parabola_and_lessens_noise(random):
    times = np.cumsum(random.uniform(0.02, 0.05, 60))
    clean = np.broadcast_to((times**2 - times)[:, None, None], (60, 15, 3))
    np.testing.assert_allclose(smoothed(Motion(times, clean)).positions, clean, atol=1e-3)
    assert np.std(smoothed(Motion(times, random.normal(clean, 0.01))).positions - clean) < 0.007
