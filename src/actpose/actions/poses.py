"""What the recognisers look at: 3D poses without their hidden limbs, and 2D keypoints as flat poses."""

import numpy as np

from actpose.actions.relations import TRUNK
from actpose.body.joints import JOINTS, KEYPOINT_PAIRS, SHOULDERS, joints_from_keypoints
from actpose.cameras.camera import Camera
from actpose.compiled import kernel
from actpose.records import Sighting

IS_TRUNK = np.isin(np.arange(len(JOINTS)), TRUNK)
_SEEN_CONFIDENCE = 0.3


def visible(positions: np.ndarray, seen: np.ndarray | None, trusts_trunk: bool = True) -> np.ndarray:
    """Positions (..., 15, 3) with NaN for inferred limbs. A trunk that is not trusted needs some joint to be seen."""
    if seen is None:
        return positions
    trunk = IS_TRUNK if trusts_trunk else IS_TRUNK & seen.any(axis=-1, keepdims=True)
    return np.where((seen | trunk)[..., None], positions, np.nan)


def about_the_shoulders(poses: np.ndarray) -> np.ndarray:
    """Poses (n, 15, 3) without the body's travel over the ground. Those that lack a shoulder stay as they are."""
    middle = (poses[:, SHOULDERS[0]] + poses[:, SHOULDERS[1]]) / 2
    return poses - np.where(middle == middle, middle * (1, 1, 0), 0.0)[:, None]


def trunk_axes(shoulders: np.ndarray, hips: np.ndarray) -> np.ndarray:
    """(n, 3, 3) with the columns forward, left and up, from the left and right joints (n, 2, 3)."""
    up = (shoulders - hips).sum(axis=1)
    forward = np.cross((shoulders + hips)[:, 0] - (shoulders + hips)[:, 1], up)
    axes = np.stack([forward, np.cross(up, forward), up], axis=2)
    return axes / np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), 1e-12)


def flat_pose(sighting: Sighting, camera: Camera) -> np.ndarray:
    """(15, 3) in the plane y = 0, upright however the camera is turned.

    Distortion is left in: it hardly changes the shape of something as small as a person.
    """
    pixels = joints_from_keypoints(sighting.keypoints)
    (fx, _, cx), (_, fy, cy), _ = camera.lens.matrix.tolist()
    rays = np.ones((len(JOINTS), 3))
    rays[:, :2] = (pixels - (cx, cy)) / (fx, fy)
    seen = sighting.confidence[KEYPOINT_PAIRS].max(axis=1) >= _SEEN_CONFIDENCE
    return flatten(visible(rays @ camera.rotation.T, seen, trusts_trunk=False)[None])[0]


@kernel
def flatten(rays: np.ndarray) -> np.ndarray:
    """Flat poses from world directions (n, 15, 3) out of a camera: x is the angle to the right, and z the angle up.

    They lie on the plane that touches the sphere of directions at the person, who thus keeps their shape anywhere.
    Rising and sinking are kept. Drifting sideways is not, since a camera that pans would cause it too.
    """
    poses = np.empty(rays.shape)
    for row in range(len(rays)):
        x = y = z = 0.0
        for joint in range(rays.shape[1]):
            if np.isfinite(rays[row, joint, 0]):
                x, y, z = x + rays[row, joint, 0], y + rays[row, joint, 1], z + rays[row, joint, 2]
        heading, elevation = np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))
        for joint in range(rays.shape[1]):
            u, v, w = rays[row, joint]
            length, ahead = np.sqrt(u * u + v * v + w * w), u * np.cos(heading) + v * np.sin(heading)
            poses[row, joint, 0] = (u * np.sin(heading) - v * np.cos(heading)) / length
            poses[row, joint, 1] = 0 * u
            poses[row, joint, 2] = (w * np.cos(elevation) - ahead * np.sin(elevation)) / length + elevation
    return poses
