"""One tracked person, whatever cues follow them."""

import numpy as np

from actpose.body.joints import JOINTS
from actpose.body.kinematics import joint_orientations
from actpose.body.skeleton import JOINT_LINKS
from actpose.pose.filter import BodyFilter, Gaussian
from actpose.pose.swarm import Swarm
from actpose.records import Skeleton

RECENT = 0.3
"""Seconds for which what was seen counts as current."""
_CONFIDENT_ERROR = 0.1


class Person:
    def __init__(self, number: int, body: np.ndarray, stamp: float, swarm: Swarm) -> None:
        self.number, self.swarm = number, swarm
        self.filter = BodyFilter(body)
        self.stamp = self.seen_at = stamp
        self.joints_seen_at = np.full(len(JOINTS), -np.inf)

    @property
    def joints(self) -> np.ndarray:
        return self.filter.links[JOINT_LINKS]

    def restart(self, body: np.ndarray, stamp: float) -> None:
        self.filter.restart(body)
        self.stamp = self.seen_at = stamp

    def predict(self, stamp: float) -> tuple[Gaussian, float]:
        """Move on to `stamp`. Returns the body that is expected there, and the seconds that have passed."""
        seconds = max(stamp - self.stamp, 0.0)
        self.stamp += seconds
        return self.filter.predict(seconds), seconds

    def skeleton(self) -> Skeleton:
        return Skeleton(
            self.number,
            self.joints,
            self.filter.joint_velocities,
            joint_orientations(self.filter.body),
            confidence=1 / (1 + (self.filter.joint_errors() / _CONFIDENT_ERROR) ** 2),
            seen=self.stamp - self.joints_seen_at < RECENT,
        )
