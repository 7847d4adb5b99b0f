"""One person's particles, by algorithms 2 and 3 of Yao et al.: Select p1, Optimisation A, Select p2, Optimisation B."""

from collections.abc import Sequence

import numpy as np

from actpose.body.skeleton import PLACE_COUNT, POSE, POSTURE, SHAPE, SPREAD
from actpose.pose.costs.term import Term, total_costs
from actpose.pose.manifolds import POSTURE_SCALE, Manifolds
from actpose.pose.problem import Problem
from actpose.pose.solvers import annealing
from actpose.pose.solvers.annealing import Energies
from actpose.settings.tracking import PoseSettings

_PLACE_NOISE = np.array([0.02, 0.02, 0.02, 0.08])
"""Metres and radians by which a predicted position and heading are off."""
_POSE_NOISE = np.concatenate([_PLACE_NOISE, SPREAD[POSTURE] / 3])
_POINT_NOISE = 0.15
"""On a manifold, whose unit is about a radian of one limb."""


def pose_costs(terms: Sequence[Term], body: np.ndarray) -> Energies:
    """The terms' sum for poses (n, POSE_COUNT), in the shape of this body."""

    def costs(poses: np.ndarray) -> np.ndarray:
        bodies = np.empty((len(poses), len(body)))
        bodies[:, POSE], bodies[:, SHAPE] = poses, body[SHAPE]
        return total_costs(terms, bodies)

    return costs


class Particles:
    def __init__(self, settings: PoseSettings, seed: int) -> None:
        self._settings = settings
        self._random = np.random.default_rng(seed)
        self._states = np.empty((0, 0))
        """Each a position and heading, followed by a point on the manifold of the particle's action."""
        self._actions = np.empty(0, int)

    def anneal_on_manifolds(self, costs: Energies, problem: Problem) -> None:
        """Select p1 and Optimisation A."""
        if not (manifolds := problem.library.manifolds):
            return
        count = self._settings.particles
        self._select_p1(manifolds, problem, count)
        for step in range(self._settings.manifold_rounds):
            # Selection is over all manifolds at once, so particles move to those that fit.
            weights = annealing.weights(costs(self._poses(manifolds)), step, self._settings.selectivity)
            parents = annealing.select(weights, self._random)
            self._states, self._actions = self._states[parents], self._actions[parents]
            noise = self._random.standard_normal(self._states.shape)
            annealing.mutate(self._states, noise, np.zeros(count, int), 0, PLACE_COUNT)
            annealing.mutate(self._states, noise, self._actions, PLACE_COUNT, noise.shape[1])

    def anneal_in_full(self, costs: Energies, problem: Problem, covariance: np.ndarray | None = None) -> np.ndarray:
        """Select p2 and Optimisation B, after Optimisation A. Returns the estimated body.

        `covariance` is that of the predicted pose, for particles that are drawn around it.
        """
        settings, manifolds, predicted = self._settings, problem.library.manifolds, problem.prediction.mean
        poses = np.tile(predicted[POSE], (settings.particles, 1))
        if covariance is not None:
            poses += self._random.standard_normal(poses.shape) @ np.linalg.cholesky(covariance).T
        elif not manifolds:
            poses = self._random.normal(poses, _POSE_NOISE)
        if manifolds:
            poses = self._select_p2(manifolds, predicted, poses)

        first = settings.manifold_rounds if manifolds else 0
        steps = range(first, settings.manifold_rounds + settings.full_rounds)
        pose = annealing.anneal(costs, poses, steps, settings.selectivity, self._random, covariance)
        return np.concatenate([pose, predicted[SHAPE]])

    def _select_p1(self, manifolds: Manifolds, problem: Problem, count: int) -> None:
        """A particle stays on its manifold and follows h, or comes from the full space, by the action prior and f."""
        predicted = problem.prediction.mean
        staying = self._random.binomial(count, self._settings.p1) if len(self._states) else 0
        running = problem.action_prior.cumsum()
        actions = running.searchsorted(self._random.random(count) * running[-1])
        drawn, which = np.unique(actions, return_inverse=True)
        points = manifolds.embed(drawn, np.tile(predicted[POSTURE], (len(drawn), 1)))[which]
        if staying:
            parents = self._random.integers(len(self._states), size=staying)
            actions[:staying] = self._actions[parents]
            points[:staying] = self._states[parents, PLACE_COUNT:]
            points[:staying] += problem.seconds * manifolds.flow(actions[:staying], points[:staying])

        noise = self._random.standard_normal((count, PLACE_COUNT + points.shape[1]))
        places = predicted[:PLACE_COUNT] + _PLACE_NOISE * noise[:, :PLACE_COUNT]
        self._states = np.hstack([places, points + _POINT_NOISE * noise[:, PLACE_COUNT:]])
        self._actions = actions

    def _select_p2(self, manifolds: Manifolds, predicted: np.ndarray, around: np.ndarray) -> np.ndarray:
        """Eq. 27 and 28: some postures are drawn around the predicted one, as widely as the best manifold misses it."""
        each = np.arange(len(manifolds.scatter))
        points = manifolds.embed(each, np.tile(predicted[POSTURE], (len(each), 1)))
        errors = manifolds.restore(each, points) - predicted[POSTURE]
        best = np.linalg.norm(errors / POSTURE_SCALE, axis=1).argmin()

        poses = self._poses(manifolds)
        redrawn = self._random.random(len(poses)) >= self._settings.p2
        poses[redrawn, POSTURE] = self._random.normal(around[redrawn, POSTURE], np.abs(errors[best]) / 3)
        return poses

    def _poses(self, manifolds: Manifolds) -> np.ndarray:
        postures = manifolds.restore(self._actions, self._states[:, PLACE_COUNT:])
        return np.concatenate([self._states[:, :PLACE_COUNT], postures], axis=1)
