"""What the readers of motion capture return, and the forward kinematics that BVH and ASF share."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Capture:
    """Named points over time, in the file's own unit and axes."""

    times: np.ndarray
    points: dict[str, np.ndarray]
    """(n, 3) each; NaN where missing."""
    up: str
    """The format's usual up axis."""
    metres: float | None = None
    """Of one unit, where the file tells."""


def turns(axes: str, degrees: np.ndarray) -> np.ndarray:
    """(n, 3, 3): the product of turns about `axes` such as "zxy", by the columns of `degrees` (n, len(axes))."""
    product = np.broadcast_to(np.eye(3), (len(degrees), 3, 3))
    for axis, angles in zip(axes, np.radians(degrees).T):
        fixed = "xyz".index(axis)
        first, second = (fixed + 1) % 3, (fixed + 2) % 3
        turn = np.zeros((len(degrees), 3, 3))
        turn[:, fixed, fixed] = 1
        turn[:, first, first] = turn[:, second, second] = np.cos(angles)
        turn[:, second, first] = np.sin(angles)
        turn[:, first, second] = -turn[:, second, first]
        product = product @ turn
    return product
