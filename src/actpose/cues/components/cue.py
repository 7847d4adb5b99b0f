"""The preset's stage 1: for each person a window with the scene's layers and the proposal maps."""

import cv2
import numpy as np

from actpose.body.joints import HEAD, NECK, PELVIS
from actpose.cameras.camera import Camera
from actpose.cues.components.blobs import blobs, crown_and_feet
from actpose.cues.components.colours import mean_shift_regions
from actpose.cues.components.heads import Head, find_heads
from actpose.cues.components.patch import Patch, window_on
from actpose.cues.components.proposals import proposal_maps, share_of
from actpose.cues.components.segmentation import Segmentation
from actpose.cues.components.torso import TorsoTracker, torso_below
from actpose.cues.foreground import Cutout
from actpose.records import FrameSet, Observations, People, Site, View
from actpose.records.components import PersonWindow

_LONGEST_GUESS = 0.3
_FLESH = 0.17 * np.vstack([np.eye(3), -np.eye(3)])
_LEAST_HEAD = 0.08
"""The weight of a head that can start a person."""


class ComponentCue:
    def __init__(self, site: Site) -> None:
        self._segmentation = Segmentation(site)
        self._trackers: dict[int, TorsoTracker] = {}
        self._frames = 0

    def reset(self) -> None:
        self._segmentation.reset()
        self._trackers.clear()

    def observe(self, frames: FrameSet, people: People) -> Observations:
        views = []
        for frame in frames.frames:
            cutout, room, door_width = self._segmentation.cut_out(frame, people)
            bodies = _expected(people, frame.camera, frame.stamp)
            windows = self._windows(frame.camera, cutout, room, bodies, frame.stamp)
            layers = tuple(layer for window in windows for layer in window.layers())
            views.append(View(frame.camera, layers=layers, door_width=door_width))
        return Observations(frames.stamp, tuple(views))

    def _windows(
        self, camera: Camera, cutout: Cutout, room: np.ndarray, bodies: dict[int, np.ndarray], stamp: float
    ) -> list[PersonWindow]:
        self._frames += 1
        self._trackers = {person: self._trackers.get(person) or TorsoTracker() for person in bodies}
        windows = []
        for person, joints in bodies.items():
            patch = Patch.around(window_on(camera, joints), joints[PELVIS], cutout, room)
            heads = find_heads(patch, self._frames)
            expected = np.array([patch.place_of(joints[HEAD]), patch.place_of(joints[[PELVIS, NECK]].mean(axis=0))])
            torso = self._trackers[person].step(patch, heads, expected, stamp)
            others = [own[PELVIS] for other, own in bodies.items() if other != person]
            share = share_of(patch, joints[PELVIS], others)
            windows.append(_window(person, patch, heads, torso, share, self._trackers[person]))
        return windows + self._candidate(camera, cutout, room, list(bodies.values()), stamp)

    def _candidate(
        self, camera: Camera, cutout: Cutout, room: np.ndarray, bodies: list[np.ndarray], stamp: float
    ) -> list[PersonWindow]:
        """At most one a frame. They take turns, so that a large thing that is nobody cannot keep somebody waiting."""
        found = (crown_and_feet(camera, blob, cutout) for blob in blobs(cutout, _outlines(camera, bodies)))
        if not (candidates := [points for points in found if points is not None]):
            return []
        points = candidates[self._frames % len(candidates)]
        patch = Patch.around(window_on(camera, points), points.mean(axis=0), cutout, room)
        heads = find_heads(patch, None)
        if not heads or heads[0].weight < _LEAST_HEAD:
            return []
        tracker, head = TorsoTracker(), patch.place_of(points[0] - (0, 0, 0.12))
        torso = tracker.step(patch, heads, np.array([head, torso_below(head, patch)]), stamp)
        share = share_of(patch, points.mean(axis=0), [joints[PELVIS] for joints in bodies])
        return [_window(None, patch, heads, torso, share, tracker)]


def _window(
    person: int | None, patch: Patch, heads: list[Head], torso: np.ndarray, share: np.ndarray, tracker: TorsoTracker
) -> PersonWindow:
    return PersonWindow(
        person,
        patch.image_from_layer,
        patch.projection,
        patch.centre.astype(np.float32),
        patch.scene,
        patch.colours,
        patch.room_colours,
        skin=(255 * patch.skin).astype(np.uint8),
        regions=mean_shift_regions(patch.rgb),
        proposals=proposal_maps(patch, heads, torso, share),
        pans=tracker.pans(),
    )


def _expected(people: People, camera: Camera, stamp: float) -> dict[int, np.ndarray]:
    """The joints, by now, of those who are in the picture."""
    seconds = np.clip(stamp - people.stamp, 0, _LONGEST_GUESS)
    bodies = {one.person: one.positions + seconds * one.velocities[PELVIS] for one in people.skeletons}
    return {person: joints for person, joints in bodies.items() if camera.lens.contains(camera.project(joints)).any()}


def _outlines(camera: Camera, bodies: list[np.ndarray]) -> list[np.ndarray]:
    clouds = (camera.project((joints[:, None] + _FLESH).reshape(-1, 3)) for joints in bodies)
    return [cv2.convexHull(pixels[np.isfinite(pixels[:, 0])].astype(np.float32))[:, 0] for pixels in clouds]
