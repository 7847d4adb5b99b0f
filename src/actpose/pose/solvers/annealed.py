"""The solver of Yao et al.: annealed particles on the manifolds, and then in the full pose space."""

from collections.abc import Sequence

import numpy as np

from actpose.body.skeleton import GIRTHS, HEADING, LENGTHS, POSE, SHAPE, SPREAD, TRAITS
from actpose.pose.costs.motion import Motion
from actpose.pose.costs.posture import USUAL_SHAPE
from actpose.pose.costs.support import grounded
from actpose.pose.costs.term import Term, total_costs
from actpose.pose.problem import Problem, Solution
from actpose.pose.solvers.gauss_newton import probe
from actpose.pose.solvers.particles import Particles, pose_costs
from actpose.pose.solvers.restarts import SECTOR, Restarts
from actpose.settings import Settings

_JOINT_ERROR = 0.012
"""Metres by which the particles' mean misses a joint."""
_RETRIED_SHARE = 0.5
"""Of the particles, so many more try single limbs elsewhere."""
_SHORTEST_TURN_WAIT, _LONGEST_TURN_WAIT = 0.12, 2.0
"""Seconds between tries of the body turned round: at first, and once that has failed a few times."""
_TURN_GAIN = 0.95
"""The share of the cost that the turned body must stay under."""
_WALKING_SPEED = 0.5
_SHAPE_PROBES = 0.7 * np.vstack([TRAITS, 0.8 * np.diag(SPREAD)[LENGTHS.start : GIRTHS.stop]])
_FIRST_SHAPE_STEPS = 4
_SETTLING_STEPS, _LEAST_SHAPE_RATE = 15, 0.07
"""The shape follows quickly at first. It never quite stops, since a wrong one bends the pose to suit itself."""


class Annealed:
    def __init__(self, settings: Settings, seed: int) -> None:
        self._particles = Particles(settings.pose, seed)
        self._restarts = Restarts(seed)
        self._retried = round(_RETRIED_SHARE * settings.pose.particles)
        self._turn_wait, self._since_turn = _SHORTEST_TURN_WAIT, 0.0
        self._shape_steps = 0

    def solve(self, problem: Problem, previous: Solution | None) -> Solution:
        if problem.is_fresh:
            return Solution(problem.prediction._replace(mean=self._start(problem)), is_jump=True)
        predicted = problem.prediction.mean
        terms = problem.terms(predicted)
        covariance = np.linalg.inv(problem.prediction.precision[POSE, POSE])
        self._particles.anneal_on_manifolds(pose_costs(terms, predicted), problem)
        moving = pose_costs([*terms, Motion.of(problem.prediction)], predicted)
        body = self._particles.anneal_in_full(moving, problem, covariance)

        if (turned := self._turned_round(problem, terms, body)) is not None:
            return Solution(problem.prediction._replace(mean=turned), is_jump=True)
        body = self._restarts.retry_limbs(terms, problem.library, body, self._retried)
        posterior = problem.fused(body, _JOINT_ERROR)
        return Solution(posterior._replace(mean=self._reshaped(problem, terms, posterior.mean)))

    def _start(self, problem: Problem) -> np.ndarray:
        """Search each quarter of the headings. Fit the shape to the best pose, and let all compete again in it."""
        guess = problem.prediction.mean
        terms = problem.terms(guess)
        headings = np.arange(0, 2 * np.pi, SECTOR)
        found = np.array([self._restarts.search(terms, problem.library, guess, heading) for heading in headings])
        best = found[total_costs(terms, found).argmin()]
        for _ in range(_FIRST_SHAPE_STEPS):
            best = self._reshaped(problem, terms, best)

        terms = problem.terms(best)
        found[:, SHAPE] = best[SHAPE]
        found = np.array([self._restarts.refine(terms, problem.library, body[None]) for body in grounded(found)])
        return found[total_costs(terms, found).argmin()]

    def _turned_round(self, problem: Problem, terms: Sequence[Term], body: np.ndarray) -> np.ndarray | None:
        """Front and back look much alike, so now and then a fresh search tries the other way round."""
        facing = np.cos(body[HEADING]), np.sin(body[HEADING]), 0
        # Few people walk backwards, so then it is tried sooner, and may fit a little worse.
        walks_backwards = problem.velocity @ facing < -_WALKING_SPEED
        self._since_turn += problem.seconds * (4 if walks_backwards else 1)
        if self._since_turn < self._turn_wait:
            return None

        turned = self._restarts.search(terms, problem.library, body, body[HEADING] + np.pi)
        turned_cost, cost = total_costs(terms, np.array([turned, body]))
        is_better = turned_cost < (cost / _TURN_GAIN if walks_backwards else cost * _TURN_GAIN)
        self._turn_wait = _SHORTEST_TURN_WAIT if is_better else min(2 * self._turn_wait, _LONGEST_TURN_WAIT)
        self._since_turn = 0.0
        return turned if is_better else None

    def _reshaped(self, problem: Problem, terms: Sequence[Term], body: np.ndarray) -> np.ndarray:
        """Part of a Newton step along each trait. One view cannot tell size from distance."""
        if len(problem.eyes) < 2:
            return body
        # Longer legs lift the hips.
        standing = grounded(np.vstack([body + _SHAPE_PROBES, body]))
        steps = standing[:-1] - standing[-1]
        slopes, curvatures = probe([*terms, USUAL_SHAPE._replace(weight=3.0)], body, steps)
        rate = max(0.7 / (1 + self._shape_steps / _SETTLING_STEPS), _LEAST_SHAPE_RATE)
        self._shape_steps += 1
        return body - rate * slopes / curvatures @ steps
