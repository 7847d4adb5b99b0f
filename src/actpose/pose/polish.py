"""The last step of the search: robust Gauss-Newton on the energy and a Gaussian prior."""

from typing import NamedTuple

import numpy as np

from actpose.body.kinematics import link_frames
from actpose.pose.energy import Evidence, derivatives, energy

_LONGEST_STEP = 0.6


class Gaussian(NamedTuple):
    mean: np.ndarray
    precision: np.ndarray

    def times(self, other: "Gaussian") -> "Gaussian":
        precision = self.precision + other.precision
        return Gaussian(self.mean + solve(precision, other.precision @ (other.mean - self.mean)), precision)


def polish(start: np.ndarray, prior: Gaussian, evidence: Evidence, slacks: tuple[float, ...]) -> tuple[Gaussian, float]:
    """The posterior near `start`, and the energy at its mean. One step is taken for each slack."""
    body = start
    for slack in slacks:
        gradient, hessian = derivatives(body, evidence, slack)
        hessian += prior.precision
        step = solve(hessian, gradient + prior.precision @ (body - prior.mean))
        body = body - step * min(1.0, _LONGEST_STEP / (np.abs(step).max() + 1e-9))
    away = body - prior.mean
    return Gaussian(body, hessian), energy(body, link_frames(body)[0], evidence) + 0.5 * away @ prior.precision @ away


def solve(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    return np.linalg.solve(matrix, vector)
