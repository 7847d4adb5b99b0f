"""One person's particles from frame to frame: Select p1, Optimisation A, Select p2, Optimisation B."""

import numpy as np

from actpose.body.skeleton import PLACE_COUNT, POSE_COUNT, POSTURE, SPREAD
from actpose.compiled import kernel
from actpose.pose.annealing import Goal, energies, optimise_in_full, optimise_on_manifolds, restored, weights
from actpose.pose.manifolds import POSTURE_SCALE, Manifolds, apply
from actpose.settings.tracking import PoseSettings

_PLACE_NOISE = np.array([0.02, 0.02, 0.02, 0.08])
_POINT_NOISE = 0.15
_FEW_PARTICLES = 24
_FEW_ROUNDS = 2


class Swarm:
    def __init__(self, manifolds: Manifolds | None, settings: PoseSettings, seed: int) -> None:
        self._manifolds, self._settings = manifolds, settings
        self._random = np.random.default_rng(seed)
        self._states = np.empty((0, 0))
        self._actions = np.empty(0, np.int64)

    def settle_on_manifolds(
        self, goal: Goal, prior: np.ndarray, seconds: float, thorough: bool
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """Select p1 and Optimisation A. Returns the mean and covariance of the postures that the actions suggest."""
        if self._manifolds is None:
            return None
        count = self._settings.particles if thorough else min(self._settings.particles, _FEW_PARTICLES)
        rounds = self._settings.manifold_rounds if thorough else min(self._settings.manifold_rounds, _FEW_ROUNDS)
        self._states, self._actions = _select_p1(
            self._states, self._actions, self._manifolds, goal.predicted, np.cumsum(prior),
            count, self._settings.p1, seconds, self._random,
        )  # fmt: skip
        optimise_on_manifolds(self._states, self._actions, self._manifolds, goal, rounds, self._random)
        poses = restored(self._states, self._actions, self._manifolds)
        shares = weights(energies(poses, goal), 0)
        shares /= shares.sum()
        mean = shares @ poses[:, POSTURE]
        away = poses[:, POSTURE] - mean
        by_action = np.bincount(self._actions, shares, len(prior))
        return mean, (away.T * shares) @ away + (self._manifolds.scatter.T @ by_action)

    def search_in_full(self, goal: Goal) -> np.ndarray:
        """Select p2 and Optimisation B, after a thorough `settle_on_manifolds`. Returns the best body."""
        settings, predicted = self._settings, goal.predicted[:POSE_COUNT]
        if self._manifolds is None:
            first, rounds = 0, settings.manifold_rounds + settings.full_rounds
            spread = np.concatenate([_PLACE_NOISE, SPREAD[POSTURE] / 3])
            poses = self._random.normal(predicted, spread, (settings.particles, POSE_COUNT))
        else:
            first, rounds = settings.manifold_rounds, settings.full_rounds
            poses = restored(self._states, self._actions, self._manifolds)
            redrawn = self._random.random(len(poses)) >= settings.p2
            spread = np.abs(_least_embedding_error(predicted[POSTURE], self._manifolds)) / 3
            poses[redrawn, POSTURE] = self._random.normal(predicted[POSTURE], spread, poses[redrawn, POSTURE].shape)
        optimise_in_full(poses, goal, first, rounds, self._random)
        best = np.average(poses, axis=0, weights=weights(energies(poses, goal), first + rounds))
        return np.concatenate([best, goal.predicted[POSE_COUNT:]])


@kernel
def _select_p1(
    states: np.ndarray,
    actions: np.ndarray,
    manifolds: Manifolds,
    predicted: np.ndarray,
    cumulative_prior: np.ndarray,
    count: int,
    p1: float,
    seconds: float,
    random: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Algorithm 3. A particle stays on its manifold and follows h, or comes from the full space by the action prior."""
    dimension = manifolds.flow.inducing.shape[2]
    new_states, new_actions = np.empty((count, PLACE_COUNT + dimension)), np.zeros(count, np.int64)
    velocity = np.zeros(dimension)
    for particle in range(count):
        point = new_states[particle, PLACE_COUNT:]
        if len(states) and random.random() < p1:
            parent = int(random.random() * len(states))
            new_actions[particle] = actions[parent]
            apply(manifolds.flow, actions[parent], states[parent, PLACE_COUNT:], velocity)
            for axis in range(dimension):
                point[axis] = states[parent, PLACE_COUNT + axis] + seconds * velocity[axis]
        else:
            drawn = random.random() * cumulative_prior[-1]
            for bound in cumulative_prior[:-1]:
                new_actions[particle] += drawn >= bound
            apply(manifolds.embed, new_actions[particle], predicted[PLACE_COUNT:POSE_COUNT], point)
        for axis in range(PLACE_COUNT):
            new_states[particle, axis] = predicted[axis] + _PLACE_NOISE[axis] * random.standard_normal()
        for axis in range(dimension):
            point[axis] += _POINT_NOISE * random.standard_normal()
    return new_states, new_actions


def _least_embedding_error(posture: np.ndarray, manifolds: Manifolds) -> np.ndarray:
    """Eq. 27: what the manifold that comes closest to a posture loses of it."""
    point, images = np.empty(manifolds.flow.inducing.shape[2]), np.empty((len(manifolds.scatter), len(posture)))
    for action, image in enumerate(images):
        apply(manifolds.embed, action, posture, point)
        apply(manifolds.restore, action, point, image)
    return min(images - posture, key=lambda error: float(np.linalg.norm(error / POSTURE_SCALE)))
