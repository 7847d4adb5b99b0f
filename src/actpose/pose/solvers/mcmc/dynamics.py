"""The space in which the chain moves, and how far a body moves in it from frame to frame (section 2.3)."""

import numpy as np

from actpose.body.skeleton import GIRTHS, PARAMETER_COUNT, POSE, SPREAD, TRAITS
from actpose.pose.costs.motion import Motion
from actpose.pose.costs.student import FREEDOM
from actpose.pose.postures import PostureLibrary

BASIS = np.vstack([np.eye(PARAMETER_COUNT)[POSE], TRAITS, np.diag(SPREAD)[GIRTHS.stop :]])
"""Rows: each parameter of the pose; then stature, stoutness, sleeves and trousers. One view tells no finer shape."""
_COORDINATES = np.linalg.pinv(BASIS)

_PLACE_SPEEDS = np.array([1.2, 1.2, 0.6, 3.0])
"""Metres and radians a second."""
_SPEED_MARGIN, _LEAST_SPEED = 2.0, 0.3
"""The manifolds' flow is a mean over many motions, and any one of them is quicker."""
_SHAPE_STEPS = np.full(len(BASIS) - POSE.stop, 0.05)
"""Standard deviations from one frame to the next."""
_SHORTEST_SECONDS = 1 / 30


def spread_after(seconds: float, library: PostureLibrary) -> np.ndarray:
    """Eq. 1: how far a body moves along each row of `BASIS` in that time."""
    speeds = np.concatenate([_PLACE_SPEEDS, _SPEED_MARGIN * library.speeds + _LEAST_SPEED])
    return np.concatenate([speeds * max(abs(seconds), _SHORTEST_SECONDS), _SHAPE_STEPS])


def motion_from(bodies: np.ndarray, costs: np.ndarray, spread: np.ndarray) -> Motion:
    """The mixture of section 4.3. It is Student's t, since under a Gaussian a lost limb could never jump back."""
    return Motion.around(bodies, costs, _COORDINATES / spread, FREEDOM)
