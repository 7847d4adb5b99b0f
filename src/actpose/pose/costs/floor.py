"""No joint is under the floor. A depth camera cannot tell, since the floor would hide it."""

from typing import NamedTuple

import numpy as np

from actpose.body.skeleton import JOINT_LINKS
from actpose.compiled import kernel
from actpose.pose.costs.term import Bodies, Linearisation, add_residual

_LEAST_HEIGHT = 0.03
"""Metres: a wrist that lies on the floor."""


class AboveFloor(NamedTuple):
    precision: float = 0.03**-2

    @kernel
    def add_costs(self, bodies: Bodies, costs: np.ndarray) -> None:
        for body in range(len(costs)):
            for link in JOINT_LINKS:
                costs[body] += self.precision * min(bodies.links[body, link, 2] - _LEAST_HEIGHT, 0.0) ** 2 / 2

    @kernel
    def add_derivatives(self, at: Linearisation) -> None:
        for link in JOINT_LINKS:
            if at.links[link, 2] < _LEAST_HEIGHT:
                add_residual(at, at.jacobians[link, 2], at.links[link, 2] - _LEAST_HEIGHT, self.precision)
