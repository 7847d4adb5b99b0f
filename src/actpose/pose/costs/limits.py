"""Joint limits, as stiff springs."""

from typing import NamedTuple

import numpy as np

from actpose.body.skeleton import HIGH, LOW, PARAMETER_COUNT
from actpose.compiled import kernel
from actpose.pose.costs.term import Bodies, Linearisation
from actpose.pose.problem import Problem

_GIVE = 0.03
"""Radians or metres beyond a limit that count as one standard deviation."""


class Limits(NamedTuple):
    precision: float = _GIVE**-2

    @classmethod
    def of(cls, _problem: Problem, weight: float) -> "Limits":
        return cls(weight / _GIVE**2)

    @kernel
    def add_costs(self, bodies: Bodies, costs: np.ndarray) -> None:
        for body, parameters in enumerate(bodies.parameters):
            for index in range(PARAMETER_COUNT):
                costs[body] += self.precision * _excess(parameters[index], index) ** 2 / 2

    @kernel
    def add_derivatives(self, at: Linearisation) -> None:
        for index in range(PARAMETER_COUNT):
            excess = _excess(at.parameters[index], index)
            if excess != 0:
                at.gradient[index] += self.precision * excess
                at.hessian[index, index] += self.precision


@kernel
def _excess(value: float, index: int) -> float:
    return value - min(max(value, LOW[index]), HIGH[index])
