"""A body is near where earlier or later frames expect it."""

import math
from typing import NamedTuple

import numpy as np

from actpose.body.skeleton import HEADING, PARAMETER_COUNT
from actpose.compiled import kernel
from actpose.pose.costs.term import Bodies, Linearisation
from actpose.pose.gaussian import Gaussian

_GAUSSIAN = 1e6
"""Student's t with so many degrees of freedom is one."""


class Motion(NamedTuple):
    """Student's t around each of some expected bodies, of which the best gives the cost. With none, nothing does."""

    means: np.ndarray
    """(n, PARAMETER_COUNT)"""
    peak_costs: np.ndarray
    whitening: np.ndarray
    """(PARAMETER_COUNT, errors): from a change of the parameters to independent errors, in standard deviations."""
    whitened_means: np.ndarray
    freedom: float

    @classmethod
    def around(cls, means: np.ndarray, peak_costs: np.ndarray, whitening: np.ndarray, freedom: float) -> "Motion":
        whitening = np.ascontiguousarray(whitening)
        return cls(np.ascontiguousarray(means), peak_costs, whitening, means @ whitening, freedom)

    @classmethod
    def of(cls, prediction: Gaussian) -> "Motion":
        return cls.around(prediction.mean[None], np.zeros(1), np.linalg.cholesky(prediction.precision), _GAUSSIAN)

    @kernel
    def add_costs(self, bodies: Bodies, costs: np.ndarray) -> None:
        means, peak_costs, whitening, whitened_means, freedom = self
        whitened = np.empty(whitening.shape[1])
        for body in range(len(costs) if len(means) else 0):
            whitened[:] = 0.0
            for index in range(PARAMETER_COUNT):
                value = bodies.parameters[body, index]
                for error in range(len(whitened)):
                    whitened[error] += value * whitening[index, error]

            best, inverse_freedom = np.inf, 1 / freedom
            for mean, peak_cost in enumerate(peak_costs):
                turns = whole_turns(bodies.parameters[body, HEADING] - means[mean, HEADING])
                product = 1.0
                for error in range(len(whitened)):
                    away = whitened[error] - whitened_means[mean, error] - turns * whitening[HEADING, error]
                    product *= 1 + away * away * inverse_freedom
                best = min(best, peak_cost + (freedom + 1) / 2 * math.log(product))
            costs[body] += best

    def add_derivatives(self, at: Linearisation) -> None:
        """Around the first mean, which is the likeliest."""
        away = at.parameters - self.means[0]
        away[HEADING] -= whole_turns(away[HEADING])
        errors = away @ self.whitening
        weighted = self.whitening * ((self.freedom + 1) / (self.freedom + errors**2))
        at.gradient[:] += weighted @ errors
        at.hessian[:] += weighted @ self.whitening.T


@kernel
def whole_turns(angle: float) -> float:
    """The multiple of a full turn that is nearest, in radians."""
    return 2 * math.pi * math.floor(angle / (2 * math.pi) + 0.5)
