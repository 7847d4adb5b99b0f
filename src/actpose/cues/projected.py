"""How the tracked people should appear in a view: where to crop, who hides whom, and whose a sighting is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from actpose.body.joints import BONE_RADII, BONES, JOINT_OF_KEYPOINT, JOINTS, KEYPOINTS, NECK, PELVIS, SIDES, mirrored
from actpose.cameras.camera import Camera
from actpose.compiled import kernel
from actpose.cues.crop import Crop
from actpose.records import Sighting

_LIMB_KEYPOINTS = np.array([index for index, name in enumerate(KEYPOINTS) if name in JOINTS])
_LIMB_JOINTS = JOINT_OF_KEYPOINT[_LIMB_KEYPOINTS]
_EITHER_SIDE = np.array([_LIMB_JOINTS, np.array(mirrored(JOINTS))[_LIMB_JOINTS]])
_BONES = np.array(BONES)
_SHOULDERS, _ELBOWS = (np.array([JOINTS.index(f"{side}_{part}") for side in SIDES]) for part in ("shoulder", "elbow"))

_FLESH = np.array([0.17 if name == "head" else 0.12 if name.endswith("wrist") else 0.05 for name in JOINTS])
"""Metres by which the body reaches beyond each joint."""
_LEAST_REACH = 0.65
"""Metres from the hips, so that somebody who is curled up has room to unfold."""
_NARROW_STRETCH = 1.1
"""The narrow network sees less above and beside the hips than below them."""
_FARTHEST_MATCH, _SAME_PERSON = 0.5, 0.2
"""Mean metres from a track's joints, within which a sighting may be of that person, and cannot be of another."""
_MOSTLY = 0.8
"""The share of a sighting's confidence that must lie on a tracked body, for it to be a misreading of that."""
_PLAIN = 0.65
_FAR = 2e4
"""Pixels. A joint beside the camera projects to farther than can be drawn."""


