"""How far estimated joints are from the true ones. Nothing is aligned."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from actpose.actions.poses import trunk_axes
from actpose.body.joints import JOINTS, SIDES
from actpose.records import Motion

LIMB_JOINTS = JOINTS[JOINTS.index("left_shoulder") :]
"""Skeletons disagree too much on the pelvis, neck and head for those to be scored."""
_SHOULDERS, _HIPS = ([LIMB_JOINTS.index(f"{side}_{part}") for side in SIDES] for part in ("shoulder", "hip"))
_SAME_PERSON = 0.75
_SAME_TIME = 0.008
_MERGE_POSES = 8
"""An id that is matched to somebody for fewer poses has only brushed past them."""

_Frames = dict[float, dict[int, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Matches:
    """The frames in which one true person was found."""

    times: np.ndarray
    ids: np.ndarray
    """(n,) the person's id in the result."""
    offsets: np.ndarray
    """(n, 12, 3) millimetres from the truth: forward, left and up along the true trunk."""


@dataclass(frozen=True, eq=False)
class PoseScores:
    matches: dict[int, Matches]
    true_poses: int
    result_poses: int
    invalid_true_poses: int
    """Those that lack a limb joint, and are left out."""

    def ids(self) -> dict[int, list[int]]:
        return {person: list(dict.fromkeys(own.ids.tolist())) for person, own in self.matches.items()}

    def joint_errors(self) -> np.ndarray:
        """(matched poses, 12) millimetres."""
        return np.linalg.norm(np.concatenate([own.offsets for own in self.matches.values()]), axis=2)

    def figures(self) -> dict[str, float]:
        matched = sum(len(own.times) for own in self.matches.values())
        figures = {"coverage": matched / self.true_poses}
        if matched:
            offsets = [own.offsets for own in self.matches.values()]
            debiased = np.concatenate([own - np.median(own, axis=0) for own in offsets])
            relative = np.concatenate([own - own[:, _HIPS].mean(axis=1, keepdims=True) for own in offsets])
            figures |= {
                "error_mm": self.joint_errors().mean(),
                "error_p95_mm": np.percentile(self.joint_errors().mean(axis=1), 95),
                "debiased_mm": np.linalg.norm(debiased, axis=2).mean(),
                "relative_mm": np.linalg.norm(relative, axis=2).mean(),
                "ghosts": 1 - matched / self.result_poses,
                "id_switches": sum(int(np.count_nonzero(np.diff(own.ids))) for own in self.matches.values()),
                "id_merges": self._merges(),
            }
        return figures | {"invalid_true_poses": self.invalid_true_poses}

    def _merges(self) -> int:
        """How many ids stand for more than one true person."""
        counts = [Counter(own.ids.tolist()) for own in self.matches.values()]
        owners = Counter(name for own in counts for name, poses in own.items() if poses >= _MERGE_POSES)
        return sum(people > 1 for people in owners.values())


def score_poses(result: dict[int, Motion], truth: dict[int, Motion]) -> PoseScores:
    found, true = _frames(result), _frames(truth)
    times = np.array(sorted(found))
    rows = defaultdict(list)
    for time in sorted(true):
        near = times[max(np.searchsorted(times, time) - 1, 0) :][:2]
        if len(near) and np.abs(near - time).min() <= _SAME_TIME:
            people = found[near[np.abs(near - time).argmin()]]
            for person, name in _pair(true[time], people):
                rows[person].append((time, name, true[time][person], people[name]))
    matches = {person: _matches(*map(np.array, zip(*own))) for person, own in rows.items()}
    true_poses, result_poses = (sum(map(len, frames.values())) for frames in (true, found))
    return PoseScores(matches, true_poses, result_poses, sum(len(own.times) for own in truth.values()) - true_poses)


def _frames(motions: dict[int, Motion]) -> _Frames:
    frames: _Frames = defaultdict(dict)
    for person, motion in motions.items():
        poses = motion.positions[:, -len(LIMB_JOINTS) :]
        whole = np.isfinite(poses).all(axis=(1, 2))
        for time, pose in zip(motion.times[whole].tolist(), poses[whole]):
            frames[time][person] = pose
    return frames


def _pair(true: dict[int, np.ndarray], found: dict[int, np.ndarray]) -> list[tuple[int, int]]:
    offsets = np.array(list(true.values()))[:, None] - np.array(list(found.values()))
    distances = np.minimum(np.linalg.norm(offsets, axis=3).mean(axis=2), _SAME_PERSON)
    people, names = list(true), list(found)
    return [(people[i], names[j]) for i, j in zip(*linear_sum_assignment(distances)) if distances[i, j] < _SAME_PERSON]


def _matches(times: np.ndarray, ids: np.ndarray, true: np.ndarray, found: np.ndarray) -> Matches:
    return Matches(times, ids, 1000 * (found - true) @ trunk_axes(true[:, _SHOULDERS], true[:, _HIPS]))
