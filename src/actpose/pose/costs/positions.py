"""How far a body's links are from given points."""

from typing import NamedTuple

import numpy as np

from actpose.pose.costs.term import Bodies, Linearisation


class Positions(NamedTuple):
    links: np.ndarray
    """(n,) indices."""
    targets: np.ndarray
    """(n, 3)"""
    precision: float

    def add_costs(self, bodies: Bodies, costs: np.ndarray) -> None:
        costs += self.precision * ((bodies.links[:, self.links] - self.targets) ** 2).sum(axis=(1, 2)) / 2

    def add_derivatives(self, at: Linearisation) -> None:
        jacobian = at.jacobians[self.links].reshape(-1, len(at.parameters))
        at.gradient[:] += self.precision * (at.links[self.links] - self.targets).ravel() @ jacobian
        at.hessian[:] += self.precision * jacobian.T @ jacobian
