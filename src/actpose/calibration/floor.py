"""Where an uncalibrated camera hangs, told from the people in its pictures."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np

from actpose.body.joints import ANKLES, NECK, PELVIS, joints_from_keypoints
from actpose.body.vectors import unit
from actpose.pose.rays import SURE, Rays

_ANKLE_HEIGHT, _HIP_HEIGHT = 0.1, 0.92
_USUAL_HEIGHT = 1.3

_PITCHES, _ROLLS = (
    grid.ravel() for grid in np.meshgrid(np.radians(np.arange(-30, 70)), np.radians(np.arange(-20, 21)))
)
_USUAL_PITCH, _PITCH_SPREAD, _ROLL_SPREAD = np.radians([10, 15, 3])
_STANDING_LEAN, _TRUNK_LEAN = np.radians([5, 20])
_STRAIGHT_LEGS = 0.68
_FLOOR_ERROR = 0.12
_SIGHTINGS, _STANDING_SIGHTINGS, _MOST_SIGHTINGS = 40, 20, 160


def camera_pose(pitch: float = 0.0, roll: float = 0.0, height: float = _USUAL_HEIGHT) -> np.ndarray:
    """World from camera, for one above the origin that looks along +x, and down by `pitch`."""
    up = _up(np.array(pitch), np.array(roll))
    ahead = np.array([0, 0, 1]) - up * up[2]
    ahead /= np.linalg.norm(ahead)
    return np.array([[*ahead, 0], [*np.cross(up, ahead), 0], [*up, height], [0, 0, 0, 1]])


class _Stance(NamedTuple):
    """In the optical frame."""

    body: np.ndarray
    trunk: np.ndarray
    legs: np.ndarray
    has_feet: bool
    is_upright: bool
    stands: bool

    @classmethod
    def of(cls, sighting: Rays) -> "_Stance":
        body = joints_from_keypoints(sighting.rough_points() - sighting.camera.centre) @ sighting.camera.rotation
        trunk, legs = body[NECK] - body[PELVIS], body[PELVIS] - body.take(ANKLES, axis=0).mean(axis=0)
        has_feet = joints_from_keypoints(sighting.confidence).take(ANKLES).max() > SURE
        is_upright = unit(trunk)[1] < -0.7
        stands = has_feet and is_upright and legs @ unit(trunk) > _STRAIGHT_LEGS
        return cls(body, trunk, legs, has_feet, is_upright, stands)


def _enough(sightings: Iterable[Rays]) -> list[_Stance]:
    """Only people who stand in full view tell the pitch, so they are worth waiting for."""
    stances: list[_Stance] = []
    for sighting in islice(sightings, _MOST_SIGHTINGS):
        if np.isfinite(sighting.rough_points()).all():
            stances.append(_Stance.of(sighting))
        if len(stances) >= _SIGHTINGS and sum(one.stands for one in stances) >= _STANDING_SIGHTINGS:
            break
    return stances


def estimate_camera_pose(sightings: Iterable[Rays]) -> np.ndarray:
    """The pose under which people of usual size stand upright, with their feet on the floor."""
    if not (stances := _enough(sightings)):
        return camera_pose()
    bodies, trunks, legs, has_feet, is_upright, stands = map(np.array, zip(*stances))

    ups = _up(_PITCHES, _ROLLS)
    costs = ((_PITCHES - _USUAL_PITCH) / _PITCH_SPREAD) ** 2 + (_ROLLS / _ROLL_SPREAD) ** 2
    for axes, lean in (((trunks + legs)[stands], _STANDING_LEAN), (trunks[is_upright & ~has_feet], _TRUNK_LEAN)):
        costs += _pooled(np.arccos(np.clip(ups @ unit(axes).T, -1, 1)) / lean, voices=2)

    # Those who stand are on the floor. Others may be on a bed, and serve only if nobody stands.
    lowest = np.where(has_feet, (bodies @ ups.T).min(axis=1).T - _ANKLE_HEIGHT, ups @ bodies[:, PELVIS].T - _HIP_HEIGHT)
    heights = -lowest[:, stands if stands.any() else has_feet if has_feet.any() else slice(None)]
    height = np.maximum(np.median(heights, axis=1), 0.05)
    costs += _pooled((heights - height[:, None]) / _FLOOR_ERROR, voices=5) + (np.log(height / _USUAL_HEIGHT) / 0.6) ** 2
    best = costs.argmin()
    return camera_pose(_PITCHES[best], _ROLLS[best], height[best])


def _up(pitch: np.ndarray, roll: np.ndarray) -> np.ndarray:
    """In the optical frame."""
    return np.stack([np.sin(roll) * np.cos(pitch), -np.cos(roll) * np.cos(pitch), -np.sin(pitch)], axis=-1)


def _pooled(errors: np.ndarray, voices: int) -> np.ndarray:
    """A robust sum of squares. Sightings err alike, so however many there are, they count as no more than `voices`."""
    return 4 * np.log1p(errors**2 / 4).sum(axis=1) * voices / (errors.shape[1] + 2 * voices)
