"""Stage 1 with the keypoint network: follow the tracked people, and search for others."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from actpose.cameras.camera import Camera
from actpose.cues.landmarks import NARROW, Landmarks
from actpose.cues.outline import Outline, match, outlines
from actpose.cues.search import Scene, Search
from actpose.cues.turns import Turns
from actpose.records import FrameSet, Observations, People, Sighting, Skeleton, View
from actpose.settings import Settings

_LONGEST_EXTRAPOLATION = 0.2
_HIDDEN_TRUST = 0.5
_STILL_SHARE = 0.5
_BRISK_SPEED = 0.6
"""Metres a second of the quickest joints, from which a person gets all their looks."""


class KeypointCue:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings.keypoints
        self._turns: dict[int, Turns] = {}

    def reset(self) -> None:
        self._turns = {}
        if "search" in vars(self):
            self.search.reset()

    # The networks load on first use, since somebody who brings their own detector needs none.
    @cached_property
    def search(self) -> Search:
        return Search(self._settings)

    @cached_property
    def _narrow(self) -> Landmarks:
        return Landmarks(NARROW, self._settings.weights)

    def observe(self, frames: FrameSet, people: People) -> Observations:
        """`people` is stage 3's latest output, which may be a few frames old."""
        ahead = min(max(frames.stamp - people.stamp, 0.0), _LONGEST_EXTRAPOLATION)
        joints = {one.person: one.positions + ahead * one.velocities for one in people.skeletons}
        expected = {frame.camera: outlines(frame.camera, joints) for frame in frames.frames}
        found = {frame.camera: list(frame.sightings) for frame in frames.frames}
        sought: dict[Camera, list[int]] = {camera: [] for camera in expected}

        scenes = {f.camera: Scene(f.camera, f.picture, expected[f.camera]) for f in frames.frames if f.picture}
        for camera, outline in self._choose_looks(list(scenes.values()), people.skeletons, frames.stamp):
            # One view needs the 3D head for depth, and that head needs the whole crop.
            landmarks = self._narrow if len(scenes) > 1 else self.search.landmarks
            look = landmarks.look(scenes[camera].picture.rgb(), outline.crop())
            sighting = look.sighting if look else None
            self._turns[outline.person].record(camera, frames.stamp, sighting)
            sought[camera].append(outline.person)
            found[camera] += [sighting] if sighting else []
        if scenes:
            self.search.run(list(scenes.values()), frames.stamp)

        views = []
        for camera, sightings in found.items():
            named = _named(sightings, expected[camera])
            if camera in scenes:
                # A look that matches nobody has strayed onto somebody who was seen already.
                named = [sighting for sighting in named if sighting.person is not None] + scenes[camera].strangers
            seen = {sighting.person for sighting in named}
            views.append(View(camera, tuple(named), tuple(person for person in sought[camera] if person not in seen)))
        return Observations(frames.stamp, tuple(views))

    def rehearse(self, camera: Camera, joints: dict[int, np.ndarray], sighting: Sighting) -> None:
        """Run each network and kernel once."""
        expected = outlines(camera, joints)
        _named([sighting], expected)
        for landmarks in (self._narrow, self.search.landmarks):
            landmarks.look(np.zeros((*camera.lens.size[::-1], 3), np.uint8), expected[0].crop())

    def _choose_looks(
        self, scenes: Sequence[Scene], skeletons: Sequence[Skeleton], stamp: float
    ) -> list[tuple[Camera, Outline]]:
        self._turns = {one.person: self._turns.get(one.person) or Turns() for one in skeletons}
        wanted = {one.person: self._settings.looks * _need(one) for one in skeletons}
        rationing = min(1.0, self._settings.most_looks / (sum(wanted.values()) or 1))
        looks = []
        for person, count in wanted.items():
            views = {scene.camera: one for scene in scenes for one in scene.tracked if one.person == person}
            looks += [(camera, views[camera]) for camera in self._turns[person].choose(views, stamp, count * rationing)]
        return looks


def _need(skeleton: Skeleton) -> float:
    """Somebody who keeps still needs fewer looks."""
    speed = np.sort(np.linalg.norm(skeleton.velocities, axis=1))[-2]
    return _STILL_SHARE + (1 - _STILL_SHARE) * min(speed / _BRISK_SPEED, 1.0)


def _named(sightings: Sequence[Sighting], expected: Sequence[Outline]) -> list[Sighting]:
    """With the id of whom they show, and less trust in what somebody else hides."""
    named = [replace(sighting, person=None) for sighting in sightings]
    for index, outline in match(sightings, expected).items():
        confidence = sightings[index].confidence * np.where(outline.hidden_keypoints, _HIDDEN_TRUST, 1.0)
        named[index] = replace(sightings[index], person=outline.person, confidence=confidence)
    return named
