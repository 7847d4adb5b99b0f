"""One person from one frame's silhouettes: predict, anneal on the manifolds and in full, and adapt the surface."""

from collections.abc import Sequence

import numpy as np

from actpose.body.kinematics import link_jacobians
from actpose.body.skeleton import HEADING, JOINT_LINKS, POSE_COUNT, SIZES, SPREAD
from actpose.pose.filter import Gaussian
from actpose.pose.person import Person
from actpose.pose.silhouettes.build import Build
from actpose.pose.silhouettes.energy import Evidence, balls_of
from actpose.pose.silhouettes.evidence import Shot, gather, verdicts
from actpose.pose.silhouettes.objective import Objective
from actpose.pose.silhouettes.start import Starter
from actpose.settings import Settings

_MARGIN = 0.28
_JOINT_ERROR = 0.012
_ANGLE_ERRORS = 0.3 * SPREAD
_MOTION = 3e-5
_RETRIED_SHARE = 0.5
_TURN_SECONDS = 0.12, 2.0
"""Between looks at the body turned round: at first, and once that has failed a few times."""
_TURN_GAIN = 0.95
_WALKING_SPEED = 0.5
_WHILE_BACKWARDS = 0.25, 1 / _TURN_GAIN
"""Few people walk backwards, so then the wait shrinks to this share, and the turned body may fit a little worse."""


class SilhouetteFit:
    def __init__(self, person: Person, build: Build, starter: Starter, settings: Settings) -> None:
        self._person, self._build, self._starter, self._settings = person, build, starter, settings
        self._turn_wait, self._turned_at = _TURN_SECONDS[0], person.stamp

    def balls(self) -> np.ndarray:
        """(balls, 4, 1) as the person is posed now."""
        return balls_of(self._person.filter.body[None], self._build.surface[None])

    def step(self, shots: Sequence[Shot], prediction: Gaussian, seconds: float, others: Sequence[np.ndarray]) -> None:
        """After `Person.predict`. `others` are the balls of everybody else."""
        person, centres = self._person, self.balls()[:, :3, 0]
        evidence = gather(shots, centres, _MARGIN, others)
        if not evidence.weights.any():
            return
        objective = Objective(evidence, self._settings.silhouettes.edge_weight, prediction.mean, self._build.surface)
        pose = self._search(objective, prediction, seconds)
        if (turned := self._turned_round(objective, pose, centres.mean(axis=0))) is not None:
            person.filter.restart(turned)
        else:
            count = round(_RETRIED_SHARE * self._settings.pose.particles)
            body = np.concatenate([self._starter.retry_limbs(objective, pose, count), prediction.mean[SIZES]])
            person.filter.correct(_posterior(prediction, body, evidence.weights.sum()))
        is_seen, joints_seen = sighting(evidence, person.joints)
        if is_seen:
            person.seen_at = person.joints_seen_at[joints_seen] = person.stamp
            if len(shots) > 1:
                person.filter.body[:] = self._build.adapt(person.filter.body, evidence)

    def _search(self, objective: Objective, prediction: Gaussian, seconds: float) -> np.ndarray:
        swarm, expected = self._person.swarm, prediction.mean[:POSE_COUNT]
        precision = prediction.precision[:POSE_COUNT, :POSE_COUNT]

        def with_motion(poses: np.ndarray) -> np.ndarray:
            away = poses - expected
            return objective(poses) + _MOTION * np.einsum("ij,ij->i", away @ precision, away)

        swarm.anneal_on_manifolds(objective, prediction.mean, seconds)
        return swarm.search_in_full(with_motion, prediction.mean, np.linalg.inv(precision))[:POSE_COUNT]

    def _turned_round(self, objective: Objective, pose: np.ndarray, centre: np.ndarray) -> np.ndarray | None:
        """Front and back look much alike, so now and then a fresh search tries the other way round."""
        person, facing = self._person, (np.cos(pose[HEADING]), np.sin(pose[HEADING]), 0)
        walks_backwards = person.filter.joint_velocities[0] @ facing < -_WALKING_SPEED
        patience, gain = _WHILE_BACKWARDS if walks_backwards else (1.0, _TURN_GAIN)
        if person.stamp - self._turned_at < patience * self._turn_wait:
            return None
        turned, energy = self._starter.search(objective, centre, pose[HEADING] + np.pi)
        is_better = energy < gain * objective(pose[None])[0]
        self._turn_wait = _TURN_SECONDS[0] if is_better else min(2 * self._turn_wait, _TURN_SECONDS[1])
        self._turned_at = person.stamp
        return turned if is_better else None


def sighting(evidence: Evidence, joints: np.ndarray) -> tuple[bool, np.ndarray]:
    """Whether two views, or the only one that could, show a body there; and which of its joints they show."""
    inside, outside = verdicts(evidence, joints)
    showing, able = ((counted.mean(axis=1) > 0.4).sum() for counted in (inside, inside | outside))
    return bool(showing >= np.clip(able, 1, 2)), np.count_nonzero(inside, axis=0) > 0


def _posterior(prediction: Gaussian, body: np.ndarray, trust: float) -> Gaussian:
    """Annealed particles say nothing of the error, so the estimate counts as a measurement of each joint."""
    slopes = link_jacobians(body)[1][JOINT_LINKS].reshape(-1, len(body)) / _JOINT_ERROR
    slopes[:, SIZES] = 0
    measured = trust * (slopes.T @ slopes + np.diag(_ANGLE_ERRORS**-2))
    return prediction.updated(measured, measured @ (body - prediction.mean))
