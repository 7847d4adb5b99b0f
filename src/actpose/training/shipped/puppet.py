"""A motion as bones in the trunk's frame, where limbs can be posed, blended and borrowed from other people."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from actpose.actions.poses import trunk_axes
from actpose.body.joints import HIPS, JOINT_PARENTS, JOINTS, PELVIS, SHOULDERS, SIDES
from actpose.body.vectors import unit

_PARENTS = np.maximum(JOINT_PARENTS, 0)
ARMS, LEGS = (
    [JOINTS.index(f"{side}_{part}") for side in SIDES for part in parts]
    for parts in (("elbow", "wrist"), ("knee", "ankle"))
)
"""Each bone goes by the joint at its far end: upper left, lower left, upper right, lower right."""


@dataclass(frozen=True, eq=False)
class Puppet:
    pelvis: np.ndarray
    """(n, 3)"""
    trunk: np.ndarray
    """(n, 3, 3); its columns point forward, left and up."""
    bones: np.ndarray
    """(n, 15, 3) from each joint's parent to it, in the trunk's frame."""

    @classmethod
    def of(cls, poses: np.ndarray) -> "Puppet":
        trunk = trunk_axes(poses[:, SHOULDERS], poses[:, HIPS])
        return cls(poses[:, PELVIS], trunk, (poses - poses[:, _PARENTS]) @ trunk)

    def poses(self) -> np.ndarray:
        poses = self.bones @ self.trunk.transpose(0, 2, 1)
        for joint in range(1, len(JOINTS)):
            poses[:, joint] += poses[:, _PARENTS[joint]]
        return poses + self.pelvis[:, None]

    def posed(self, bones: list[int], directions: np.ndarray, share: np.ndarray | float = 1.0) -> "Puppet":
        """With `bones` turned by a `share` (n,) of the way to `directions` in the trunk's frame."""
        own, weight = self.bones[:, bones], np.reshape(share, (-1, 1, 1))
        changed = self.bones.copy()
        lengths = np.linalg.norm(own, axis=2, keepdims=True)
        changed[:, bones] = unit((1 - weight) * unit(own) + weight * unit(directions)) * lengths
        return replace(self, bones=changed)

    def tipped(self, degrees: np.ndarray, towards: float = 0.0) -> "Puppet":
        """With the whole body tipped about the pelvis, `towards` degrees left of where it first faces."""
        heading = np.arctan2(self.trunk[0, 1, 1], self.trunk[0, 0, 1]) + np.radians(towards)
        turns = Rotation.from_rotvec(np.outer(degrees, (np.cos(heading), np.sin(heading), 0)), degrees=True)
        return replace(self, trunk=turns.as_matrix() @ self.trunk)

    def leaning(self, degrees: np.ndarray, towards: float = 0.0) -> "Puppet":
        """Tipped from the hips up, while the legs stay."""
        tipped = self.tipped(degrees, towards)
        return tipped.posed(LEGS, self.bones[:, LEGS] @ self.trunk.transpose(0, 2, 1) @ tipped.trunk)


def limbs(swings: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """Directions (..., 4, 3) for ARMS or LEGS, from degrees (..., 4) forward of hanging down and out to the side."""
    swing, spread = np.broadcast_arrays(np.radians(swings), np.radians(spreads) * (1, 1, -1, -1))
    return np.stack([np.sin(swing) * np.cos(spread), np.sin(spread), -np.cos(swing) * np.cos(spread)], axis=-1)
