"""Views take turns: which of them get a look at a person in this frame."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from actpose.cues.frame_context import FrameContext
from actpose.cues.projected import ProjectedTrack
from actpose.records import Sighting

_LEAST_CLEAR_SHARE = 0.2
"""Of the joints, so many must be in the picture and unhidden: a head and shoulders."""
_SMALLEST_SCALE, _SHARP_SCALE = 15.0, 80.0
"""Pixels a metre below which the network sees nothing, and beyond which it gains nothing."""
_LONGEST_WAIT = 1.0
"""Seconds after which waiting adds no more to a view's claim."""
_OUTLIER = 0.35
"""Metres from the prediction at which a look is worth half."""


@dataclass
class ViewScheduler:
    """Shares out the looks at one person among the cameras. A look is one run of the landmark network."""

    since: float
    credit: float = 0.0
    looked: dict[str, float] = field(default_factory=dict)
    """When each camera last had its turn."""
    yields: dict[str, float] = field(default_factory=dict)
    """The running mean of what each camera's looks were worth, from 0 to 1."""
    looks: Counter[str] = field(default_factory=Counter)
    attempts: Counter[str] = field(default_factory=Counter)
    """Which of `Crop.varied` each camera has come to."""

    def choose(self, views: dict[FrameContext, ProjectedTrack], stamp: float, looks: float) -> list[FrameContext]:
        """About `looks` of the views; fractions are carried over to the next frame."""
        worth = {context: self._worth(context.camera.name, track, stamp) for context, track in views.items()}
        self.credit = min(self.credit + looks, len(worth) + 0.99)
        chosen: list[FrameContext] = []
        while worth and self.credit >= 1:
            self.credit -= 1
            chosen.append(best := max(worth, key=worth.__getitem__))
            del worth[best]
            # A view along the same line adds little about depth.
            for context in worth:
                worth[context] *= 1 - 0.5 * float(views[context].direction @ views[best].direction) ** 2
        return chosen

    def record(self, context: FrameContext, stamp: float, sighting: Sighting | None, expected: ProjectedTrack) -> None:
        """A look is worth more if it is sure, and if it agrees with the other cameras."""
        name, worth = context.camera.name, 0.0
        if sighting and np.isfinite(apart := expected.mismatch(sighting)):
            worth = sighting.confidence @ sighting.confidence / len(sighting.confidence) / (1 + (apart / _OUTLIER) ** 4)
        self.looked[name] = stamp
        self.looks[name] += 1
        self.yields[name] = 0.7 * self.yields.get(name, worth) + 0.3 * worth

    def _worth(self, camera: str, track: ProjectedTrack, stamp: float) -> float:
        waited = min(stamp - self.looked.get(camera, -np.inf), _LONGEST_WAIT)
        sharpness = min(track.scale / _SHARP_SCALE, 1.0)
        return waited * (0.1 + self.yields.get(camera, 0.6)) * track.clear_share**2 * sharpness


def is_worth_a_look(track: ProjectedTrack) -> bool:
    return track.clear_share >= _LEAST_CLEAR_SHARE and track.scale >= _SMALLEST_SCALE
