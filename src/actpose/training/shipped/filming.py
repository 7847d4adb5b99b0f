"""What our tracker makes of a motion with one camera: stage 3 itself, run on keypoints that err as the network's do.

The errors were measured on rendered scenes with one camera, and are widened for film. No picture is made.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from actpose.actions.poses import trunk_axes
from actpose.body.joints import HIPS, JOINT_OF_KEYPOINT, KEYPOINTS, PELVIS, SHOULDERS, mirrored
from actpose.cameras.camera import Camera, looking_along
from actpose.cameras.lens import Lens
from actpose.pose.estimator import PoseEstimator
from actpose.records import Model, Motion, Observations, Sighting, View
from actpose.settings import load_settings
from actpose.training.shipped.dice import Dice
from actpose.training.shipped.labelling import FPS


def _by_part(default: float, **values: float) -> np.ndarray:
    return np.array([values.get(name.split("_")[-1], default) for name in KEYPOINTS])


_SIZE = (1600, 1600)
"""A picture so wide that only `_occlude` cuts people off."""
_FOCAL = 600.0
_FACE = np.array(
    [(0.115, 0, 0.02), (0.095, 0.033, 0.055), (0.095, -0.033, 0.055), (0.01, 0.075, 0.035), (0.01, -0.075, 0.035)]
)
_ACROSS = _by_part(0.012, nose=0.005, eye=0.005, ear=0.007, hip=0.018, knee=0.016, wrist=0.015, ankle=0.015)
"""Metres at the person, along each axis of the picture, for a keypoint that the network is sure of."""
_DEPTH = _by_part(0.015, shoulder=0.03, elbow=0.06, wrist=0.085, hip=0.012, knee=0.06, ankle=0.085)
_DEPTH_GAIN = 0.65, 0.95
"""The network's depths are too shallow by about a fifth."""
_LEAN = -0.07, 0.1
"""Mean and spread of the metres by which it leans the body to the camera, for each metre above the hips."""
_ROUGHNESS = 0.8, 1.9
"""Errors on film against those on rendered scenes."""
_LYING_ROUGHNESS = 1.8
_STEPS = (2, 2, 2, 2, 2, 2, 3, 3, 6)
"""Frames from one picture to the next: 15, 10 or 5 a second."""
_UNCALIBRATED = 0.6
_PITCH_ERROR, _ROLL_ERROR, _SCALE_ERROR = np.radians(4), np.radians(2), 0.1
_OCCLUSIONS = (_by_part(0, ankle=1) > 0, 0.2), (_by_part(0, ankle=1, knee=1) > 0, 0.15)
_TWINS = np.array(mirrored(KEYPOINTS))
_LEGS = _by_part(0, ankle=1, knee=1) > 0


