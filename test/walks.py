"""The sample's true walk, as noisy keypoints in any rig."""

import json

import cv2
import numpy as np
from made_files import sample_joints

from actpose.body.joints import JOINTS, KEYPOINTS, mirrored

WALK = sample_joints()[1][150:420:2]
RATE = 15


def pixels(camera, points):
    arguments = (np.array(camera[key]) for key in ("rotation", "translation", "matrix", "distortions"))
    return cv2.projectPoints(points.reshape(-1, 3), *arguments)[0].reshape(*points.shape[:-1], 2)


def write_keypoints(folder, cameras, delays={}, people=(WALK,), hidden=()):  # noqa: B006
    """With 2 pixels of noise, and left and right mixed up in every tenth frame."""
    random = np.random.default_rng(0)
    rows = [JOINTS.index(name if name in JOINTS else "head") for name in KEYPOINTS]
    for name, camera in cameras.items():
        (folder / f"{name}_json").mkdir()
        for frame in range(len(people[0])):
            shown = np.array([walk[max(frame - delays.get(name, 0), 0), rows] for walk in people])
            seen = pixels(camera, shown[:, mirrored(KEYPOINTS)] if random.random() < 0.1 else shown)
            seen = np.dstack([seen + random.normal(0, 2, seen.shape), np.full(seen.shape[:2], 0.9)])
            seen[:, [name.endswith(hidden) for name in KEYPOINTS]] = 0
            entries = [{"pose_keypoints_2d": one.ravel().tolist()} for one in random.permutation(seen)]
            (folder / f"{name}_json" / f"{frame}.json").write_text(json.dumps({"people": entries}))
    return folder
