"""Pictures and depth images of a doll of cylinders, which shares nothing with the tracker's own surface."""

import cv2
import numpy as np
from scenes import FPS, Room, sight

from actpose.body.joints import BONES, JOINTS
from actpose.cues.presets import make_cue
from actpose.formats.pictures import LazyPicture
from actpose.records import Depth, Frame, FrameSet, Site
from actpose.settings import load_settings

RADII = {"neck": 0.12, "head": 0.09, "shoulder": 0.06, "elbow": 0.05, "wrist": 0.04, "hip": 0.11, "knee": 0.085}
RADII["ankle"] = 0.065
"""Of the bone that ends in each joint."""
_KINDS = [JOINTS[child].split("_")[-1] for _, child in BONES]


def _balls(camera, pose):
    """Column, row, depth and radius of the many balls that make up each bone, and their kinds; the farthest first."""
    scale = np.linalg.norm(pose[1] - pose[0]) / 0.5
    centres = np.concatenate([np.linspace(pose[parent], pose[child], 10) for parent, child in BONES])
    kinds = np.repeat(_KINDS, 10)
    depths = (centres - camera.centre) @ camera.rotation[:, 2]
    balls = np.column_stack([camera.project(centres), depths, [scale * RADII[kind] for kind in kinds]])
    return [(balls[index], kinds[index]) for index in np.argsort(-depths) if np.isfinite(balls[index]).all()]


def plane_depth(camera, normal, offset):
    """Of the plane on which `normal @ point` is `offset`; infinite where it does not show. The lens is ideal."""
    rows, columns = np.mgrid[: camera.lens.size[1], : camera.lens.size[0]]
    rays = np.stack([columns, rows, np.ones_like(rows)], axis=-1) @ np.linalg.inv(camera.lens.matrix).T
    depths = (offset - camera.centre @ normal) / (rays @ (camera.rotation.T @ normal) + 1e-12)
    return np.where(depths > 0, depths, np.inf).astype(np.float32)


def depth_image(camera, room, *poses):
    image = room.copy()
    for (x, y, depth, radius), _ in (ball for pose in poses for ball in _balls(camera, pose)):
        metres_a_pixel = depth / camera.lens.focal
        reach = radius / metres_a_pixel + 1
        box = np.s_[max(int(y - reach), 0) : max(int(y + reach), 0), max(int(x - reach), 0) : max(int(x + reach), 0)]
        rows, columns = (np.arange(size)[part] for size, part in zip(image.shape, box))
        inside = radius**2 - ((rows[:, None] - y) ** 2 + (columns - x) ** 2) * metres_a_pixel**2
        image[box] = np.minimum(image[box], np.where(inside > 0, depth - np.sqrt(np.abs(inside)), np.inf))
    return np.where(image < 10, image, 0).astype(np.float32)


def picture(camera, dressed, light=(1, 1, 1)):
    """`dressed` are pairs of a pose and the colours of its top and trousers."""
    rgb = np.full((*camera.lens.size[::-1], 3), np.multiply(140, light), np.uint8)
    for pose, (top, trousers) in sorted(dressed, key=lambda one: -np.linalg.norm(one[0][0] - camera.centre)):
        for (x, y, depth, radius), kind in _balls(camera, pose):
            colour = np.multiply(trousers if kind in ("hip", "knee", "ankle") else top, light).tolist()
            cv2.circle(rgb, (int(x), int(y)), int(radius * camera.lens.focal / depth), colour, cv2.FILLED)
    return rgb


class FullRoom(Room):
    """With all of the default preset's cues. The sightings are given, so the network does not run."""

    def __init__(self, changes=None, site=None):
        super().__init__(changes)
        self.cues = make_cue(load_settings(changes=changes or {}), site or Site())
        self.cues.main = self
        self.merged = {}

    def observe(self, frames, people):
        blind = tuple(Frame(frame.camera, frame.stamp, None, frame.sightings) for frame in frames.frames)
        return self.cue.observe(FrameSet(frames.stamp, blind), people)

    def film(self, cameras, poses, rgb=None, depth=None, fps=FPS / 3):
        """One frame, in which `poses` are sighted. `rgb` gives a camera's picture; `depth` is a camera and an image."""
        stamp = self.people.stamp + 1 / fps
        measured = depth and Depth(depth[0], stamp, lambda: depth[1])
        frames = [
            Frame(
                camera,
                stamp,
                rgb and LazyPicture(lambda camera=camera: rgb(camera)),
                tuple(sight(camera, pose, self.random, with_depths=True) for pose in poses),
                measured if depth and depth[0].name == camera.name else None,
            )
            for camera in cameras
        ]
        self.observations = self.cues.observe(FrameSet(stamp, tuple(frames)), self.people)
        self.people = self.estimator.step(self.observations)
        self.merged |= self.people.merged
        return self.people.skeletons
