"""The sampler, on targets whose answers are known."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import camera_at
from scipy import stats

from actpose.body import painting
from actpose.body.joints import JOINTS, mirrored
from actpose.body.kinematics import joint_positions as joints_of
from actpose.body.kinematics import link_frames
from actpose.body.raster import from_bit_rows
from actpose.body.skeleton import GIRTHS, HEADING, HIGH, LOW, PARAMETER_INDEX, POSE_COUNT, POSTURE, USUAL
from actpose.cues.components.patch import window_on
from actpose.pose.costs.collision import Collision
from actpose.pose.costs.colour import Palette, colour_term
from actpose.pose.costs.heading import Heading
from actpose.pose.costs.posture import Mixture
from actpose.pose.costs.term import total_costs
from actpose.pose.gaussian import Gaussian
from actpose.pose.solvers.mcmc import chain
from actpose.pose.solvers.mcmc.clusters import Clusters, best_path, cluster
from actpose.pose.solvers.mcmc.dynamics import BASIS, motion_from
from actpose.pose.solvers.mcmc.jumps import flip_limb, jump_to_map, maps_of
from actpose.records.components import COLUMNS, MAPS, PANS, ROWS, PersonWindow

NAMES = list(PARAMETER_INDEX)
CAMERA = camera_at("cam", (3.0, 0.0, 1.6))
LEFT_LIMBS = [index for index, name in enumerate(NAMES) if name.startswith("left") and "clavicle" not in name]


def state_with(**changes):
    state = USUAL.copy()
    for name, value in {"z": 0.86, **changes}.items():
        state[NAMES.index(name.replace("__", "."))] = value
    return state


SPREAD_OUT = state_with(
    left_shoulder__x=0.5, left_shoulder__y=0.4, left_elbow__y=-1.0, right_shoulder__x=0.0,
    left_hip__x=0.9, left_hip__y=-0.6, left_knee__y=1.0, right_hip__x=-0.2,
)  # fmt: skip
"""No limb comes near another, and the left foot is off the floor."""


def figure_of(state, **layers):
    window = window_on(CAMERA, joints_of(state))
    blank = {
        name: np.zeros((ROWS, COLUMNS), np.uint8) for name in ("scene", "colours", "room_colours", "skin", "regions")
    }
    ramp = np.outer(np.linspace(1, 15, ROWS // 2), np.linspace(15, 1, COLUMNS // 2))
    others = {"proposals": np.tile(ramp, (len(MAPS), 1, 1)).astype(np.uint8), "pans": None, "centre": state[:3]}
    return PersonWindow(0, None, window.projection * [[window.squeeze], [1], [1]], **blank | others | layers)


def painted(state, projection):
    return from_bit_rows(painting.Canvas.of(projection, ROWS).picture_of(state))


@pytest.mark.parametrize("kind", ["WALK", "DATA", "PAN", "DYNAMIC", "FLIP_LIMB"])
def test_each_proposal_leaves_the_target_as_it_is(kind):
    """With no picture, every parameter is independent, and its density can be summed up on a grid."""
    sigma, spread = np.where(np.isin(range(POSE_COUNT), LEFT_LIMBS), 0.3, 0.03), np.full(len(BASIS), 0.6)
    sigma[: POSTURE.start], spread[:3] = np.inf, 0.1
    mean, knee = SPREAD_OUT.copy(), NAMES.index("left_knee.y")
    centres, costs = np.array([mean, mean]), np.array([0.0, 1.0])
    centres[:, knee] = 0.6, 1.6
    pans = np.exp(np.sin(PANS)) / np.exp(np.sin(PANS)).sum()
    neighbours, heading = chain.Neighbours(centres, costs, spread), Heading(pans, 0.0)
    posture = Mixture.of(POSTURE, [Gaussian(mean[POSTURE], np.diag(sigma[POSTURE] ** -2))])
    steps = (np.minimum(sigma, spread[:POSE_COUNT])[:, None] * BASIS[:POSE_COUNT])[[0, 1, 2, HEADING, *LEFT_LIMBS]]
    chances = np.eye(6)[chain.WALK] + 2 * np.eye(6)[getattr(chain, kind)]
    proposals = chain.Proposals(chances.cumsum(), steps, maps_of(figure_of(mean)), heading, neighbours, CAMERA.centre)
    terms = [heading, posture, motion_from(*neighbours)]
    states, _ = chain.run_chain(terms, mean, proposals, 200_000, np.random.default_rng(0))
    states[:, HEADING] = (states[:, HEADING] + np.pi) % (2 * np.pi) - np.pi

    for index in [1, HEADING, *LEFT_LIMBS]:
        grid = np.linspace(max(LOW[index], -np.pi), min(HIGH[index], np.pi), 4000)
        density = np.max(np.exp(-costs) * stats.t.pdf(grid[:, None], 4, centres[:, index], spread[index]), axis=1)
        density *= np.exp(-(((grid - mean[index]) / sigma[index]) ** 2) / 2)
        if index == HEADING:
            density *= pans[np.round(grid / PANS[1]).astype(int)]
        shares = np.array([0.1, 0.3, 0.5, 0.7, 0.9])
        quantiles = np.interp(shares, density.cumsum() / density.sum(), grid)
        assert (states[:, index, None] < quantiles).mean(axis=0) == pytest.approx(shares, abs=0.05), NAMES[index]


@given(st.integers(0, 1000))
def test_a_jump_puts_a_joint_on_the_cell_that_was_drawn(seed):
    random, figure, frames = np.random.default_rng(seed), figure_of(SPREAD_OUT), link_frames(SPREAD_OUT)
    maps = maps_of(figure)

    def cells(state):
        columns, rows, depths = figure.projection @ np.vstack([joints_of(state).T, np.ones(15)])
        return ((rows / depths + 0.5) // 2 * maps.columns + (columns / depths + 0.5) // 2).astype(int)

    wanted = cells(SPREAD_OUT) + random.choice([-1, 1]) - maps.columns
    maps = maps._replace(running=(np.arange(maps.running.shape[1]) >= wanted[:, None]) * 1.0)
    states = np.tile(SPREAD_OUT, (20, 1))
    odds = [jump_to_map(state, *frames, maps, random) for state in states]
    assert all((cells(state) == wanted).any() for state in states[~np.isnan(odds)])
    assert np.isnan(odds).mean() < 0.8


@pytest.mark.parametrize("is_flip", [False, True])
def test_the_odds_of_a_jump_are_the_volume_that_it_changes(is_flip):
    """From the state and the drawn cell, to the new state and the cell that leads back. By finite differences."""
    start = np.random.default_rng(0).normal(SPREAD_OUT, 0.1 * (np.arange(len(NAMES)) < POSE_COUNT))
    maps = maps_of(figure_of(start, proposals=np.ones((len(MAPS), ROWS // 2, COLUMNS // 2), np.uint8)))

    def cells(state):
        columns, rows, depths = maps.cell_from_world @ np.vstack([joints_of(state).T, np.ones(15)])
        return np.column_stack([columns, rows]) / depths[:, None]

    def jump(seed, change):
        state, random = start + change[:-2], np.random.default_rng(seed)
        frames, shifted = link_frames(state), maps.world_from_cell.copy()
        shifted[:, 2] += shifted[:, :2] @ change[-2:]
        move, given = (flip_limb, CAMERA.centre) if is_flip else (jump_to_map, maps._replace(world_from_cell=shifted))
        return state, move(state, *frames, given, random)

    changes, checked = 1e-7 * np.eye(len(NAMES) + 2), 0
    for seed in range(12 if is_flip else 200):
        state, odds = jump(seed, 0 * changes[0])
        if np.isnan(odds):
            continue
        joint = np.abs(cells(jump(seed, changes[-1])[0]) - cells(state) - changes[-1, -2:]).sum(axis=1).argmin()
        after = np.array([jump(seed, change)[0] - state for change in changes])
        back = np.array([(cells(start + change[:-2]) - cells(start))[joint] for change in changes])
        jacobian = after[:-2] if is_flip else np.hstack([after, back])
        assert np.linalg.slogdet(jacobian / 1e-7)[1] == pytest.approx(odds, abs=0.01)
        checked += 1
    assert checked > 10


@given(st.integers(0, 1000), st.floats(-3, 3))
def test_the_mirror_reflects_the_body_in_depth(seed, towards):
    state = np.random.default_rng(seed).normal(state_with(), 0.3)
    state[:3], flipped = 0, state.copy()
    flipped[:3] = 0
    chain.mirror(flipped, towards, 0)
    sight, joints = np.array([np.cos(towards), np.sin(towards), 0]), joints_of(state)
    assert joints_of(flipped)[mirrored(JOINTS)] == pytest.approx(joints - 2 * np.outer(joints @ sight, sight), abs=1e-9)


def test_a_limb_cannot_pass_through_another():
    crossed = state_with(left_hip__x=-0.17, right_hip__x=0.17)
    one_before_the_other = state_with(left_hip__x=-0.17, right_hip__x=0.17, left_hip__y=-0.8, right_hip__y=0.2)
    assert total_costs([Collision(1.0)], crossed) > 50
    assert total_costs([Collision(1.0)], one_before_the_other) < 20


@given(st.integers(0, 1000))
def test_the_likelihood_equals_a_sum_over_cells(seed):
    random = np.random.default_rng(seed)
    highs = {"scene": 4, "skin": 256, "regions": 9}
    figure = figure_of(
        SPREAD_OUT, **{name: random.integers(0, highs[name], (ROWS, COLUMNS), np.uint8) for name in highs}
    )
    term = colour_term(figure, Palette(), SPREAD_OUT, [])
    moved = SPREAD_OUT + np.pad(random.normal(0, 0.4, 4), (0, len(NAMES) - 4))
    *materials, body = painted(moved, figure.projection)
    split = sum(min((body[figure.regions == label] == side).sum() for side in (0, 1)) for label in range(1, 9))
    expected = term.split_cost * split - (np.diff(term.sums) * materials).sum()
    assert (np.sum(materials, axis=0) == body).all()
    assert total_costs([term], moved)[0] == pytest.approx(expected, abs=0.01)


def test_the_face_shows_from_the_front_and_clothes_follow_the_state():
    def cells(material, **changes):
        return painted(state_with(**changes), figure_of(state_with()).projection)[material].sum()

    assert cells(painting.HAIR, heading__z=np.pi) > 1.3 * cells(painting.HAIR)
    assert cells(painting.SKIN, sleeves=0.5) > 1.5 * cells(painting.SKIN, sleeves=2.0)
    assert cells(-1, **dict.fromkeys(NAMES[GIRTHS], 1.3)) > 1.15 * cells(-1)


def test_samples_are_clustered_by_their_joints_and_weighed_by_their_number():
    modes = np.array([state_with(), SPREAD_OUT])
    states = np.random.default_rng(0).normal(modes[[0] * 75 + [1] * 25], 0.005)
    found = cluster(states, np.arange(100) * 1e-6, np.zeros(100))
    assert found.bodies == pytest.approx(modes, abs=0.01)
    assert np.exp(-found.costs) == pytest.approx([0.75, 0.25], abs=1e-3)


@given(st.integers(0, 1000))
def test_dynamic_programming_finds_the_best_of_all_paths(seed):
    random = np.random.default_rng(seed)
    states, costs = random.normal(0, 0.1, (4, 3, len(BASIS))), random.random((4, 3)) * 9
    spread = np.full(len(BASIS), 0.1)

    def energy(path):
        return costs[range(4), path].sum() - stats.t.logpdf(np.diff(states[range(4), path], axis=0), 4, 0, 0.1).sum()

    frames = [Clusters(own @ BASIS, 0 * cost, cost) for own, cost in zip(states, costs)]
    best = states[range(4), min(product(range(3), repeat=4), key=energy)]
    np.testing.assert_allclose(best_path(frames, [spread] * 3), best @ BASIS)
