"""A body rests on something."""

import math
from typing import NamedTuple

import numpy as np

from actpose.body.joints import NECK, PELVIS
from actpose.body.kinematics import joint_positions
from actpose.body.skeleton import JOINT_LINKS
from actpose.compiled import kernel
from actpose.pose.costs.student import TAIL_WEIGHT, reweighted, tail
from actpose.pose.costs.term import Bodies, Linearisation, add_residual
from actpose.pose.problem import Problem

_RESTING_HEIGHT = 0.1
"""Metres from the floor to the joint that bears the weight: an ankle in its shoe, or a hip in its flesh."""
_ERROR = 0.02
_CORRELATION_SECONDS = 0.1
_FURNITURE = (0.5, 0.8)
"""The same from a low sofa to a raised care bed."""
_FURNITURE_ERROR = 0.1
_OFF_FLOOR = 0.28
_LEVEL = 0.35
"""Metres in height that the trunk or the legs of somebody who lies may span."""


class Support(NamedTuple):
    """People jump and climb, so the cost is robust above the support. But nobody sinks into it."""

    precision: float
    weight: float
    lowest: float = _RESTING_HEIGHT
    highest: float = _RESTING_HEIGHT
    """Between these heights, the lowest joint rests."""

    @classmethod
    def of(cls, problem: Problem, weight: float) -> "Support":
        """Where the cues tell the distance, the support has nothing to add."""
        novelty, weight = problem.novelty(_CORRELATION_SECONDS), weight * (not problem.fixes_distance)
        if weight and _rests_on_furniture(problem.prediction.mean, problem.is_fresh):
            return cls(novelty / _FURNITURE_ERROR**2, weight, *_FURNITURE)
        return cls(novelty / _ERROR**2, weight)

    @kernel
    def add_costs(self, bodies: Bodies, costs: np.ndarray) -> None:
        for body in range(len(costs) if self.weight else 0):
            links = bodies.links[body]
            clearance = _clearance(self, links[_lowest(links), 2])
            if clearance < 0:
                costs[body] += self.weight * clearance**2 * reweighted(0.0, self.precision, 0.0) / 2
            else:
                costs[body] += self.weight * TAIL_WEIGHT * math.log(tail(clearance**2, self.precision))

    @kernel
    def add_derivatives(self, at: Linearisation) -> None:
        lowest = _lowest(at.links)
        clearance = _clearance(self, at.links[lowest, 2])
        if clearance != 0:
            precision = reweighted(max(clearance, 0.0) ** 2, self.precision, at.robust_scale)
            add_residual(at, at.jacobians[lowest, 2], clearance, self.weight * precision)


def _rests_on_furniture(body: np.ndarray, is_guess: bool) -> bool:
    """Clear of the floor, and not on their legs. Of a first guess, only the trunk can be trusted."""
    heights = joint_positions(body)[:, 2]
    lowest = heights[[PELVIS, NECK]].min() if is_guess else heights.min()
    rise = abs(heights[NECK] - heights[PELVIS]) if is_guess else heights[PELVIS] - lowest
    return bool(lowest > _OFF_FLOOR and rise < _LEVEL)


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


@kernel
def _clearance(support: Support, height: float) -> float:
    return height - min(max(height, support.lowest), support.highest)
