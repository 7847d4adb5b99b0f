"""Gauss-Newton, guided by the action. Its manifold gives the prior and the dynamics, and at need a start."""

import numpy as np

from actpose.pose.costs.motion import Motion
from actpose.pose.costs.posture import expected_posture
from actpose.pose.costs.term import Term, total_costs
from actpose.pose.gaussian import Gaussian
from actpose.pose.problem import Problem, Solution
from actpose.pose.solvers.gauss_newton import minimise
from actpose.pose.solvers.particles import Particles, pose_costs
from actpose.settings import Settings

_NEAR_SCALES = (0.08, 0.02, 0.0)
_FAR_SCALES = (0.3, 0.15, 0.08, 0.04, 0.02, 0.0)
"""Robust scales in metres. They shrink, so that a limb is drawn in before outliers are let go."""


class GuidedGaussNewton:
    def __init__(self, settings: Settings, seed: int) -> None:
        self._particles = Particles(settings.pose, seed)

    def solve(self, problem: Problem, previous: Solution | None) -> Solution:
        predicted = problem.prediction.mean
        terms = problem.terms(predicted)
        starts = [predicted]
        if problem.is_fresh or any(measurement.is_surprising for measurement in problem.measurements):
            costs = pose_costs(terms, predicted)
            self._particles.anneal_on_manifolds(costs, problem)
            starts.append(self._particles.anneal_in_full(costs, problem))
        terms.append(Motion.of(problem.prediction))
        if not problem.library.manifolds:
            return Solution(_best_fit(terms, starts), is_local=True)

        expectation = problem.expectation(predicted)
        terms.append(expected_posture(problem, expectation.posture))
        return Solution(_best_fit(terms, starts), is_local=True, rates=expectation.rates, contacts=problem.contacts())


def _best_fit(terms: list[Term], starts: list[np.ndarray]) -> Gaussian:
    if len(starts) == 1:
        return minimise(terms, starts[0], _NEAR_SCALES)
    fits = [minimise(terms, start, _FAR_SCALES) for start in starts]
    return fits[total_costs(terms, np.array([fit.mean for fit in fits])).argmin()]
