"""Robust Gauss-Newton."""

from collections.abc import Iterable, Sequence

import numpy as np

from actpose.body.kinematics import link_jacobians
from actpose.body.skeleton import PARAMETER_COUNT, SPREAD
from actpose.pose.costs.term import Linearisation, Term, total_costs
from actpose.pose.gaussian import Gaussian, solve_positive

_LONGEST_STEP = 0.6
"""Radians or metres, beyond which the linearisation is of no use."""
_CONVERGED = 2e-3
_PROBES = np.diag(np.clip(SPREAD / 10, 0.01, 0.05))
"""Steps that move a limb by about a cell of a rasterised term."""


def minimise(
    terms: Sequence[Term], start: np.ndarray, robust_scales: Iterable[float], free: slice = slice(None)
) -> Gaussian:
    """The posterior near `start`, over the `free` parameters. Takes a step for each robust scale."""
    body = start.copy()
    for robust_scale in robust_scales:
        at = linearise(terms, body, robust_scale)
        step = solve_positive(np.ascontiguousarray(at.hessian[free, free]), at.gradient[free])
        longest = np.abs(step).max()
        body[free] -= step * (_LONGEST_STEP / max(longest, _LONGEST_STEP))
        if longest < _CONVERGED and not robust_scale:
            break
    return Gaussian(body, at.hessian)


def linearise(terms: Sequence[Term], body: np.ndarray, robust_scale: float = 0.0) -> Linearisation:
    """Terms that give no derivatives are probed for them."""
    gradient, hessian = np.zeros(PARAMETER_COUNT), np.zeros((PARAMETER_COUNT, PARAMETER_COUNT))
    at = Linearisation(body, *link_jacobians(body), robust_scale, gradient, hessian)
    rough = []
    for term in terms:
        if hasattr(term, "add_derivatives"):
            term.add_derivatives(at)
        else:
            rough.append(term)
    if rough:
        slopes, curvatures = probe(rough, body, _PROBES)
        gradient += slopes / _PROBES.diagonal()
        hessian += np.diag(curvatures / _PROBES.diagonal() ** 2)
    return at


def probe(terms: Sequence[Term], body: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cost's slope and curvature along each of `steps` (n, parameters), by central differences.

    A probe says nothing of what lies beyond it, so the curvature is raised until Newton's step stays within it.
    """
    costs = total_costs(terms, np.vstack([body + steps, body - steps, body]))
    more, less = costs[:-1].reshape(2, -1)
    slopes = (more - less) / 2
    return slopes, np.maximum(more + less - 2 * costs[-1], np.abs(slopes))
