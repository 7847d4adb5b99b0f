"""What the cues hand to a solver for one person in one frame, and what comes back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple, Protocol

import numpy as np

from actpose.body.kinematics import link_jacobians
from actpose.body.skeleton import JOINT_LINKS, POSE, POSTURE, SHAPE, SPREAD
from actpose.body.vectors import unit
from actpose.pose.contacts import Contacts
from actpose.pose.costs.term import Term
from actpose.pose.gaussian import Gaussian
from actpose.pose.postures import Expectation, PostureLibrary
from actpose.records.components import PersonWindow

_ANGLE_PRECISIONS = (0.3 * SPREAD) ** -2.0
"""Of the angles that a sampler finds, even those that move no joint."""


class Presence(IntEnum):
    """How well a cue bears out a fitted body."""

    CONTRADICTED = 0
    UNSURE = 1
    """The fit is used, but the person does not count as seen."""
    SEEN = 2
    LIKELY = 3
    """Enough to take up somebody who was lost just there."""
    CERTAIN = 4
    """Enough to start a track."""


class Verdict(NamedTuple):
    presence: Presence
    joints: np.ndarray
    """(15,) bool: those that the cue showed."""


@dataclass(frozen=True, eq=False)
class Measurement:
    """What one cue says of one person in one frame."""

    terms: Callable[[np.ndarray], Sequence[Term]]
    """Its cost terms, for bodies near the given one."""
    review: Callable[[np.ndarray], Verdict]
    """Judges the fitted body, and learns from it."""
    eyes: Sequence[np.ndarray]
    """The centres of its cameras."""
    fixes_distance: bool = False
    is_surprising: bool = False
    """Whether it is so far from the prediction that a local search may not get there."""
    window: PersonWindow | None = None
    """With maps of where each joint may be."""


Prior = Callable[["Problem", float], Term]
"""Makes, with a weight, a term that needs no cue."""


@dataclass(frozen=True, eq=False)
class Problem:
    measurements: Sequence[Measurement]
    priors: Mapping[Prior, float]
    library: PostureLibrary
    action_prior: np.ndarray
    """Eq. 29 or 30 of Yao et al.: a weight for each manifold."""
    stamp: float
    seconds: float
    """Since the last fit."""
    prediction: Gaussian
    velocity: np.ndarray
    """Of the pelvis."""
    is_fresh: bool
    """The prediction is only a first guess."""
    people: int
    """How many share the frame's work."""

    def terms(self, near: np.ndarray) -> list[Term]:
        """All but motion, which each solver models in its own way."""
        observed = [term for measurement in self.measurements for term in measurement.terms(near)]
        return observed + [make(self, weight) for make, weight in self.priors.items()]

    def novelty(self, correlation_seconds: float) -> float:
        """What errs alike from frame to frame must not count anew in each. It counts in full once in so long."""
        return 1.0 if self.is_fresh else min(self.seconds / correlation_seconds, 1.0)

    @property
    def fixes_distance(self) -> bool:
        return any(measurement.fixes_distance for measurement in self.measurements)

    @property
    def eyes(self) -> list[np.ndarray]:
        return [eye for measurement in self.measurements for eye in measurement.eyes]

    @property
    def action_chances(self) -> np.ndarray:
        return self.action_prior / self.action_prior.sum()

    def expectation(self, near: np.ndarray) -> Expectation:
        """What the manifolds suggest for a body like this one."""
        doubt = np.linalg.inv(self.prediction.precision)[POSTURE, POSTURE]
        return self.library.expectation(self.action_chances, near[POSTURE], doubt)

    def contacts(self) -> Contacts | None:
        """Where the cues tell the distance, they also show what rests."""
        if self.fixes_distance or not self.eyes or not self.library.manifolds:
            return None
        planted, seated = self.action_chances @ self.library.rests
        return Contacts(planted, seated, unit(self.prediction.mean[:3] - self.eyes[0]))

    def fused(self, body: np.ndarray, joint_error: float) -> Gaussian:
        """The posterior, from a sampler's best body. It counts as a measurement of each joint, and gives the shape."""
        slopes = link_jacobians(body)[1][JOINT_LINKS, :, POSE].reshape(-1, POSE.stop) / joint_error
        measured = np.diag(_ANGLE_PRECISIONS)
        measured[POSE, POSE] += slopes.T @ slopes
        measured[SHAPE, SHAPE] = 0
        precision = self.prediction.precision + measured
        mean = self.prediction.mean + np.linalg.solve(precision, measured @ (body - self.prediction.mean))
        mean[SHAPE] = body[SHAPE]
        return Gaussian(mean, precision)


class Solution(NamedTuple):
    posterior: Gaussian
    is_jump: bool = False
    """The body did not move there: the earlier pose was wrong."""
    details: Any = None
    """What the solver wants back in the next frame, if this solution is accepted."""
    is_local: bool = False
    """It was found by derivatives, so the same terms serve for a fit of the whole motion."""
    rates: np.ndarray | None = None
    """At which the action's postures go on, in radians a second."""
    contacts: Contacts | None = None
    seen: np.ndarray = np.zeros(len(JOINT_LINKS), bool)
    """The joints that bore it out, once it is accepted."""


class Solver(Protocol):
    """Each track has its own."""

    def solve(self, problem: Problem, previous: Solution | None) -> Solution:
        """`previous` is the track's last accepted solution."""
