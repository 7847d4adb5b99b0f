"""The chain's state: the body's pose, followed by its shape and clothing."""

import math

import numpy as np

from actpose.body.joints import mirrored
from actpose.body.kinematics import joint_positions
from actpose.body.skeleton import HEADING, PARAMETER_COUNT, PARAMETERS, POSE_COUNT, USUAL, Parameter
from actpose.compiled import kernel

_LOOKS = (
    Parameter("stature", 0.96, 0.06, 0.55, 1.25),
    Parameter("girth", 1.0, 0.12, 0.7, 1.6),
    Parameter("sleeves", 1.3, 0.8, 0.0, 2.0),
    Parameter("trousers", 2.0, 0.25, 0.5, 2.0),
)
"""Stature and girth scale the usual body. Sleeves and trousers end at 1 on elbow or knee, at 2 on wrist or ankle."""
_ALL = (*PARAMETERS[:POSE_COUNT], *_LOOKS)

NAMES = tuple(parameter.name for parameter in _ALL)
STATE_COUNT = len(_ALL)
STATURE, GIRTH, SLEEVES, TROUSERS = range(POSE_COUNT, STATE_COUNT)
LOOKS = slice(POSE_COUNT, STATE_COUNT)
USUAL_STATE, SPREAD, LOW, HIGH = np.array([(p.usual, p.spread, p.low, p.high) for p in _ALL]).T.copy()

TWINS = np.array(mirrored(NAMES))
TWIN_SIGNS = np.array([-1.0 if name.endswith((".x", ".z")) else 1.0 for name in NAMES])
"""A posture's mirror image has each angle's twin, times this."""


def body_of(state: np.ndarray) -> np.ndarray:
    body = np.empty(PARAMETER_COUNT)
    fill_body(state, body)
    return body


def joints_of(states: np.ndarray) -> np.ndarray:
    """(15, 3) of one state, or (n, 15, 3) of several."""
    return joint_positions(body_of(states)) if states.ndim == 1 else np.array([joints_of(one) for one in states])


def apart(joints: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The mean distance between two poses' joints, each taken from its pelvis."""
    offsets = joints - others
    return np.linalg.norm(offsets - offsets[..., :1, :], axis=-1).mean(axis=-1)


@kernel
def fill_body(state: np.ndarray, body: np.ndarray) -> None:
    for index in range(PARAMETER_COUNT):
        body[index] = state[index] if index < POSE_COUNT else USUAL[index] * state[STATURE]


@kernel
def difference(state: np.ndarray, other: np.ndarray, index: int) -> float:
    """Of one parameter; the heading's is the shorter way round."""
    apart = state[index] - other[index]
    return apart - 2 * math.pi * math.floor(apart / (2 * math.pi) + 0.5) if index == HEADING else apart
