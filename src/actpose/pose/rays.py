"""A sighting as rays through the room."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from actpose.body.joints import FACE_KEYPOINTS
from actpose.body.rough import rough_keypoints
from actpose.cameras.camera import Camera
from actpose.compiled import kernel
from actpose.records import Sighting

SURE = 0.45
"""The confidence from which a keypoint counts as seen."""
_CLEAR, _CLEAR_KEYPOINTS = 0.6, 4
"""A view with so many limb keypoints of such confidence is fit to triangulate with."""
_BEST_ERROR = 0.0065
"""Metres at the person, for a confidence of 1. The error grows as one over the confidence's square."""
_LEAST_CONFIDENCE = 0.15


@dataclass(frozen=True, eq=False)
class Rays:
    camera: Camera
    stamp: float
    origin: np.ndarray
    """The camera's centre, unless that is known to be off."""
    directions: np.ndarray
    """(17, 3) of length 1; NaN where there is no keypoint."""
    confidence: np.ndarray
    """Zero where a keypoint is of no use."""
    depths: np.ndarray | None
    sighting: Sighting
    """As the detector gave it."""

    @classmethod
    def of(cls, sighting: Sighting, camera: Camera, stamp: float) -> "Rays":
        directions = camera.rays(sighting.keypoints)
        usable = np.isfinite(directions[:, 0]) & (sighting.confidence > _LEAST_CONFIDENCE)
        return cls(
            camera,
            stamp,
            camera.centre,
            directions,
            np.where(usable, np.minimum(sighting.confidence, 0.95), 0),
            sighting.depths,
            sighting,
        )

    @property
    def precisions(self) -> np.ndarray:
        """One over the variance of each ray, in metres at the person: the network sees everybody at one size."""
        return self.confidence**4 / _BEST_ERROR**2

    @cached_property
    def is_clear(self) -> bool:
        return bool(np.count_nonzero(self.confidence[FACE_KEYPOINTS:] > _CLEAR) >= _CLEAR_KEYPOINTS)

    def reordered(self, order: np.ndarray) -> "Rays":
        depths = None if self.depths is None else self.depths[order]
        return replace(self, directions=self.directions[order], confidence=self.confidence[order], depths=depths)

    def offsets(self, points: np.ndarray) -> np.ndarray:
        """From each ray to its point (17, 3), by the shortest way."""
        return _offsets(self.origin, self.directions, points)[0]

    def distances(self, points: np.ndarray) -> np.ndarray:
        return _offsets(self.origin, self.directions, points)[1]

    def rough_points(self) -> np.ndarray:
        return rough_keypoints(self.origin, self.directions, self.confidence, self.depths)


@kernel
def _offsets(origin: np.ndarray, directions: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    offsets, distances = np.empty((len(points), 3)), np.zeros(len(points))
    for index in range(len(points)):
        along = 0.0
        for axis in range(3):
            along += (points[index, axis] - origin[axis]) * directions[index, axis]
        for axis in range(3):
            offsets[index, axis] = points[index, axis] - origin[axis] - along * directions[index, axis]
            distances[index] += offsets[index, axis] ** 2
        distances[index] **= 0.5
    return offsets, distances
