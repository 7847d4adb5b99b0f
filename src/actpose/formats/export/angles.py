"""Joint angles with anatomical names, in degrees, from the joints' positions alone."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from actpose.body.joints import JOINTS, SIDES
from actpose.formats.tables import write_table
from actpose.records import Motion

_UP = np.array([0.0, 0.0, 1.0])
_LEAST_BEND = 20.0
"""Degrees. A straighter limb does not show how it is turned about its own axis."""


def write_angles(path: Path, motions: Mapping[int, Motion]) -> None:
    names, rows = [], []
    for person, motion in motions.items():
        angles = joint_angles(motion.positions)
        names = list(angles)
        for time, values in zip(motion.times.tolist(), np.column_stack(list(angles.values())).round(1) + 0.0):
            rows.append((time, person, *("" if np.isnan(value) else f"{value:.1f}" for value in values)))
    write_table(path, ["time", "person", *names], ((f"{time:.4f}", *rest) for time, *rest in sorted(rows)))


def joint_angles(positions: np.ndarray) -> dict[str, np.ndarray]:
    """Of (n, 15, 3). All are 0 for somebody who stands upright with hanging arms; NaN where a joint is missing."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return dict(_angles(dict(zip(JOINTS, positions.swapaxes(0, 1)))))


def _angles(joints: dict[str, np.ndarray]) -> Iterator[tuple[str, np.ndarray]]:
    hips, shoulders = (joints[f"left_{part}"] - joints[f"right_{part}"] for part in ("hip", "shoulder"))
    spine = (joints["left_shoulder"] + joints["right_shoulder"] - joints["left_hip"] - joints["right_hip"]) / 2
    pelvis, chest = _axes(spine, hips), _axes(spine, shoulders)
    # Somebody who bends forward has the vertical behind their spine.
    flexion, bending = _swing(-pelvis @ _UP)
    yield from (("trunk_flexion", flexion), ("trunk_lateral_bending", bending))
    across = _seen_from(pelvis, shoulders)
    yield "trunk_rotation", np.degrees(np.arctan2(-across[:, 0], across[:, 1]))
    flexion, bending = _swing(_seen_from(chest, joints["head"] - joints["neck"]) * (1, 1, -1))
    yield from (("neck_flexion", flexion), ("neck_lateral_bending", bending))
    limbs = ((chest, ("shoulder", "elbow", "wrist"), 1), (pelvis, ("hip", "knee", "ankle"), -1))
    for side, outward in zip(SIDES, (1, -1)):
        for axes, (root, hinge, end), bends_forward in limbs:
            # The right side is mirrored onto the left, so that both have the same signs.
            upper = _seen_from(axes, joints[f"{side}_{hinge}"] - joints[f"{side}_{root}"]) * (1, outward, 1)
            lower = _seen_from(axes, joints[f"{side}_{end}"] - joints[f"{side}_{hinge}"]) * (1, outward, 1)
            flexion, abduction = _swing(upper)
            bend = np.degrees(np.arccos(np.clip((upper * lower).sum(axis=1), -1, 1)))
            rotation = _internal_rotation(flexion, abduction, bends_forward * lower)
            yield from ((f"{side}_{root}_flexion", flexion), (f"{side}_{root}_abduction", abduction))
            yield f"{side}_{root}_rotation", np.where(bend >= _LEAST_BEND, rotation, np.nan)
            yield f"{side}_{hinge}_flexion", bend


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _axes(up: np.ndarray, left: np.ndarray) -> np.ndarray:
    """(n, 3, 3) with the rows forward, left and up."""
    forward = _unit(np.cross(left, up))
    return np.stack([forward, np.cross(_unit(up), forward), _unit(up)], axis=1)


def _seen_from(axes: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("nij,nj->ni", axes, _unit(vectors))


def _swing(directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The angle from straight down, split into its forward and leftward parts. Unlike Euler angles, they never lock."""
    forward, left, up = directions.T
    angle, plane = np.degrees(np.arctan2(np.hypot(forward, left), -up)), np.arctan2(left, forward)
    return angle * np.cos(plane), angle * np.sin(plane)


def _internal_rotation(flexion: np.ndarray, abduction: np.ndarray, ahead: np.ndarray) -> np.ndarray:
    """How far a left limb's front, which leans towards `ahead`, faces inward once the swing is undone."""
    swing = Rotation.from_rotvec(np.nan_to_num(np.column_stack([abduction, -flexion, 0 * flexion])), degrees=True)
    forward, left, _ = swing.apply(ahead, inverse=True).T
    return np.degrees(np.arctan2(-left, forward))
