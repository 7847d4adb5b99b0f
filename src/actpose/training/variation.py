"""Variations of a motion that do not change its action: other bodies and skeletons, noise, cameras."""

from collections.abc import Callable

import numpy as np

from actpose.actions.poses import IS_TRUNK, flatten, trunk_axes
from actpose.actions.ticks import RATE, resample
from actpose.body.joints import ANKLES, HIPS, JOINT_PARENTS, JOINTS, KNEES, SHOULDERS, mirrored
from actpose.compiled import kernel

_TWINS = mirrored(JOINTS)
_PARENTS = np.array(JOINT_PARENTS)
_SKELETON_SPREAD = np.array([0.04 if name == "head" else 0.015 for name in JOINTS])
_JITTER = np.where(IS_TRUNK, 0.6, 1.0)
_NOISE = 0.025
"""Metres at most. With four cameras our tracker errs by 6 to 22 mm an axis, and keeps 0.6 to 0.9 of it for a tick."""
_DEPTH_NOISE = (0.03, 0.1)
"""With one camera it errs by 40 to 90 mm in depth, and keeps 0.9 of that."""
_ONE_CAMERA_SHARE = 0.25
_GLITCH_SHARE, _GLITCH = 0.25, np.array([0.25, 0.25, 0.08])
"""Metres along each axis."""
_WALKWAY_SHARE, _WALKWAY_SPEED = 0.4, 0.3
"""Metres a second along each axis."""
_STRIDE_TICKS = 8
_LEG_SPREAD = 0.08
"""Of the legs' length beside the trunk's. One camera that hardly sees them misjudges it."""
_POSTURE_SPREAD = 0.12
"""Radians by which people differ in how they hold a limb."""


def as_another_person(poses: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Other proportions and posture, and joints where another skeleton would put them."""
    offsets = rng.normal(size=(len(JOINTS), 3)) * _SKELETON_SPREAD[:, None]
    for pair in (HIPS, SHOULDERS):
        offsets[list(pair)] += rng.normal(0, 0.025, 3) * [[1, 1, 1], [1, -1, 1]]
    stretches = np.exp(rng.normal(0, 0.025, len(JOINTS)))
    stretches[[*KNEES, *ANKLES]] *= np.exp(rng.normal(0, _LEG_SPREAD / 2))  # Each is multiplied by its twin.
    leanings = rng.normal(0, _POSTURE_SPREAD, (len(JOINTS), 3)) * ~IS_TRUNK[:, None]
    axes = np.nan_to_num(trunk_axes(poses[:, SHOULDERS], poses[:, HIPS])).transpose(0, 2, 1)
    return _rebuild(poses, stretches * stretches[_TWINS], leanings @ axes) + offsets @ axes


@kernel
def _rebuild(poses: np.ndarray, stretches: np.ndarray, leanings: np.ndarray) -> np.ndarray:
    """Each bone is stretched, and its end moved by `leanings` (n, 15, 3) times its length."""
    result = poses.copy()
    for row in range(len(poses)):
        for joint in range(1, poses.shape[1]):
            parent = _PARENTS[joint]
            x, y, z = poses[row, joint]
            u, v, w = poses[row, parent]
            length = np.sqrt((x - u) ** 2 + (y - v) ** 2 + (z - w) ** 2)
            for axis in range(3 if np.isfinite(length) else 0):
                bone = (poses[row, joint, axis] - poses[row, parent, axis]) * stretches[joint]
                result[row, joint, axis] = result[row, parent, axis] + bone + length * leanings[row, joint, axis]
    return result


def as_tracked(poses: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With a tracker's errors. From one camera, depth is far less certain and the floor is only roughly known."""
    poses = poses + rng.uniform(0, _NOISE) * _JITTER[:, None] * _drift(poses.shape, rng.uniform(0.3, 0.9), rng)
    doubt = 1.0
    if rng.random() < _ONE_CAMERA_SHARE:
        doubt = 3.0
        heading = rng.uniform(0, 2 * np.pi)
        depths = _drift((*poses.shape[:2], 1), 0.9, rng) * _JITTER[:, None] + _drift((len(poses), 1, 1), 0.95, rng)
        poses += rng.uniform(*_DEPTH_NOISE) * depths * (np.cos(heading), np.sin(heading), -rng.uniform(0, 0.4))
    if rng.random() < _GLITCH_SHARE:
        poses += _glitch(len(poses), rng)[:, None]
    x, y = rng.normal(0, 0.025 * doubt, 2)
    poses = poses @ np.array([[1, 0, -x], [0, 1, -y], [x, y, 1]]).T
    poses[..., 2] += rng.normal(0, 0.035 * doubt) + np.nanmean(poses[..., :2], axis=(0, 1)) @ (-x, -y)
    return poses


def _glitch(ticks: int, rng: np.random.Generator) -> np.ndarray:
    """(ticks, 3): the whole body is suddenly misplaced, above all as a track begins, and then settles."""
    since = np.arange(ticks) - rng.integers(2) * rng.integers(ticks)
    share = (since >= 0) * np.exp(-np.abs(since) / rng.uniform(2, 8))
    return np.outer(share, rng.normal(0, _GLITCH))


def on_a_belt(poses: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Without the body's travel, as on a treadmill, or with a steady one added, as on a moving walkway."""
    path = np.nan_to_num(poses[:, HIPS, :2].mean(axis=1))
    if rng.random() < _WALKWAY_SHARE:
        shift = np.outer(np.arange(len(poses)), rng.normal(0, _WALKWAY_SPEED / RATE, 2))
    else:
        width = min(_STRIDE_TICKS, len(path) - 1)
        padded = np.pad(path, ((width, width), (0, 0)), "reflect", reflect_type="odd")
        sums = np.vstack([np.zeros(2), padded.cumsum(axis=0)])
        shift = (sums[: len(path)] - sums[2 * width + 1 :]) / (2 * width + 1)
    poses[..., :2] += shift[:, None]
    return poses


def as_filmed(poses: np.ndarray, hide: Callable[[np.ndarray], np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """Flat poses from a random camera that looks only now and then, and may take left for right."""
    heading, distance = rng.uniform(0, 2 * np.pi), rng.uniform(2.5, 6)
    centre = np.nanmean(poses, axis=(0, 1)) * (1, 1, 0)
    centre += (distance * np.cos(heading), distance * np.sin(heading), rng.uniform(0.6, 3))
    poses = poses + rng.uniform(0.005, 0.03) * _JITTER[:, None] * _drift(poses.shape, 0.5, rng)
    swapped = rng.random(len(poses)) < rng.choice([0, 0, 0.1])
    poses[swapped] = poses[swapped][:, _TWINS]
    ticks = np.arange(len(poses), dtype=float)
    looks = ticks[:: rng.integers(1, 5)]
    return resample(looks, flatten(hide(poses)[looks.astype(int)] - centre), ticks)


def _drift(shape: tuple[int, ...], memory: float, rng: np.random.Generator) -> np.ndarray:
    """Noise of unit spread that keeps the share `memory` from one tick to the next."""
    return _remember(rng.normal(size=shape).reshape(shape[0], -1), memory).reshape(shape)


@kernel
def _remember(noise: np.ndarray, memory: float) -> np.ndarray:
    for row in range(1, len(noise)):
        for k in range(noise.shape[1]):
            noise[row, k] = memory * noise[row - 1, k] + np.sqrt(1 - memory**2) * noise[row, k]
    return noise
