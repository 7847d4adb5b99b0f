"""What a vector of parameters says of a person as a whole."""

import math

import numpy as np

from actpose.body.skeleton import LENGTHS, PARAMETER_INDEX, USUAL

_TILTS = PARAMETER_INDEX["trunk.x"], PARAMETER_INDEX["trunk.y"]
_USUAL_LENGTH = USUAL[LENGTHS].sum()
_UPRIGHT = math.radians(45)


def stature(body: np.ndarray) -> float:
    """As a share of the usual."""
    return float(body[LENGTHS].sum() / _USUAL_LENGTH)


def is_upright(body: np.ndarray) -> bool:
    """Of the trunk, so also of somebody who sits."""
    return math.hypot(body[_TILTS[0]], body[_TILTS[1]]) < _UPRIGHT
