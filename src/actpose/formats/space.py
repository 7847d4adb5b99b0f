"""Other tools' units and up axes, and rigid motions as 4x4 matrices."""

import numpy as np
from scipy.spatial.transform import Rotation

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "inch": 0.0254}

Z_UP_FROM = {
    "z": np.eye(3),
    "y": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "-y": np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "-z": np.diag([1.0, -1, -1]),
    "x": np.array([[0.0, 0, -1], [0, 1, 0], [1, 0, 0]]),
    "-x": np.array([[0.0, 0, 1], [0, 1, 0], [-1, 0, 0]]),
}
"""For each up axis, the turn that makes it z: about x where that will do, else about y. The last row is the axis."""

BODY_FROM_OPTICAL = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])
"""REP 103: a camera's body frame has x forward and z up, and its optical frame z forward and y down."""


def rigid(rotation: np.ndarray, translation: np.ndarray) -> np.ndarray:
    motion = np.eye(4)
    motion[:3, :3], motion[:3, 3] = rotation, translation
    return motion


def levelling(up: np.ndarray) -> np.ndarray:
    """The least rotation that turns the direction `up` into z."""
    x, y, z = up / np.linalg.norm(up)
    return Rotation.from_quat([y, -x, 0, 1 + z]).as_matrix() if z > -1 + 1e-9 else Z_UP_FROM["-z"]
