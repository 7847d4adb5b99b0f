"""Gauss-Newton, guided by particles on the manifolds. Their postures are its prior, and at need its start."""

import numpy as np

from actpose.body.skeleton import POSTURE
from actpose.pose.costs.motion import Motion
from actpose.pose.costs.posture import Mixture
from actpose.pose.costs.term import total_costs
from actpose.pose.problem import Problem, Solution
from actpose.pose.solvers.gauss_newton import minimise
from actpose.pose.solvers.particles import Particles, pose_costs
from actpose.settings import Settings

_NEAR_SCALES = (0.08, 0.02, 0.0)
_FAR_SCALES = (0.3, 0.15, 0.08, 0.04, 0.02, 0.0)
"""Robust scales in metres. They shrink, so that a limb is drawn in before outliers are let go."""
_FEW_PARTICLES, _CORRELATION_SECONDS = 16, 0.15
_LONE_PARTICLES, _LONE_CORRELATION_SECONDS = 96, 0.06
"""Where no cue tells the distance, the manifolds must tell how the limbs lie in depth."""


class GuidedGaussNewton:
    def __init__(self, settings: Settings, seed: int) -> None:
        self._particles = Particles(settings.pose, seed)

    def solve(self, problem: Problem, previous: Solution | None) -> Solution:
        predicted = problem.prediction.mean
        terms = problem.terms(predicted)
        costs = pose_costs(terms, predicted)
        is_far = problem.is_fresh or any(measurement.is_surprising for measurement in problem.measurements)
        is_lone = not problem.fixes_distance

        if problem.library.manifolds:
            few = _LONE_PARTICLES if is_lone else _FEW_PARTICLES
            self._particles.anneal_on_manifolds(costs, problem, None if is_far else few)
            weight = problem.novelty(_LONE_CORRELATION_SECONDS if is_lone else _CORRELATION_SECONDS)
            terms.append(Mixture.of(POSTURE, [self._particles.posture(costs, problem)], weight))
        terms.append(Motion.of(problem.prediction))
        if not is_far:
            return Solution(minimise(terms, predicted, _NEAR_SCALES))

        starts = predicted, self._particles.anneal_in_full(costs, problem)
        fits = [minimise(terms, start, _FAR_SCALES) for start in starts]
        return Solution(fits[total_costs(terms, np.array([fit.mean for fit in fits])).argmin()])
