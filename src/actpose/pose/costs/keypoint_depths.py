"""How far a body's bones are from slanting in depth as a detector with a 3D head says that they do."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from actpose.body.joints import KEYPOINTS, SIDES
from actpose.body.skeleton import KEYPOINT_LINKS, PARAMETER_COUNT
from actpose.compiled import kernel
from actpose.pose.costs.student import TAIL_WEIGHT, reweighted, tail
from actpose.pose.costs.term import Bodies, Linearisation, add_residual
from actpose.pose.rays import Rays

# Metres by which the difference in depth errs. It errs less along a bone than from end to end of the body.
_ALONG_A_SIDE = {
    ("ear", "shoulder"): 0.1,
    ("shoulder", "hip"): 0.1,
    ("shoulder", "elbow"): 0.06,
    ("elbow", "wrist"): 0.06,
    ("hip", "knee"): 0.07,
    ("knee", "ankle"): 0.08,
}
_ACROSS = {"ear": 0.04, "shoulder": 0.05, "hip": 0.04}
_ERRORS = {(f"{side}_{a}", f"{side}_{b}"): error for side in SIDES for (a, b), error in _ALONG_A_SIDE.items()}
_ERRORS |= {(f"left_{part}", f"right_{part}"): error for part, error in _ACROSS.items()}
_ENDS = np.array([[KEYPOINTS.index(name) for name in bone] for bone in _ERRORS])
_LINKS = KEYPOINT_LINKS[_ENDS]
_PRECISIONS = np.array(list(_ERRORS.values())) ** -2.0


class KeypointDepths(NamedTuple):
    sights: np.ndarray
    """(views, 3) from each camera towards the person, of length 1."""
    steps: np.ndarray
    """(views, bones) metres by which each bone's second end is farther away than its first."""
    precisions: np.ndarray

    @classmethod
    def of(cls, views: Sequence[Rays], sights: np.ndarray, weights: np.ndarray) -> "KeypointDepths":
        unknown = np.full(len(KEYPOINTS), np.nan)
        depths = np.array([unknown if view.depths is None else view.depths for view in views])
        steps = depths[:, _ENDS[:, 1]] - depths[:, _ENDS[:, 0]]
        confidence = np.array([view.confidence for view in views])[:, _ENDS].min(axis=2)
        precisions = weights[:, None] * _PRECISIONS * confidence**2 * np.isfinite(steps)
        return cls(sights, np.ascontiguousarray(steps), np.ascontiguousarray(precisions))

    @kernel
    def add_costs(self, bodies: Bodies, costs: np.ndarray) -> None:
        sights, steps, precisions = self
        for body in range(len(costs)):
            links = bodies.links[body]
            for view, sight in enumerate(sights):
                product = 1.0
                for bone in range(len(_LINKS)):
                    precision = precisions[view, bone]
                    if precision != 0:
                        product *= tail((_step(links, bone, sight) - steps[view, bone]) ** 2, precision)
                costs[body] += TAIL_WEIGHT * math.log(product)

    @kernel
    def add_derivatives(self, at: Linearisation) -> None:
        slopes = np.empty(PARAMETER_COUNT)
        for view, sight in enumerate(self.sights):
            for bone in range(len(_LINKS)):
                precision = self.precisions[view, bone]
                if precision != 0:
                    for index in range(PARAMETER_COUNT):
                        slopes[index] = _step(at.jacobians[:, :, index], bone, sight)
                    error = _step(at.links, bone, sight) - self.steps[view, bone]
                    add_residual(at, slopes, error, reweighted(error**2, precision, at.robust_scale))


@kernel
def _step(links: np.ndarray, bone: int, sight: np.ndarray) -> float:
    total = 0.0
    for axis in range(3):
        total += sight[axis] * (links[_LINKS[bone, 1], axis] - links[_LINKS[bone, 0], axis])
    return total