@dataclass(frozen=True, eq=False)
class ProjectedTrack:
    """One person in one view."""

    person: int
    pixels: np.ndarray
    """(15, 2) of the joints; NaN where the lens cannot see them."""
    upward: np.ndarray
    """In pixels, what a step up from the pelvis looks like."""
    direction: np.ndarray
    """From the camera to the pelvis, in the world; of length 1."""
    scale: float
    """Pixels a metre."""
    inside: np.ndarray
    hidden: np.ndarray
    """(15,) bool: behind somebody else."""

    @property
    def clear_share(self) -> float:
        return np.count_nonzero(self.inside & ~self.hidden) / len(JOINTS)

    @property
    def hidden_keypoints(self) -> np.ndarray:
        return self.hidden[JOINT_OF_KEYPOINT]

    def crop(self) -> Crop:
        # A trunk that points at the camera has no direction of its own.
        up = self.pixels[NECK] - self.pixels[PELVIS] + self.upward
        up /= np.hypot(*up) or 1.0
        # A hand that has left the crop is read as somewhere else, so a raised elbow gets room for a straight arm.
        pixels, upper_arms = self.pixels.copy(), self.pixels[_ELBOWS] - self.pixels[_SHOULDERS]
        raised = upper_arms @ up > 0
        pixels[_ELBOWS[raised]] += upper_arms[raised]
        return Crop.around(pixels[PELVIS], pixels[PELVIS] + up * _reach(pixels, up, self.scale))

    def box(self, margin: float) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest pixel, `margin` metres out from the joints."""
        reach = margin * self.scale
        return np.nanmin(self.pixels, axis=0) - reach, np.nanmax(self.pixels, axis=0) + reach

    def draw(self, canvas: np.ndarray, image_from_layer: np.ndarray, margin: float) -> None:
        """Set the pixels to 1 that the body covers, were it `margin` metres stouter."""
        layer_from_image = cv2.invertAffineTransform(image_from_layer.astype(float))
        ends = cv2.transform(self.pixels[_BONES].clip(-_FAR, _FAR), layer_from_image)
        widths = 2 * (BONE_RADII + margin) * self.scale * np.sqrt(np.linalg.det(layer_from_image[:, :2]))
        for (start, end), width in zip(ends.round().tolist(), widths.clip(1, len(canvas)).tolist()):
            if math.isfinite(start[0] + end[0]):
                cv2.line(canvas, (int(start[0]), int(start[1])), (int(end[0]), int(end[1])), 1, round(width))

    def mismatch(self, sighting: Sighting) -> float:
        """Metres, whichever way round the sighting has left and right."""
        return _mismatch(sighting.keypoints, sighting.confidence, self.pixels) / self.scale

    def holds(self, crop: Crop) -> bool:
        """Whether a crop from the detector shows this person."""
        own = self.crop()
        apart = np.hypot(*(crop.centre - own.centre)) + np.hypot(*(crop.up - own.up)) / 4
        return bool(apart < 0.15 * own.side)


def project_tracks(camera: Camera, joints: dict[int, np.ndarray]) -> list[ProjectedTrack]:
    """For each person with joints (15, 3) whose trunk is in front of the camera, the nearest first."""
    found: list[ProjectedTrack] = []
    distances = {person: float(np.linalg.norm(own[PELVIS] - camera.centre)) for person, own in joints.items()}
    for person in sorted(joints, key=distances.__getitem__):
        points = camera.project(np.vstack([joints[person], joints[person][PELVIS] + (0, 0, 0.1)]))
        pixels, upward = points[:-1], points[-1] - points[PELVIS]
        if np.isfinite(upward + pixels[NECK]).all():
            hidden = np.zeros(len(JOINTS), bool)
            for nearer in found:
                _mark_covered(pixels, nearer.pixels, nearer.scale, hidden)
            direction = (joints[person][PELVIS] - camera.centre) / distances[person]
            scale = camera.lens.focal / distances[person]
            found.append(ProjectedTrack(person, pixels, upward, direction, scale, camera.lens.contains(pixels), hidden))
    return found


def match(sightings: Sequence[Sighting], people: Sequence[ProjectedTrack]) -> dict[int, ProjectedTrack]:
    """Whom each sighting shows, by its index. The closest pairs go first, and nobody is seen twice."""
    pairs = [
        (track.mismatch(sighting), index, rank)
        for index, sighting in enumerate(sightings)
        for rank, track in enumerate(people)
    ]
    matched: dict[int, ProjectedTrack] = {}
    for _, index, rank in sorted(pair for pair in pairs if pair[0] < _FARTHEST_MATCH):
        if index not in matched and people[rank] not in matched.values():
            matched[index] = people[rank]
    return matched


def is_plain(sighting: Sighting) -> bool:
    """Whether the detector is sure of half of the body, which it never is of furniture."""
    return bool(np.sort(sighting.confidence)[len(KEYPOINTS) // 2] > _PLAIN)


def is_explained(sighting: Sighting, track: ProjectedTrack) -> bool:
    """Whether a sighting shows this person again, or a figure that the network read into a part of them."""
    covered = np.zeros(len(KEYPOINTS), bool)
    _mark_covered(sighting.keypoints, track.pixels, track.scale, covered)
    is_near = track.mismatch(sighting) < _SAME_PERSON
    return bool(is_near or covered @ sighting.confidence > _MOSTLY * sighting.confidence.sum())


@kernel
def _mismatch(keypoints: np.ndarray, confidence: np.ndarray, pixels: np.ndarray) -> float:
    """Mean pixels from each keypoint to its joint or that joint's twin; NaN if they have none in common."""
    total = weight = 0.0
    for column, keypoint in enumerate(_LIMB_KEYPOINTS):
        nearest = np.inf
        for joint in _EITHER_SIDE[:, column]:
            apart = np.hypot(keypoints[keypoint, 0] - pixels[joint, 0], keypoints[keypoint, 1] - pixels[joint, 1])
            if apart < nearest:
                nearest = apart
        if nearest < np.inf:
            total += confidence[keypoint] ** 2 * nearest
            weight += confidence[keypoint] ** 2
    return total / weight


@kernel
def _reach(pixels: np.ndarray, up: np.ndarray, scale: float) -> float:
    reach = _LEAST_REACH * scale
    for joint in range(len(pixels)):
        x, y = pixels[joint, 0] - pixels[PELVIS, 0], pixels[joint, 1] - pixels[PELVIS, 1]
        if np.isfinite(x):
            flesh, outside = _FLESH[joint] * scale, max(x * up[0] + y * up[1], abs(x * up[1] - y * up[0]))
            reach = max(reach, np.hypot(x, y) + flesh, _NARROW_STRETCH * (outside + flesh))
    return reach


@kernel
def _mark_covered(pixels: np.ndarray, cover: np.ndarray, scale: float, covered: np.ndarray) -> None:
    for bone in range(len(_BONES)):
        start, end = cover[_BONES[bone, 0]], cover[_BONES[bone, 1]]
        dx, dy = end[0] - start[0], end[1] - start[1]
        for joint in range(len(pixels)):
            x, y = pixels[joint, 0] - start[0], pixels[joint, 1] - start[1]
            along = min(max((x * dx + y * dy) / (dx * dx + dy * dy + 1e-9), 0.0), 1.0)
            if np.hypot(x - along * dx, y - along * dy) < BONE_RADII[bone] * scale:
                covered[joint] = True
