"""The random walk's steps. They follow a Gaussian guess at the posterior: far in depth, little across the picture."""

from collections.abc import Sequence

import numpy as np

from actpose.body.skeleton import JOINT_LINKS, PARAMETERS, POSE
from actpose.body.vectors import unit
from actpose.pose.costs.term import Term
from actpose.pose.solvers.gauss_newton import linearise
from actpose.pose.solvers.mcmc.dynamics import BASIS

_JOINT_ERROR = 0.05
"""Metres across the picture to which a term without derivatives is taken to hold each joint."""
_STRIDE = 2.0
"""Standard deviations."""
_MINOR = ("stretch", "pelvis", "neck", "throat", "clavicle")
_TURNS = [1 if any(word in parameter.name for word in _MINOR) else 4 for parameter in PARAMETERS[POSE]]
_WALKED = np.repeat(np.arange(len(BASIS)), [*_TURNS, 4, 1, 1, 1])
"""What moves the joints little gets fewer steps."""


def steps_at(body: np.ndarray, terms: Sequence[Term], eye: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """(n, parameters), for a camera at `eye` and the dynamic model's `spread`."""
    at = linearise([term for term in terms if hasattr(term, "add_derivatives")], body, robust_scale=_JOINT_ERROR)
    ray = unit(body[:3] - eye)
    across = np.concatenate((np.eye(3) - np.outer(ray, ray)) @ at.jacobians[JOINT_LINKS]) / _JOINT_ERROR
    precision = BASIS @ (at.hessian + across.T @ across) @ BASIS.T + np.diag(spread**-2.0)

    # The symmetric root keeps each step close to one parameter, and so mostly to one limb.
    values, vectors = np.linalg.eigh(precision)
    return _STRIDE * ((vectors / np.sqrt(values)) @ vectors.T)[_WALKED] @ BASIS
