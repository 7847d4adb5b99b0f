"""Where an uncalibrated camera hangs, told from the people in its pictures."""

from collections.abc import Sequence

import numpy as np

from actpose.body.joints import JOINTS, joints_from_keypoints
from actpose.pose.rays import SURE, Rays

_PELVIS, _NECK = JOINTS.index("pelvis"), JOINTS.index("neck")
_ANKLES = [JOINTS.index("left_ankle"), JOINTS.index("right_ankle")]
_ANKLE_HEIGHT, _HIP_HEIGHT = 0.1, 0.92
_USUAL_HEIGHT = 1.3

_PITCHES, _ROLLS = (
    grid.ravel() for grid in np.meshgrid(np.radians(np.arange(-30, 70)), np.radians(np.arange(-20, 21)))
)
_USUAL_PITCH, _PITCH_SPREAD, _ROLL_SPREAD = np.radians([10, 20, 3])
_LEAN = np.radians(6)
_STANDING_VOICES, _FLOOR_VOICES = 2.0, 10.0
"""The sightings err alike, so however many there are, they count as no more than so many independent ones."""


def camera_pose(pitch: float = 0.0, roll: float = 0.0, height: float = _USUAL_HEIGHT) -> np.ndarray:
    """World from camera, for one above the origin that looks along +x, and down by `pitch`."""
    up = _up(np.array(pitch), np.array(roll))
    ahead = np.array([0, 0, 1]) - up * up[2]
    ahead /= np.linalg.norm(ahead)
    return np.array([[*ahead, 0], [*np.cross(up, ahead), 0], [*up, height], [0, 0, 0, 1]])


def estimate_camera_pose(sightings: Sequence[Rays]) -> np.ndarray:
    """The pose under which people of usual size stand upright, with their feet on the floor."""
    bodies = np.array(
        [joints_from_keypoints((one.rough_points() - one.camera.centre) @ one.camera.rotation) for one in sightings]
    )
    usable = np.isfinite(bodies).all(axis=(1, 2)) if len(bodies) else np.zeros(0, bool)
    if not usable.any():
        return camera_pose()
    bodies = bodies[usable]
    has_feet = np.array([joints_from_keypoints(one.confidence)[_ANKLES].max() > SURE for one in sightings])[usable]
    bases = np.where(has_feet[:, None], bodies[:, _ANKLES].mean(axis=1), bodies[:, _PELVIS])
    axes = _unit(bodies[:, _NECK] - bases)
    is_straight = ~has_feet | (
        (_unit(bodies[:, _PELVIS] - bases + 1e-9) * _unit(bodies[:, _NECK] - bodies[:, _PELVIS])).sum(1) > 0.9
    )
    is_straight &= ~has_feet | (np.linalg.norm(bodies[:, _PELVIS] - bases, axis=1) > 0.7)
    stands = is_straight & (axes[:, 1] < -0.5)

    ups = _up(_PITCHES, _ROLLS)
    costs = ((_PITCHES - _USUAL_PITCH) / _PITCH_SPREAD) ** 2 + (_ROLLS / _ROLL_SPREAD) ** 2
    if stands.any():
        costs += _STANDING_VOICES * _robust(np.arccos(np.clip(ups @ axes[stands].T, -1, 1)) / _LEAN)
    heights = np.where(
        has_feet, _ANKLE_HEIGHT - (bodies @ ups.T).min(axis=1).T, _HIP_HEIGHT - ups @ bodies[:, _PELVIS].T
    )
    # Those who stand are on the floor. Others may be on a bed.
    heights = heights[:, next(chosen for chosen in (stands & has_feet, has_feet, usable[usable]) if chosen.any())]
    height = np.median(heights, axis=1, keepdims=True)
    costs += _FLOOR_VOICES * _robust((heights - height) / 0.12)
    best = np.argmin(costs + 1e3 * (height[:, 0] < 0.1))
    return camera_pose(_PITCHES[best], _ROLLS[best], height[best, 0])


def _up(pitch: np.ndarray, roll: np.ndarray) -> np.ndarray:
    """In the optical frame."""
    return np.stack([np.sin(roll) * np.cos(pitch), -np.cos(roll) * np.cos(pitch), -np.sin(pitch)], axis=-1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _robust(errors: np.ndarray) -> np.ndarray:
    return 4 * np.log1p(errors**2 / 4).mean(axis=1)
