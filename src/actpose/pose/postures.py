"""The postures that people take, summed up from the manifolds. Without those, from the body's usual angles."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from actpose.body.joints import ANKLES, PELVIS
from actpose.body.skeleton import JOINT_LINKS, POSTURE, SPREAD, USUAL
from actpose.compiled import kernel
from actpose.pose.costs.term import Bodies
from actpose.pose.gaussian import Gaussian, factorise
from actpose.pose.manifolds import Manifolds

_MADE_UP_EXAMPLES = 480
_STEP_SECONDS = 0.1
"""Over which a velocity on a manifold is turned into one of the angles."""
_EXAMPLE_WIDTH = 0.1
"""The share of an action's covariance that each example has, besides the scatter. It fills the gaps between them."""
_OVERCONFIDENCE = 6.0
"""The factor by which the tracker understates its covariance, since a detector errs alike from frame to frame."""
_STEPPING_SPEED, _SHIFTING_SPEED = 0.3, 0.15
"""Metres a second of the freer foot, and of the pelvis, at which it is as likely as not that they rest."""
_HIGHEST_SEAT = 0.6
"""Metres of a pelvis above the lowest joint."""


class Expectation(NamedTuple):
    posture: Gaussian
    rates: np.ndarray
    """Radians a second at which such a posture goes on."""


class PostureLibrary:
    def __init__(self, manifolds: Manifolds | None) -> None:
        self.manifolds = manifolds

    @cached_property
    def examples(self) -> np.ndarray:
        """(n, angles), equally many of each action."""
        if self.manifolds:
            return self.manifolds.restore(*self.manifolds.spread_points())
        noise = np.random.default_rng(0).standard_normal((_MADE_UP_EXAMPLES, len(USUAL[POSTURE])))
        return USUAL[POSTURE] + noise * SPREAD[POSTURE] / 3

    @cached_property
    def gaussians(self) -> list[Gaussian]:
        """One for each action."""
        if not self.manifolds:
            return [Gaussian(USUAL[POSTURE], np.diag(SPREAD[POSTURE] ** -2))]
        return [
            Gaussian(own.mean(axis=0), np.linalg.inv(np.cov(own.T) + scatter))
            for own, scatter in zip(self._by_action(self.examples), self.manifolds.scatter)
        ]

    @cached_property
    def speeds(self) -> np.ndarray:
        """Each angle's usual radians a second."""
        return self._rates.std(axis=0) if self.manifolds else SPREAD[POSTURE]

    def expectation(self, chances: np.ndarray, posture: np.ndarray, doubt: np.ndarray) -> Expectation:
        """What the examples suggest, each by its action's chance and its likeness to a tracked posture.

        `doubt` is that posture's covariance, so that hidden limbs and limbs in depth have little say.
        """
        covariances = self._covariances
        away = self._by_action(self.examples - posture)
        costs = _gaussian_costs(away, covariances + _OVERCONFIDENCE * doubt)
        shares = chances[:, None] * np.exp(costs.min() - costs)
        shares /= shares.sum()

        each = shares.ravel()
        mean = each @ self.examples
        between = (self.examples.T * each) @ self.examples - np.outer(mean, mean)
        within = shares.sum(axis=1) @ covariances.swapaxes(0, 1)
        return Expectation(Gaussian(mean, np.linalg.inv(between + within)), each @ self._rates)

    @cached_property
    def rests(self) -> np.ndarray:
        """(actions, 2) the chance that both feet stay planted, and that the pelvis stays on a seat or the floor."""
        joints = _joints(self.examples)
        velocities = _joints(self.examples + _STEP_SECONDS * self._rates) - joints
        velocities /= _STEP_SECONDS
        # A manifold holds no travel, but the lowest joint bears the weight, and stands still in the room.
        lowest = np.arange(len(joints)), joints[:, :, 2].argmin(axis=1)
        speeds = np.linalg.norm((velocities - velocities[lowest][:, None])[..., :2], axis=2)
        figures = [speeds[:, ANKLES].max(axis=1), speeds[:, PELVIS], joints[:, PELVIS, 2] - joints[lowest][:, 2]]
        foot_speed, pelvis_speed, height = np.median(self._by_action(np.column_stack(figures)), axis=1).T

        planted = 1 / (1 + (foot_speed / _STEPPING_SPEED) ** 4)
        seated = (height < _HIGHEST_SEAT) / (1 + (pelvis_speed / _SHIFTING_SPEED) ** 4)
        return np.column_stack([planted, seated])

    @cached_property
    def _rates(self) -> np.ndarray:
        """Of each example's angles, by the map h."""
        assert self.manifolds
        actions, points = self.manifolds.spread_points()
        later = self.manifolds.restore(actions, points + _STEP_SECONDS * self.manifolds.flow(actions, points))
        return (later - self.examples) / _STEP_SECONDS

    @cached_property
    def _covariances(self) -> np.ndarray:
        """Of a Gaussian around each example. Those of an action share one."""
        assert self.manifolds
        whole = np.array([np.cov(own.T) for own in self._by_action(self.examples)])
        return self.manifolds.scatter + _EXAMPLE_WIDTH * whole

    def _by_action(self, rows: np.ndarray) -> np.ndarray:
        assert self.manifolds
        return rows.reshape(len(self.manifolds.scatter), -1, rows.shape[1])


def _joints(postures: np.ndarray) -> np.ndarray:
    bodies = np.tile(USUAL, (len(postures), 1))
    bodies[:, POSTURE] = postures
    return Bodies.of(bodies).links[:, JOINT_LINKS]


@kernel
def _gaussian_costs(away: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """(actions, examples) nats, for offsets (actions, examples, angles). Overwrites `covariances`."""
    actions, examples, angles = away.shape
    costs, whitened = np.zeros((actions, examples)), np.empty((angles, examples))
    for action, factor in enumerate(covariances):
        factorise(factor)
        for i in range(angles):
            for example in range(examples):
                whitened[i, example] = away[action, example, i]
            for j in range(i):
                for example in range(examples):
                    whitened[i, example] -= factor[i, j] * whitened[j, example]
            peak_cost = math.log(factor[i, i])
            for example in range(examples):
                whitened[i, example] /= factor[i, i]
                costs[action, example] += peak_cost + whitened[i, example] ** 2 / 2
    return costs
