"""What the recognisers look at: 3D poses without their hidden limbs, and 2D keypoints as flat poses."""

import numpy as np

from actpose.actions.relations import TRUNK
from actpose.body.joints import JOINTS, KEYPOINTS
from actpose.cameras.camera import Camera
from actpose.compiled import kernel
from actpose.records import Sighting

_IS_TRUNK = np.isin(np.arange(len(JOINTS)), TRUNK)
_BETWEEN = {"pelvis": "hip", "neck": "shoulder", "head": "ear"}
_KEYPOINT_PAIRS = np.array(
    [
        [KEYPOINTS.index(f"{side}_{_BETWEEN[joint]}" if joint in _BETWEEN else joint) for side in ("left", "right")]
        for joint in JOINTS
    ]
)
_SEEN_CONFIDENCE = 0.3


def visible(positions: np.ndarray, seen: np.ndarray | None) -> np.ndarray:
    """Positions (..., 15, 3) with NaN for inferred limbs. An inferred trunk stays, since the rest pins it down."""
    return positions if seen is None else np.where((seen | _IS_TRUNK)[..., None], positions, np.nan)


def flat_pose(sighting: Sighting, camera: Camera) -> np.ndarray:
    """(15, 3) in the plane y = 0, upright however the camera is turned.

    Distortion is left in: it hardly changes the shape of something as small as a person.
    """
    pixels = np.asarray(sighting.keypoints, float)[_KEYPOINT_PAIRS].mean(axis=1)
    (fx, _, cx), (_, fy, cy), _ = camera.lens.matrix.tolist()
    rays = np.ones((len(JOINTS), 3))
    rays[:, :2] = (pixels - (cx, cy)) / (fx, fy)
    seen = sighting.confidence[_KEYPOINT_PAIRS].max(axis=1) >= _SEEN_CONFIDENCE
    return flatten(visible(rays @ camera.rotation.T, seen)[None])[0]


@kernel
def flatten(rays: np.ndarray) -> np.ndarray:
    """Flat poses from world directions (n, 15, 3) out of a camera: x is the angle to the right, and z the angle up.

    They lie on the plane that touches the sphere of directions at the person, who thus keeps their shape anywhere.
    Rising and sinking are kept. Drifting sideways is not, since a camera that pans would cause it too.
    """
    poses = np.full(rays.shape, np.nan)
    for row in range(len(rays)):
        units = rays[row] / np.sqrt((rays[row] ** 2).sum(axis=1)).reshape(-1, 1)
        x, y, z = np.nanmean(units[:, 0]), np.nanmean(units[:, 1]), np.nanmean(units[:, 2])
        level = max(np.hypot(x, y), 1e-9)
        for joint in range(len(units)):
            u, v, w = units[joint]
            poses[row, joint, 0] = (u * y - v * x) / level
            poses[row, joint, 1] = 0 * u
            poses[row, joint, 2] = (w * level - z * (u * x + v * y) / level) / np.hypot(level, z) + np.arctan2(z, level)
    return poses
