"""One person in one frame: the chains, where they start, and the clusters that they leave."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from actpose.body.joints import JOINTS
from actpose.body.kinematics import link_jacobians
from actpose.body.skeleton import JOINT_LINKS, POSE_COUNT, POSTURE, SIZES, USUAL
from actpose.figures import MAP_STEP, MAPS, PANS, Figure
from actpose.pose.components.chain import MIRROR_COUNT, Posterior, Proposals, mirror, run_chain
from actpose.pose.components.clusters import Clusters, cluster
from actpose.pose.components.jumps import Maps
from actpose.pose.components.likelihood import Appearance, weigh
from actpose.pose.components.painting import Canvas
from actpose.pose.components.prior import Neighbours, Prior
from actpose.pose.components.state import (
    GIRTH,
    HEADING,
    HIGH,
    LOOKS,
    LOW,
    SPREAD,
    STATE_COUNT,
    STATURE,
    USUAL_STATE,
    body_of,
    joints_of,
)

_MIXTURE = np.cumsum([0.8, 0.1, 0.01, 0.04, 0.04, 0.01])
"""The chances of `chain.WALK` and the others."""
_MAP_OF_JOINT = [MAPS.index(name.split("_")[-1]) for name in JOINTS]
_MAP_FLOOR = 0.2
"""The share of each map that is uniform, without which a jump from a place with no cue could have no way back."""
_JOINT_ERROR = 0.03
_STRIDE = 2.0
_BURN_IN, _THINNING = 0.35, 8

_RIVAL_APART = 0.1
_RIVAL_COST, _HOPELESS = 8.0, 16.0
_FADING = 0.9
_WALKING_SPEEDS, _WALKING_CERTAINTY, _WALKING_HEIGHT = (0.3, 0.7), 6.0, 0.75
_FRESH_STARTS = 4
_NOBODY = Neighbours(np.empty((0, STATE_COUNT)), np.empty(0), np.ones(STATE_COUNT))


@dataclass(frozen=True, eq=False)
class Moment:
    """All that a frame says about one person."""

    stamp: float
    figure: Figure
    eye: np.ndarray
    others: Sequence[np.ndarray]
    """The states of everybody else."""


class Search:
    def __init__(self, prior: Prior, seed: int) -> None:
        self.prior, self.appearance = prior, Appearance()
        self._canvas, self._random = Canvas.blank(), np.random.default_rng(seed)

    def afresh(self, moment: Moment, samples: int) -> Clusters:
        """With no neighbouring frame."""
        guess = USUAL_STATE.copy()
        guess[:3] = *moment.figure.centre[:2], 0.9
        posterior, maps = self._posterior(moment, guess, _NOBODY, np.zeros(3)), _maps(moment.figure)
        guesses = np.tile(guess, (len(self.prior.means), _FRESH_STARTS, 1))
        guesses[..., POSTURE] = self.prior.means[:, None]
        guesses[..., 2] = [[0.98 - joints_of(own[0])[:, 2].min()] for own in guesses]
        guesses[..., HEADING] = posterior.towards + PANS[:: len(PANS) // _FRESH_STARTS]
        idle = Proposals(_MIXTURE, guesses[0], maps)
        energies = np.apply_along_axis(lambda state: self._run(state, posterior, idle, 1)[1][0], 2, guesses)
        starts = guesses[energies.argmin(axis=0), np.arange(_FRESH_STARTS)]
        return self._sample(starts, posterior, maps, samples - energies.size)

    def beside(self, moment: Moment, known: Clusters, seconds: float, velocity: np.ndarray, samples: int) -> Clusters:
        """From the clusters of the frame `seconds` earlier, or later if that is negative.

        One chain starts at the best and one at its rival, since one view leaves poses that only time can tell apart.
        """
        states, costs = known.states.copy(), known.costs * _FADING
        states[:, :2] += velocity[:2] * seconds
        joints = np.array([joints_of(state) for state in states])
        is_rival = (np.linalg.norm(joints - joints[0], axis=2).mean(axis=1) > _RIVAL_APART) & (costs < _HOPELESS)
        if not is_rival.any():
            states, costs, is_rival = np.vstack([states, states[0]]), np.append(costs, _RIVAL_COST), [*is_rival, True]
            mirror(states[-1], _towards(moment.eye, states[0]), self._random.integers(MIRROR_COUNT))
        posterior = self._posterior(moment, states[0], Neighbours(states, costs, self.prior.spread(seconds)), velocity)
        return self._sample(states[[0, np.argmax(is_rival)]], posterior, _maps(moment.figure), samples)

    def _posterior(self, moment: Moment, near: np.ndarray, neighbours: Neighbours, velocity: np.ndarray) -> Posterior:
        """Whoever travels upright mostly faces that way, which the flow in the picture tells only in part."""
        towards = _towards(moment.eye, near)
        certainty = np.interp(np.hypot(*velocity[:2]), _WALKING_SPEEDS, (0, _WALKING_CERTAINTY))
        certainty *= near[2] > _WALKING_HEIGHT * near[STATURE]
        pans = moment.figure.pans * np.exp(certainty * np.cos(towards + PANS - np.arctan2(velocity[1], velocity[0])))
        evidence = weigh(moment.figure, self.appearance, near, moment.others)
        return Posterior(evidence, self.prior.postures, neighbours, pans / pans.sum(), moment.eye, towards)

    def _sample(self, starts: np.ndarray, posterior: Posterior, maps: Maps, samples: int) -> Clusters:
        count = max(samples // len(starts), _THINNING)
        chains = [
            self._run(start, posterior, Proposals(_MIXTURE, self._steps(start, posterior), maps), count)
            for start in starts
        ]
        kept = slice(round(_BURN_IN * count), None, _THINNING)
        states, energies = (np.concatenate([own[kept] for own in each]) for each in zip(*chains))
        return cluster(states, energies, posterior.neighbours)

    def _run(self, start: np.ndarray, posterior: Posterior, proposals: Proposals, count: int) -> tuple[np.ndarray, ...]:
        return run_chain(start.clip(LOW + 1e-3, HIGH - 1e-3), posterior, proposals, self._canvas, count, self._random)

    def _steps(self, state: np.ndarray, posterior: Posterior) -> np.ndarray:
        """The random walk follows a Gaussian guess at the posterior: far in depth, and little across the picture."""
        links, jacobians = link_jacobians(body_of(state))
        moves = np.zeros((len(JOINTS), 3, STATE_COUNT))
        moves[..., :POSE_COUNT] = jacobians[JOINT_LINKS, :, :POSE_COUNT]
        moves[..., STATURE] = jacobians[JOINT_LINKS, :, SIZES] @ USUAL[SIZES]
        rays = links[JOINT_LINKS] - posterior.eye
        across = np.cross(rays[..., None] / np.linalg.norm(rays, axis=1)[:, None, None], moves, axis=1)
        lowest = moves[links[JOINT_LINKS, 2].argmin(), 2]
        rows = np.vstack([*across, lowest]) / _JOINT_ERROR
        precision = rows.T @ rows + np.diag(posterior.neighbours.spread**-2.0)
        precision[POSTURE, POSTURE] += self.prior.precision_at(state)
        precision[LOOKS, LOOKS] += np.diag(SPREAD[LOOKS] ** -2.0)
        precision[GIRTH, GIRTH] += _JOINT_ERROR**-2
        # The symmetric root keeps each step close to one parameter, and so mostly to one limb.
        values, vectors = np.linalg.eigh(precision)
        return _STRIDE * (vectors / np.sqrt(values)) @ vectors.T


def _towards(eye: np.ndarray, state: np.ndarray) -> float:
    return float(np.arctan2(eye[1] - state[1], eye[0] - state[0]))


def _maps(figure: Figure) -> Maps:
    maps = figure.proposals.reshape(len(MAPS), -1) + 1e-6
    running = np.cumsum(maps + _MAP_FLOOR * maps.mean(axis=1, keepdims=True), axis=1)
    cell_from_world = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, MAP_STEP]]) / MAP_STEP @ figure.projection
    world_from_cell = np.linalg.inv(np.vstack([cell_from_world, (0, 0, 0, 1)]))[:3]
    return Maps((running / running[:, -1:])[_MAP_OF_JOINT], figure.proposals.shape[2], cell_from_world, world_from_cell)
