"""One person's particles, by algorithms 2 and 3 of Yao et al.: Select p1, Optimisation A, Select p2, Optimisation B."""

import numpy as np

from actpose.body.skeleton import PLACE_COUNT, POSE_COUNT, POSTURE, SPREAD
from actpose.pose import annealing
from actpose.pose.annealing import Energies
from actpose.pose.filter import Gaussian
from actpose.pose.manifolds import POSTURE_SCALE, Manifolds
from actpose.settings.tracking import PoseSettings

_PLACE_NOISE = np.array([0.02, 0.02, 0.02, 0.08])
_POSE_NOISE = np.concatenate([_PLACE_NOISE, SPREAD[POSTURE] / 3])
_POINT_NOISE = 0.15
_FEW_ROUNDS = 2


class Swarm:
    def __init__(self, manifolds: Manifolds | None, settings: PoseSettings, seed: int) -> None:
        self._manifolds, self._settings = manifolds, settings
        self._random = np.random.default_rng(seed)
        self.action_prior = np.ones(len(manifolds.scatter) if manifolds else 0)
        """Eq. 29 or 30: a weight for each manifold."""
        self._states = np.empty((0, 0))
        """Each a place, followed by a point on the manifold of the particle's action."""
        self._actions = np.empty(0, int)

    def anneal_on_manifolds(
        self, energies: Energies, predicted: np.ndarray, seconds: float, few: int | None = None
    ) -> None:
        """Select p1 and Optimisation A: thoroughly, or else briefly with `few` particles."""
        if not (manifolds := self._manifolds):
            return
        count, rounds = self._settings.particles, self._settings.manifold_rounds
        if few:
            count, rounds = min(count, few), min(rounds, _FEW_ROUNDS)
        self._select_p1(manifolds, predicted, count, seconds)
        for step in range(rounds):
            # Selection is over all manifolds at once, so particles move to those that fit.
            parents = annealing.select(self._weights(energies(self._poses(manifolds)), step), self._random)
            self._states, self._actions = self._states[parents], self._actions[parents]
            noise = self._random.standard_normal(self._states.shape)
            annealing.mutate(self._states, noise, np.zeros(count, int), 0, PLACE_COUNT)
            annealing.mutate(self._states, noise, self._actions, PLACE_COUNT, noise.shape[1])

    def settle_on_manifolds(
        self, energies: Energies, predicted: np.ndarray, seconds: float, few: int | None = None
    ) -> Gaussian | None:
        """The same, and then the postures that the actions suggest; None without manifolds."""
        if not (manifolds := self._manifolds):
            return None
        self.anneal_on_manifolds(energies, predicted, seconds, few)
        poses = self._poses(manifolds)
        shares = self._weights(energies(poses), 0)
        shares /= shares.sum()
        mean = shares @ poses[:, POSTURE]
        away = poses[:, POSTURE] - mean
        scatter = np.bincount(self._actions, shares, len(self.action_prior)) @ manifolds.scatter.swapaxes(0, 1)
        return Gaussian(mean, np.linalg.inv((away.T * shares) @ away + scatter))

    def search_in_full(
        self, energies: Energies, predicted: np.ndarray, covariance: np.ndarray | None = None
    ) -> np.ndarray:
        """Select p2 and Optimisation B, after a thorough Optimisation A. Returns the estimated body.

        `covariance` is that of the predicted pose, for particles that are drawn around it.
        """
        settings = self._settings
        poses = np.tile(predicted[:POSE_COUNT], (settings.particles, 1))
        if covariance is not None:
            poses += self._random.standard_normal(poses.shape) @ np.linalg.cholesky(covariance).T
        elif not self._manifolds:
            poses = self._random.normal(poses, _POSE_NOISE)
        if self._manifolds:
            poses = self._select_p2(self._manifolds, predicted, poses)
        steps = range(settings.manifold_rounds * bool(self._manifolds), settings.manifold_rounds + settings.full_rounds)
        estimate = annealing.anneal(energies, poses, steps, settings.selectivity, self._random, covariance)
        return np.concatenate([estimate, predicted[POSE_COUNT:]])

    def _select_p1(self, manifolds: Manifolds, predicted: np.ndarray, count: int, seconds: float) -> None:
        """A particle stays on its manifold and follows h, or comes from the full space, by the action prior and f."""
        staying = self._random.binomial(count, self._settings.p1) if len(self._states) else 0
        running = self.action_prior.cumsum()
        actions = running.searchsorted(self._random.random(count) * running[-1])
        drawn, which = np.unique(actions, return_inverse=True)
        points = manifolds.embed(drawn, np.tile(predicted[POSTURE], (len(drawn), 1)))[which]
        if staying:
            parents = self._random.integers(len(self._states), size=staying)
            actions[:staying], points[:staying] = self._actions[parents], self._states[parents, PLACE_COUNT:]
            points[:staying] += seconds * manifolds.flow(actions[:staying], points[:staying])
        noise = self._random.standard_normal((count, PLACE_COUNT + points.shape[1]))
        places = predicted[:PLACE_COUNT] + _PLACE_NOISE * noise[:, :PLACE_COUNT]
        self._states, self._actions = np.hstack([places, points + _POINT_NOISE * noise[:, PLACE_COUNT:]]), actions

    def _select_p2(self, manifolds: Manifolds, predicted: np.ndarray, around: np.ndarray) -> np.ndarray:
        """Eq. 27 and 28: some postures are drawn around the predicted one, as widely as the best manifold misses it."""
        each = np.arange(len(self.action_prior))
        errors = (
            manifolds.restore(each, manifolds.embed(each, np.tile(predicted[POSTURE], (len(each), 1))))
            - predicted[POSTURE]
        )
        spread = np.abs(errors[np.linalg.norm(errors / POSTURE_SCALE, axis=1).argmin()]) / 3
        poses = self._poses(manifolds)
        redrawn = self._random.random(len(poses)) >= self._settings.p2
        poses[redrawn, POSTURE] = self._random.normal(around[redrawn, POSTURE], spread)
        return poses

    def _poses(self, manifolds: Manifolds) -> np.ndarray:
        postures = manifolds.restore(self._actions, self._states[:, PLACE_COUNT:])
        return np.concatenate([self._states[:, :PLACE_COUNT], postures], axis=1)

    def _weights(self, energies: np.ndarray, step: int) -> np.ndarray:
        return annealing.weights(energies, step, self._settings.selectivity)
