"""What is known of one body from earlier frames: a Kalman filter on its parameters and their rates."""

from typing import NamedTuple

import numpy as np

from actpose.body.kinematics import link_jacobians
from actpose.body.skeleton import (
    JOINT_LINKS,
    PARAMETER_COUNT,
    PLACE_COUNT,
    POSE_COUNT,
    POSTURE,
    SIZE_COVARIANCE,
    SIZES,
    SPREAD,
)

_BODY, _POSE, _RATES = slice(PARAMETER_COUNT), slice(POSE_COUNT), slice(PARAMETER_COUNT, None)
_SPREAD = np.concatenate([[0.5] * PLACE_COUNT, SPREAD[POSTURE]])

_MEMORY = np.concatenate([[1.0, 1.0, 0.3, 0.3], [0.2] * (POSE_COUNT - PLACE_COUNT)])
"""Seconds for which each rate lasts."""
_JOINT_AGILITY = np.array([0.8, 1.0, 1.1, *[1.1, 2.0, 3.2] * 2, *[0.8, 2.0, 3.2] * 2])
"""By how many metres a second each joint's velocity wanders in a second."""
_TRAVEL_AGILITY = np.array([0.7, 0.7, 0.4])
_ANGLE_AGILITY = 16.0
_CALM = 0.5
_BRISK_SPEED = 1.0
_SIZE_DRIFT = 0.02


class Gaussian(NamedTuple):
    mean: np.ndarray
    precision: np.ndarray

    def updated(self, precision: np.ndarray, pull: np.ndarray) -> "Gaussian":
        """With a measurement of that precision. `pull` is the precision times its difference from the mean."""
        total = self.precision + precision
        return Gaussian(self.mean + np.linalg.solve(total, pull), total)


class BodyFilter:
    def __init__(self, body: np.ndarray) -> None:
        self._mean = np.concatenate([body, np.zeros(POSE_COUNT)])
        self._covariance = np.zeros((len(self._mean), len(self._mean)))
        self._covariance[SIZES, SIZES] = SIZE_COVARIANCE
        self.restart(body)

    @property
    def body(self) -> np.ndarray:
        return self._mean[_BODY]

    def restart(self, body: np.ndarray) -> None:
        """Forget the pose and the motion, but not the size."""
        sizes = self._covariance[SIZES, SIZES].copy()
        self._mean[_POSE], self._mean[_RATES] = body[_POSE], 0
        self._covariance = np.diag(np.concatenate([_SPREAD / 2, SPREAD[SIZES], 2 * _SPREAD]) ** 2)
        self._covariance[SIZES, SIZES] = sizes
        self._linearise()

    def predict(self, seconds: float) -> Gaussian:
        kept = np.exp(-seconds / _MEMORY)
        travelled = _MEMORY * (1 - kept)
        for state in (self._mean[None], self._covariance, self._covariance.T):
            state[:, _POSE] += state[:, _RATES] * travelled
            state[:, _RATES] *= kept
        noise = self._wander() * seconds
        self._covariance[_POSE, _POSE] += noise * seconds**2 / 3
        self._covariance[_POSE, _RATES] += noise * seconds / 2
        self._covariance[_RATES, _POSE] += noise * seconds / 2
        self._covariance[_RATES, _RATES] += noise
        self._covariance[SIZES, SIZES] += SIZE_COVARIANCE * _SIZE_DRIFT**2 * seconds
        self._precision = np.linalg.inv(self._covariance[_BODY, _BODY])
        return Gaussian(self.body.copy(), self._precision)

    def correct(self, posterior: Gaussian) -> None:
        """Take the body's posterior after `predict`. The rates follow, as far as they covary with it."""
        gain = self._covariance[:, _BODY] @ self._precision
        self._mean += gain @ (posterior.mean - self.body)
        self._covariance += gain @ (np.linalg.inv(posterior.precision) - self._covariance[_BODY, _BODY]) @ gain.T
        self._covariance = (self._covariance + self._covariance.T) / 2
        self._linearise()

    def joint_errors(self) -> np.ndarray:
        """(15,) how many metres each joint is expected to be off."""
        return np.sqrt((self._jacobians @ self._covariance[_POSE, _POSE] * self._jacobians).sum(axis=(1, 2)))

    def _linearise(self) -> None:
        self.links, jacobians = link_jacobians(self.body)
        self._jacobians = jacobians[JOINT_LINKS, :, _POSE]
        self.joint_velocities = self._jacobians @ self._mean[_RATES]

    def _wander(self) -> np.ndarray:
        """The rates' noise. It is set at the joints, where motion is smooth: a foot stays put while the hip swings."""
        speeds = np.linalg.norm(self.joint_velocities, axis=1)
        liveliness = _CALM + (speeds + speeds.mean()) / 2 / _BRISK_SPEED
        rows = (self._jacobians / (_JOINT_AGILITY * liveliness)[:, None, None]).reshape(-1, POSE_COUNT)
        noise = np.linalg.inv(rows.T @ rows + np.diag((_ANGLE_AGILITY * _SPREAD) ** -2))
        noise[:3, :3] += np.diag((_TRAVEL_AGILITY * liveliness[0]) ** 2)
        return noise
