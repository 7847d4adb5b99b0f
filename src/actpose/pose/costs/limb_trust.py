"""Depth says how far away a limb is, but not which limb it is.

An arm that has been left behind on the chest or the head fits there too, with more patches than it has keypoints. So
depth counts for a limb only as far as that limb is where the detector is sure to see it.
"""

from typing import NamedTuple

import numpy as np

from actpose.body.joints import KEYPOINTS, SIDES, mirrored
from actpose.body.skeleton import KEYPOINT_LINKS
from actpose.body.surface import PARTS
from actpose.compiled import kernel
from actpose.records import Observations

_ENDS = {"upper_arm": "elbow", "forearm": "wrist", "hand": "wrist", "thigh": "knee", "shin": "ankle", "foot": "ankle"}
_PARTS = np.array([list(PARTS).index(f"{side}_{part}") for side in SIDES for part in _ENDS])
_KEYPOINTS = np.array([KEYPOINTS.index(f"{side}_{end}") for side in SIDES for end in _ENDS.values()])
_TWINS = np.array(mirrored(KEYPOINTS))
_PART_COUNT = len(PARTS)
_SURE = 0.6
_ASTRAY = 0.07
"""Metres from a limb's end to its keypoint's ray, at which the trust is a half."""


class SureRays(NamedTuple):
    origin: np.ndarray
    directions: np.ndarray
    """(17, 3); NaN where there is no keypoint."""
    is_sure: np.ndarray

    @classmethod
    def of(cls, observations: Observations, person: int | None) -> "SureRays":
        """Of the person's clearest sighting."""
        own = [(one, view.camera) for view in observations.views for one in view.sightings if one.person == person]
        if not own:
            return NO_RAYS
        sighting, camera = max(own, key=lambda pair: pair[0].confidence.sum())
        return cls(camera.centre, camera.rays(sighting.keypoints), sighting.confidence > _SURE)


NO_RAYS = SureRays(np.zeros(3), np.zeros((len(KEYPOINTS), 3)), np.zeros(len(KEYPOINTS), bool))


@kernel
def part_trust(rays: SureRays, links: np.ndarray) -> np.ndarray:
    """(parts,) from 0 to 1. Left and right may be swapped, so each pair of keypoints is read as it fits best."""
    trust = np.ones(_PART_COUNT)
    for part, keypoint in zip(_PARTS, _KEYPOINTS):
        twin = _TWINS[keypoint]
        own, crossed = _squared(rays, keypoint, links, keypoint), _squared(rays, twin, links, keypoint)
        is_swapped = crossed + _squared(rays, keypoint, links, twin) < own + _squared(rays, twin, links, twin)
        squared = crossed if is_swapped else own
        if rays.is_sure[twin if is_swapped else keypoint] and squared > 0:
            trust[part] = 1 / (1 + (squared / _ASTRAY**2) ** 2)
    return trust


@kernel
def _squared(rays: SureRays, ray: int, links: np.ndarray, keypoint: int) -> float:
    """The squared distance from a ray to one of the body's keypoints."""
    length = along = 0.0
    for axis in range(3):
        offset = links[KEYPOINT_LINKS[keypoint], axis] - rays.origin[axis]
        length += offset**2
        along += offset * rays.directions[ray, axis]
    return length - along**2
