"""Variations of a motion that do not change its action: other bodies and skeletons, noise, hidden limbs, cameras."""

import numpy as np

from actpose.actions.poses import flatten
from actpose.actions.relations import HIPS, SHOULDERS, TRUNK
from actpose.actions.ticks import resample
from actpose.body.joints import JOINT_PARENTS, JOINTS, mirrored
from actpose.compiled import kernel

_TWINS = mirrored(JOINTS)
_PARENTS = np.array(JOINT_PARENTS)


def _joints(*endings: str) -> np.ndarray:
    return np.array([index for index, name in enumerate(JOINTS) if name.endswith(endings)])


_HIDDEN_TOGETHER = (
    (_joints("knee", "ankle"), 0.10),
    (_joints("ankle"), 0.08),
    (_joints("left_knee", "left_ankle"), 0.04),
    (_joints("right_knee", "right_ankle"), 0.04),
    (_joints("left_elbow", "left_wrist"), 0.06),
    (_joints("right_elbow", "right_wrist"), 0.06),
    (_joints("left_wrist"), 0.03),
    (_joints("right_wrist"), 0.03),
    (_joints("head"), 0.08),
)
"""Joints, and the chance that they are hidden."""
_SKELETON_SPREAD = np.array([0.04 if name == "head" else 0.015 for name in JOINTS])
_JITTER = np.array([0.5 if index in TRUNK else 1.0 for index in range(len(JOINTS))])
_NOISE = 0.02
_MONO = 0.25
_HIDE = 1.0
_AMP = 0.15
_BIAS = 0.12


def as_another_person(poses: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Other proportions, posture and vigour, and joints where another skeleton would put them."""
    offsets = rng.normal(size=(len(JOINTS), 3)) * _SKELETON_SPREAD[:, None]
    for pair in (HIPS, SHOULDERS):
        offsets[list(pair)] += rng.normal(0, 0.025, 3) * [[1, 1, 1], [1, -1, 1]]
    lengths = np.exp(rng.normal(0, 0.05, len(JOINTS)))
    leanings = rng.normal(0, _BIAS, (len(JOINTS), 3)) * (_JITTER[:, None] == 1)
    return _rebuild(poses, lengths * lengths[_TWINS], offsets, leanings, np.exp(rng.normal(0, _AMP)))


@kernel
def _rebuild(
    poses: np.ndarray, lengths: np.ndarray, offsets: np.ndarray, leanings: np.ndarray, vigour: float
) -> np.ndarray:
    result = poses.copy()
    for row in range(len(poses)):
        pose = poses[row]
        left = pose[HIPS[0]] - pose[HIPS[1]] + pose[SHOULDERS[0]] - pose[SHOULDERS[1]]
        up = pose[SHOULDERS[0]] + pose[SHOULDERS[1]] - pose[HIPS[0]] - pose[HIPS[1]]
        left, up = left / np.sqrt((left**2).sum()), up / np.sqrt((up**2).sum())
        axes = np.nan_to_num(np.stack((np.cross(left, up), left, up)))
        for joint in range(1, len(pose)):
            parent = _PARENTS[joint]
            if np.isfinite(pose[parent, 0]):
                length = np.sqrt(((pose[joint] - pose[parent]) ** 2).sum())
                for axis in range(3):
                    bone = (pose[joint, axis] - pose[parent, axis]) * np.sqrt(lengths[joint])
                    for k in range(3):
                        bone += length * leanings[joint, k] * axes[k, axis]
                    result[row, joint, axis] = result[row, parent, axis] + bone
        for joint in range(len(pose)):
            for axis in range(3):
                for k in range(3):
                    result[row, joint, axis] += offsets[joint, k] * axes[k, axis]
    return result


def as_tracked(poses: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With a tracker's errors. From one camera, depth is far less certain and the floor is only roughly known."""
    poses = poses + rng.uniform(0, _NOISE) * _JITTER[:, None] * _drift(poses.shape, rng.uniform(0.3, 0.9), rng)
    doubt = 1.0
    if rng.random() < _MONO:
        doubt = 3.0
        heading = rng.uniform(0, 2 * np.pi)
        depths = _drift((*poses.shape[:2], 1), 0.9, rng) * _JITTER[:, None] + _drift((len(poses), 1, 1), 0.95, rng)
        poses += rng.uniform(0.03, 0.1) * depths * (np.cos(heading), np.sin(heading), -rng.uniform(0, 0.4))
    x, y = rng.normal(0, 0.025 * doubt, 2)
    poses = poses @ np.array([[1, 0, -x], [0, 1, -y], [x, y, 1]]).T
    poses[..., 2] += rng.normal(0, 0.035 * doubt) + np.nanmean(poses[..., :2], axis=(0, 1)) @ (-x, -y)
    return _hide_limbs(poses, rng)


def as_filmed(poses: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Flat poses from a random camera that looks only now and then, and may take left for right."""
    heading, distance = rng.uniform(0, 2 * np.pi), rng.uniform(2.5, 6)
    centre = np.nanmean(poses, axis=(0, 1)) * (1, 1, 0)
    centre += (distance * np.cos(heading), distance * np.sin(heading), rng.uniform(0.6, 3))
    poses = poses + rng.uniform(0.005, 0.03) * _JITTER[:, None] * _drift(poses.shape, 0.5, rng)
    swapped = rng.random(len(poses)) < rng.choice([0, 0, 0.1])
    poses[swapped] = poses[swapped][:, _TWINS]
    ticks = np.arange(len(poses), dtype=float)
    looks = ticks[:: rng.integers(1, 5)]
    return resample(looks, flatten(_hide_limbs(poses, rng)[looks.astype(int)] - centre), ticks)


def _hide_limbs(poses: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    for joints, chance in _HIDDEN_TOGETHER:
        if rng.random() < chance * _HIDE:
            first, end = sorted(rng.integers(0, len(poses), 2)) if rng.random() < 0.4 else (0, len(poses))
            poses[first:end, joints] = np.nan
    return poses


def _drift(shape: tuple[int, ...], memory: float, rng: np.random.Generator) -> np.ndarray:
    """Noise of unit spread that keeps the share `memory` from one tick to the next."""
    return _remember(rng.normal(size=shape).reshape(shape[0], -1), memory).reshape(shape)


@kernel
def _remember(noise: np.ndarray, memory: float) -> np.ndarray:
    for row in range(1, len(noise)):
        for k in range(noise.shape[1]):
            noise[row, k] = memory * noise[row - 1, k] + np.sqrt(1 - memory**2) * noise[row, k]
    return noise
