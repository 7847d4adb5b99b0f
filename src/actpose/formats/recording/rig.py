"""Joins the streams on disk with their calibration."""

import heapq
import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from actpose.cameras.camera import Camera
from actpose.cameras.lens import Lens
from actpose.errors import InputError
from actpose.formats.calibration import Calibration, CameraCalibration
from actpose.formats.names import listed
from actpose.formats.recording.base import Recording
from actpose.formats.recording.streams import Stream
from actpose.formats.trajectory import Trajectory
from actpose.records import Frame
from actpose.settings.recording import RecordingSettings

logger = logging.getLogger(__name__)

_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Feed:
    """A camera and what it filmed."""

    camera: Camera
    stream: Stream
    time_offset: float = 0.0
    """Seconds by which the stream's times are ahead of the recording's."""
    trajectory: Trajectory | None = None
    placed: bool = True

    def frames(self, start: float = 0.0, end: float = np.inf) -> Iterator[Frame]:
        without_pose = 0
        for time, content in self.stream.read(start + self.time_offset - _ROUNDING):
            stamp = time - self.time_offset
            if stamp >= end - _ROUNDING:
                break
            if stamp < start - _ROUNDING:
                continue
            if (camera := self._camera_at(time)) is None:
                without_pose += 1
            elif isinstance(content, tuple):
                yield Frame(camera, max(stamp, 0.0), sightings=content)
            else:
                yield Frame(camera, max(stamp, 0.0), content)
        if without_pose:
            logger.warning(
                "%s: %d frames lie outside the camera's poses and were left out", self.stream.path, without_pose
            )

    def _camera_at(self, time: float) -> Camera | None:
        if self.trajectory is None:
            return self.camera
        pose = self.trajectory.at(time + _clock_origin(self.trajectory))
        return None if pose is None else Camera(self.camera.name, self.camera.lens, pose)


def _clock_origin(trajectory: Trajectory) -> float:
    """Poses are timed from the first frame. Where they carry dates instead, the first pose is the first frame's."""
    return trajectory.times[0] if trajectory.times[0] > 1e5 else 0.0


def calibrated_feeds(
    streams: Mapping[str, Stream],
    calibration: Calibration | None,
    settings: RecordingSettings,
    trajectories: Mapping[str, Trajectory] = {},
) -> list[Feed]:
    matches = calibration.match(list(streams)) if calibration else {}
    feeds = [
        _feed(name, stream, matches.get(name), trajectories.get(name), settings) for name, stream in streams.items()
    ]
    if len(feeds) > 1 and (unplaced := [feed.camera.name for feed in feeds if not feed.placed]):
        cause = f"{calibration.path} does not tell" if calibration else "no calibration was found that tells"
        raise InputError(
            f"{feeds[0].stream.path.parent}: {cause} the place of {listed(unplaced)}: give one that does with "
            "--calibration, or choose one camera with --cameras"
        )
    return feeds


def _feed(
    name: str,
    stream: Stream,
    calibration: CameraCalibration | None,
    trajectory: Trajectory | None,
    settings: RecordingSettings,
) -> Feed:
    if calibration is None:
        if stream.size is None:
            raise InputError(f"{stream.path} holds keypoints, which need a calibration: give one with --calibration")
        lens, pose, time_offset = Lens.usual(stream.size), None, 0.0
    else:
        if stream.untagged and calibration.fits(stream.untagged.size) and not calibration.fits(stream.size):
            stream = stream.untagged
        lens = calibration.lens(stream.size, settings.resized)
        pose, time_offset = calibration.world_from_camera, calibration.time_offset
    if trajectory is not None:
        if calibration is None:
            logger.warning("%s has poses but no calibration, so a usual lens is assumed", stream.path)
        pose = trajectory.at(trajectory.times[0])
    camera = Camera(name, lens, np.eye(4) if pose is None else pose)
    return Feed(camera, stream, time_offset, trajectory, placed=pose is not None)


def recording_of(feeds: list[Feed], calibration: Calibration | None, settings: RecordingSettings) -> Recording:
    ends = [feed.stream.duration - feed.time_offset if feed.stream.duration else np.inf for feed in feeds]
    start, end = settings.start, settings.end or np.inf
    duration = span(feeds[0].stream.path.parent, max(ends), settings)
    return Recording(
        tuple(feed.camera for feed in feeds),
        lambda: heapq.merge(*(feed.frames(start, end) for feed in feeds), key=attrgetter("stamp")),
        start=start,
        duration=duration,
        calibrated=all(feed.placed for feed in feeds),
        moving=frozenset(feed.camera.name for feed in feeds if feed.trajectory),
        calibration=calibration,
    )


def span(source: object, length: float, settings: RecordingSettings) -> float | None:
    """Seconds that the settings leave of a recording."""
    end = min(length, settings.end or np.inf)
    if settings.start >= end:
        raise InputError(f"{source}: recording.start is {settings.start:g} s, but the end is at {end:g} s: lower it")
    return end - settings.start if np.isfinite(end) else None
