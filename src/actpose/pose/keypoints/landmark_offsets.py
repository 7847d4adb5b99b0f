"""The network marks what it sees of a joint, which is not its centre: the top of a shoulder, the crease of a hip."""

import numpy as np

from actpose.body.joints import KEYPOINTS, SIDES
from actpose.body.skeleton import LINK_COUNT, LINK_INDEX
from actpose.body.vectors import Vector

# For each keypoint of the left side, metres in the frames of the segments that meet there.
_OFFSETS: dict[str, dict[str, Vector]] = {
    "shoulder": {"neck": (0, 0, 0.024)},
    "elbow": {"shoulder": (0, 0, 0.005), "elbow": (0.01, 0.004, 0.01)},
    "hip": {"trunk": (0.008, 0, 0.015), "hip": (0.008, 0, -0.03)},
    "knee": {"hip": (-0.005, 0, 0.025), "knee": (0.008, 0, -0.02)},
    "ankle": {"knee": (0.01, 0, 0.015)},
}
_TABLE = np.zeros((len(KEYPOINTS), LINK_COUNT, 3))
for _side, _sign in zip(SIDES, (1, -1)):
    for _part, _frames in _OFFSETS.items():
        for _link, (_x, _y, _z) in _frames.items():
            _frame = LINK_INDEX.get(f"{_side}_{_link}") or LINK_INDEX[_link]
            _TABLE[KEYPOINTS.index(f"{_side}_{_part}"), _frame] = _x, _sign * _y, _z


def landmark_offsets(rotations: np.ndarray) -> np.ndarray:
    """(17, 3) from each keypoint's link to where it is marked, given the links' rotations."""
    return _TABLE.reshape(len(KEYPOINTS), -1) @ rotations.swapaxes(1, 2).reshape(-1, 3)
