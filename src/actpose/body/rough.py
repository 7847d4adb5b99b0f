"""A first guess, from one view, at where somebody is."""

import numpy as np

from actpose.body.joints import KEYPOINTS, SIDES
from actpose.body.kinematics import link_frames
from actpose.body.skeleton import KEYPOINT_LINKS, USUAL

_PAIRS = [
    *(
        (f"{side}_{upper}", f"{side}_{lower}")
        for side in SIDES
        for upper, lower in [
            ("shoulder", "hip"),
            ("shoulder", "elbow"),
            ("elbow", "wrist"),
            ("hip", "knee"),
            ("knee", "ankle"),
        ]
    ),
    ("left_shoulder", "right_shoulder"),
]
_FIRST, _SECOND = np.array([[KEYPOINTS.index(name) for name in pair] for pair in _PAIRS]).T
_FORESHORTENING = 0.88


def rough_keypoints(
    origin: np.ndarray, rays: np.ndarray, confidence: np.ndarray, depths: np.ndarray | None
) -> np.ndarray:
    """(17, 3): the keypoints on their rays, at the distance where a body of usual size would look so big."""
    usual = link_frames(USUAL)[0][KEYPOINT_LINKS]
    squares = ((usual[_FIRST] - usual[_SECOND]) ** 2).sum(axis=1)
    if depths is None:
        depths, across = np.zeros(len(rays)), squares * _FORESHORTENING**2
    else:
        across = np.maximum(squares - (depths[_FIRST] - depths[_SECOND]) ** 2, 0.3 * squares)
    angles = ((rays[_FIRST] - rays[_SECOND]) ** 2).sum(axis=1)
    trust = (confidence[_FIRST] * confidence[_SECOND]) ** 2 * np.isfinite(angles)
    if not (apparent := np.nansum(trust * angles)):
        return np.full_like(rays, np.nan)
    return origin + rays * (np.sqrt(trust @ across / apparent) + depths)[:, None]
