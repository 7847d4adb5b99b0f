"""Finding people who are not tracked yet, at a bounded cost."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, product

import numpy as np

from actpose.body.joints import joints_from_keypoints
from actpose.body.rough import rough_keypoints
from actpose.cameras.camera import Camera
from actpose.cues.crop import Crop
from actpose.cues.frame_context import FrameContext
from actpose.cues.network import tiles
from actpose.cues.network.detector import Detector
from actpose.cues.network.landmarks import WHOLE, Inference, Landmarks
from actpose.cues.projected import is_explained, is_plain, project_tracks
from actpose.records import Picture, Sighting
from actpose.settings.tracking import KeypointSettings

_WATCH_INTERVAL = 0.06
"""Seconds between checks for motion. Somebody walks a hand's breadth meanwhile."""
_CENTRAL = 0.15
_WHOLE_INTERVAL = 0.19
"""Between searches of a picture in which everything moves, as it does when the camera does."""
_SWEEP_SHARE = 0.2
"""Of the search rate, what goes to places where nothing moves."""
_SURVEY_SHARE, _IDLE_SURVEY_SHARE = 0.5, 3.0
"""The same while a camera is new: for a lone one, and while there is nobody to follow."""
_LONGEST_DEBT = 0.25
"""Seconds for which the search may rest after a costly find, so that the next person is not kept waiting."""
_MOST_WITNESSES = 3
_MOST_FOLLOWING_LOOKS, _MOST_FAINT_LOOKS = 2, 8
_MOST_FAILURES = 3


@dataclass(frozen=True)
class _Lead:
    """A place to look at again in the next frame."""

    camera: str
    crop: Crop
    looks: int = 0
    failures: int = 0


