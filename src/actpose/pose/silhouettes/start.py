"""Poses from the silhouettes alone: for a newcomer, and for a body or a limb that the tracker has lost."""

import numpy as np

from actpose.body.joints import SIDES
from actpose.body.skeleton import HEADING, HIGH, LOW, PARAMETER_INDEX, PLACE_COUNT, POSE_COUNT, POSTURE, SPREAD, USUAL
from actpose.pose import annealing
from actpose.pose.manifolds import Manifolds
from actpose.pose.silhouettes.energy import balls_of
from actpose.pose.silhouettes.objective import Objective

SECTOR = np.pi / 2
"""One search covers headings so far apart."""
_DRAWS = 480
_PARTICLES = 128
_BEST_DRAWS = 12
_ROUNDS = 12
_SELECTIVITY = 1.2
_JITTER = np.concatenate([[0.04, 0.04, 0.03, 0.15], SPREAD[POSTURE] / 5])
_LEAST_GAIN = 1e-3
_REACH = 0.6
_RETRIES = 3


def _angles(side: str, *joints: str) -> list[int]:
    return [index for name, index in PARAMETER_INDEX.items() if name.startswith(tuple(f"{side}_{j}." for j in joints))]


_LIMBS = np.array([_angles(side, *joints) for joints in [("shoulder", "elbow"), ("hip", "knee")] for side in SIDES])
_MIRROR = np.array([-1, 1, -1, 1])
"""From a limb's angles to those of the same stance on the other side."""


class Starter:
    def __init__(self, manifolds: Manifolds | None) -> None:
        self._random = np.random.default_rng(0)
        if manifolds:
            self._postures = manifolds.restore(*manifolds.spread_points())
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
        for _ in range(_RETRIES):
            pose = self.retry_limbs(objective, pose, _PARTICLES)
        return pose, float(objective(pose[None])[0])

    def retry_limbs(self, objective: Objective, pose: np.ndarray, count: int) -> np.ndarray:
        """Try about `count` poses in which one limb is placed anew, or twins change places, and keep clear gains.

        A limb that has slipped into the silhouette of the trunk feels no pull towards its own.
        """
        tries = -(-count // len(_LIMBS))
        known = self._random.choice(self._postures, tries)[:, _LIMBS - PLACE_COUNT]
        known[::2] = pose[_LIMBS]
        noise = self._random.normal(0, _REACH * SPREAD[_LIMBS], known.shape) * self._random.random((tries, 1, 1))
        angles = (known + noise).clip(LOW[_LIMBS], HIGH[_LIMBS])
        poses = np.tile(pose, (tries + 1, len(_LIMBS), 1))
        np.put_along_axis(poses[1:], _LIMBS[None], angles, axis=2)
        for row, twins in enumerate(_LIMBS.reshape(2, 2, -1), 1):
            poses[0, row, twins] = pose[twins[::-1]] * _MIRROR

        energies = objective(poses.reshape(-1, POSE_COUNT)).reshape(poses.shape[:2])
        energies[0, 0] -= _LEAST_GAIN
        return poses.reshape(-1, POSE_COUNT)[energies.argmin()]
