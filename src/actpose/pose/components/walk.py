"""The random walk's steps. They follow a Gaussian guess at the posterior: far in depth, little across the picture."""

import numpy as np

from actpose.body.kinematics import link_jacobians
from actpose.body.skeleton import JOINT_LINKS, POSE_COUNT, POSTURE, SIZES, USUAL
from actpose.pose.components.prior import FLOOR_ERROR, Prior
from actpose.pose.components.state import GIRTH, LOOKS, NAMES, SPREAD, STATE_COUNT, STATURE, body_of

_JOINT_ERROR = 0.05
_STRIDE = 2.0
_MINOR = ("stretch", "pelvis", "neck", "throat", "clavicle", "girth", "sleeves", "trousers")
_WALKED = np.repeat(np.arange(STATE_COUNT), [1 if any(word in name for word in _MINOR) else 4 for name in NAMES])
"""What moves the joints little gets fewer steps."""


def steps_at(state: np.ndarray, eye: np.ndarray, prior: Prior, spread: np.ndarray) -> np.ndarray:
    """(n, STATE_COUNT), for a camera at `eye` and the dynamic model's `spread`."""
    joints, jacobians = (each[JOINT_LINKS] for each in link_jacobians(body_of(state)))
    moves = np.zeros((len(joints), 3, STATE_COUNT))
    moves[..., :POSE_COUNT], moves[..., STATURE] = jacobians[..., :POSE_COUNT], jacobians[..., SIZES] @ USUAL[SIZES]
    ray = (state[:3] - eye) / np.linalg.norm(state[:3] - eye)
    across = ((np.eye(3) - np.outer(ray, ray)) @ moves).reshape(-1, STATE_COUNT) / _JOINT_ERROR
    lowest = moves[joints[:, 2].argmin(), 2] / FLOOR_ERROR
    precision = across.T @ across + np.outer(lowest, lowest) + np.diag(spread**-2.0)
    precision[POSTURE, POSTURE] += prior.precision_at(state)
    precision[LOOKS, LOOKS] += np.diag(SPREAD[LOOKS] ** -2.0)
    precision[GIRTH, GIRTH] += _JOINT_ERROR**-2
    # The symmetric root keeps each step close to one parameter, and so mostly to one limb.
    values, vectors = np.linalg.eigh(precision)
    return _STRIDE * ((vectors / np.sqrt(values)) @ vectors.T)[_WALKED]
