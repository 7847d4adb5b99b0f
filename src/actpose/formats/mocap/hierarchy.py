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
    from scipy.spatial.transform import Rotation  # Every recording imports this module, and few need SciPy.

    if not np.isfinite(degrees).all():
        raise ValueError("an angle is not a number")
    product = Rotation.identity(len(degrees))
    for axis, angles in zip(axes, degrees.T):
        product = product * Rotation.from_euler(axis, angles[:, None], degrees=True)
    return product.as_matrix()
