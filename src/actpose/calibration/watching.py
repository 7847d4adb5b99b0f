"""What each camera shows of the geometry: its people, its straight edges and its floor."""

from bisect import bisect
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from actpose.calibration.depth_floor import floor_planes
from actpose.calibration.lines import line_segments
from actpose.cameras.camera import Camera
from actpose.cues.detectors import OwnDetector
from actpose.pose.rays import SURE
from actpose.records import Frame, FrameSet, Observations, Sighting
from actpose.settings import Settings

if TYPE_CHECKING:
    from actpose.calibration.following import Follower
    from actpose.cues.network.search import PersonSearch

MOST_PEOPLE = 4
SAME_PERSON = 0.25
"""Two sightings that are closer than this share of their extent show one person."""

_SLOW_INTERVAL, _QUICK_INTERVAL = 0.24, 0.079
"""Seconds between a camera's inferences. Only moving limbs that other cameras see too need the shorter."""
_FEW_CAMERAS = 6
"""More are examined half as often. Any less, and limbs can no longer be followed between sightings."""
_STILL_STEP = 0.025
"""The share of their extent by which somebody's keypoints jitter while they keep still."""
_SCENE_INTERVAL = 1.5
"""Seconds between the frames in which the room is studied."""
_FIXED_SCENES, _MOVING_SCENES = 3, 4


@dataclass(eq=False)
class Watch:
    """What one camera saw. The first three lists have an entry for each frame in which it saw somebody."""

    cameras: list[Camera] = field(default_factory=list)
    times: list[float] = field(default_factory=list)
    sightings: list[Sequence[Sighting]] = field(default_factory=list)
    edges: list[tuple[Camera, np.ndarray]] = field(default_factory=list)
    """For a few frames, the ends (n, 2, 2) of their straight edges in pixels."""
    planes: list[tuple[Camera, np.ndarray]] = field(default_factory=list)
    """For a few frames with depth, what `floor_planes` found."""
    seconds: float = 0.0
    """For how long it has seen somebody."""
    still_seconds: float = 0.0
    """Those of them in which nobody moved."""
    _studied: float = -np.inf

    def add(self, camera: Camera, time: float, sightings: Sequence[Sighting]) -> None:
        if sightings and (not self.times or time > self.times[-1]):
            step = min(time - self.times[-1], 2 * _SLOW_INTERVAL) if self.times else 0.0
            self.cameras.append(camera)
            self.times.append(time)
            self.sightings.append(sightings)
            self.seconds += step
            self.still_seconds += step * (not self.is_moving())

    def study_room(self, frame: Frame, moves: bool) -> None:
        is_due = frame.stamp >= self._studied + _SCENE_INTERVAL
        if frame.picture and is_due and len(self.edges) < (_MOVING_SCENES if moves else _FIXED_SCENES):
            self._studied = frame.stamp
            self.edges.append((frame.camera, line_segments(frame.picture.luma())))
            if frame.depth:
                self.planes.append((frame.camera, floor_planes(frame.depth, frame.camera)))

    def is_moving(self) -> bool:
        """Whether a limb of anybody in the last frame has moved since a moment before it."""
        earlier = bisect(self.times, self.times[-1] - _SLOW_INTERVAL) - 1
        if earlier < 0:
            return True
        now, before = (np.array([one.keypoints for one in self.sightings[index]]) for index in (-1, earlier))
        clear = np.array([one.confidence for one in self.sightings[-1]]) > SURE
        steps = np.nan_to_num(np.linalg.norm(now[:, None] - before, axis=-1)) * clear[:, None]
        return bool((np.sort(steps)[..., -2].min(axis=1) > _STILL_STEP * np.ptp(now, axis=1).max(axis=1)).any())


class Watcher:
    """Fills a watch for each camera from its frames, with no use of the cameras' poses."""

    def __init__(self, names: Iterable[str], settings: Settings, moving: Collection[str] = ()) -> None:
        self.watches = {name: Watch() for name in names}
        self._settings, self._moving = settings.keypoints, moving
        self._own_detector = OwnDetector(settings.keypoints)
        self._search: PersonSearch | None = None
        self._followers: dict[str, Follower] = {}
        self._due = dict.fromkeys(self.watches, -np.inf)

    def add(self, frame: Frame) -> None:
        name = frame.camera.name
        if frame.stamp < self._due[name]:
            return
        watch = self.watches[name]
        sightings = self._sightings(frame)
        watch.add(frame.camera, frame.stamp, sightings)
        if sightings or not watch.edges:
            watch.study_room(frame, name in self._moving)
        is_quick = len(self.watches) > 1 and bool(sightings) and watch.is_moving()
        if frame.picture:
            quick = _QUICK_INTERVAL * (2 if len(self.watches) > _FEW_CAMERAS else 1)
            self._due[name] = frame.stamp + (quick if is_quick else _SLOW_INTERVAL)

    def _sightings(self, frame: Frame) -> Sequence[Sighting]:
        if frame.picture is None:
            return self._own_detector.standardised(frame.sightings)
        # Imported here, since the papers' presets never load the network.
        from actpose.calibration.following import Follower
        from actpose.cues.network.search import PersonSearch

        self._search = self._search or PersonSearch(self._settings)
        follower = self._followers.setdefault(frame.camera.name, Follower(self._search))
        return follower.sightings(frame.camera, frame.picture, frame.stamp)


class Witness:
    """Fills a watch for each camera from what the tracker saw, at no cost in inferences."""

    def __init__(self, names: Iterable[str], moving: Collection[str] = ()) -> None:
        self.watches = {name: Watch() for name in names}
        self._moving = moving

    def add(self, frames: FrameSet, observations: Observations) -> None:
        by_name = {frame.camera.name: frame for frame in frames.frames}
        for view in observations.views:
            if view.sightings and (frame := by_name.get(view.camera.name)):
                watch = self.watches[view.camera.name]
                watch.add(frame.camera, frame.stamp, view.sightings)
                # In a rig, the people alone tell enough.
                if len(self.watches) - len(self._moving) < 2:
                    watch.study_room(frame, view.camera.name in self._moving)
