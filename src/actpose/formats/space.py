"""Other tools' units and up axes, and rigid motions as 4x4 matrices."""

import numpy as np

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


def rigid(rotation: np.ndarray, translation: np.ndarray) -> np.ndarray:
    motion = np.eye(4)
    motion[:3, :3], motion[:3, 3] = rotation, translation
    return motion


def levelling(up: np.ndarray) -> np.ndarray:
    """The least rotation that turns the direction `up` into z."""
    x, y, z = up / np.linalg.norm(up)
    return rotation_of(np.array([y, -x, 0, 1 + z])) if z > -1 + 1e-9 else Z_UP_FROM["-z"]


def rotation_of(quaternion: np.ndarray) -> np.ndarray:
    """From xyzw of any length. SciPy would do, but takes longer to import than a short clip takes to track."""
    x, y, z, w = (quaternion / np.linalg.norm(quaternion)).tolist()
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
        ]
    )
