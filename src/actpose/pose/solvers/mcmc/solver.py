"""The solver of Lee and Nevatia: Markov chains from frame to frame and, with hindsight, back again."""

from typing import NamedTuple

import numpy as np

from actpose.body.skeleton import HEADING
from actpose.pose.costs.motion import whole_turns
from actpose.pose.problem import Problem, Solution
from actpose.pose.solvers.mcmc.clusters import Clusters, apart, best_path, joints_of
from actpose.pose.solvers.mcmc.dynamics import spread_after
from actpose.pose.solvers.mcmc.sampler import Sampler
from actpose.settings import Settings

_JOINT_ERROR = 0.04
"""Metres by which the best cluster misses a joint."""
_LONGEST_SWEEP = 600
"""Frames whose problems are kept for one backward sweep. Of earlier frames only the clusters stay."""
_SAME_POSE = 0.15
"""Metres within which clusters are averaged."""
_COST_NOISE = 20.0
"""Nats by which the mean costs of two chains on the same pose differ."""


class _Sampled(NamedTuple):
    stamp: float
    clusters: Clusters


class Mcmc:
    def __init__(self, settings: Settings, seed: int) -> None:
        self._settings = settings.components
        self._random = np.random.default_rng(seed)
        self._history: list[_Sampled] = []
        self._spreads: list[np.ndarray] = []
        self._unswept: list[Problem] = []

    def solve(self, problem: Problem, previous: Solution | None) -> Solution:
        samples = self._settings.samples // problem.people
        if self._unswept:
            samples //= 2
        if previous is None or self._settings.dynamics == "none":
            clusters = Sampler(problem, problem.prediction.mean, self._random).afresh(samples)
        else:
            stamp, known = previous.details
            clusters = Sampler.beside(problem, known, problem.stamp - stamp, samples, self._random)

        body, details = clusters.bodies[0].copy(), _Sampled(problem.stamp, clusters)
        if previous is None:
            return Solution(problem.prediction._replace(mean=body), is_jump=True, details=details)
        body[HEADING] -= whole_turns(body[HEADING] - problem.prediction.mean[HEADING])
        return Solution(problem.fused(body, _JOINT_ERROR), details=details)

    def remember(self, problem: Problem, solution: Solution) -> None:
        """Keep an accepted solution for `trajectory`. Half of the later samples are then saved for the way back."""
        if len(self._unswept) == _LONGEST_SWEEP:
            self.sweep_back()
        self._history.append(solution.details)
        self._spreads.append(spread_after(problem.seconds, problem.library))
        if self._settings.dynamics == "both":
            self._unswept.append(problem)

    def sweep_back(self) -> None:
        """Each frame gains the clusters of chains that start from the frame after it."""
        stamp, known = self._history[-1]
        for back, problem in enumerate(reversed(self._unswept), start=1):
            samples = self._settings.samples // problem.people // 2
            known = Sampler.beside(problem, known, problem.stamp - stamp, samples, self._random)
            stamp, forward = self._history[-back]
            self._history[-back] = _Sampled(stamp, Clusters(*map(np.concatenate, zip(forward, known))))
        self._unswept = []

    def trajectory(self) -> tuple[np.ndarray, np.ndarray]:
        """The remembered stamps, and the joints (n, 15, 3) at each, with hindsight."""
        self.sweep_back()
        stamps, frames = zip(*self._history)
        path = best_path(frames, self._spreads[1:])
        return np.array(stamps), np.array([_blended(*each) for each in zip(path, frames)])


def _blended(body: np.ndarray, clusters: Clusters) -> np.ndarray:
    """The joints, averaged over the clusters of the same pose. The two sweeps lag in opposite ways."""
    joints = joints_of(clusters.bodies)
    is_same = apart(joints, joints_of(body)) < _SAME_POSE
    costs = clusters.own_costs[is_same]
    return np.average(joints[is_same], axis=0, weights=np.exp((costs.min() - costs) / _COST_NOISE))
