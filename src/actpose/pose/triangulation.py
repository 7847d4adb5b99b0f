"""A body from sightings alone, with no earlier pose."""

from collections.abc import Sequence

import numpy as np

from actpose.body.joints import KEYPOINTS, mirrored
from actpose.body.skeleton import KEYPOINT_LINKS, LINK_COUNT
from actpose.body.vectors import unit
from actpose.cameras.triangulation import nearest_points
from actpose.pose.inverse_kinematics import fit_links
from actpose.pose.rays import SURE, Rays
from actpose.pose.sides import repaired

TRUNK = np.array([name.endswith(("shoulder", "hip")) for name in KEYPOINTS])
_TWINS = mirrored(KEYPOINTS)
_ROUGH_ERROR = 0.2
_OUTLIER = 0.08


def keypoints_in_room(views: Sequence[Rays]) -> np.ndarray:
    """(17, 3), with left and right as the first view has them; NaN for those that no view is sure of."""
    leader = views[0]
    rough = leader.rough_points()
    if len(views) > 1 and np.isfinite(rough[TRUNK]).all():
        # Points midway between twins are the same whichever side is which.
        middles = np.array([midway(view) for view in views])
        trust = np.array([np.minimum(view.confidence, view.confidence[_TWINS]) for view in views]) * 1e4
        rough_middles = (rough + rough[_TWINS]) / 2
        rough += np.nanmedian(_triangulate(views, middles, trust, rough_middles) - rough_middles, axis=0)
        views = [leader, *(repaired(view, np.nan_to_num(rough), _ROUGH_ERROR)[0] for view in views[1:])]
    directions, precisions = (
        np.array([view.directions for view in views]),
        np.array([view.precisions for view in views]),
    )
    points = _triangulate(views, directions, precisions, rough)
    points[~TRUNK & (np.max([view.confidence for view in views], axis=0) < SURE)] = np.nan
    return points


def body_from_keypoints(points: np.ndarray, shape: np.ndarray | None = None) -> np.ndarray:
    targets = np.full((LINK_COUNT, 3), np.nan)
    targets[KEYPOINT_LINKS] = points
    return fit_links(targets, shape)


def midway(view: Rays) -> np.ndarray:
    """(17, 3) the direction between each keypoint and its twin."""
    return unit(view.directions + view.directions[_TWINS])


def _triangulate(
    views: Sequence[Rays], directions: np.ndarray, precisions: np.ndarray, guess: np.ndarray
) -> np.ndarray:
    """The points nearest to their rays (views, 17, 3), robustly. `guess` settles what the rays leave open."""
    origins = np.array([view.origin for view in views])[:, None]
    directions, guessed = np.nan_to_num(directions), np.isfinite(guess).all(axis=1)
    pulls, weights = np.where(guessed, _ROUGH_ERROR**-2, 1e-6), precisions
    for _ in range(4):
        points = nearest_points(origins, directions, weights, np.nan_to_num(guess), pulls)
        weights = precisions / (1 + (np.cross(points - origins, directions) ** 2).sum(axis=2) / _OUTLIER**2)
    points[~guessed & (np.count_nonzero(precisions, axis=0) < 2)] = np.nan
    return points
