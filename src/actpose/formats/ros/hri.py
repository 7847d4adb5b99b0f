"""A body in the messages of ROS4HRI's `hri_msgs`."""

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from actpose.body.joints import HEAD, JOINT_OF_KEYPOINT, KEYPOINTS, NECK, SIDES
from actpose.body.skeleton import KEYPOINT_LINKS, OFFSETS
from actpose.cameras.camera import Camera
from actpose.formats.ros.messages import Build
from actpose.records import Action, Skeleton

_POSTURES = {"stand": 1, "walk": 1, "run": 1, "jump": 1, "sit": 2, "crouch": 3, "lie": 4}
"""`BodyPosture`'s STANDING, SITTING, CROUCHING and LAYING."""
_RAISED_HANDS = {"left": 3, "right": 4, "both": 5}
_WAVING = 6
_HANDEDNESS = {"right": 1, "left": 2}
_OTHER = 0

_POINTS = (
    "nose",
    "neck",
    *(f"{side}_{part}" for side in reversed(SIDES) for part in ("shoulder", "elbow", "wrist")),
    *(f"{side}_{part}" for side in reversed(SIDES) for part in ("hip", "knee", "ankle")),
    *(f"{side}_{part}" for part in ("eye", "ear") for side in SIDES),
)
"""Those of `Skeleton2D`."""
_ROWS = [(*KEYPOINTS, "neck").index(name) for name in _POINTS]
_JOINTS = np.append(JOINT_OF_KEYPOINT, NECK)[_ROWS]
_IS_FACE = JOINT_OF_KEYPOINT == HEAD
_SHOULDERS = [KEYPOINTS.index(f"{side}_shoulder") for side in SIDES]
_FLESH = 0.15
"""Metres by which the skull, hands and feet reach beyond these points."""


def posture_message(build: Build, header: Any, posture: Action) -> Any:
    return build("hri_msgs/msg/BodyPosture", header=header, posture=_POSTURES.get(posture.label, _OTHER))


def gesture_message(build: Build, header: Any, gesture: Action) -> Any:
    codes = {"wave": _WAVING, "raise_hand": _RAISED_HANDS.get(gesture.side, _OTHER)}
    message = build("hri_msgs/msg/Gesture", header=header, gesture=codes.get(gesture.label, _OTHER))
    if hasattr(message, "handedness"):  # Humble's has none.
        message.handedness = _HANDEDNESS.get(gesture.side, _OTHER)
    return message


class ProjectedBody:
    """A skeleton as one camera sees it, in shares of the image's width and height."""

    def __init__(self, skeleton: Skeleton, camera: Camera) -> None:
        keypoints = skeleton.positions[JOINT_OF_KEYPOINT]
        keypoints[_IS_FACE] += Rotation.from_quat(skeleton.orientations[HEAD]).apply(OFFSETS[KEYPOINT_LINKS[_IS_FACE]])
        points = np.vstack([keypoints, keypoints[_SHOULDERS].mean(axis=0)])[_ROWS]
        pixels = camera.project(points)
        is_inside = camera.lens.contains(pixels)
        self._size = np.array(camera.lens.size)
        self.points = np.clip(np.nan_to_num(pixels / self._size), 0, 1)
        self.confidence = np.clip(skeleton.confidence[_JOINTS], 0, 1) * is_inside
        self.box = np.zeros((2, 2))
        """The least and the greatest x and y; all zero for somebody outside the image."""
        self._box_confidence = 0.0
        if is_inside.any():
            distance = np.linalg.norm(points[is_inside] - camera.centre, axis=1).mean()
            margin = _FLESH * camera.lens.focal / distance
            corners = [np.nanmin(pixels, axis=0) - margin, np.nanmax(pixels, axis=0) + margin]
            self.box = np.clip(corners / self._size, 0, 1)
            self._box_confidence = float(self.confidence[is_inside].mean())

    def roi_message(self, build: Build, header: Any) -> Any:
        corners = dict(zip(("xmin", "ymin", "xmax", "ymax"), self.box.ravel().tolist()))
        return build("hri_msgs/msg/NormalizedRegionOfInterest2D", header=header, c=self._box_confidence, **corners)

    def skeleton_message(self, build: Build, header: Any) -> Any:
        points = [
            build("hri_msgs/msg/NormalizedPointOfInterest2D", x=x, y=y, c=confidence)
            for (x, y), confidence in zip(self.points.tolist(), self.confidence.tolist())
        ]
        return build("hri_msgs/msg/Skeleton2D", header=header, skeleton=points)

    def crop(self, image: np.ndarray) -> np.ndarray:
        (left, top), (right, bottom) = (self.box * self._size).round().astype(int)
        return image[top:bottom, left:right]
