"""The cameras as stage 3 knows them. One that was knocked, or whose clock is off, loses its weight."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from actpose.cameras.camera import Camera
from actpose.records import Observations

_SILENCE = 1.0
_SECONDS = 1.5
_USUAL_ERROR = 0.008
_NOTABLE_ERROR = 0.035
_TOLERATED = 1.8
"""Times the error that is left among the other cameras."""


@dataclass
class ViewHealth:
    error_m: float = 0.0
    """How far from where the other cameras put people this one sees them: a running root mean square."""
    error_px: float = 0.0
    others_m: float = 0.0
    """The same among the other cameras, with this one left out."""
    weight: float = 1.0
    looks: int = 0
    stamp: float = 0.0

    @property
    def disagrees(self) -> bool:
        """By so much that the user should hear of it."""
        return self.weight < 0.5 and self.error_m > _NOTABLE_ERROR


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
        judged = [view for camera in self.cameras if (view := self.health[camera.name]).looks]
        # A camera and the one opposite contradict each other alike. Blame the one without which the rest agree best.
        for rank, view in enumerate(sorted(judged, key=lambda view: -view.error_m)):
            excess = view.error_m / (_TOLERATED * max(view.others_m, _USUAL_ERROR))
            view.weight = max(excess, 1.0) ** -6 if rank < len(judged) // 3 else 1.0

    def compare(self, place: np.ndarray, offsets: Mapping[Camera, np.ndarray]) -> None:
        """Take how far beside a person's fitted body each camera sees them. The verdict is independent of that fit."""
        if len(offsets) < min(3, len(self.cameras)) or len(offsets) < 2:
            return
        sights = place - np.array([camera.centre for camera in offsets])
        distances = np.linalg.norm(sights, axis=1)
        own, others = _left_out(sights / distances[:, None], np.array(list(offsets.values())))
        for camera, distance, own_square, others_square in zip(offsets, distances, own.tolist(), others.tolist()):
            view = self.health[camera.name]
            view.looks += 1
            share = max(1 / view.looks, min(max(self._stamp - view.stamp, 0.01), 0.1) / _SECONDS)
            view.error_m = math.sqrt((1 - share) * view.error_m**2 + share * own_square)
            view.others_m = math.sqrt((1 - share) * view.others_m**2 + share * others_square)
            view.error_px, view.stamp = float(view.error_m * camera.lens.focal / distance), self._stamp


def _left_out(sights: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each view, the squared disagreement that goes when it is left out, and the mean of that which stays."""
    across = np.eye(3) - sights[:, :, None] * sights[:, None, :]
    pulls = (across @ offsets[..., None])[..., 0]
    squares = (pulls**2).sum(axis=1)
    # Row 0 has all views, and each further row lacks one. A shift of the body explains what they have in common.
    stiffness = across.sum(axis=0) - np.concatenate([np.zeros((1, 3, 3)), across]) + 1e-3 * np.eye(3)
    pull = pulls.sum(axis=0) - np.vstack([np.zeros(3), pulls])
    rest = (
        squares.sum() - np.append(0, squares) - (pull * np.linalg.solve(stiffness, pull[..., None])[..., 0]).sum(axis=1)
    )
    return np.maximum(rest[0] - rest[1:], 0), np.maximum(rest[1:], 0) / max(len(sights) - 2.5, 0.5)


def complaints(views: dict[str, ViewHealth]) -> list[str]:
    return [
        f"camera {name} disagrees with the others by {view.error_px:.0f} pixels and was given little weight: "
        "`actpose check` tells whether it has moved or its clock is off"
        for name, view in views.items()
        if view.disagrees
    ]
