"""What the searches minimise: the paper's energy, and what silhouettes cannot tell of a body."""

import math
from dataclasses import dataclass

import numpy as np

from actpose.body.kinematics import limit_energy
from actpose.body.skeleton import PLACE_COUNT, POSE_COUNT, SPREAD, USUAL
from actpose.body.surface import BALL_COUNT, BALLS
from actpose.compiled import kernel
from actpose.pose.silhouettes.energy import Evidence, balls_of, image_energies

# In units of eq. 13, by which a forearm in the wrong place costs about 0.02.
_LIMITS = 2e-4
_USUAL_POSTURE = 3e-4
_FLOOR = 2e-3
_FLOOR_SLACK = 0.05
_CLASH = 2.0
_FIRM_SHARE = 0.8
"""Of a ball's radius. The rest is clothes, and gives way."""

_CLASHES = np.array(
    [
        (list(BALLS).index(one), list(BALLS).index(other))
        for ones, others in [
            (("elbow", "wrist", "hand"), ("seat", "waist", "chest", "skull", "hip")),
            (("left_knee",), ("right_knee",)),
            (("left_ankle",), ("right_ankle",)),
        ]
        for one in BALLS
        for other in BALLS
        if one.endswith(ones) and other.endswith(others)
    ]
)


@dataclass(frozen=True, eq=False)
class Objective:
    evidence: Evidence
    edge_weight: float
    body: np.ndarray
    """It gives poses their sizes."""
    surface: np.ndarray

    def __call__(self, poses: np.ndarray) -> np.ndarray:
        """(n,) for poses (n, POSE_COUNT)."""
        bodies = np.empty((len(poses), len(self.body)))
        bodies[:, :POSE_COUNT], bodies[:, POSE_COUNT:] = poses, self.body[POSE_COUNT:]
        balls = balls_of(bodies, self.surface[None])
        priors = _implausibility(bodies, balls)
        return image_energies(balls, self.evidence, self.edge_weight) + priors


@kernel
def _implausibility(bodies: np.ndarray, balls: np.ndarray) -> np.ndarray:
    """Joint limits, a weak pull to the usual posture and to the floor, and limbs that sink into the body."""
    energies = np.empty(len(bodies))
    for body in range(len(bodies)):
        oddness, lowest = 0.0, np.inf
        for angle in range(PLACE_COUNT, POSE_COUNT):
            oddness += ((bodies[body, angle] - USUAL[angle]) / SPREAD[angle]) ** 2
        for ball in range(BALL_COUNT):
            lowest = min(lowest, balls[ball, 2, body] - balls[ball, 3, body])
        afloat = math.log1p((lowest / _FLOOR_SLACK) ** 2)
        energies[body] = _LIMITS * limit_energy(bodies[body]) + _USUAL_POSTURE * oddness + _FLOOR * afloat
    for one, other in _CLASHES:
        for body in range(len(bodies)):
            apart = np.float32(0)
            for axis in range(3):
                apart += (balls[one, axis, body] - balls[other, axis, body]) ** 2
            depth = _FIRM_SHARE * (balls[one, 3, body] + balls[other, 3, body]) - np.sqrt(apart)
            energies[body] += _CLASH * max(depth, 0.0) ** 2
    return energies
