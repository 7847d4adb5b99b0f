"""One person in one frame: the chains, where they start, and the clusters that they leave."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from actpose.body.skeleton import HEADING, POSE_COUNT, POSTURE
from actpose.pose.components.chain import MIRROR_COUNT, Posterior, Proposals, grounded_energies, mirror, run_chain
from actpose.pose.components.clusters import Clusters, cluster, merged
from actpose.pose.components.jumps import Maps, maps_of
from actpose.pose.components.likelihood import Appearance, weigh
from actpose.pose.components.painting import Canvas
from actpose.pose.components.prior import Neighbours, Prior
from actpose.pose.components.state import HIGH, LOW, STATE_COUNT, STATURE, USUAL_STATE, apart, joints_of
from actpose.pose.components.walk import steps_at
from actpose.records.components import PANS, PersonWindow

_MIXTURE = np.cumsum([0.8, 0.1, 0.01, 0.04, 0.04, 0.01])
"""The chances of `chain.WALK` and the others."""
_BURN_IN, _THINNING = 0.6, 8
_GUESSES = 80
_FRESH_PANS = np.arange(4) * np.pi / 2
_NOBODY = Neighbours(np.empty((0, STATE_COUNT)), np.empty(0), np.ones(STATE_COUNT))

_FADING = 0.9
"""What is left of a cluster's cost in the next frame."""
_RIVAL_APART, _HOPELESS = 0.1, 30.0
_RESTART_SHARE, _RESTART_COST, _MIRRORED_SHARE = 0.35, 18.0, 0.5
_LOOSENING = np.repeat([2.0, 1e3, 1.0], [2, POSE_COUNT - 2, STATE_COUNT - POSE_COUNT])
"""A chain that starts anew keeps only the place on the floor, the shape and the clothes."""

_WALKING_SPEEDS, _WALKING_CERTAINTY = (0.3, 0.7), 6.0
_STANDING_HEIGHT, _LOWEST_WALK = 0.9, 0.75


@dataclass(frozen=True, eq=False)
class Moment:
    """All that a frame says about one person."""

    stamp: float
    figure: PersonWindow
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
        rivals = states[(apart(joints_of(states), joints_of(states[0])) > _RIVAL_APART) & (known.costs < _HOPELESS)]
        starts, spare = [states[0], *rivals[:1]], round(samples * _RESTART_SHARE)
        posterior = alone._replace(neighbours=neighbours)
        followed = [self._sample(start, posterior, maps, (samples - spare) // len(starts)) for start in starts]
        anchored = alone._replace(neighbours=Neighbours(states[:1], np.zeros(1), neighbours.spread * _LOOSENING))
        fresh = self._sample(self._restart(states[0], alone), anchored, maps, spare - _GUESSES)
        return merged([*followed, fresh._replace(costs=fresh.costs + _RESTART_COST)])

    def _restart(self, state: np.ndarray, posterior: Posterior) -> np.ndarray:
        if self._random.random() < _MIRRORED_SHARE:
            mirrored = state.copy()
            mirror(mirrored, posterior.towards, int(self._random.integers(MIRROR_COUNT)))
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
        certainty *= near[2] > _LOWEST_WALK * near[STATURE]
        pans = moment.figure.pans * np.exp(certainty * np.cos(towards + PANS - np.arctan2(*moment.velocity[::-1])))
        evidence = weigh(moment.figure, self.appearance, near, moment.others)
        return Posterior(evidence, self.prior.postures, _NOBODY, pans / pans.sum(), moment.eye, towards)

    def _sample(self, start: np.ndarray, posterior: Posterior, maps: Maps, count: int) -> Clusters:
        start, count = start.clip(LOW + 1e-3, HIGH - 1e-3), max(count, _THINNING)
        steps = self._random.permutation(steps_at(start, posterior.eye, self.prior, posterior.neighbours.spread))
        states, energies = run_chain(
            start, posterior, Proposals(_MIXTURE, steps, maps), self._canvas, count, self._random
        )
        kept = slice(int(_BURN_IN * count), None, _THINNING)
        return cluster(states[kept].copy(), energies[kept].copy(), posterior.neighbours)


def _towards(eye: np.ndarray, state: np.ndarray) -> float:
    return float(np.arctan2(eye[1] - state[1], eye[0] - state[0]))
