"""Poses from the silhouettes alone: for a newcomer, and for a body or a limb that the tracker has lost."""

import numpy as np

from actpose.body.joints import SIDES
from actpose.body.skeleton import HIGH, LOW, PARAMETER_INDEX, PLACE_COUNT, POSE_COUNT, POSTURE, SPREAD, USUAL
from actpose.pose import annealing
from actpose.pose.manifolds import Manifolds
from actpose.pose.silhouettes.energy import balls_of
from actpose.pose.silhouettes.objective import Objective

HEADING = PARAMETER_INDEX["heading.z"]
SECTOR = np.pi / 2
"""One search covers headings so far apart."""
_DRAWS = 480
_PARTICLES = 128
_BEST_DRAWS = 12
_ROUNDS = 12
_SELECTIVITY = 1.2
_JITTER = np.concatenate([[0.04, 0.04, 0.03, 0.15], SPREAD[POSTURE] / 5])
_LEAST_GAIN = 2e-3


def _angles(side: str, *joints: str) -> list[int]:
    return [index for name, index in PARAMETER_INDEX.items() if name.startswith(tuple(f"{side}_{j}." for j in joints))]


_ARMS = np.array([_angles(side, "shoulder", "elbow") for side in SIDES])
_LEGS = np.array([_angles(side, "hip", "knee") for side in SIDES])
_MIRROR = np.array([-1, 1, -1, 1])
"""From a limb's angles to those of the same stance on the other side."""


class Starter:
    def __init__(self, manifolds: Manifolds | None) -> None:
        self._random = np.random.default_rng(0)
        if manifolds:
            actions, count, dimension = manifolds.restore.inducing.shape
            points = manifolds.restore.inducing.reshape(-1, dimension)
            self._postures = manifolds.restore(np.arange(actions).repeat(count), points)
        else:
            self._postures = self._random.normal(USUAL[POSTURE], SPREAD[POSTURE] / 3, (_DRAWS, len(USUAL[POSTURE])))

    def search(self, objective: Objective, centre: np.ndarray, heading: float) -> tuple[np.ndarray, float]:
        """The best pose on the floor below `centre` that faces roughly so, and its energy."""
        bodies = np.tile(objective.body, (_DRAWS, 1))
        bodies[:, HEADING] = heading + SECTOR * self._random.uniform(-0.5, 0.5, _DRAWS)
        bodies[:, POSTURE] = self._random.choice(self._postures, _DRAWS)
        balls = balls_of(bodies, objective.surface[None])
        bodies[:, :2] += centre[:2] - balls[:, :2].mean(axis=0).T
        bodies[:, 2] -= (balls[:, 2] - balls[:, 3]).min(axis=0)
        poses = bodies[:, :POSE_COUNT]
        return self.refine(objective, poses[np.argsort(objective(poses))[:_BEST_DRAWS]])

    def refine(self, objective: Objective, poses: np.ndarray) -> tuple[np.ndarray, float]:
        particles = self._random.normal(np.resize(poses, (_PARTICLES, POSE_COUNT)), _JITTER)
        pose = annealing.anneal(objective, particles, range(_ROUNDS), _SELECTIVITY, self._random)
        return pose, float(objective(pose[None])[0])

    def retry_limbs(self, objective: Objective, pose: np.ndarray, count: int) -> np.ndarray:
        """The pose, or a clearly better one of `count` in which one limb is placed anew or two have changed places.

        A limb that has slipped into the silhouette of the trunk feels no pull towards its own.
        """
        poses = np.tile(pose, (count + 3, 1))
        for row, limbs in enumerate((_ARMS, _LEGS)):
            poses[row, limbs] = pose[limbs[::-1]] * _MIRROR
        limbs = self._random.choice(np.vstack([_ARMS, _ARMS, _LEGS]), count)
        known = self._postures[self._random.integers(len(self._postures), size=(count, 1)), limbs - PLACE_COUNT]
        anew = self._random.normal(known, SPREAD[limbs] * self._random.uniform(0, 0.6, (count, 1)))
        np.put_along_axis(poses[2:-1], limbs, anew.clip(LOW[limbs], HIGH[limbs]), axis=1)
        energies = objective(poses)
        energies[-1] -= _LEAST_GAIN
        return poses[energies.argmin()]
