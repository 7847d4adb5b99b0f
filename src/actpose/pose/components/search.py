"""One person in one frame: the chains, where they start, and the clusters that they leave."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from actpose.body.joints import JOINTS
from actpose.body.kinematics import link_jacobians
from actpose.body.skeleton import JOINT_LINKS, POSE_COUNT, POSTURE, SIZES, USUAL
from actpose.figures import PANS, Figure
from actpose.pose.components.chain import MIRROR_COUNT, Posterior, Proposals, grounded_energies, mirror, run_chain
from actpose.pose.components.clusters import Clusters, cluster, merged
from actpose.pose.components.jumps import Maps, maps_of
from actpose.pose.components.likelihood import Appearance, weigh
from actpose.pose.components.painting import Canvas
from actpose.pose.components.prior import FLOOR_ERROR, Neighbours, Prior
from actpose.pose.components.state import (
    GIRTH,
    HEADING,
    HIGH,
    LOOKS,
    LOW,
    NAMES,
    SPREAD,
    STATE_COUNT,
    STATURE,
    USUAL_STATE,
    body_of,
    joints_of,
)

_MIXTURE = np.cumsum([0.8, 0.1, 0.01, 0.04, 0.04, 0.01])
"""The chances of `chain.WALK` and the others."""
_JOINT_ERROR = 0.05
_STRIDE = 2.0
_MINOR = ("stretch", "pelvis", "neck", "throat", "clavicle", "girth", "sleeves", "trousers")
_WALKED = np.repeat(np.arange(STATE_COUNT), [1 if any(word in name for word in _MINOR) else 4 for name in NAMES])
"""What moves the joints little gets fewer steps."""
_BURN_IN = 0.6
_THINNING = 8

_RIVAL_APART = 0.1
_HOPELESS = 30.0
_RESTART_COST = 18.0
_LOOSENING = np.array([2.0] * 2 + [1e3] * (POSE_COUNT - 2) + [1.0] * (STATE_COUNT - POSE_COUNT))
"""A chain that starts anew keeps only the place on the floor, the shape and the clothes."""
_FRESH_SHARE = 0.35
_MIRRORED_SHARE = 0.5
_GUESSES = 80
_STANDING_HEIGHT = 0.9
_FADING = 0.9
_WALKING_SPEEDS, _WALKING_CERTAINTY, _WALKING_HEIGHT = (0.3, 0.7), 6.0, 0.75
_FRESH_PANS = np.arange(4) * np.pi / 2
_NOBODY = Neighbours(np.empty((0, STATE_COUNT)), np.empty(0), np.ones(STATE_COUNT))


@dataclass(frozen=True, eq=False)
class Moment:
    """All that a frame says about one person."""

    stamp: float
    figure: Figure
    eye: np.ndarray
    velocity: np.ndarray
    """(2,) over the floor."""
    others: Sequence[np.ndarray]
    """The states of everybody else."""


class Search:
    def __init__(self, prior: Prior, seed: int) -> None:
        self.prior, self.appearance = prior, Appearance()
        self._canvas, self._random = Canvas.blank(), np.random.default_rng(seed)

    def afresh(self, moment: Moment, samples: int) -> Clusters:
        """With no neighbouring frame: a chain for each of four headings."""
        near = USUAL_STATE.copy()
        near[:3] = *moment.figure.centre[:2], _STANDING_HEIGHT
        posterior, maps = self._posterior(moment, near), maps_of(moment.figure)
        starts = [self._best_guess(near, posterior, posterior.towards + pan) for pan in _FRESH_PANS]
        return merged([self._sample(start, posterior, maps, samples // len(starts) - _GUESSES) for start in starts])

    def beside(self, moment: Moment, known: Clusters, seconds: float, samples: int) -> Clusters:
        """From the clusters of the frame `seconds` earlier, or later if that is negative.

        One chain starts at the best. One starts at its rival, if it has one, since a single view leaves poses that
        only time can tell apart. And one starts anew, in case both are wrong.
        """
        states = known.states + np.pad(moment.velocity * seconds, (0, STATE_COUNT - 2))
        neighbours = Neighbours(states, known.costs * _FADING, self.prior.spread(seconds))
        alone, maps = self._posterior(moment, states[0]), maps_of(moment.figure)
        joints = np.array([joints_of(state) for state in states])
        is_rival = (np.linalg.norm(joints - joints[0], axis=2).mean(axis=1) > _RIVAL_APART) & (known.costs < _HOPELESS)
        starts = [states[0], *states[is_rival][:1]]
        count = round(samples * (1 - _FRESH_SHARE) / len(starts))
        followed = [self._sample(start, alone._replace(neighbours=neighbours), maps, count) for start in starts]
        anchor = Neighbours(states[:1], np.zeros(1), neighbours.spread * _LOOSENING)
        fresh = self._sample(
            self._restart(states[0], alone),
            alone._replace(neighbours=anchor),
            maps,
            samples - count * len(starts) - _GUESSES,
        )
        return merged([*followed, fresh._replace(costs=fresh.costs + _RESTART_COST)])

    def _restart(self, state: np.ndarray, posterior: Posterior) -> np.ndarray:
        if self._random.random() < _MIRRORED_SHARE:
            mirrored = state.copy()
            mirror(mirrored, posterior.towards, self._random.integers(MIRROR_COUNT))
            return mirrored
        cued = posterior.towards + self._random.choice(PANS, p=posterior.pans)
        return self._best_guess(state, posterior, self._random.choice([state[HEADING], cued]))

    def _best_guess(self, near: np.ndarray, posterior: Posterior, heading: float) -> np.ndarray:
        """The best of some postures drawn from the prior, stood on the floor at `near`."""
        guesses = np.tile(near, (_GUESSES, 1))
        guesses[:, HEADING], guesses[:, POSTURE] = heading, self.prior.draw(_GUESSES, self._random)
        return guesses[grounded_energies(guesses, posterior, self._canvas).argmin()]

    def _posterior(self, moment: Moment, near: np.ndarray) -> Posterior:
        """Whoever travels upright mostly faces that way, which the flow in the picture tells only in part."""
        towards = _towards(moment.eye, near)
        certainty = np.interp(np.hypot(*moment.velocity), _WALKING_SPEEDS, (0, _WALKING_CERTAINTY))
        certainty *= near[2] > _WALKING_HEIGHT * near[STATURE]
        pans = moment.figure.pans * np.exp(certainty * np.cos(towards + PANS - np.arctan2(*moment.velocity[::-1])))
        evidence = weigh(moment.figure, self.appearance, near, moment.others)
        return Posterior(evidence, self.prior.postures, _NOBODY, pans / pans.sum(), moment.eye, towards)

    def _sample(self, start: np.ndarray, posterior: Posterior, maps: Maps, count: int) -> Clusters:
        start, proposals = start.clip(LOW + 1e-3, HIGH - 1e-3), Proposals(_MIXTURE, self._steps(start, posterior), maps)
        states, energies = run_chain(
            start, posterior, proposals, self._canvas, count := max(count, _THINNING), self._random
        )
        kept = slice(int(_BURN_IN * count), None, _THINNING)
        return cluster(states[kept].copy(), energies[kept].copy(), posterior.neighbours)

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
        rows[-1] *= _JOINT_ERROR / FLOOR_ERROR
        precision = rows.T @ rows + np.diag(posterior.neighbours.spread**-2.0)
        precision[POSTURE, POSTURE] += self.prior.precision_at(state)
        precision[LOOKS, LOOKS] += np.diag(SPREAD[LOOKS] ** -2.0)
        precision[GIRTH, GIRTH] += _JOINT_ERROR**-2
        # The symmetric root keeps each step close to one parameter, and so mostly to one limb.
        values, vectors = np.linalg.eigh(precision)
        return _STRIDE * ((vectors / np.sqrt(values)) @ vectors.T)[self._random.permutation(_WALKED)]


def _towards(eye: np.ndarray, state: np.ndarray) -> float:
    return float(np.arctan2(eye[1] - state[1], eye[0] - state[0]))
