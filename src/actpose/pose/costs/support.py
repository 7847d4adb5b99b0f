"""A body rests on something."""

import math
from typing import NamedTuple

import numpy as np

from actpose.body.skeleton import JOINT_LINKS
from actpose.compiled import kernel
from actpose.pose.costs.student import TAIL_WEIGHT, reweighted, tail
from actpose.pose.costs.term import Bodies, Linearisation, add_residual
from actpose.pose.problem import Problem

_RESTING_HEIGHT = 0.1
"""Metres from the floor to the joint that bears the weight: an ankle in its shoe, or a hip in its flesh."""
_ERROR = 0.02
_CORRELATION_SECONDS = 0.1


class Support(NamedTuple):
    """People jump and climb, so the cost is robust above the floor. But nobody sinks into it."""

    precision: float
    weight: float

    @classmethod
    def of(cls, problem: Problem, weight: float) -> "Support":
        """Where the cues tell the distance, the floor has nothing to add."""
        return cls(problem.novelty(_CORRELATION_SECONDS) / _ERROR**2, weight * (not problem.fixes_distance))

    @kernel
    def add_costs(self, bodies: Bodies, costs: np.ndarray) -> None:
        for body in range(len(costs) if self.weight else 0):
            links = bodies.links[body]
            clearance = links[_lowest(links), 2] - _RESTING_HEIGHT
            if clearance < 0:
                costs[body] += self.weight * clearance**2 * reweighted(0.0, self.precision, 0.0) / 2
            else:
                costs[body] += self.weight * TAIL_WEIGHT * math.log(tail(clearance**2, self.precision))

    @kernel
    def add_derivatives(self, at: Linearisation) -> None:
        lowest = _lowest(at.links)
        clearance = at.links[lowest, 2] - _RESTING_HEIGHT
        precision = reweighted(max(clearance, 0.0) ** 2, self.precision, at.robust_scale)
        add_residual(at, at.jacobians[lowest, 2], clearance, self.weight * precision)


def grounded(parameters: np.ndarray) -> np.ndarray:
    """Bodies (n, parameters), moved up or down on to the floor."""
    moved = parameters.copy()
    moved[:, 2] -= Bodies.of(parameters).links[:, JOINT_LINKS, 2].min(axis=1) - _RESTING_HEIGHT
    return moved


@kernel
def _lowest(links: np.ndarray) -> int:
    lowest = JOINT_LINKS[0]
    for link in JOINT_LINKS:
        if links[link, 2] < links[lowest, 2]:
            lowest = link
    return lowest
