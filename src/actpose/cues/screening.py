"""Sightings that cannot be people are dropped in stage 1, so that no track starts or lives on them."""

from dataclasses import replace

import numpy as np

from actpose.body.joints import joints_from_keypoints
from actpose.cues.depth import rough_points, window_around
from actpose.records import Frame, Sighting, Site, View

_MASK_WORDS = ("nobody", "mirror", "window", "screen", "poster")
"""A mask whose name has one of these covers a part of the picture in which figures are not people."""
_MASKED_SHARE = 0.9
"""Of a sighting's confidence. Whoever stands before a mirror reaches beyond it, if only with their legs."""
_SOLID_SECONDS = 1.0
"""For so long somebody who was found solid is not checked again."""
_UPRIGHT = 0.6
"""The most that a picture's normal rises. A flat figure on a level surface may be somebody under a blanket."""


class Screening:
    def __init__(self, site: Site) -> None:
        self._masks: dict[str, np.ndarray] = {}
        self._solid_at: dict[tuple[str, int], float] = {}
        """When each camera last found each tracked person not to be flat."""
        for camera, masks in site.masks.items():
            if own := [mask for name, mask in masks.items() if _is_for_nobody(name)]:
                self._masks[camera] = np.logical_or.reduce(own)

    def screened(self, frame: Frame, view: View) -> View:
        mask = self._masks.get(view.camera.name)
        dropped = [one for one in view.sightings if _is_masked(one, mask) or self._is_flat(one, frame)]
        if not dropped:
            return view
        return replace(
            view,
            sightings=tuple(one for one in view.sightings if one not in dropped),
            missed=(*view.missed, *(one.person for one in dropped if one.person is not None)),
        )

    def _is_flat(self, sighting: Sighting, frame: Frame) -> bool:
        if frame.depth is None:
            return False
        if sighting.person is None:
            return _is_picture(sighting, frame)
        self._solid_at = {key: at for key, at in self._solid_at.items() if 0 <= frame.stamp - at < _SOLID_SECONDS}
        if (key := (frame.camera.name, sighting.person)) not in self._solid_at:
            if _is_picture(sighting, frame):
                return True
            self._solid_at[key] = frame.stamp
        return False


def _is_for_nobody(name: str) -> bool:
    return any(word in name for word in _MASK_WORDS) and "occluder" not in name and "door" not in name


def _is_masked(sighting: Sighting, mask: np.ndarray | None) -> bool:
    if mask is None:
        return False
    inside = ((sighting.keypoints >= 0) & (sighting.keypoints < mask.shape[::-1])).all(axis=1)
    columns, rows = sighting.keypoints[inside].astype(int).T
    weights = sighting.confidence[inside] ** 2
    return bool(weights @ mask[rows, columns] > _MASKED_SHARE * weights.sum())


def _is_picture(sighting: Sighting, frame: Frame) -> bool:
    joints = joints_from_keypoints(rough_points(sighting, frame.camera))
    window = window_around(joints, frame)
    normal = window.flat_normal(joints) if window else None
    return normal is not None and abs(normal[2]) < _UPRIGHT
