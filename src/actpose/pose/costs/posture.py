"""Some postures and shapes are likelier than others. This settles what no camera does."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from actpose.body.skeleton import POSTURE, SHAPE, SHAPE_COVARIANCE, SPREAD, USUAL
from actpose.compiled import kernel
from actpose.pose.costs.term import Bodies, Linearisation
from actpose.pose.gaussian import Gaussian
from actpose.pose.postures import PostureLibrary
from actpose.pose.problem import Problem

_CORRELATION_SECONDS = 0.08
_EXPECTED_CORRELATION_SECONDS, _LONE_CORRELATION_SECONDS = 0.15, 0.06
"""Where no cue tells the distance, the manifolds must tell how the limbs lie in depth."""


class Mixture(NamedTuple):
    """Gaussians over a run of the parameters. The one that fits best gives the cost."""

    first: int
    means: np.ndarray
    """(components, size)"""
    precisions: np.ndarray
    peak_costs: np.ndarray
    whitening: np.ndarray
    """(size + 1, components * size) float32: from the parameters, followed by 1, to standard normal values.

    The components lie side by side, which makes one long, quick loop.
    """
    weight: float

    @classmethod
    def of(cls, part: slice, components: Sequence[Gaussian], weight: float = 1.0) -> "Mixture":
        means, precisions = map(np.array, zip(*components))
        factors = np.linalg.cholesky(precisions)
        whitening = np.hstack([np.vstack([factor, -mean @ factor]) for factor, mean in zip(factors, means)])
        peak_costs = -np.log(factors.diagonal(axis1=1, axis2=2)).sum(axis=1)
        return cls(part.start, means, precisions, peak_costs - peak_costs.min(), whitening.astype(np.float32), weight)

    @kernel
    def add_costs(self, bodies: Bodies, costs: np.ndarray) -> None:
        whitening, size = self.whitening, self.means.shape[1]
        whitened = np.empty(whitening.shape[1], np.float32)
        for body in range(len(costs)):
            for column in range(len(whitened)):
                whitened[column] = whitening[size, column]
            for index in range(size):
                value = np.float32(bodies.parameters[body, self.first + index])
                for column in range(len(whitened)):
                    whitened[column] += value * whitening[index, column]

            best = np.inf
            for component, peak_cost in enumerate(self.peak_costs):
                squares = 0.0
                for index in range(size):
                    squares += whitened[component * size + index] ** 2
                best = min(best, peak_cost + squares / 2)
            costs[body] += self.weight * best

    def add_derivatives(self, at: Linearisation) -> None:
        part = slice(self.first, self.first + self.means.shape[1])
        away = at.parameters[part] - self.means
        gradients = (self.precisions @ away[..., None])[..., 0]
        best = (self.peak_costs + (away * gradients).sum(axis=1) / 2).argmin()
        at.gradient[part] += self.weight * gradients[best]
        at.hessian[part, part] += self.weight * self.precisions[best]


USUAL_POSTURE = Mixture.of(POSTURE, [Gaussian(USUAL[POSTURE], np.diag(SPREAD[POSTURE] ** -2))])
USUAL_SHAPE = Mixture.of(SHAPE, [Gaussian(USUAL[SHAPE], np.linalg.inv(SHAPE_COVARIANCE))])


def usual_posture(problem: Problem, weight: float) -> Mixture:
    return USUAL_POSTURE._replace(weight=weight * problem.novelty(_CORRELATION_SECONDS))


def expected_posture(problem: Problem, posture: Gaussian) -> Mixture:
    seconds = _EXPECTED_CORRELATION_SECONDS if problem.fixes_distance else _LONE_CORRELATION_SECONDS
    return Mixture.of(POSTURE, [posture], problem.novelty(seconds))


def usual_shape(_problem: Problem, weight: float) -> Mixture:
    return USUAL_SHAPE._replace(weight=weight)


def action_postures(problem: Problem, weight: float) -> Mixture:
    """A Gaussian for each action's manifold."""
    return _of_actions(problem.library)._replace(weight=weight)


@lru_cache(maxsize=1)
def _of_actions(library: PostureLibrary) -> Mixture:
    return Mixture.of(POSTURE, library.gaussians)
