"""The cameras as stage 3 knows them. One that was knocked, or whose clock is off, loses its weight."""

import math
import statistics
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from actpose.cameras.camera import Camera
from actpose.records import Observations

_SILENCE = 1.0
_SECONDS = 1.0
_USUAL_ERROR = 0.025
_TOLERATED = 1.6
"""Times the other cameras' error."""


@dataclass
class ViewHealth:
    error_px: float = 0.0
    """The running mean of how far the view's cues lie from the tracked bodies."""
    error_m: float = 0.0
    """The same, in metres at the person."""
    weight: float = 1.0
    looks: int = 0
    stamp: float = 0.0


class Rig:
    def __init__(self) -> None:
        self.health: dict[str, ViewHealth] = defaultdict(ViewHealth)
        self._heard: dict[str, tuple[Camera, float]] = {}
        self._stamp = 0.0

    @property
    def cameras(self) -> list[Camera]:
        """Those that are delivering."""
        return [camera for camera, heard in self._heard.values() if self._stamp - heard < _SILENCE]

    def hear(self, observations: Observations) -> None:
        self._stamp = observations.stamp
        self._heard |= {view.camera.name: (view.camera, self._stamp) for view in observations.views}
        # Of two cameras that disagree, either may be wrong, so it takes three to blame one.
        judged = [view for camera in self.cameras if (view := self.health[camera.name]).looks]
        usual = statistics.median_low(view.error_m for view in judged) if len(judged) >= 3 else math.inf
        for view in judged:
            view.weight = max(view.error_m / (_TOLERATED * max(usual, _USUAL_ERROR)), 1.0) ** -6

    def note_error(self, camera: Camera, metres: float, place: np.ndarray) -> None:
        view = self.health[camera.name]
        view.looks += 1
        share = max(1 / view.looks, min(max(self._stamp - view.stamp, 0.02), 0.1) / _SECONDS)
        view.error_m += share * (metres - view.error_m)
        view.error_px += share * (metres * camera.lens.focal / math.dist(place, camera.centre) - view.error_px)
        view.stamp = self._stamp


def complaints(views: dict[str, ViewHealth]) -> list[str]:
    return [
        f"camera {name} disagrees with the others by {view.error_px:.0f} pixels and was given little weight: "
        "`actpose check` tells whether it has moved or its clock is off"
        for name, view in views.items()
        if view.weight < 0.5
    ]
