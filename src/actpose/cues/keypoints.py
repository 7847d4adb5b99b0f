"""Stage 1 with the keypoint network: follow the tracked people, and search for others."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from actpose.cameras.camera import Camera
from actpose.cues.detectors import OwnDetector
from actpose.cues.figures import Figures
from actpose.cues.frame_context import FrameContext
from actpose.cues.network.landmarks import NARROW, Inference, Landmarks
from actpose.cues.network.search import PersonSearch
from actpose.cues.projected import ProjectedTrack, is_plain, project_tracks
from actpose.cues.scheduler import ViewScheduler, is_worth_a_look
from actpose.records import FrameSet, Observations, People, Sighting, Site, Skeleton, View
from actpose.settings import Settings

_LONGEST_EXTRAPOLATION = 0.2
"""Seconds. A limb's velocity lasts no longer."""
_SPARE_LOOKS = 1.2
"""For each camera. So with few cameras too, somebody still is not looked at in every frame."""
_NEW_SECONDS, _NEW_LOOKS = 0.2, 4
"""Until somebody's speed is known, a lone look from a camera that is out of line would throw them off."""
_STILL_SHARE = 0.5
_SLOW_INTERVAL = 0.15
"""Seconds between frames from which even somebody still gets all their looks: they may fall meanwhile."""
_BRISK_SPEED = 0.6
"""Metres a second of the quickest joints, from which a person gets all their looks."""


class KeypointCue:
    def __init__(self, settings: Settings, site: Site | None = None) -> None:
        self._occluders = {name: site.occluders(name) for name in site.masks} if site else {}
        self._settings = settings.keypoints
        self.effort = 1.0
        """The share of its usual inferences that there is time for."""
        self._own_detector = OwnDetector(settings.keypoints)
        self.reset()

    def reset(self) -> None:
        self._schedulers: dict[int, ViewScheduler] = {}
        self._figures: dict[str, Figures] = defaultdict(Figures)
        self._lost: set[int] = set()
        self._stamp = -np.inf
        if "search" in vars(self):
            self.search.reset()

    # The networks load on first use, since somebody who brings their own detector needs none.
    @cached_property
    def search(self) -> PersonSearch:
        return PersonSearch(self._settings)

    @cached_property
    def _narrow(self) -> Landmarks:
        return Landmarks(NARROW, self._settings.weights)

    def observe(self, frames: FrameSet, people: People) -> Observations:
        """`people` is stage 3's latest output, which may be a few frames old."""
        ahead = min(max(frames.stamp - people.stamp, 0.0), _LONGEST_EXTRAPOLATION)
        joints = {one.person: one.positions + ahead * one.velocities for one in people.skeletons}
        contexts = [
            FrameContext(
                frame.camera,
                frame.picture,
                project_tracks(frame.camera, joints),
                [replace(one, person=None) for one in self._own_detector.standardised(frame.sightings)],
            )
            for frame in frames.frames
        ]
        interval, self._stamp = min(frames.stamp - self._stamp, _SLOW_INTERVAL), frames.stamp
        if pictured := [context for context in contexts if context.picture]:
            self._schedulers = {
                one.person: self._schedulers.get(one.person) or ViewScheduler(frames.stamp) for one in people.skeletons
            }
            wanted = {one.person: self._looks_for(one, len(pictured), interval) for one in people.skeletons}
            rationing = min(1.0, self._settings.most_looks / (sum(wanted.values()) or 1))
            for person, looks in wanted.items():
                self._follow(person, pictured, looks * rationing * self.effort, frames.stamp)
            self.search.run(pictured, frames.stamp, len(joints))
        views = [context.view(self._occluders.get(context.camera.name)) for context in contexts]
        return Observations(frames.stamp, tuple(self._with_figures(contexts, views, frames.stamp)))

    def _looks_for(self, skeleton: Skeleton, views: int, interval: float) -> float:
        if self._settings.thorough:
            return views
        if self._stamp - self._schedulers[skeleton.person].since < _NEW_SECONDS:
            return min(views, _NEW_LOOKS)
        return min(self._settings.looks, _SPARE_LOOKS * views) * max(_need(skeleton), interval / _SLOW_INTERVAL)

    def _with_figures(self, contexts: Sequence[FrameContext], views: Sequence[View], stamp: float) -> Iterator[View]:
        """Somebody is lost from when a look misses them, or none is worth taking, until one finds them."""
        sighted = {one.person for view in views for one in view.sightings}
        in_sight = {one.person for context in contexts for one in context.expected if is_worth_a_look(one)}
        self._lost |= {person for view in views for person in view.missed} | self._schedulers.keys() - in_sight
        self._lost = {person for person in self._lost if person in self._schedulers and person not in sighted}
        for context, view in zip(contexts, views):
            figures = self._figures[context.camera.name]
            layers = figures.layers(context, view, stamp, self._lost) if context.picture else []
            yield replace(view, layers=tuple(layers)) if layers else view

    def rehearse(self, camera: Camera, joints: dict[int, np.ndarray], sighting: Sighting) -> None:
        """Run each network and kernel once."""
        context = FrameContext(camera, None, project_tracks(camera, joints), [sighting])
        context.view(None)
        for landmarks in (self._narrow, self.search.landmarks):
            landmarks.infer(np.zeros((*camera.lens.size[::-1], 3), np.uint8), context.expected[0].crop())

    def _follow(self, person: int, contexts: Sequence[FrameContext], looks: float, stamp: float) -> None:
        views = {
            context: one
            for context in contexts
            for one in context.expected
            if one.person == person and is_worth_a_look(one)
        }
        for context in self._schedulers[person].choose(views, stamp, looks):
            inference = self._infer(context, views[context])
            self._schedulers[person].record(context, stamp, inference.sighting if inference else None, views[context])
            if inference:
                context.sightings.append(replace(inference.sighting, person=person))
            else:
                context.missed.append(person)

    def _infer(self, context: FrameContext, expected: ProjectedTrack) -> Inference | None:
        """For somebody who is lost, each look tries another crop. One that works stays until they are plain to see."""
        scheduler = self._schedulers[expected.person]
        attempts = scheduler.attempts
        attempts[name := context.camera.name] += expected.person in self._lost
        # The network errs differently on a mirror image, so taking turns evens its errors out.
        crop = replace(expected.crop().varied(attempts[name]), is_mirrored=scheduler.looks[name] % 2 == 1)
        if self._settings.thorough:
            inference = self.search.landmarks.infer_both_ways(context.rgb(), crop)
        elif attempts[name]:
            inference = self.search.landmarks.infer(context.rgb(), crop)
        else:
            inference = self._narrow.infer(context.rgb(), crop)
            # A lone view has no other to make up for a crop that was off, and a knocked camera has only such crops.
            if inference and crop.misses(inference.crop.centre):
                inference = self.search.landmarks.infer(context.rgb(), inference.crop) or inference
        if inference and is_plain(inference.sighting):
            attempts[name] = 0
        return inference


def _need(skeleton: Skeleton) -> float:
    """Somebody who keeps still needs fewer looks."""
    speed = np.sort(np.linalg.norm(skeleton.velocities, axis=1))[-2]
    return _STILL_SHARE + (1 - _STILL_SHARE) * min(speed / _BRISK_SPEED, 1.0)
