"""Poses with no help from earlier frames: for a new person, and for a body or a limb that the tracker has lost."""

from collections.abc import Sequence

import numpy as np

from actpose.body.joints import SIDES
from actpose.body.skeleton import HEADING, HIGH, LOW, PARAMETER_INDEX, PLACE_COUNT, POSE, POSTURE, SHAPE, SPREAD
from actpose.pose.costs.support import grounded
from actpose.pose.costs.term import Bodies, Term, total_costs
from actpose.pose.postures import PostureLibrary
from actpose.pose.solvers import annealing
from actpose.pose.solvers.particles import pose_costs

SECTOR = np.pi / 2
"""One search covers headings so far apart."""
_DRAWS, _BEST_DRAWS = 480, 12
_PARTICLES, _ROUNDS, _SELECTIVITY = 128, 12, 1.2
_JITTER = np.concatenate([[0.04, 0.04, 0.03, 0.15], SPREAD[POSTURE] / 5])
_RETRIES = 3
_REACH = 0.6
"""How far a retried limb may go, in standard deviations of its angles."""
_LEAST_GAIN = 16.0
"""Nats that a retried limb must gain: a twentieth of what a forearm in the wrong place costs in a silhouette."""


def _angles(side: str, *joints: str) -> list[int]:
    return [index for name, index in PARAMETER_INDEX.items() if name.startswith(tuple(f"{side}_{j}." for j in joints))]


_LIMBS = np.array([_angles(side, *joints) for joints in [("shoulder", "elbow"), ("hip", "knee")] for side in SIDES])
_MIRROR = np.array([-1, 1, -1, 1])
"""From a limb's angles to those of the same stance on the other side."""


class Restarts:
    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def search(self, terms: Sequence[Term], library: PostureLibrary, near: np.ndarray, heading: float) -> np.ndarray:
        """The best body that stands on the floor where `near` is, and faces roughly so."""
        bodies = np.tile(near, (_DRAWS, 1))
        bodies[:, HEADING] = heading + SECTOR * self._random.uniform(-0.5, 0.5, _DRAWS)
        bodies[:, POSTURE] = self._random.choice(library.examples, _DRAWS)
        centre, centres = (Bodies.of(each).links[..., :2].mean(axis=1) for each in (near, bodies))
        bodies[:, :2] += centre - centres
        bodies = grounded(bodies)
        return self.refine(terms, library, bodies[np.argsort(total_costs(terms, bodies))[:_BEST_DRAWS]])

    def refine(self, terms: Sequence[Term], library: PostureLibrary, bodies: np.ndarray) -> np.ndarray:
        """The best body near these, which are of one shape."""
        particles = self._random.normal(np.resize(bodies[:, POSE], (_PARTICLES, POSE.stop)), _JITTER)
        pose = annealing.anneal(pose_costs(terms, bodies[0]), particles, range(_ROUNDS), _SELECTIVITY, self._random)
        body = np.concatenate([pose, bodies[0, SHAPE]])
        for _ in range(_RETRIES):
            body = self.retry_limbs(terms, library, body, _PARTICLES)
        return body

    def retry_limbs(self, terms: Sequence[Term], library: PostureLibrary, body: np.ndarray, count: int) -> np.ndarray:
        """Try about `count` bodies in which one limb is placed anew, or twins change places, and keep clear gains.

        A limb that has slipped into the silhouette of the trunk feels no pull towards its own.
        """
        tries = -(-count // len(_LIMBS))
        known = self._random.choice(library.examples, tries)[:, _LIMBS - PLACE_COUNT]
        known[::2] = body[_LIMBS]
        noise = self._random.normal(0, _REACH * SPREAD[_LIMBS], known.shape) * self._random.random((tries, 1, 1))
        angles = (known + noise).clip(LOW[_LIMBS], HIGH[_LIMBS])

        bodies = np.tile(body, (tries + 1, len(_LIMBS), 1))
        np.put_along_axis(bodies[1:], _LIMBS[None], angles, axis=2)
        for row, twins in enumerate(_LIMBS.reshape(2, 2, -1), 1):
            bodies[0, row, twins] = body[twins[::-1]] * _MIRROR
        bodies = np.concatenate(bodies)
        costs = total_costs(terms, bodies)
        costs[0] -= _LEAST_GAIN
        return bodies[costs.argmin()]
