"""Joins the streams on disk with their calibration."""

import heapq
import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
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
class CameraInput:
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

    def later(self, offsets: Mapping[str, float]) -> "CameraInput":
        return replace(self, time_offset=self.time_offset + offsets[self.camera.name])

    def _camera_at(self, time: float) -> Camera | None:
        if self.trajectory is None:
            return self.camera
        pose = self.trajectory.at(time)
        return None if pose is None else Camera(self.camera.name, self.camera.lens, pose)


def camera_inputs(
    streams: Mapping[str, Stream],
    calibration: Calibration | None,
    settings: RecordingSettings,
    trajectories: Mapping[str, Trajectory] = {},
) -> list[CameraInput]:
    matches = calibration.match(list(streams)) if calibration else {}
    inputs = [
        _input(name, stream, matches.get(name), trajectories.get(name), settings) for name, stream in streams.items()
    ]
    unplaced = [one.camera.name for one in inputs if not one.placed]
    if 0 < len(unplaced) < len(inputs):
        cause = f"{calibration.path} does not tell" if calibration else "no calibration was found that tells"
        raise InputError(
            f"{inputs[0].stream.path.parent}: {cause} the pose of {listed(unplaced)}: give the poses of all cameras "
            "or of none, or leave it out with --cameras"
        )
    return inputs


def _input(
    name: str,
    stream: Stream,
    calibration: CameraCalibration | None,
    trajectory: Trajectory | None,
    settings: RecordingSettings,
) -> CameraInput:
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
        trajectory = trajectory.timed_like(stream.duration)
        pose = trajectory.at(trajectory.times[0])
    camera = Camera(name, lens, np.eye(4) if pose is None else pose)
    return CameraInput(camera, stream, time_offset, trajectory, placed=pose is not None)


def recording_of(inputs: list[CameraInput], calibration: Calibration | None, settings: RecordingSettings) -> Recording:
    ends = [one.stream.duration - one.time_offset if one.stream.duration else np.inf for one in inputs]
    start, end = settings.start, settings.end or np.inf
    duration = span(inputs[0].stream.path.parent, max(ends), settings)
    return Recording(
        tuple(one.camera for one in inputs),
        lambda: heapq.merge(*(one.frames(start, end) for one in inputs), key=attrgetter("stamp")),
        start=start,
        duration=duration,
        calibrated=all(one.placed for one in inputs),
        moving=frozenset(one.camera.name for one in inputs if one.trajectory),
        calibration=calibration,
        retimed=lambda offsets: recording_of([one.later(offsets) for one in inputs], calibration, settings),
    )


def span(source: object, length: float, settings: RecordingSettings) -> float | None:
    """Seconds that the settings leave of a recording."""
    end = min(length, settings.end or np.inf)
    if settings.start >= end:
        raise InputError(f"{source}: recording.start is {settings.start:g} s, but the end is at {end:g} s: lower it")
    return end - settings.start if np.isfinite(end) else None
