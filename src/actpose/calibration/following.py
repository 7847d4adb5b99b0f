"""Follows people in one camera's pictures alone, so that what is seen does not depend on any calibration."""

from dataclasses import replace

import numpy as np

from actpose.body.joints import NECK, PELVIS, joints_from_keypoints
from actpose.calibration.watching import MOST_PEOPLE, SAME_PERSON
from actpose.cameras.camera import Camera
from actpose.cameras.lens import Lens
from actpose.cues.crop import Crop
from actpose.cues.network.landmarks import Inference
from actpose.cues.network.search import PersonSearch
from actpose.cues.network.tiles import Tiles
from actpose.formats.pictures import LazyPicture
from actpose.formats.space import Z_UP_FROM, rigid
from actpose.records import Picture, Sighting

_QUARTER_TURNS = [rigid(Z_UP_FROM[up], np.zeros(3)) for up in ("-y", "y", "x", "-x")]
"""Poses of a level camera that is upright, upside down, and on either side."""
_SEARCH_INTERVAL = 0.45
"""Seconds. While somebody is followed, only places where something else moves are searched."""
_CLOSE_SEARCH_INTERVAL = 8.0
"""Seconds. A search for small people costs as much as twenty of the others."""
_CONVINCING = 0.6
"""Mean confidence. Where the network reads an upright figure into an inverted one, it stays below this."""
_CROWN = 1.9
"""The reach of the arms above the hips, in lengths of the trunk."""


class Follower:
    def __init__(self, search: PersonSearch) -> None:
        self._search = search
        self._crops: list[Crop] = []
        self._searched = self._searched_closely = -np.inf
        self._searches = 0
        self._tiles = Tiles()

    def sightings(self, camera: Camera, picture: Picture, stamp: float) -> list[Sighting]:
        found = [one for crop in self._crops if (one := self._infer(picture, crop))]
        stirring = self._tiles.moving(camera, picture.luma(), [])
        if stamp - self._searched >= _SEARCH_INTERVAL:
            self._searched = stamp
            known = [one.sighting for one in found]
            unexplained = [tile for tile in stirring if not any(_covers(one.crop, tile) for one in found)]
            for new in self._find(camera, picture, stamp, known) + self._find_in(unexplained[:1], camera, picture):
                if all(apart(new, old) > SAME_PERSON or _sureness(new) > _sureness(old) + 0.1 for old in known):
                    found.append(Inference(new, _crop_of(new)))
        distinct: list[Inference] = []
        for one in sorted(found, key=lambda one: -_sureness(one.sighting)):
            if len(distinct) < MOST_PEOPLE and not any(_is_same(one, other) for other in distinct):
                distinct.append(one)
        self._crops = [one.crop for one in distinct]
        return [one.sighting for one in distinct]

    def _infer(self, picture: Picture, crop: Crop) -> Inference | None:
        first = self._search.landmarks.infer(picture.rgb(), crop)
        if first and crop.misses(first.crop.centre):
            return self._search.landmarks.infer(picture.rgb(), first.crop)
        return first

    def _find(self, camera: Camera, picture: Picture, stamp: float, known: list[Sighting]) -> list[Sighting]:
        """Which way is up may be the very thing that is wrong, so the others are tried while nobody is found."""
        if _is_convincing(known):
            return []
        upright, *turned = (replace(camera, world_from_camera=pose) for pose in _QUARTER_TURNS)
        found = self._search.in_picture(upright, picture, closely=False)
        if not _is_convincing(found):
            for other in turned if not self._searches else [turned[self._searches % len(turned)]]:
                found += self._search.in_picture(other, picture, closely=False)
        if not _is_convincing(found) and stamp - self._searched_closely >= _CLOSE_SEARCH_INTERVAL:
            self._searched_closely = stamp
            found += self._search.in_picture(upright, picture, closely=True)
        self._searches += 1
        return found

    def _find_in(self, tiles: list[Crop], camera: Camera, picture: Picture) -> list[Sighting]:
        found = []
        for tile in tiles:
            left, top = np.maximum(tile.centre - tile.side / 2, 0).astype(int)
            part = np.ascontiguousarray(picture.rgb()[top : top + round(tile.side), left : left + round(tile.side)])
            view = Camera(camera.name, Lens.usual(part.shape[1::-1]), _QUARTER_TURNS[0])
            inside = self._search.in_picture(view, LazyPicture(part.view), closely=False)
            found += [replace(one, keypoints=one.keypoints + np.array([left, top])) for one in inside]
        return found


def apart(first: Sighting, second: Sighting) -> float:
    """How far apart two sightings are, as a share of their extent."""
    both = np.array([first.keypoints, second.keypoints])
    both = both[:, np.isfinite(both).all(axis=(0, 2))]
    if both.shape[1] < 3:
        return np.inf
    return float(np.median(np.linalg.norm(both[0] - both[1], axis=1)) / max(np.ptp(both, axis=1).max(), 1.0))


def _is_same(first: Inference, second: Inference) -> bool:
    """Two readings of one body share its hips, even where one of them has it upside down."""
    return not first.crop.misses(second.crop.centre) or apart(first.sighting, second.sighting) < SAME_PERSON / 2


def _covers(crop: Crop, tile: Crop) -> bool:
    return bool(np.hypot(*(tile.centre - crop.centre)) < 0.3 * crop.side)


def _sureness(sighting: Sighting) -> float:
    return float(sighting.confidence.mean())


def _is_convincing(sightings: list[Sighting]) -> bool:
    return any(_sureness(one) > _CONVINCING for one in sightings)


def _crop_of(sighting: Sighting) -> Crop:
    hips, neck = joints_from_keypoints(sighting.keypoints)[[PELVIS, NECK]]
    return Crop.around(hips, hips + _CROWN * (neck - hips))
