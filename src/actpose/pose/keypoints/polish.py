"""The last step of the search: robust Gauss-Newton on the energy and a Gaussian prior."""

import numpy as np

from actpose.body.kinematics import link_frames
from actpose.compiled import kernel
from actpose.pose.cholesky import solve_positive
from actpose.pose.filter import Gaussian
from actpose.pose.keypoints.energy import Evidence, derivatives, energy

_LONGEST_STEP = 0.6


def polish(start: np.ndarray, prior: Gaussian, evidence: Evidence, slacks: np.ndarray) -> tuple[Gaussian, float]:
    """The posterior near `start`, and the energy at its mean. One step is taken for each slack."""
    body, hessian, value = _polish(start.copy(), *prior, tuple(evidence), slacks)
    return Gaussian(body, hessian), value


@kernel
def _polish(
    body: np.ndarray, mean: np.ndarray, precision: np.ndarray, fields: tuple, slacks: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    evidence = Evidence(*fields)
    for slack in slacks:
        gradient, hessian = derivatives(body, evidence, slack)
        hessian += precision
        step = solve_positive(hessian, gradient + precision @ (body - mean))
        body -= step * min(1.0, _LONGEST_STEP / (np.abs(step).max() + 1e-9))
    return body, hessian, energy(body, link_frames(body)[0], evidence) + 0.5 * (body - mean) @ precision @ (body - mean)
