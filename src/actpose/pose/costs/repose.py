"""A body that has sunk low lies level, unless something shows otherwise."""

from typing import NamedTuple

import numpy as np

from actpose.body.joints import JOINTS, NECK, PELVIS, SIDES
from actpose.body.skeleton import JOINT_LINKS
from actpose.pose.costs.term import Bodies, Linearisation

_SPREADS = {"neck": 0.1} | {f"{side}_{part}": 0.2 for side in SIDES for part in ("knee", "ankle")}
"""Metres by which the joints of somebody who lies are above or below the pelvis."""
_LINKS = JOINT_LINKS[[JOINTS.index(name) for name in _SPREADS]]
_PRECISIONS = np.array(list(_SPREADS.values())) ** -2.0
_PELVIS = JOINT_LINKS[PELVIS]
SUNK, RAISED = 0.8, 1.1
"""Metres from the floor to the neck, between which the term fades out. On a bed or a chair it is about at these."""
_STOOPING_PELVIS = 0.55, 0.72
"""The same for the pelvis, which stays above these in somebody who bends."""


class Repose(NamedTuple):
    """From one camera, somebody who lies looks much like somebody nearer who bends or kneels."""

    weight: float

    @classmethod
    def of(cls, joints: np.ndarray, weight: float) -> "Repose":
        has_sunk = np.interp(joints[NECK, 2], (SUNK, RAISED), (1, 0))
        is_off_legs = np.interp(joints[PELVIS, 2], _STOOPING_PELVIS, (1, 0))
        return cls(weight * float(has_sunk * is_off_legs))

    def add_costs(self, bodies: Bodies, costs: np.ndarray) -> None:
        heights = bodies.links[:, _LINKS, 2] - bodies.links[:, _PELVIS, None, 2]
        costs += self.weight * heights**2 @ _PRECISIONS / 2

    def add_derivatives(self, at: Linearisation) -> None:
        slopes = at.jacobians[_LINKS, 2] - at.jacobians[_PELVIS, 2]
        weighted = self.weight * slopes.T * _PRECISIONS
        at.gradient[:] += weighted @ (at.links[_LINKS, 2] - at.links[_PELVIS, 2])
        at.hessian[:] += weighted @ slopes
