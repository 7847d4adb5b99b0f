"""Views take turns: which of them get a look at a person in this frame."""

from dataclasses import dataclass, field

import numpy as np

from actpose.cameras.camera import Camera
from actpose.cues.outline import Outline
from actpose.records import Sighting

_LEAST_CLEAR_SHARE = 0.2
_SMALLEST_SCALE = 15.0
_SHARP_SCALE = 80.0
"""Pixels a metre beyond which the network, whose input is small, gains nothing."""
_LONGEST_WAIT = 1.0


@dataclass
class Turns:
    """The looks at one person."""

    credit: float = 0.0
    looked: dict[str, float] = field(default_factory=dict)
    """When each camera last had its turn."""
    yields: dict[str, float] = field(default_factory=dict)
    """The running mean of what each camera's looks were worth, from 0 to 1."""

    def choose(self, views: dict[Camera, Outline], stamp: float, looks: float) -> list[Camera]:
        """About `looks` cameras; fractions are carried over to the next frame."""
        worth = {
            camera: self._worth(camera, outline, stamp)
            for camera, outline in views.items()
            if outline.clear_share >= _LEAST_CLEAR_SHARE and outline.scale >= _SMALLEST_SCALE
        }
        self.credit = min(self.credit + looks, len(worth) + 0.99)
        chosen: list[Camera] = []
        while worth and self.credit >= 1:
            self.credit -= 1
            chosen.append(best := max(worth, key=worth.__getitem__))
            del worth[best]
            # A view along the same line adds little about depth.
            for camera in worth:
                worth[camera] *= 1 - 0.5 * float(views[camera].direction @ views[best].direction) ** 2
        return chosen

    def record(self, camera: Camera, stamp: float, sighting: Sighting | None) -> None:
        self.looked[camera.name] = stamp
        worth = float(np.mean(sighting.confidence**2)) if sighting else 0.0
        self.yields[camera.name] = 0.7 * self.yields.get(camera.name, worth) + 0.3 * worth

    def _worth(self, camera: Camera, outline: Outline, stamp: float) -> float:
        waited = min(stamp - self.looked.get(camera.name, -np.inf), _LONGEST_WAIT)
        sharpness = min(outline.scale / _SHARP_SCALE, 1.0)
        return waited * (0.1 + self.yields.get(camera.name, 0.6)) * outline.clear_share**2 * sharpness
