"""A figure on a screen or a poster, which two cameras show to be flat."""

from dataclasses import replace

import numpy as np

from actpose.pose.measurements.model import Detection
from actpose.pose.rays import SURE, Rays
from actpose.pose.triangulation import keypoints_in_room
from actpose.records import Observations

_FLAT = 0.025
"""Metres by which the keypoints of a picture scatter about its plane."""
_LEAST_KEYPOINTS = 9
_UPRIGHT = 0.5
"""The most that a picture's normal rises. Somebody on a bed is flat too."""
_OFF_FLOOR = 0.4
"""Metres up to a figure's lowest keypoint. Somebody who stands to attention is nearly flat, but on the floor."""


def unless_flat(detection: Detection, observations: Observations) -> Detection:
    views = detection.observations.views
    if sum(len(view.sightings) for view in views) < 2 or not detection.is_proven:
        return detection
    rays = [Rays.of(sighting, view.camera, observations.stamp) for view in views for sighting in view.sightings]
    is_triangulated = np.count_nonzero([view.confidence > SURE for view in rays], axis=0) > 1
    if np.count_nonzero(is_triangulated) < _LEAST_KEYPOINTS:
        return detection
    points = keypoints_in_room(rays)
    if not np.nanmin(points[:, 2]) > _OFF_FLOOR:
        return detection
    variances, axes = np.linalg.eigh(np.cov(points[is_triangulated].T))
    return replace(detection, is_proven=not (variances[0] < _FLAT**2 and abs(axes[2, 0]) < _UPRIGHT))