class PersonSearch:
    def __init__(self, settings: KeypointSettings) -> None:
        self._rate = self._least_rate = settings.search_rate
        self._detector = Detector(settings.weights)
        self.landmarks = Landmarks(WHOLE, settings.weights)
        self.reset()

    def reset(self) -> None:
        self._tiles: dict[str, tiles.Tiles] = defaultdict(tiles.Tiles)
        self._searched: dict[str, float] = defaultdict(lambda: -np.inf)
        self._surveys: dict[str, list[Crop]] = {}
        self._sweeps: Counter[str] = Counter()
        self._stamp = self._watched = -np.inf
        self._credit = self._sweep_credit = 0.0
        self._rounds = 0
        self._leads: list[_Lead] = []

    def run(self, contexts: Sequence[FrameContext], stamp: float, tracked: int) -> None:
        """Add to the contexts' sightings."""
        self._rate = self._least_rate * max(tracked / 2, 1)  # In a crowd, most finds are of people who are known.
        # Each run of a network costs one. Saving up lets a newcomer be looked at from all sides at once.
        carried = max(self._credit, -_LONGEST_DEBT * self._rate)
        self._credit = min(carried + self._rate * (stamp - self._stamp), 2 * self._rate)
        seconds, self._stamp = min(stamp - self._stamp, _LONGEST_DEBT), stamp
        self._follow(contexts)
        for context, tile in chain(self._still_places(contexts, seconds), self._stirring_places(contexts, stamp)):
            self._credit -= 1
            for find in self._detector.find(context.rgb(), tile):
                if (joints := self._meet(context, find.crop, may_retry=find.is_clear)) is not None:
                    self._ask_other_views([other for other in contexts if other is not context], joints)

    def in_picture(self, camera: Camera, picture: Picture, closely: bool = True) -> list[Sighting]:
        """Everybody in one picture, whatever it costs. Of the camera's pose, only which way is up matters."""
        context = FrameContext(camera, picture, [])
        for tile in [tiles.whole(camera), *(tiles.parts(camera) if closely else ())]:
            for find in self._detector.find(picture.rgb(), tile):
                self._meet(context, find.crop)
        self._leads = []
        return context.sightings

    def _follow(self, contexts: Sequence[FrameContext]) -> None:
        """Look again at the last frames' finds, unless they are tracked by now. One sighting proves little."""
        leads, self._leads = self._leads, []
        for lead, context in product(leads, contexts):
            if context.camera.name == lead.camera and not _is_known(lead.crop, context):
                self._credit -= 1
                self._note(context, self.landmarks.infer(context.rgb(), lead.crop.varied(lead.failures)), lead)

    def _still_places(self, contexts: Sequence[FrameContext], seconds: float) -> Iterator[tuple[FrameContext, Crop]]:
        for context in contexts:
            if context.camera.name not in self._surveys:
                self._surveys[context.camera.name] = tiles.survey(context.camera)
                yield context, tiles.whole(context.camera)

        share = _SWEEP_SHARE
        if any(self._surveys[context.camera.name] for context in contexts):
            is_idle = not any(context.expected or context.candidates for context in contexts)
            share = _IDLE_SURVEY_SHARE if is_idle else max(_SURVEY_SHARE / len(contexts), share)
        self._sweep_credit += share * self._rate * seconds
        while self._sweep_credit >= 1:
            self._sweep_credit -= 1
            context = min(contexts, key=lambda context: self._sweeps[context.camera.name])
            self._sweeps[name := context.camera.name] += 1
            survey = self._surveys[name]
            yield context, survey.pop(0) if survey else tiles.sweep(context.camera, self._sweeps[name])

    def _stirring_places(self, contexts: Sequence[FrameContext], stamp: float) -> Iterator[tuple[FrameContext, Crop]]:
        if stamp - self._watched < _WATCH_INTERVAL:
            return
        self._watched = stamp
        stirring = [
            (context, moving)
            for context in sorted(contexts, key=lambda context: self._searched[context.camera.name])
            if (moving := self._tiles[context.camera.name].moving(context.camera, context.luma(), context.known))
        ]
        if stirring and self._credit > 0:
            self._rounds += 1
            context, moving = stirring[0]
            tile = moving[self._rounds % min(len(moving), 2)]
            size = np.array(context.camera.lens.size)
            is_all = tile.side >= size.max() and np.abs(tile.centre / size - 0.5).max() < _CENTRAL
            if not is_all or stamp - self._searched[context.camera.name] >= _WHOLE_INTERVAL:
                self._searched[context.camera.name] = stamp
                yield context, tile

    def _meet(self, context: FrameContext, crop: Crop, may_retry: bool = False) -> np.ndarray | None:
        """Look closely. If that shows somebody new, note the sighting and return roughly where their joints are."""
        if _is_known(crop, context):
            return None
        inference = self.landmarks.settle(context.rgb(), crop)
        self._credit -= 2 if inference else 1
        return self._note(context, inference, _Lead(context.camera.name, crop)) if inference or may_retry else None

    def _note(self, context: FrameContext, inference: Inference | None, lead: _Lead) -> np.ndarray | None:
        if inference is None:
            if lead.failures < _MOST_FAILURES and len(self._leads) < _MOST_FAILURES and self._credit > -self._rate:
                self._leads.append(replace(lead, failures=lead.failures + 1))
            return None
        camera, sighting = context.camera, inference.sighting
        if any(is_explained(sighting, track) for track in context.known):
            return None
        rays = camera.rays(sighting.keypoints)
        joints = joints_from_keypoints(rough_keypoints(camera.centre, rays, sighting.confidence, sighting.depths))
        context.sightings.append(sighting)
        if lead.looks < (_MOST_FOLLOWING_LOOKS if is_plain(sighting) else _MOST_FAINT_LOOKS):
            self._leads.append(replace(lead, crop=inference.crop, looks=lead.looks + 1, failures=min(lead.failures, 1)))
        context.candidates += project_tracks(camera, {-1: joints})
        return joints

    def _ask_other_views(self, contexts: Sequence[FrameContext], joints: np.ndarray) -> None:
        views = [(context, track) for context in contexts for track in project_tracks(context.camera, {-1: joints})]
        views.sort(key=lambda view: -view[1].clear_share * view[1].scale)
        witnesses = 0
        for context, track in views:
            if track.clear_share > 0.3 and witnesses < _MOST_WITNESSES:
                # The distance from the first camera is a guess, so the crop leaves room for error.
                crop = track.crop()
                witnesses += self._meet(context, Crop(crop.centre, 1.2 * crop.up)) is not None


def _is_known(crop: Crop, context: FrameContext) -> bool:
    return any(track.holds(crop) for track in context.known)
