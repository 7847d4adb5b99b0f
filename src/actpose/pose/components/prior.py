"""Which states are likely before any picture is seen, and how they change from frame to frame (section 2.3)."""

import math
from typing import NamedTuple

import numpy as np

from actpose.body.joints import SIDES
from actpose.body.skeleton import LINK_INDEX, PLACE_COUNT, POSE_COUNT, POSTURE
from actpose.compiled import kernel
from actpose.pose.components.state import LOOKS, SPREAD, STATE_COUNT, USUAL_STATE, difference
from actpose.pose.manifolds import Manifolds

_ANGLES = POSE_COUNT - PLACE_COUNT
_STEP_SECONDS = 0.1
_PLACE_RATES = np.array([1.2, 1.2, 0.6, 3.0])
_LOOKS_RATES = np.array([0.1, 0.1, 1.5, 0.7])
_RATE_MARGIN, _LEAST_RATE = 2.0, 0.3
"""The manifolds' flow is a mean over many motions, and any one of them is quicker."""
_FRAME_SECONDS = 1 / 30
_FREEDOM = 4.0
"""Changes follow Student's t with so many degrees of freedom. Under a Gaussian, a lost limb could never jump back."""

_SUPPORTS = {"ankle": 0.08, "knee": 0.06, "hip": 0.1, "shoulder": 0.08}
"""How far above the floor each joint is when it bears weight."""
_SUPPORT_LINKS = np.array([LINK_INDEX[f"{side}_{part}"] for side in SIDES for part in _SUPPORTS])
_SUPPORT_HEIGHTS = np.tile(list(_SUPPORTS.values()), 2)
FLOOR_ERROR, _FLOOR_SLACK = 0.008, 0.02
"""Beyond the slack the energy grows only linearly, since people do hop."""

_KEPT_APART = [
    *((f"{side}_elbow", f"{side}_wrist", "pelvis", "head", 0.11) for side in SIDES),
    ("left_elbow", "left_wrist", "right_elbow", "right_wrist", 0.04),
    ("left_knee", "left_ankle", "right_knee", "right_ankle", 0.08),
    ("left_hip", "left_knee", "right_hip", "right_knee", 0.09),
]
_BONE_PAIRS = np.array([[LINK_INDEX[name] for name in pair[:4]] for pair in _KEPT_APART])
_CLEARANCES = np.array([pair[4] for pair in _KEPT_APART])
_PENETRATION_ENERGY = 1000.0
"""For each metre. It is finite, so that a chain that starts tangled finds its way out."""


class Postures(NamedTuple):
    """A Gaussian for each action. The columns of all actions lie side by side, which makes one long, quick loop."""

    whitening: np.ndarray
    """(angles + 1, actions * angles) float32: from a posture, followed by 1, to standard normal values."""
    costs: np.ndarray
    """(actions,) minus the logarithm of each Gaussian's peak."""


class Neighbours(NamedTuple):
    """The clusters of the frame before or after, moved to this one: the mixture of section 4.3. It may be empty."""

    states: np.ndarray
    costs: np.ndarray
    """Minus the logarithm of each weight."""
    spread: np.ndarray


class Prior:
    """From the manifolds, which were learned from motion capture. Without them, from the body's usual angles."""

    def __init__(self, manifolds: Manifolds | None) -> None:
        self._examples = USUAL_STATE[None, POSTURE]
        means, covariances, rates = [USUAL_STATE[POSTURE]], [np.diag(SPREAD[POSTURE] ** 2)], SPREAD[POSTURE]
        if manifolds:
            postures, velocities = _examples(manifolds)
            self._examples = np.concatenate(postures)
            means = list(postures.mean(axis=1))
            covariances = [np.cov(own.T) + scatter for own, scatter in zip(postures, manifolds.scatter)]
            rates = velocities.std(axis=(0, 1))
        self.means, self.precisions = np.array(means), np.linalg.inv(covariances)
        factors = np.linalg.cholesky(self.precisions)
        whitening = np.hstack([np.vstack([factor, -mean @ factor]) for factor, mean in zip(factors, means)])
        self.postures = Postures(whitening.astype(np.float32), -np.linalg.slogdet(factors)[1])
        self._rates = np.concatenate([_PLACE_RATES, _RATE_MARGIN * rates + _LEAST_RATE, _LOOKS_RATES])

    def spread(self, seconds: float) -> np.ndarray:
        """Eq. 1: how far each parameter moves in that time."""
        spread = self._rates * max(abs(seconds), _FRAME_SECONDS)
        spread[LOOKS] = self._rates[LOOKS] * _FRAME_SECONDS
        return spread

    def draw(self, count: int, random: np.random.Generator) -> np.ndarray:
        """Postures: each action's mean, and others from all over the manifolds."""
        return np.vstack([self.means, random.choice(self._examples, count)])[:count]

    def precision_at(self, state: np.ndarray) -> np.ndarray:
        """Of the action that fits best."""
        away = state[POSTURE] - self.means
        energies = (away[:, None] @ self.precisions @ away[..., None]).ravel() / 2 + self.postures.costs
        return self.precisions[energies.argmin()]


