"""Follows people in each camera on its own, so that what is seen does not depend on the calibration being right."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from actpose.body.joints import KEYPOINTS
from actpose.cameras.camera import Camera
from actpose.cues.crop import Crop
from actpose.cues.network.landmarks import Inference
from actpose.cues.network.search import PersonSearch
from actpose.formats.recording import Recording
from actpose.formats.space import Z_UP_FROM, rigid
from actpose.records import Frame, Picture, Sighting
from actpose.settings import Settings

LIMBS = KEYPOINTS[KEYPOINTS.index("left_shoulder") :]
"""The keypoints that are used: shoulders, elbows, wrists, hips, knees and ankles, each left and then right."""
HIPS = [LIMBS.index("left_hip"), LIMBS.index("right_hip")]
SECONDS = 20.0
"""Of the recording, from when somebody is first seen."""

_LOOK_INTERVAL = 0.06
_SEARCH_INTERVALS = (0.5, 4.0)
"""While nobody is in view, and while somebody is."""
_LANES = 4
_LEAST_CONFIDENCE = 0.4
_SAME_PERSON = 0.25
"""Of a person's extent in the picture."""
_UPRIGHT = rigid(Z_UP_FROM["-y"], np.array([0, 0, 1.5]))


@dataclass(eq=False)
class Watch:
    """What one camera saw. Each person keeps a lane for as long as they are followed."""

    cameras: list[Camera] = field(default_factory=list)
    times: list[float] = field(default_factory=list)
    lanes: list[list[Sighting | None]] = field(default_factory=list)

    def pixels(self) -> np.ndarray:
        """(times, lanes, 12, 2); NaN where a keypoint was not clearly seen."""
        unseen = np.full((len(LIMBS), 2), np.nan)
        pixels = np.array([[unseen if one is None else _clear(one) for one in lanes] for lanes in self.lanes])
        pixels = pixels.reshape(len(self.times), _LANES, len(LIMBS), 2)
        return pixels[:, np.isfinite(pixels).any(axis=(0, 2, 3)) | (np.arange(_LANES) == 0)]


def watch(recording: Recording, settings: Settings, on_frame: Callable[[float], object]) -> dict[str, Watch]:
    watches = {camera.name: Watch() for camera in recording.cameras}
    offsets = settings.cameras.offset_of(watches)
    followers: dict[str, _Follower] = {}
    search, end = None, np.inf
    for frame in recording.frames():
        name = frame.camera.name
        own, time = watches[name], frame.stamp - offsets.get(name, 0.0)
        if frame.stamp > end:
            break
        if own.times and time - own.times[-1] < _LOOK_INTERVAL:
            continue
        sightings = list(frame.sightings)
        if frame.picture is not None:
            search = search or PersonSearch(settings.keypoints)
            sightings = followers.setdefault(name, _Follower(search)).look(frame, frame.picture)
        own.cameras.append(frame.camera)
        own.times.append(time)
        own.lanes.append(_continued(own.lanes[-1] if own.lanes else [None] * _LANES, sightings))
        end = min(end, frame.stamp + SECONDS) if sightings else end
        on_frame(frame.stamp)
    return watches


class _Follower:
    def __init__(self, search: PersonSearch) -> None:
        self._search = search
        self._crops: list[Crop] = []
        self._searched = -np.inf

    def look(self, frame: Frame, picture: Picture) -> list[Sighting]:
        landmarks = self._search.landmarks
        looks = [landmarks.infer(picture.rgb(), crop) for crop in self._crops]
        if frame.stamp - self._searched >= _SEARCH_INTERVALS[any(looks)]:
            self._searched = frame.stamp
            looks += [landmarks.settle(picture.rgb(), _crop_of(one)) for one in self._find(frame.camera, picture)]
        distinct: list[Inference] = []
        for look in filter(None, looks):
            if all(_apart(look.sighting, other.sighting) > _SAME_PERSON for other in distinct):
                distinct.append(look)
        self._crops = [look.crop for look in distinct[:_LANES]]
        return [look.sighting for look in distinct[:_LANES]]

    def _find(self, camera: Camera, picture: Picture) -> list[Sighting]:
        """The calibration's up may be the very fault, so it is believed only where an upright search finds nobody."""
        found = self._search.in_picture(Camera(camera.name, camera.lens, _UPRIGHT), picture)
        return found if found or camera.rotation[2, 1] < -0.5 else self._search.in_picture(camera, picture)


def _crop_of(sighting: Sighting) -> Crop:
    shoulders, _, _, hips, _, _ = sighting.keypoints[-len(LIMBS) :].reshape(-1, 2, 2).mean(axis=1)
    return Crop.around(hips, hips + 1.9 * (shoulders - hips))


def _clear(sighting: Sighting) -> np.ndarray:
    return np.where(sighting.confidence[:, None] > _LEAST_CONFIDENCE, sighting.keypoints, np.nan)[-len(LIMBS) :]


def _apart(first: Sighting, second: Sighting) -> float:
    """How far apart two sightings are, as a share of their extent."""
    both = np.array([first.keypoints, second.keypoints])
    both = both[:, np.isfinite(both).all(axis=(0, 2))]
    if both.shape[1] < 3:
        return np.inf
    return float(np.median(np.linalg.norm(both[0] - both[1], axis=1)) / max(np.ptp(both, axis=1).max(), 1.0))


def _continued(before: list[Sighting | None], sightings: list[Sighting]) -> list[Sighting | None]:
    """Each sighting goes into the lane of the nearest earlier one, or else into a lane that was empty."""
    lanes: list[Sighting | None] = [None] * len(before)
    for sighting in sorted(sightings, key=lambda one: -one.confidence.sum()):
        costs = [_SAME_PERSON if earlier is None else _apart(earlier, sighting) for earlier in before]
        free = [lane for lane in range(len(lanes)) if lanes[lane] is None and costs[lane] <= _SAME_PERSON]
        if free:
            lanes[min(free, key=costs.__getitem__)] = sighting
    return lanes
