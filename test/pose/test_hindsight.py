"""The fit of a whole motion."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import FPS, WALKING, Room, motion, ring, swapped

from actpose.body.joints import BONES, KEYPOINTS
from actpose.body.skeleton import LENGTHS, POSE, POSE_COUNT
from actpose.pose.gaussian import Gaussian
from actpose.pose.hindsight import whole
from actpose.pose.hindsight.chain import FREE, Chain
from actpose.pose.tracks.history import History
from actpose.records import Motion

LIMBS = [bone for bone in BONES if min(bone) > 2]


@settings(max_examples=10)
@given(st.integers(0, 2**32).map(np.random.default_rng), st.integers(3, 6))
def test_a_chain_gives_the_least_squares_solution(random, frames):
    lengths = FREE.stop - POSE_COUNT
    chain, unknowns = Chain(frames), frames * POSE_COUNT + lengths
    prior = Gaussian(random.normal(size=lengths), 4 * np.eye(lengths))
    # The damping of the poses and the prior on the lengths come first.
    rows = [np.diag([1.0] * (unknowns - lengths) + [2.0] * lengths)]
    targets = [np.concatenate([np.zeros(unknowns - lengths), 2 * prior.mean])]
    for reach in (1, 2, 3):
        errors = random.normal(size=(frames - reach + 1, 20))
        slopes = random.normal(size=(reach, *errors.shape, FREE.stop))
        chain.add(errors, slopes)
        for first, own in enumerate(errors):
            dense = np.zeros((len(own), unknowns))
            dense[:, first * POSE_COUNT :][:, : reach * POSE_COUNT] = np.hstack(slopes[:, first, :, POSE])
            dense[:, -lengths:] = slopes[:, first, :, LENGTHS].sum(axis=0)
            rows.append(dense)
            targets.append(-own)

    step = chain.solve(prior)
    expected = np.linalg.lstsq(np.vstack(rows), np.concatenate(targets), rcond=None)[0]
    np.testing.assert_allclose(np.concatenate([step.poses.ravel(), step.lengths.mean]), expected, atol=1e-8)


def live_and_revised(poses, cameras, **sensing):
    """The positions in the frames that have somebody, and the true ones."""
    room = Room()
    room.estimator.history = history = History()
    results = room.watch(cameras, poses, with_depths=True, **sensing)
    frames = np.flatnonzero([len(skeletons) for skeletons in results])
    assert {results[frame][0].person for frame in frames} == {0}
    live = np.array([results[frame][0].positions for frame in frames])
    return live, history.revised(0, Motion(np.round(frames / FPS, 4), live)).positions, poses[frames]


def errors(positions, true):
    return np.linalg.norm(positions - true, axis=2)[:, 3:].mean(axis=1)


def limb_lengths(positions):
    return np.array([np.linalg.norm(positions[:, a] - positions[:, b], axis=1) for a, b in LIMBS])


def test_a_child_stays_a_child():
    _, revised, true = live_and_revised(motion(WALKING, scale=0.7), ring(1))
    assert limb_lengths(revised).mean() == pytest.approx(limb_lengths(true).mean(), rel=0.08)


def test_one_camera_gains_and_the_body_has_one_size():
    live, revised, true = live_and_revised(motion(WALKING), ring(1), noise_px=2.0)
    assert errors(revised, true).mean() < 0.95 * errors(live, true).mean()
    assert np.ptp(limb_lengths(revised), axis=1).max() < 1e-6 < np.ptp(limb_lengths(live), axis=1).min()


def test_stretches_join_without_a_seam(monkeypatch):
    _, at_once, _ = live_and_revised(motion(slice(170, 290)), ring(2))
    monkeypatch.setattr(whole, "_STRETCH", 50)
    monkeypatch.setattr(whole, "_OVERLAP", 20)
    _, in_stretches, _ = live_and_revised(motion(slice(170, 290)), ring(2))
    np.testing.assert_allclose(in_stretches, at_once, atol=0.01)
    assert np.ptp(limb_lengths(in_stretches), axis=1).max() < 1e-6


def test_a_gap_is_filled_from_both_sides():
    def hide(frame, _camera, sighting):
        return None if 25 <= frame < 37 else sighting

    live, revised, true = live_and_revised(motion(WALKING), ring(3), spoil=hide)
    assert errors(revised, true).max() < 0.5 * errors(live, true).max()


def test_a_start_the_wrong_way_round_is_turned():
    def mirror(frame, _camera, sighting):
        return swapped(sighting, list(range(len(KEYPOINTS)))) if frame < 6 else sighting

    live, revised, true = live_and_revised(motion(WALKING), ring(1), spoil=mirror)
    assert errors(live, true)[:10].min() > 0.2
    assert errors(revised, true).max() < 0.12


@pytest.mark.parametrize("frames", [1, 2, 3])
def test_the_shortest_tracks_are_kept(frames):
    live, revised, _ = live_and_revised(motion(WALKING)[:frames], ring(3))
    np.testing.assert_allclose(revised, live, atol=0.05)
