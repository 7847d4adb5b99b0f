"""What the tracker asks of each cue."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from actpose.pose.problem import Measurement
from actpose.pose.tracks.track import Track
from actpose.records import Observations

STATURES = (0.45, 1.35)
"""From a toddler to a very tall adult, as shares of the usual."""


@dataclass(frozen=True, eq=False)
class Detection:
    """Somebody who may be there, and is not tracked."""

    body: np.ndarray
    """A first guess."""
    observations: Observations
    """What belongs to nobody in these is theirs."""
    is_proven: bool = True
    """If not, it counts only where somebody was lost just before."""

    def distance(self, pelvis: np.ndarray) -> float:
        """From a tracked pelvis. One view tells depth only roughly, so there it counts half."""
        apart = pelvis - self.body[:3]
        if len(self.observations.views) == 1:
            sight = self.body[:3] - self.observations.views[0].camera.centre
            apart -= 0.5 * sight * (apart @ sight) / (sight @ sight)
        return float(np.linalg.norm(apart))


class MeasurementModel(Protocol):
    def measure(self, track: Track, observations: Observations, others: Sequence[Track]) -> Measurement | None:
        """What this frame says of a track, if anything. All tracks have been predicted."""

    def detect(self, observations: Observations, tracks: Sequence[Track]) -> Sequence[Detection]:
        """Whoever may be there besides the tracks."""
