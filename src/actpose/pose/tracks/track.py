"""One tracked person, whatever cues follow them."""

from copy import deepcopy

import numpy as np

from actpose.body.joints import JOINTS
from actpose.body.kinematics import joint_orientations
from actpose.body.skeleton import HEADING, JOINT_LINKS, POSE
from actpose.pose.gaussian import Gaussian
from actpose.pose.problem import Presence, Solution, Solver, Verdict
from actpose.pose.tracks.filter import BodyFilter
from actpose.records import Skeleton

RECENT = 0.3
"""Seconds for which what was seen counts as current: every view has had its turn by then."""
_CONFIDENT_ERROR = 0.1
"""Metres of expected error at which a joint's confidence is a half."""
_INFERRED_ERROR = 0.1
"""Metres. The filter takes the priors and the pixels at their word, which settle a joint without showing it."""


class Track:
    def __init__(self, body: np.ndarray, stamp: float, solver: Solver, earlier: "Track | None" = None) -> None:
        """`earlier` is a lost track of the same person, whose shape is known."""
        self.id: int | None = None
        """None for a candidate."""
        self.solver = solver
        self.filter: BodyFilter = deepcopy(earlier.filter) if earlier else BodyFilter(body)
        self.stamp = self.fitted_at = self.seen_at = stamp
        self.joints_seen_at = np.full(len(JOINTS), -np.inf)
        self.solution: Solution | None = None
        """The last that was accepted; None while the pose is only a first guess."""
        self.restart(body)
        self.earlier_links = self.filter.links
        """Before the latest prediction."""

    @property
    def joints(self) -> np.ndarray:
        return self.filter.links[JOINT_LINKS]

    def restart(self, guess: np.ndarray) -> None:
        """Forget the pose and the motion, but not the shape."""
        self.filter.restart(np.concatenate([guess[POSE], self.filter.body[POSE.stop :]]))
        self.solution = None

    def predict(self, stamp: float) -> None:
        seconds = max(stamp - self.stamp, 0.0)
        self.stamp += seconds
        self.earlier_links = self.filter.links
        last = self.solution
        if last and last.contacts and self.stamp - self.fitted_at < RECENT:
            contacts = last.contacts.whitening(self.filter.joint_velocities, self.filter.body[HEADING], last.seen)
            self.filter.predict(seconds, last.rates, contacts)
        else:
            self.filter.predict(seconds)

    def update(self, prediction: Gaussian, solution: Solution, verdict: Verdict) -> None:
        if solution.is_jump:
            self.filter.restart(solution.posterior.mean)
        else:
            self.filter.correct(prediction, solution.posterior)
        self.solution, self.fitted_at = solution._replace(seen=verdict.joints), self.stamp
        self.joints_seen_at[verdict.joints] = self.stamp
        if verdict.presence >= Presence.SEEN:
            self.seen_at = self.stamp

    def skeleton(self) -> Skeleton:
        assert self.id is not None
        seen = self.stamp - self.joints_seen_at < RECENT
        errors = np.hypot(self.filter.joint_errors(), np.where(seen, 0.0, _INFERRED_ERROR))
        return Skeleton(
            self.id,
            self.joints,
            self.filter.joint_velocities,
            joint_orientations(self.filter.body),
            confidence=1 / (1 + (errors / _CONFIDENT_ERROR) ** 2),
            seen=seen,
            covariance=self.filter.pelvis_covariance,
            predicted=self.stamp - self.seen_at >= RECENT,
        )
