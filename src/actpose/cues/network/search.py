"""Finding people who are not tracked yet, at a bounded cost."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from actpose.body.joints import joints_from_keypoints
from actpose.body.rough import rough_keypoints
from actpose.cameras.camera import Camera
from actpose.cues.crop import Crop
from actpose.cues.frame_context import FrameContext
from actpose.cues.network import tiles
from actpose.cues.network.detector import Detector
from actpose.cues.network.landmarks import WHOLE, Landmarks
from actpose.cues.projected import is_explained, project_tracks
from actpose.records import Picture, Sighting
from actpose.settings.tracking import KeypointSettings

_WATCH_INTERVAL = 0.1
_WHOLE_INTERVAL = 0.19
"""Between searches of a picture in which everything moves, as it does when the camera does."""
_SWEEP_SHARE = 0.2
"""Of the search rate, what goes to places where nothing moves."""
_LONGEST_DEBT = 0.25
"""Seconds for which the search may rest after a costly find, so that the next person is not kept waiting."""
_MOST_WITNESSES = 3
_MOST_FOLLOWING_LOOKS = 2


@dataclass(frozen=True)
class _Lead:
    camera: str
    crop: Crop
    looks: int


class PersonSearch:
    def __init__(self, settings: KeypointSettings) -> None:
        self._rate = self._least_rate = settings.search_rate
        self._detector = Detector(settings.weights)
        self.landmarks = Landmarks(WHOLE, settings.weights)
        self.reset()

    def reset(self) -> None:
        self._tiles: dict[str, tiles.Tiles] = defaultdict(tiles.Tiles)
        self._searched: dict[str, float] = {}
        self._stamp = self._watched = self._swept = -np.inf
        self._credit = 0.0
        self._turn = 0
        self._leads: list[_Lead] = []

    def run(self, scenes: Sequence[FrameContext], stamp: float, tracked: int) -> None:
        """Add to the scenes' sightings."""
        self._rate = self._least_rate * max(tracked / 2, 1)  # In a crowd, most finds are of people who are known.
        # Each run of a network costs one. Saving up lets a newcomer be looked at from all sides at once.
        carried = max(self._credit, -_LONGEST_DEBT * self._rate)
        self._credit = min(carried + self._rate * (stamp - self._stamp), 2 * self._rate)
        self._stamp = stamp
        self._follow(scenes)
        for scene, tile in self._places(scenes, stamp):
            self._searched[scene.camera.name] = stamp
            self._credit -= 1
            for crop in self._detector.find(scene.rgb(), tile):
                if (joints := self._meet(scene, crop)) is not None:
                    self._ask_other_views([other for other in scenes if other is not scene], joints)

    def in_picture(self, camera: Camera, picture: Picture, closely: bool = True) -> list[Sighting]:
        """Everybody in one picture, whatever it costs. Of the camera's pose, only which way is up matters."""
        scene = FrameContext(camera, picture, [])
        for tile in [tiles.whole(camera), *(tiles.parts(camera) if closely else ())]:
            for crop in self._detector.find(picture.rgb(), tile):
                self._meet(scene, crop)
        self._leads = []
        return scene.sightings

    def _follow(self, scenes: Sequence[FrameContext]) -> None:
        """Look again at the last frames' strangers, unless they are tracked by now. One sighting proves little."""
        leads, self._leads = self._leads, []
        for lead in leads:
            for scene in scenes:
                if scene.camera.name == lead.camera:
                    self._meet(scene, lead.crop, lead.looks)

    def _places(self, scenes: Sequence[FrameContext], stamp: float) -> Iterator[tuple[FrameContext, Crop]]:
        if fresh := [scene for scene in scenes if scene.camera.name not in self._searched]:
            yield from ((scene, tiles.whole(scene.camera)) for scene in fresh)
            closer = ((scene, tile) for scene in fresh for tile in tiles.parts(scene.camera)[:6])
            yield from (place for place in closer if not place[0].known and self._credit > 0)
        if stamp - self._watched < _WATCH_INTERVAL:
            return
        self._watched = stamp
        longest_ago = sorted(scenes, key=lambda scene: self._searched[scene.camera.name])
        stirring = [
            (scene, moving)
            for scene in longest_ago
            if (moving := self._tiles[scene.camera.name].moving(scene.camera, scene.luma(), scene.known))
        ]
        if self._credit <= 0 or not scenes:
            return
        self._turn += 1
        if (stamp - self._swept) * self._rate * _SWEEP_SHARE >= 1:
            self._swept = stamp
            scene = longest_ago[0]
            yield scene, self._tiles[scene.camera.name].next_in_sweep(scene.camera)
        if stirring:
            scene, moving = stirring[0]
            tile = moving[self._turn % min(len(moving), 2)]
            is_all = tile.side >= max(scene.camera.lens.size)
            if not is_all or stamp - self._searched[scene.camera.name] >= _WHOLE_INTERVAL:
                yield scene, tile

    def _meet(self, scene: FrameContext, crop: Crop, earlier_looks: int = 0) -> np.ndarray | None:
        """Look closely. If that shows somebody new, note the sighting and return roughly where their joints are."""
        if any(outline.holds(crop) for outline in scene.known):
            return None
        look = (self.landmarks.infer if earlier_looks else self.landmarks.settle)(scene.rgb(), crop)
        self._credit -= 2 if look and not earlier_looks else 1
        if look is None or any(is_explained(look.sighting, outline) for outline in scene.known):
            return None
        camera, sighting = scene.camera, look.sighting
        rays = camera.rays(sighting.keypoints)
        joints = joints_from_keypoints(rough_keypoints(camera.centre, rays, sighting.confidence, sighting.depths))
        scene.sightings.append(sighting)
        if earlier_looks < _MOST_FOLLOWING_LOOKS:
            self._leads.append(_Lead(camera.name, look.crop, earlier_looks + 1))
        scene.strangers += project_tracks(camera, {-1: joints})
        return joints

    def _ask_other_views(self, scenes: Sequence[FrameContext], joints: np.ndarray) -> None:
        views = [(scene, outline) for scene in scenes for outline in project_tracks(scene.camera, {-1: joints})]
        views.sort(key=lambda view: -view[1].clear_share * view[1].scale)
        witnesses = 0
        for scene, outline in views:
            if outline.clear_share > 0.3 and witnesses < _MOST_WITNESSES:
                # The distance from the first camera is a guess, so the crop leaves room for error.
                crop = outline.crop()
                witnesses += self._meet(scene, Crop(crop.centre, 1.2 * crop.up)) is not None
