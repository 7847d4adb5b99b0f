"""No limb passes through another, or through the trunk."""

import math
from typing import NamedTuple

import numpy as np

from actpose.body.joints import SIDES
from actpose.body.skeleton import LINK_INDEX
from actpose.compiled import kernel
from actpose.pose.costs.term import Bodies
from actpose.pose.problem import Problem

_KEPT_APART = [
    *((f"{side}_elbow", f"{side}_wrist", "pelvis", "head", 0.11) for side in SIDES),
    ("left_elbow", "left_wrist", "right_elbow", "right_wrist", 0.04),
    ("left_knee", "left_ankle", "right_knee", "right_ankle", 0.08),
    ("left_hip", "left_knee", "right_hip", "right_knee", 0.09),
]
"""Two bones by their ends, and the metres that flesh keeps between them."""
_BONE_PAIRS = np.array([[LINK_INDEX[name] for name in pair[:4]] for pair in _KEPT_APART])
_CLEARANCES = np.array([pair[4] for pair in _KEPT_APART])
_COST_A_METRE = 1000.0
"""Finite, so that a search that starts tangled finds its way out."""


class Collision(NamedTuple):
    weight: float

    @classmethod
    def of(cls, _problem: Problem, weight: float) -> "Collision":
        return cls(weight)

    @kernel
    def add_costs(self, bodies: Bodies, costs: np.ndarray) -> None:
        for body in range(len(costs)):
            links = bodies.links[body]
            for pair, clearance in enumerate(_CLEARANCES):
                costs[body] += self.weight * _COST_A_METRE * max(clearance - _gap(links, pair), 0.0)


@kernel
def _gap(links: np.ndarray, pair: int) -> float:
    """The least distance between the segments a + s u and c + t v, with w = a - c."""
    a, b, c, d = _BONE_PAIRS[pair, 0], _BONE_PAIRS[pair, 1], _BONE_PAIRS[pair, 2], _BONE_PAIRS[pair, 3]
    uu = uv = vv = uw = vw = ww = 0.0
    for axis in range(3):
        u, v, w = links[b, axis] - links[a, axis], links[d, axis] - links[c, axis], links[a, axis] - links[c, axis]
        uu, uv, vv, uw, vw, ww = uu + u * u, uv + u * v, vv + v * v, uw + u * w, vw + v * w, ww + w * w
    s = min(max((uv * vw - vv * uw) / (uu * vv - uv * uv + 1e-12), 0.0), 1.0)
    t = min(max((uv * s + vw) / vv, 0.0), 1.0)
    s = min(max((uv * t - uw) / uu, 0.0), 1.0)
    return math.sqrt(max(ww + s * s * uu + t * t * vv + 2 * (s * uw - t * vw - s * t * uv), 0.0))
