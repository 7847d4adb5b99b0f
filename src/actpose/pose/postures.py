"""The postures that people take, summed up from the manifolds. Without those, from the body's usual angles."""

from functools import cached_property

import numpy as np

from actpose.body.skeleton import POSTURE, SPREAD, USUAL
from actpose.pose.gaussian import Gaussian
from actpose.pose.manifolds import Manifolds

_MADE_UP_EXAMPLES = 480
_STEP_SECONDS = 0.1
"""Over which a velocity on a manifold is turned into one of the angles."""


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
        scatters = self.manifolds.scatter
        by_action = np.split(self.examples, len(scatters))
        return [
            Gaussian(own.mean(axis=0), np.linalg.inv(np.cov(own.T) + scatter))
            for own, scatter in zip(by_action, scatters)
        ]

    @cached_property
    def speeds(self) -> np.ndarray:
        """Each angle's usual radians a second."""
        if not self.manifolds:
            return SPREAD[POSTURE]
        actions, points = self.manifolds.spread_points()
        later = self.manifolds.restore(actions, points + _STEP_SECONDS * self.manifolds.flow(actions, points))
        return (later - self.examples).std(axis=0) / _STEP_SECONDS
