"""Made-up rooms for the tracker: the sample's true motion, seen by ideal detectors through a ring of cameras."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from actpose.body.joints import JOINTS, KEYPOINTS, mirrored
from actpose.cameras.camera import Camera
from actpose.cameras.lens import Lens
from actpose.cli.demo import SAMPLE
from actpose.cues.keypoints import KeypointCue
from actpose.formats.model import load_model
from actpose.pose.estimator import PoseEstimator
from actpose.pose.gaussian import Gaussian
from actpose.pose.problem import Problem
from actpose.records import Frame, FrameSet, People, Sighting
from actpose.settings import load_settings

FPS = 30
STANDING, WALKING = slice(0, 50), slice(186, 246)
LEGS = [index for index, name in enumerate(KEYPOINTS) if name.endswith(("knee", "ankle"))]
ARMS = [index for index, name in enumerate(KEYPOINTS) if name.endswith(("elbow", "wrist"))]
LENS = Lens((640, 480), np.array([[520.0, 0, 320], [0, 520, 240], [0, 0, 1]]), np.array([-0.2, 0.05, 0, 0]))


@cache
def _truth():
    return np.loadtxt(SAMPLE / "truth" / "joints.csv", delimiter=",", skiprows=1)[:, 2:47].reshape(-1, 15, 3)


def motion(frames, at=(0, 0), scale=1.0):
    poses = _truth()[frames]
    return (poses - (*poses[:, 0, :2].mean(axis=0), 0)) * scale + (*at, 0)


def camera_at(name, centre, target=(0, 0, 0.9)):
    ahead = np.subtract(target, centre) / np.linalg.norm(np.subtract(target, centre))
    right = np.cross(ahead, (0, 0, 1)) / np.hypot(*ahead[:2])
    pose = np.eye(4)
    pose[:3] = np.column_stack([right, np.cross(ahead, right), ahead, centre])
    return Camera(name, LENS, pose)


def ring(count, radius=5.0):
    angles = 0.4 + 2 * np.pi * np.arange(count) / max(count, 4)
    return [camera_at(f"cam{i}", (radius * np.cos(a), radius * np.sin(a), 2.2)) for i, a in enumerate(angles)]


def sight(camera, pose, random, noise_px=1.0, with_depths=False):
    """The limb keypoints only, as a detector that sees no face would give them."""
    points = np.array([pose[JOINTS.index(name if name in JOINTS else "head")] for name in KEYPOINTS])
    local = (points - camera.centre) @ camera.rotation
    pixels = cv2.projectPoints(local, np.zeros(3), np.zeros(3), camera.lens.matrix, camera.lens.distortion)[0][:, 0]
    confidence = 0.85 * np.isin(KEYPOINTS, JOINTS) * camera.lens.contains(pixels)
    depths = np.linalg.norm(local, axis=1) - np.linalg.norm(pose[0] - camera.centre)
    return Sighting(random.normal(pixels, noise_px), confidence, depths if with_depths else None)


def swapped(sighting, keypoints):
    order = np.arange(len(KEYPOINTS))
    order[keypoints] = np.array(mirrored(KEYPOINTS))[keypoints]
    return replace(sighting, keypoints=sighting.keypoints[order], confidence=sighting.confidence[order])


class Room:
    def __init__(self, changes=None, preset=None):
        settings = load_settings(changes=changes or {})
        self.cue, self.estimator = KeypointCue(settings), PoseEstimator(load_model(), settings, preset=preset)
        self.people, self.frame = People(0.0), 0
        self.random = np.random.default_rng(0)

    def show(self, sightings_by_camera):
        stamp = self.frame / FPS
        frames = tuple(Frame(camera, stamp, None, tuple(seen)) for camera, seen in sightings_by_camera.items())
        self.people = self.estimator.step(self.cue.observe(FrameSet(stamp, frames), self.people))
        self.frame += 1
        return self.people.skeletons

    def watch(self, cameras, *motions, spoil=lambda frame, camera, sighting: sighting, **sensing):
        """The skeletons of each frame. `spoil` may change a sighting, or drop it by returning None."""
        results = []
        for frame, poses in enumerate(zip(*motions)):
            seen = {c: [spoil(frame, c, sight(c, pose, self.random, **sensing)) for pose in poses] for c in cameras}
            results.append(self.show({camera: filter(None, own) for camera, own in seen.items()}))
        return results


def problem_of(predicted, library):
    """With no cue, and no opinion on the action."""
    prediction = Gaussian(predicted, np.eye(len(predicted)))
    return Problem([], {}, library, np.ones(len(library.gaussians)), 0.0, 1 / FPS, prediction, np.zeros(3), False, 1)


def limb_error(skeleton, pose):
    return np.linalg.norm(skeleton.positions - pose, axis=1)[3:].mean()