class OneCamera:
    def __init__(self, manifolds: Model, dice: Dice) -> None:
        # Without labels, so that the forests never learn from poses that their own answers have bent.
        self._tracker = PoseEstimator(manifolds, load_settings(changes={"pose.prior": "uniform"}))
        self._dice = dice

    def track(self, poses: np.ndarray) -> Motion | None:
        """`poses` (n, 15, 3) run at FPS. None if the tracker never takes the person up."""
        true, believed = self._cameras(poses[:, PELVIS])
        pixels, confidence, depths = self._sightings(poses, true)
        self._tracker.reset()
        person, rows = None, []
        for frame in range(0, len(poses), self._dice.pick(_STEPS)):
            view = View(believed, (Sighting(pixels[frame], confidence[frame], depths[frame], person),))
            skeletons = self._tracker.step(Observations(frame / FPS, (view,))).skeletons
            person = skeletons[0].person if skeletons else None
            rows += [(frame / FPS, one.positions.copy(), one.seen) for one in skeletons[:1]]
        return Motion(*map(np.array, zip(*rows))) if len(rows) > 1 else None

    def _cameras(self, path: np.ndarray) -> tuple[Camera, Camera]:
        """Where the camera is, and where an estimate from the people in view might put it."""
        dice, middle = self._dice, path.mean(axis=0)
        heading, height = dice.uniform(0, 2 * np.pi), dice.uniform(0.6, 2.4)
        distance = dice.uniform(2, 4.5) + np.linalg.norm(path - middle, axis=1).max()
        centre = middle - distance * np.array([np.cos(heading), np.sin(heading), 0])
        elevation = np.arctan2(0.9 - height, distance)
        error = dice.normal(0, (_PITCH_ERROR, _ROLL_ERROR, _SCALE_ERROR)) * dice.chance(_UNCALIBRATED)
        # The estimate keeps the feet on the floor.
        to_feet = np.arctan2(height, distance) - error[0]
        believed_height = np.hypot(height, distance) * np.exp(error[2]) * np.sin(to_feet)
        return _camera(centre, height, heading, elevation, 0), _camera(
            centre, believed_height, heading, elevation + error[0], error[1]
        )

    def _sightings(self, poses: np.ndarray, camera: Camera) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Keypoints, confidences and depths in each frame."""
        dice, frames = self._dice, len(poses)
        axes = trunk_axes(poses[:, SHOULDERS], poses[:, HIPS])
        points = poses[:, JOINT_OF_KEYPOINT]
        points[:, : len(_FACE)] += _FACE @ axes.transpose(0, 2, 1)
        local = (points - camera.centre) @ camera.rotation
        hips = (poses[:, PELVIS, None] - camera.centre) @ camera.rotation
        confidence = self._confidence(local, hips)
        roughness = dice.uniform(*_ROUGHNESS) * np.where(axes[:, 2, 2] < 0.5, _LYING_ROUGHNESS, 1.0)[:, None]

        across = (
            self._noise((frames, len(KEYPOINTS), 2), 0.15)
            * (_ACROSS * roughness * (0.8 / confidence.clip(0.2)) ** 1.3)[..., None]
        )
        pixels = (local[..., :2] + across) / local[..., 2:] * _FOCAL + np.divide(_SIZE, 2)
        depths = (local[..., 2] - hips[..., 2]) * dice.uniform(*_DEPTH_GAIN)
        lean = dice.normal(*_LEAN) + dice.wander((frames, 1), _LEAN[1] / 2, 0.4)
        depths += lean * roughness * (hips[..., 1] - local[..., 1]).clip(-0.3)
        depths += self._noise((frames, len(KEYPOINTS)), 0.2) * _DEPTH * roughness
        swapped = np.flatnonzero(dice.wander(frames, 1, 0.1) > dice.pick([9, 9, 2, 1.2]))
        for values in (pixels, depths):
            values[np.ix_(swapped, _LEGS)] = values[np.ix_(swapped, _TWINS[_LEGS])]
        return pixels, self._occlude(confidence), depths

    def _noise(self, shape: tuple[int, ...], seconds: float) -> np.ndarray:
        """Of unit spread: a part that stays, a part that drifts, and a part that is new in each frame."""
        dice = self._dice
        return 0.55 * dice.normal(size=shape[1:]) + dice.wander(shape, 0.7, seconds) + 0.45 * dice.normal(size=shape)

    def _confidence(self, local: np.ndarray, hips: np.ndarray) -> np.ndarray:
        """Lower for a limb that is behind the trunk."""
        spine = (
            local[:, [KEYPOINTS.index("left_shoulder"), KEYPOINTS.index("right_shoulder")]].mean(axis=1, keepdims=True)
            - hips
        )
        offsets = local - hips
        along = ((offsets * spine)[..., :2].sum(axis=2) / ((spine[..., :2] ** 2).sum(axis=2) + 1e-3)).clip(0, 1.2)
        apart = offsets - along[..., None] * spine
        behind = (np.linalg.norm(apart[..., :2], axis=2) < 0.15) & (apart[..., 2] > 0.1) & (_DEPTH > 0.05)
        shade = gaussian_filter1d(behind.astype(float), 1.5, axis=0) * self._dice.uniform(0.2, 0.5)
        return (self._dice.uniform(0.68, 0.86) + 0.07 * self._noise(behind.shape, 0.15) - shade).clip(0.05, 0.95)

    def _occlude(self, confidence: np.ndarray) -> np.ndarray:
        """Furniture or the picture's edge hides the feet or the legs, whatever the person does."""
        for keypoints, chance in _OCCLUSIONS:
            if self._dice.chance(chance):
                confidence[:, keypoints] *= self._dice.uniform(0, 0.5)
        return confidence


def _camera(centre: np.ndarray, height: float, heading: float, elevation: float, roll: float) -> Camera:
    world_from_camera = np.eye(4)
    rolled = np.array([[np.cos(roll), -np.sin(roll), 0], [np.sin(roll), np.cos(roll), 0], [0, 0, 1]])
    world_from_camera[:3, :3] = looking_along(heading, elevation).T @ rolled
    world_from_camera[:3, 3] = *centre[:2], height
    matrix = np.array([[_FOCAL, 0, _SIZE[0] / 2], [0, _FOCAL, _SIZE[1] / 2], [0, 0, 1]])
    return Camera("camera", Lens(_SIZE, matrix, np.zeros(4)), world_from_camera)
