"""The height of the ground under one person, so that a stage, a stair or a wrongly placed floor changes no posture."""

import numpy as np

from actpose.body.joints import ANKLES, HIPS, KNEES, SHOULDERS
from actpose.compiled import kernel

_CLEARANCE = 0.08
"""Metres from the ground to the lowest joint."""
_HIP_HEIGHT = 1.8
"""Of somebody who stands, in lengths of the trunk from hips to shoulders."""
_KNEE_HEIGHT = 1.0
_SEAT_HEIGHTS = 0.1, 1.3
"""The same for the hips of somebody who sits, from the floor to a chair."""
_SUNK = 1.55
"""Hips that are lower have sunk towards a seat or the floor."""
_SAGGING = 1.35
"""Hips that are higher than this are on no ordinary seat: the ground is more likely misjudged."""
_RELAXATION = 0.04
"""The share of that misjudgement that is mended at each pose."""
_STROLL = 1.0
"""Metres. Somebody upright who gets this far with sunken hips is walking on lower ground."""
_UPRIGHT = 0.85
"""The cosine of the trunk's tilt."""


def unknown_ground() -> np.ndarray:
    """The state for `follow_ground`: the ground's height, and where the person last stood."""
    return np.full(3, np.nan)


@kernel
def follow_ground(poses: np.ndarray, state: np.ndarray) -> np.ndarray:
    """The ground's height at each of the poses (n, 15, 3), which have NaN for hidden joints. Updates `state`.

    While the feet are hidden, the ground stays where it was, as far as the body can reach it.
    """
    grounds = np.empty(len(poses))
    for row, pose in enumerate(poses):
        lowest = np.nanmin(pose[:, 2]) - _CLEARANCE
        hips = (pose[HIPS[0]] + pose[HIPS[1]]) / 2
        trunk = (pose[SHOULDERS[0]] + pose[SHOULDERS[1]]) / 2 - hips
        length = np.sqrt((trunk * trunk).sum())
        if not length > 0:  # Without a trunk, nothing tells more than the world's floor.
            state[0] = 0.0
        elif np.isfinite(pose[ANKLES[0], 2] + pose[ANKLES[1], 2]):
            state[0], state[1], state[2] = lowest, hips[0], hips[1]
        else:
            knee = np.fmin(pose[KNEES[0], 2], pose[KNEES[1], 2])
            standing = np.fmax(hips[2] - _HIP_HEIGHT * length, knee - _KNEE_HEIGHT * length)
            _guess_ground(state, hips, standing, trunk[2] / length, length)
            state[0] = min(state[0], lowest)
        grounds[row] = state[0]
    return grounds


@kernel
def _guess_ground(state: np.ndarray, hips: np.ndarray, standing: float, uprightness: float, trunk: float) -> None:
    """`standing` is the lowest ground that the legs can reach. The world's floor is only a first guess."""
    if np.isnan(state[0]):
        is_seated = _SEAT_HEIGHTS[0] < hips[2] / trunk < _SEAT_HEIGHTS[1]
        state[0] = 0.0 if is_seated else standing if uprightness > 0.5 else hips[2]
    if np.isnan(state[1]) or hips[2] - state[0] > _SUNK * trunk:
        state[1], state[2] = hips[0], hips[1]
    has_strolled = uprightness > _UPRIGHT and np.hypot(hips[0] - state[1], hips[1] - state[2]) > _STROLL
    if has_strolled or standing > state[0]:
        state[0] = standing
    elif uprightness > _UPRIGHT and hips[2] - state[0] > _SAGGING * trunk:
        state[0] += _RELAXATION * (standing - state[0])
