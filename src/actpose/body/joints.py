"""Names and order of the 3D joints and the 2D keypoints."""

import numpy as np

SIDES = ("left", "right")

JOINTS = (
    "pelvis",
    "neck",
    "head",
    *(f"{side}_{part}" for side in SIDES for part in ("shoulder", "elbow", "wrist")),
    *(f"{side}_{part}" for side in SIDES for part in ("hip", "knee", "ankle")),
)
"""`pelvis` is midway between the hips, `neck` the base of the neck and `head` the base of the skull."""

PELVIS, NECK, HEAD = range(3)
SHOULDERS, WRISTS, HIPS, KNEES, ANKLES = (
    tuple(JOINTS.index(f"{side}_{part}") for side in SIDES) for part in ("shoulder", "wrist", "hip", "knee", "ankle")
)

JOINT_PARENTS = (-1, 0, 1, 1, 3, 4, 1, 6, 7, 0, 9, 10, 0, 12, 13)
BONES = tuple((parent, child) for child, parent in enumerate(JOINT_PARENTS) if parent >= 0)
BONE_RADII = np.array([0.18 if child == NECK else 0.13 if child == HEAD else 0.08 for _, child in BONES])
"""Metres from each bone to the outside of its clothes."""

KEYPOINTS = (
    "nose",
    *(
        f"{side}_{part}"
        for part in ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
        for side in SIDES
    ),
)
"""COCO's 17, which every usual detector gives."""
FACE_KEYPOINTS = KEYPOINTS.index("left_shoulder")
"""So many keypoints come before the shoulders."""


def mirrored(names: tuple[str, ...]) -> list[int]:
    """For each name, the index of its twin on the other side; its own where it has none."""
    other_side = dict(zip(SIDES, reversed(SIDES)))
    twins = ("_".join(other_side.get(word, word) for word in name.split("_")) for name in names)
    return [names.index(twin) if twin in names else index for index, twin in enumerate(twins)]


_BETWEEN = {"pelvis": "hip", "neck": "shoulder", "head": "ear"}
JOINT_OF_KEYPOINT = np.array([JOINTS.index(name if name in JOINTS else "head") for name in KEYPOINTS])
KEYPOINT_PAIRS = np.array(
    [[KEYPOINTS.index(f"{side}_{_BETWEEN[name]}" if name in _BETWEEN else name) for side in SIDES] for name in JOINTS]
)
"""For each joint, the two keypoints beside it, or its own twice."""


def joints_from_keypoints(values: np.ndarray) -> np.ndarray:
    """(15, ...) from (17, ...). A joint that is no keypoint gets the mean of the two beside it."""
    return values[KEYPOINT_PAIRS].mean(axis=1)