def _examples(manifolds: Manifolds) -> tuple[np.ndarray, np.ndarray]:
    """Postures (actions, points, angles) spread over each manifold, and their velocities."""
    actions, now = manifolds.spread_points()
    later = now + _STEP_SECONDS * manifolds.flow(actions, now)
    postures, moved = (
        manifolds.restore(actions, at).reshape(len(manifolds.scatter), -1, _ANGLES) for at in (now, later)
    )
    return postures, (moved - postures) / _STEP_SECONDS


@kernel
def posture_energy(state: np.ndarray, postures: Postures, whitened: np.ndarray) -> float:
    """Under the action that fits best, plus that of shape and clothing. `whitened` is room to work in."""
    whitening, costs = postures
    for column in range(len(whitened)):
        whitened[column] = whitening[_ANGLES, column]
    for angle in range(_ANGLES):
        value = np.float32(state[PLACE_COUNT + angle])
        for column in range(len(whitened)):
            whitened[column] += value * whitening[angle, column]
    best = np.inf
    for action in range(len(costs)):
        squares = 0.0
        for angle in range(_ANGLES):
            squares += whitened[action * _ANGLES + angle] ** 2
        best = min(best, costs[action] + squares / 2)
    for index in range(POSE_COUNT, STATE_COUNT):
        best += ((state[index] - USUAL_STATE[index]) / SPREAD[index]) ** 2 / 2
    return best


@kernel
def dynamic_energy(state: np.ndarray, neighbours: Neighbours) -> float:
    states, costs, spread = neighbours
    best = np.inf if len(costs) else 0.0
    for cluster in range(len(costs)):
        best = min(best, costs[cluster] + change_energy(state, states[cluster], spread))
    return best


@kernel
def change_energy(state: np.ndarray, other: np.ndarray, spread: np.ndarray) -> float:
    product = 1.0
    for index in range(STATE_COUNT):
        product *= 1 + (difference(state, other, index) / spread[index]) ** 2 / _FREEDOM
    return (_FREEDOM + 1) / 2 * math.log(product)


@kernel
def clearance(links: np.ndarray) -> float:
    """How far the body floats above the floor."""
    lowest = np.inf
    for support in range(len(_SUPPORT_LINKS)):
        lowest = min(lowest, links[_SUPPORT_LINKS[support], 2] - _SUPPORT_HEIGHTS[support])
    return lowest


@kernel
def solid_energy(links: np.ndarray) -> float:
    """The body rests on the floor, and no limb passes through another or through the trunk."""
    energy = (math.hypot(clearance(links), _FLOOR_SLACK) - _FLOOR_SLACK) * _FLOOR_SLACK / FLOOR_ERROR**2
    for pair in range(len(_BONE_PAIRS)):
        gap = _distance(links, _BONE_PAIRS[pair, 0], _BONE_PAIRS[pair, 1], _BONE_PAIRS[pair, 2], _BONE_PAIRS[pair, 3])
        energy += _PENETRATION_ENERGY * max(_CLEARANCES[pair] - gap, 0.0)
    return energy


@kernel
def _distance(links: np.ndarray, a: int, b: int, c: int, d: int) -> float:
    """Between the segment from link a to b and that from c to d."""
    uu = uv = vv = uw = vw = ww = 0.0
    for axis in range(3):
        u, v, w = links[b, axis] - links[a, axis], links[d, axis] - links[c, axis], links[a, axis] - links[c, axis]
        uu, uv, vv, uw, vw, ww = uu + u * u, uv + u * v, vv + v * v, uw + u * w, vw + v * w, ww + w * w
    s = min(max((uv * vw - vv * uw) / (uu * vv - uv * uv + 1e-12), 0.0), 1.0)
    t = min(max((uv * s + vw) / vv, 0.0), 1.0)
    s = min(max((uv * t - uw) / uu, 0.0), 1.0)
    return math.sqrt(max(ww + s * s * uu + t * t * vv + 2 * (s * uw - t * vw - s * t * uv), 0.0))
