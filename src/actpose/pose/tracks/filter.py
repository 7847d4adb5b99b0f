"""What is known of one body from earlier frames: a Kalman filter on its parameters and their rates."""

import math

import numpy as np

from actpose.body.kinematics import link_jacobians
from actpose.body.skeleton import (
    JOINT_LINKS,
    PARAMETER_COUNT,
    PLACE_COUNT,
    POSE,
    POSE_COUNT,
    POSTURE,
    SHAPE,
    SHAPE_COVARIANCE,
    SPREAD,
)
from actpose.pose.contacts import HELD_JOINTS
from actpose.pose.gaussian import Gaussian

_BODY, _RATES = slice(PARAMETER_COUNT), slice(PARAMETER_COUNT, None)
_SPREAD = np.concatenate([[0.5] * PLACE_COUNT, SPREAD[POSTURE]])
_MEMORY = np.concatenate([[1.0, 1.0, 0.3, 0.3], [0.2] * (POSE_COUNT - PLACE_COUNT)])
"""Seconds for which each rate lasts."""

# Process noise: by how much a rate changes in a second.
_JOINT_NOISE = np.array([0.8, 1.0, 1.1, *[1.1, 2.0, 3.2] * 2, *[0.8, 2.0, 3.2] * 2])
"""Metres a second, of each joint. Hands and feet are quickest."""
_TRAVEL_NOISE = np.array([0.7, 0.7, 0.4])
"""Metres a second, of the body as a whole."""
_ANGLE_NOISE = 16.0
"""Standard deviations of an angle a second. It bounds the angles that move no joint."""
_NOISE_AT_REST, _BRISK_SPEED = 0.5, 1.0
"""The share of that noise which a still person has. It grows by 1 for each such speed, in metres a second."""
_SHAPE_NOISE = 0.02
"""Standard deviations of the shape in a second, so that an early error does not last for ever."""


def joint_noise(velocities: np.ndarray) -> np.ndarray:
    """(..., 15) by how much each joint's velocity (..., 15, 3) changes in a second."""
    speeds = np.linalg.norm(velocities, axis=-1)
    liveliness = _NOISE_AT_REST + (speeds + speeds.mean(axis=-1, keepdims=True)) / 2 / _BRISK_SPEED
    return _JOINT_NOISE * liveliness


class BodyFilter:
    def __init__(self, body: np.ndarray) -> None:
        self._mean = np.concatenate([body, np.zeros(POSE_COUNT)])
        self._covariance = np.zeros((len(self._mean), len(self._mean)))
        self._covariance[SHAPE, SHAPE] = SHAPE_COVARIANCE
        self.restart(body)

    @property
    def body(self) -> np.ndarray:
        return self._mean[_BODY]

    @property
    def pelvis_covariance(self) -> np.ndarray:
        return self._covariance[:3, :3].copy()

    def belief(self) -> Gaussian:
        return Gaussian(self.body.copy(), np.linalg.inv(self._covariance[_BODY, _BODY]))

    def restart(self, body: np.ndarray) -> None:
        """Start from this body at rest, as sure of its shape as before."""
        shape_covariance = self._covariance[SHAPE, SHAPE].copy()
        self._mean[_BODY], self._mean[_RATES] = body, 0
        self._covariance = np.diag(np.concatenate([_SPREAD / 2, SPREAD[SHAPE], 2 * _SPREAD]) ** 2)
        self._covariance[SHAPE, SHAPE] = shape_covariance
        self._linearise()

    def predict(self, seconds: float, rates: np.ndarray | None = None, contacts: np.ndarray | None = None) -> None:
        """The posture's rates fade towards `rates`, or else to rest. `contacts` is a `Contacts.whitening`."""
        noise = self._process_noise() * seconds
        kept = np.exp(-seconds / _MEMORY)
        travelled = _MEMORY * (1 - kept)
        lasting = np.zeros(POSE_COUNT)
        if rates is not None:
            lasting[POSTURE] = rates
        fading = self._mean[_RATES] - lasting
        step = fading * travelled + lasting * seconds
        self._mean[POSE] += step
        self._mean[_RATES] = fading * kept + lasting

        # The step is kept as further rows of the covariance, since contacts are a measurement of it.
        step_covariance = travelled[:, None] * self._covariance[_RATES]
        step_variance = step_covariance[:, _RATES] * travelled + noise * seconds**2 / 3
        for state in (step_covariance, self._covariance, self._covariance.T):
            state[:, POSE] += state[:, _RATES] * travelled
            state[:, _RATES] *= kept
        for state in (step_covariance, self._covariance[POSE]):
            state[:, POSE] += noise * seconds**2 / 3
            state[:, _RATES] += noise * seconds / 2
        self._covariance[_RATES, POSE] += noise * seconds / 2
        self._covariance[_RATES, _RATES] += noise
        self._covariance[SHAPE, SHAPE] += SHAPE_COVARIANCE * _SHAPE_NOISE**2 * seconds

        if contacts is not None and seconds > 0:
            slips = (contacts @ self._jacobians[HELD_JOINTS]).reshape(-1, POSE_COUNT) / math.sqrt(seconds)
            covariance = slips @ step_covariance
            gain = np.linalg.solve(slips @ step_variance @ slips.T + np.eye(len(slips)), covariance).T
            self._mean -= gain @ (slips @ step)
            self._covariance -= gain @ covariance
        self._linearise()

    def correct(self, prior: Gaussian, posterior: Gaussian) -> None:
        """From `belief` to the body's posterior. The rates follow, as far as they covary with it."""
        gain = self._covariance[:, _BODY] @ prior.precision
        self._mean += gain @ (posterior.mean - prior.mean)
        self._covariance += gain @ (np.linalg.inv(posterior.precision) - self._covariance[_BODY, _BODY]) @ gain.T
        self._covariance = (self._covariance + self._covariance.T) / 2
        self._linearise()

    def joint_errors(self) -> np.ndarray:
        """(15,) how many metres each joint is expected to be off."""
        return np.sqrt((self._jacobians @ self._covariance[POSE, POSE] * self._jacobians).sum(axis=(1, 2)))

    def _linearise(self) -> None:
        self.links, jacobians = link_jacobians(self.body)
        self._jacobians = jacobians[JOINT_LINKS, :, POSE]
        self.joint_velocities = self._jacobians @ self._mean[_RATES]

    def _process_noise(self) -> np.ndarray:
        """Of the rates. It is set at the joints, where motion is smooth: a foot stays put while the hip swings."""
        of_joints = joint_noise(self.joint_velocities)
        rows = (self._jacobians / of_joints[:, None, None]).reshape(-1, POSE_COUNT)
        noise = np.linalg.inv(rows.T @ rows + np.diag((_ANGLE_NOISE * _SPREAD) ** -2))
        noise[:3, :3] += np.diag((_TRAVEL_NOISE * of_joints[0] / _JOINT_NOISE[0]) ** 2)
        return noise
