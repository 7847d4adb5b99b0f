"""A stick figure that acts out gestures, for teaching without outside data."""

import numpy as np

from actpose.body.joints import JOINTS
from actpose.records import Motion, Segment, Take

_LEFT_HALF = {"shoulder": (0.18, 1.42), "hip": (0.1, 0.92), "knee": (0.1, 0.5), "ankle": (0.1, 0.08)}
_MIDDLE = {"pelvis": 0.92, "neck": 1.47, "head": 1.6}
SECONDS = 4.0


def _arm(gesture, side, t):
    """Directions (n, 3) of a straight arm; +y is outwards."""
    zero, one = np.zeros_like(t), np.ones_like(t)
    if gesture == "flap":
        return np.column_stack([zero, one, 0.5 * np.sin(9 * t)])
    if gesture in (f"point_{side}", {"left": "port", "right": "starboard"}[side]):
        return np.column_stack([0.2 * one, one, zero])
    if gesture == "stir" and side == "right":
        return np.column_stack([one, 0.4 * np.cos(7 * t), 0.4 * np.sin(7 * t)])
    return np.column_stack([zero, 0.1 * one, -one])


def acted(gesture, times):
    joints = {name: np.tile([0.0, 0.0, z], (len(times), 1)) for name, z in _MIDDLE.items()}
    for side, sign in (("left", 1), ("right", -1)):
        joints |= {f"{side}_{part}": np.tile([0, sign * y, z], (len(times), 1)) for part, (y, z) in _LEFT_HALF.items()}
        arm = _arm(gesture, side, times) * (1, sign, 1)
        arm /= np.linalg.norm(arm, axis=1, keepdims=True)
        joints[f"{side}_elbow"] = joints[f"{side}_shoulder"] + 0.28 * arm
        joints[f"{side}_wrist"] = joints[f"{side}_shoulder"] + 0.53 * arm
    return np.stack([joints[name] for name in JOINTS], axis=1)


def performance(gestures, people=3, seed=0, joints=JOINTS):
    """Everybody does each gesture once, in their own order, size, place and heading."""
    rng, take = np.random.default_rng(seed), Take({})
    times = np.arange(0, SECONDS, 1 / 30)
    for person in range(people):
        order = rng.permutation(gestures).tolist()
        poses = np.concatenate([acted(gesture, times * rng.uniform(0.9, 1.1)) for gesture in order])
        cos, sin = np.cos(heading := rng.uniform(0, 7)), np.sin(heading)
        poses = rng.uniform(0.85, 1.1) * poses @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]] + (3 * person, 0, 0)
        poses += rng.normal(0, 0.005, poses.shape)
        poses[:, ~np.isin(JOINTS, joints)] = np.nan
        take.motions[person] = Motion(np.arange(len(poses)) / 30, poses)
        take.segments.extend(Segment(person, k * SECONDS, (k + 1) * SECONDS, name) for k, name in enumerate(order))
    return take
