"""The cameras as stage 3 knows them. One that was knocked, or whose clock is off, is corrected and counts less."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from actpose.body.vectors import unit
from actpose.cameras.camera import Camera
from actpose.pose.rays import Rays
from actpose.pose.rig.outliers import OutlierTest
from actpose.pose.rig.strays import LOST, Strays
from actpose.records import Observations

_SILENCE = 1.0
"""Seconds after which a camera no longer counts as delivering."""
_SIMULTANEOUS = 0.11
"""Seconds within which views are compared, since they take turns."""
_OUTLIER_WEIGHT = 0.4
_USUAL_ERROR = 0.02
"""Metres from the other views. An outlier that is further off even when corrected counts still less."""
_SMOOTHING = 0.5
"""The share of the latest comparison in a camera's error."""
_NOTABLE_SECONDS = 0.5
"""Of being an outlier, more than of being none, from which the user should hear of it."""
_FORGIVENESS = 0.3
"""A wrong clock shows only while somebody moves, so time without a fault clears a camera at this rate only."""


@dataclass
class ViewHealth:
    is_outlier: bool = False
    error: float = 0.0
    """Metres from the other views, with its correction."""
    error_px: float = 0.0
    """The same without."""
    outlier_seconds: float = 0.0
    strays: float = 0.0

    @property
    def is_lost(self) -> bool:
        """So far out of line that it cannot even be compared."""
        return self.strays > LOST

    @property
    def weight(self) -> float:
        if self.is_lost:
            return 0.0
        return _OUTLIER_WEIGHT / (1 + (self.error / _USUAL_ERROR) ** 4) if self.is_outlier else 1.0

    @property
    def disagrees(self) -> bool:
        return self.is_lost or self.outlier_seconds > _NOTABLE_SECONDS

    @property
    def complaint(self) -> str:
        return "disagrees with the others " + ("altogether" if self.is_lost else f"by {self.error_px:.0f} px")


class Rig:
    def __init__(self) -> None:
        self.health: dict[str, ViewHealth] = defaultdict(ViewHealth)
        self._latest: dict[str, tuple[Camera, float]] = {}
        self._strays, self._test = Strays(), OutlierTest()
        self._stamp = self._compared = 0.0

    @property
    def cameras(self) -> list[Camera]:
        """Those that are delivering."""
        return [camera for camera, stamp in self._latest.values() if self._stamp - stamp < _SILENCE]

    def update(self, observations: Observations) -> None:
        self._stamp = observations.stamp
        for name, count in self._strays.count(observations).items():
            self.health[name].strays = count
        self._latest |= {view.camera.name: (view.camera, self._stamp) for view in observations.views}

    def corrected(self, view: Rays, expected: np.ndarray, velocities: np.ndarray) -> Rays:
        """As the camera would have seen the `expected` keypoints (17, 3), were it in line and on time."""
        if (correction := self._test.corrections.get(view.camera.name)) is None:
            return view
        ranges = np.linalg.norm(expected - view.camera.centre, axis=1, keepdims=True)
        change = np.cross(correction[:3], view.directions) + correction[3] * velocities / ranges
        return replace(view, directions=unit(view.directions + change))

    def compare(self, views: Collection[Rays], fitted: np.ndarray, velocities: np.ndarray) -> bool:
        """Whether corrected views of one person were enough: it takes three to tell which is wrong."""
        recent = [view for view in views if view.is_clear and self._stamp - view.stamp < _SIMULTANEOUS]
        if len(recent) < 3:
            return False
        errors = self._test.add(recent, fitted, velocities, self._stamp)
        seconds, self._compared = min(self._stamp - self._compared, _SIMULTANEOUS), self._stamp
        for name, health in self.health.items():
            health.is_outlier = name in self._test.corrections
            change = seconds if health.is_outlier else -_FORGIVENESS * seconds
            health.outlier_seconds = min(max(health.outlier_seconds + change, 0.0), 3 * _NOTABLE_SECONDS)
        for view, error in zip(recent, errors.tolist()):
            health, camera = self.health[view.camera.name], view.camera
            health.error += _SMOOTHING * (error - health.error)
            correction, sights = self._test.corrections.get(camera.name, np.zeros(4)), fitted - camera.centre
            shifts = np.linalg.norm(np.cross(correction[:3], sights) + correction[3] * velocities, axis=1)
            pixels = (error + shifts.mean()) * camera.lens.focal / np.linalg.norm(sights[0])
            health.error_px += _SMOOTHING * (float(pixels) - health.error_px)
        return True


def complaints(views: dict[str, ViewHealth]) -> list[str]:
    return [
        f"camera {name} {view.complaint}, so it counted less: `actpose check` tells whether it has moved or its clock "
        "is off"
        for name, view in views.items()
        if view.disagrees
    ]
