"""Who is tracked: ids, and when tracks start and end."""

import logging
import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from actpose.cameras.camera import Camera
from actpose.pose.measurements.model import Detection
from actpose.pose.tracks.area import Area
from actpose.pose.tracks.identities import Identities
from actpose.pose.tracks.reflections import Reflections
from actpose.pose.tracks.track import Track
from actpose.records import Observations
from actpose.records.depth import has_depth
from actpose.settings.tracking import PoseSettings

logger = logging.getLogger(__name__)

_BRIDGED_SECONDS = 0.6
"""For so long an unseen person is still reported, as predicted."""
_REMEMBERED_SECONDS = 3.0
"""For so long they get their id back, if they turn up within walking distance."""
_MISSING_SECONDS = 0.15
"""Unseen for so long, a track may have strayed from its person."""
_LUNGE, _WALKING_SPEED = 0.6, 1.0
"""Metres that somebody can get at once, and in each further second."""
_AREA_MARGIN = 0.3
"""Metres by which a track may stray from the area, so that nobody flickers at its edge."""
_SAME_BODY = 0.25
"""Metres. Two people's trunks cannot be nearer."""


class Roster:
    def __init__(self, settings: PoseSettings, first_id: int) -> None:
        self.active: list[Track] = []
        self.next_id = first_id
        self.identities = Identities(settings.memory)
        self._lost: list[Track] = []
        self._most_people = settings.most_people
        self._area = Area(settings.area)
        self._reflections = Reflections()
        self._has_warned = False

    def clear(self) -> None:
        """Ids are not used again."""
        self.active, self._lost = [], []
        self.identities.clear()
        self._reflections = Reflections()

    def begin(self, observations: Observations) -> Observations:
        """Returns the observations, less the ids that clothes refute."""
        self._lost = [track for track in self._lost if observations.stamp - track.seen_at < _REMEMBERED_SECONDS]
        observations = self.identities.corrected(observations, self.active)
        self._lose([track for track in self.active if self.identities.is_refuted(track, observations.stamp)])
        return observations

    def end(self, observations: Observations, cameras: Sequence[Camera]) -> dict[int, int]:
        """After all tracks are fitted and started. Returns the old id for each young one that has just given way."""
        self._lose([track for track in self.active if self._area.beyond(track.joints[0]) > _AREA_MARGIN])
        self._drop_doubles()
        # One camera tells distances too roughly to know a mirror image from somebody who stands opposite.
        if len(cameras) > 1 or any(has_depth(view) for view in observations.views):
            self._lose(self._reflections.among(self.active, np.array([camera.centre for camera in cameras])))
        merged = self.identities.recognise(self.active)
        if merged:
            self._lost = [track for track in self._lost if track.id not in merged.values()]
            self.active.sort(key=lambda track: track.id or 0)
        return merged

    def _lose(self, tracks: Sequence[Track]) -> None:
        self._lost += tracks
        self.active = [track for track in self.active if track not in tracks]

    def expire(self) -> None:
        """Only after the fits, so that a gap in the frames ends nobody who is still there."""
        self._lose([track for track in self.active if track.stamp - track.seen_at > _BRIDGED_SECONDS])

    def returning(self, detection: Detection) -> Track | None:
        """The nearest track that has been missing for a while, and could have got to where the detection is."""

        def distance(track: Track) -> float:
            return detection.distance(track.joints[0])

        def could_be(track: Track) -> bool:
            """A body that is held without its joints may be off by a step."""
            stamp = detection.observations.stamp
            unrecognised = stamp - min(track.joints_seen_at.max(), track.seen_at)
            away = max(stamp - track.seen_at, min(unrecognised, _BRIDGED_SECONDS))
            return away > _MISSING_SECONDS and distance(track) < _LUNGE + _WALKING_SPEED * away

        near = filter(could_be, self.active + self._lost)
        return min((one for one in near if not self.identities.rules_out(one, detection)), key=distance, default=None)

    def is_taken(self, detection: Detection) -> bool:
        """A first guess is rough, so it must keep more than the usual distance from the tracks."""
        return any(detection.distance(track.joints[0]) < 1.5 * _SAME_BODY for track in self.active)

    def start(self, track: Track, earlier: Track | None, cameras: Sequence[Camera]) -> bool:
        """Give a candidate an id, or that of the `earlier` track, which it replaces. False if there is no room."""
        if self._area.beyond(track.joints[0]) > 0:
            return False
        self.active = [other for other in self.active if other is not earlier]
        if not self._make_room(track, cameras):
            return False
        self._lost = [other for other in self._lost if other is not earlier]
        track.id = earlier.id if earlier else self.next_id
        self.next_id += earlier is None
        self.identities.resume(track)
        self.active = sorted([*self.active, track], key=lambda each: each.id or 0)
        return True

    def _drop_doubles(self) -> None:
        """Two tracks on one body: the younger counts as lost, unless the clothes are theirs. It may yet step out."""
        for older, younger in combinations(self.active, 2):
            gap = np.linalg.norm(older.joints[:3] - younger.joints[:3], axis=1).max()
            if gap <= _SAME_BODY and older in self.active and younger in self.active:
                self._lose([older if self.identities.has_slipped(older, younger) else younger])

    def _make_room(self, track: Track, cameras: Sequence[Camera]) -> bool:
        """At the limit, the person farthest from the cameras gives way to somebody who is clearly nearer."""
        most = self._most_people
        if len(self.active) < most:
            return True
        if not self._has_warned:
            logger.warning(f"More than {most} people are in view: keeping the nearest. pose.most_people sets the limit")
            self._has_warned = True

        def remoteness(each: Track) -> float:
            return min(math.dist(each.joints[0], camera.centre) for camera in cameras)

        farthest = max(self.active, key=remoteness)
        if is_nearer := remoteness(track) < remoteness(farthest) - _SAME_BODY:
            self.active.remove(farthest)
        return is_nearer
