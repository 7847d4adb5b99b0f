"""What a cost term is. Costs are in nats: minus the logarithm of a likelihood or a prior."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numba.extending import overload

from actpose.body.kinematics import place_links
from actpose.body.skeleton import LINK_COUNT, PARAMETER_COUNT
from actpose.compiled import kernel


class Bodies(NamedTuple):
    """A batch of bodies with their forward kinematics, which all terms share."""

    parameters: np.ndarray
    """(n, PARAMETER_COUNT)"""
    links: np.ndarray
    """(n, links, 3) positions in the world."""
    rotations: np.ndarray

    @classmethod
    def of(cls, parameters: np.ndarray) -> "Bodies":
        """From one vector of parameters, or several."""
        batch = np.ascontiguousarray(parameters).reshape(-1, PARAMETER_COUNT)
        bodies = cls(batch, np.empty((len(batch), LINK_COUNT, 3)), np.empty((len(batch), LINK_COUNT, 3, 3)))
        place_bodies(*bodies)
        return bodies


class Linearisation(NamedTuple):
    """One body, and the sums to which terms add their derivatives there."""

    parameters: np.ndarray
    links: np.ndarray
    jacobians: np.ndarray
    """(links, 3, PARAMETER_COUNT)"""
    robust_scale: float
    """Errors of so many metres are not outliers yet."""
    gradient: np.ndarray
    hessian: np.ndarray
    """In the Gauss-Newton approximation."""


class Term(Protocol):
    """A named tuple of arrays and numbers. If it can, it also has `add_derivatives(self, at: Linearisation)`."""

    def add_costs(self, bodies: Bodies, costs: np.ndarray) -> None:
        """Add each body's cost to `costs` (n,). Make this a `kernel` if the Markov chain is to take the term."""


def total_costs(terms: Sequence[Term], parameters: np.ndarray) -> np.ndarray:
    """(n,) for bodies (n, PARAMETER_COUNT)."""
    bodies = Bodies.of(parameters)
    costs = np.zeros(len(bodies.parameters))
    for term in terms:
        term.add_costs(bodies, costs)
    return costs


def add_costs_of(term: Term, bodies: Bodies, costs: np.ndarray) -> None:
    """For kernels, which cannot call a named tuple's methods."""
    term.add_costs(bodies, costs)


@overload(add_costs_of, inline="always")
def _compiled(term, bodies, costs) -> Callable[..., None]:  # type: ignore[no-untyped-def]
    method = term.instance_class.add_costs
    return lambda term, bodies, costs: method(term, bodies, costs)


@kernel
def place_bodies(parameters: np.ndarray, links: np.ndarray, rotations: np.ndarray) -> None:
    for body in range(len(parameters)):
        place_links(parameters[body], links[body], rotations[body])


@kernel
def add_residual(at: Linearisation, slopes: np.ndarray, error: float, precision: float) -> None:
    """The derivatives of a squared error, whose own derivatives by the parameters are `slopes`."""
    gradient, hessian = at.gradient, at.hessian
    for first in range(PARAMETER_COUNT):
        factor = precision * slopes[first]
        if factor != 0:
            gradient[first] += factor * error
            for second in range(PARAMETER_COUNT):
                hessian[first, second] += factor * slopes[second]


@kernel
def add_at_link(at: Linearisation, link: int, point_gradient: np.ndarray, point_hessian: np.ndarray) -> None:
    """Derivatives by one link's position, carried over to the parameters."""
    gradient, hessian, jacobian = at.gradient, at.hessian, at.jacobians[link]
    for first in range(PARAMETER_COUNT):
        x, y, z = jacobian[0, first], jacobian[1, first], jacobian[2, first]
        if x != 0 or y != 0 or z != 0:
            gradient[first] += point_gradient[0] * x + point_gradient[1] * y + point_gradient[2] * z
            for axis in range(3):
                factor = point_hessian[axis, 0] * x + point_hessian[axis, 1] * y + point_hessian[axis, 2] * z
                for second in range(PARAMETER_COUNT):
                    hessian[first, second] += factor * jacobian[axis, second]
