"""One person in one frame: the chains, where they start, and the clusters that they leave."""

import numpy as np

from actpose.body.skeleton import HEADING, HIGH, LOW, PARAMETER_COUNT, POSE_COUNT, POSTURE
from actpose.pose.costs.heading import Heading, heading_towards
from actpose.pose.costs.support import grounded
from actpose.pose.costs.term import total_costs
from actpose.pose.problem import Problem
from actpose.pose.solvers.mcmc.chain import DATA, MIRROR_COUNT, Neighbours, Proposals, mirror, run_chain
from actpose.pose.solvers.mcmc.clusters import Clusters, apart, cluster, joints_of, merged
from actpose.pose.solvers.mcmc.dynamics import BASIS, motion_from, spread_after
from actpose.pose.solvers.mcmc.jumps import Maps, maps_of
from actpose.pose.solvers.mcmc.walk import steps_at

_CHANCES = np.array([0.8, 0.1, 0.01, 0.04, 0.04, 0.01])
"""Of `chain.WALK` and the other proposals."""
_BURN_IN, _THINNING = 0.6, 8
_GUESSES = 80
_FRESH_PANS = np.arange(4) * np.pi / 2
_NO_NEIGHBOURS = Neighbours(np.empty((0, PARAMETER_COUNT)), np.empty(0), np.ones(len(BASIS)))
_NO_MAPS = Maps(np.empty((0, 0)), 0, np.empty((3, 4)), np.empty((3, 4)))
_FADING = 0.9
"""What is left of a cluster's cost in the next frame."""
_RIVAL_APART, _HOPELESS = 0.1, 30.0
"""Metres by which a rival differs from the best cluster, and nats beyond which it is not worth a chain."""
_RESTART_SHARE, _RESTART_COST = 0.35, 18.0
"""The share of the samples for the chain that starts anew, and the nats by which it must win."""
_MIRRORED_SHARE = 0.5
_LOOSENING = np.repeat([2.0, 1e3, 1.0], [2, POSE_COUNT - 2, len(BASIS) - POSE_COUNT])
"""A chain that starts anew keeps only the position on the floor, the shape and the clothes."""


class Sampler:
    def __init__(self, problem: Problem, near: np.ndarray, random: np.random.Generator) -> None:
        """For bodies around `near`."""
        self._problem, self._near, self._random = problem, near, random
        self._terms, self._eye = problem.terms(near), problem.eyes[0]
        any_pan = Heading(np.ones(1), heading_towards(self._eye, near))
        self._pans = next((term for term in self._terms if isinstance(term, Heading)), any_pan)
        window = next(filter(None, (measurement.window for measurement in problem.measurements)), None)
        self._maps = maps_of(window) if window else _NO_MAPS
        self._chances = _CHANCES.copy()
        self._chances[DATA] *= bool(window)

    def afresh(self, samples: int) -> Clusters:
        """With no neighbouring frame: a chain for each of four headings."""
        each = samples // len(_FRESH_PANS) - _GUESSES
        starts = [self._best_guess(self._pans.first + pan) for pan in _FRESH_PANS]
        return merged([self._sample(start, _NO_NEIGHBOURS, each) for start in starts])

    @classmethod
    def beside(
        cls, problem: Problem, known: Clusters, seconds: float, samples: int, random: np.random.Generator
    ) -> Clusters:
        """From the clusters of the frame `seconds` earlier, or later if that is negative."""
        bodies = known.bodies.copy()
        bodies[:, :2] += problem.velocity[:2] * seconds
        neighbours = Neighbours(bodies, known.costs * _FADING, spread_after(seconds, problem.library))
        return cls(problem, bodies[0], random)._follow(neighbours, samples)

    def _follow(self, neighbours: Neighbours, samples: int) -> Clusters:
        """One chain starts at the best cluster. One starts at its rival, if it has one, since a single view leaves
        poses that only time can tell apart. And one starts anew, in case both are wrong.
        """
        bodies, joints = neighbours.bodies, joints_of(neighbours.bodies)
        rivals = bodies[(apart(joints, joints[0]) > _RIVAL_APART) & (neighbours.costs < _HOPELESS)]
        starts, spare = [bodies[0], *rivals[:1]], round(samples * _RESTART_SHARE)
        followed = [self._sample(start, neighbours, (samples - spare) // len(starts)) for start in starts]

        anchor = Neighbours(bodies[:1], np.zeros(1), neighbours.spread * _LOOSENING)
        fresh = self._sample(self._restart(), anchor, spare - _GUESSES)
        return merged([*followed, fresh._replace(costs=fresh.costs + _RESTART_COST)])

    def _restart(self) -> np.ndarray:
        probabilities, towards = self._pans
        if self._random.random() < _MIRRORED_SHARE:
            mirrored = self._near.copy()
            mirror(mirrored, towards, int(self._random.integers(MIRROR_COUNT)))
            return mirrored
        cued = towards + 2 * np.pi * self._random.choice(len(probabilities), p=probabilities) / len(probabilities)
        return self._best_guess(self._random.choice([self._near[HEADING], cued]))

    def _best_guess(self, heading: float) -> np.ndarray:
        """The best of each action's mean posture and some others, stood on the floor."""
        library = self._problem.library
        postures = [*(action.mean for action in library.gaussians), *self._random.choice(library.examples, _GUESSES)]
        guesses = np.tile(self._near, (_GUESSES, 1))
        guesses[:, HEADING], guesses[:, POSTURE] = heading, postures[:_GUESSES]
        guesses = grounded(guesses)
        return guesses[total_costs(self._terms, guesses).argmin()]

    def _sample(self, start: np.ndarray, neighbours: Neighbours, count: int) -> Clusters:
        start, count = start.clip(LOW + 1e-3, HIGH - 1e-3), max(count, _THINNING)
        steps = self._random.permutation(steps_at(start, self._terms, self._eye, neighbours.spread))
        proposals = Proposals(self._chances.cumsum(), steps, self._maps, self._pans, neighbours, self._eye)
        motion = motion_from(*neighbours)
        samples, costs = run_chain([*self._terms, motion], start, proposals, count, self._random)

        kept = slice(int(_BURN_IN * count), None, _THINNING)
        return cluster(samples[kept], costs[kept], costs[kept] - total_costs([motion], samples[kept]))
