"""Where a person faces, and where they point."""

import math

import numpy as np

from actpose.body.joints import HEAD, NECK, PELVIS, SHOULDERS, SIDES, WRISTS
from actpose.records import FACE, POINT, Action, Ray

_EYES_AHEAD, _EYES_ABOVE = 0.095, 0.055
"""Metres from the base of the skull."""


def head_forward(orientations: np.ndarray) -> np.ndarray:
    """The x axis of the head's frame, from a skeleton's quaternions."""
    x, y, z, w = orientations[HEAD].tolist()
    return np.array([1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)])


def rays_of(person: int, pose: np.ndarray, face: np.ndarray | None, gesture: Action | None) -> list[Ray]:
    """`pose` is (15, 3), with NaN where a joint is not given. Without a `face`, the head looks where the chest does.

    People point by putting the hand on the line from the eyes to the target, which the forearm misses.
    """
    up = _unit(pose[NECK] - pose[PELVIS])
    if face is None:
        (a, b, c), (x, y, z) = (pose[SHOULDERS[0]] - pose[SHOULDERS[1]]).tolist(), up.tolist()
        face = _unit(np.array([b * z - c * y, c * x - a * z, a * y - b * x]))
    eyes = pose[HEAD] + _EYES_AHEAD * face + _EYES_ABOVE * up
    rays = [Ray(person, FACE, eyes, face)]
    if gesture and gesture.label == POINT and gesture.side:
        hands = [wrist for side, wrist in zip(SIDES, WRISTS) if gesture.side in (side, "both")]
        rays.append(Ray(person, POINT, eyes, _unit(pose[hands].mean(axis=0) - eyes)))
    return [ray for ray in rays if math.isfinite(ray.origin @ ray.direction)]


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / (math.sqrt(vector @ vector) or math.nan)
