"""What does not slide. One camera cannot see motion along its line of sight, but the action tells what stays put."""

import math
from typing import NamedTuple

import numpy as np

from actpose.body.joints import ANKLES, PELVIS

HELD_JOINTS = [PELVIS, *ANKLES]

# Each is a random walk: metres after a second.
_PLANTED_SLIP = 0.015
_SEATED_SLIP = 0.02
_STANCE_SLIP = 0.1
"""Of a walker's slower foot, which rolls from heel to toe."""
_SIDESTEP = 0.07
"""Of a walker's pelvis, across the way that they face. Without the legs, that way is too uncertain."""
_DOUBTED_SLIP = 2.0
"""Added where the action speaks against the contact."""
_RELEASE_SPEED = 0.5
"""Metres a second across the picture that add a slip of 1. Labels lag, so visible motion must undo a contact."""
_SWING_SPEED = 1.2
"""Metres a second, beyond which neither foot is on the ground."""


class Contacts(NamedTuple):
    planted: float
    """The chance that both feet stay where they are."""
    seated: float
    """The chance that the pelvis does."""
    sight: np.ndarray
    """From the camera to the person, of length 1."""

    def whitening(self, velocities: np.ndarray, heading: float, seen: np.ndarray) -> np.ndarray:
        """(held joints, 2, 3): from each joint's step in one second to two errors, in standard deviations.

        `velocities` (15, 3) and `seen` (15,) are of all joints. A hidden foot is only a guess, and holds nothing.
        """
        held = velocities[HELD_JOINTS]
        squared_speeds = (held**2).sum(axis=1)
        pelvis, left, right = (squared_speeds - (held @ self.sight) ** 2) / _RELEASE_SPEED**2
        walking = 1 - self.planted

        planted = _precision(_PLANTED_SLIP, self.planted, pelvis + (left + right) / 2)
        precisions = np.array([_precision(_SEATED_SLIP, self.seated, 4 * pelvis), planted, planted])
        slower = 1 + squared_speeds[1:].argmin()
        precisions[slower] += walking / (_STANCE_SLIP * (1 + squared_speeds[slower] / _SWING_SPEED**2)) ** 2
        feet_seen = seen[HELD_JOINTS[1:]]
        precisions[1:] *= feet_seen

        cos, sin = math.cos(heading), math.sin(heading)
        ahead_and_left = np.array([[cos, sin, 0], [-sin, cos, 0]])
        along_axes = precisions[:, None].repeat(2, axis=1)
        along_axes[0, 1] += feet_seen.any() * (walking / _SIDESTEP) ** 2
        return np.sqrt(along_axes)[..., None] * ahead_and_left


def _precision(slip: float, chance: float, release: float) -> float:
    return 1 / (slip**2 + (_DOUBTED_SLIP * (1 - chance) ** 2) ** 2 + release**2)
