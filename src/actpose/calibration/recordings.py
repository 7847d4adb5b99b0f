"""A recording's geometry: reading ahead for it, and reading the recording again with it."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from actpose.calibration.estimate import Given
from actpose.calibration.findings import Correction, Estimate
from actpose.calibration.watching import Watch, Watcher
from actpose.errors import InputError
from actpose.formats.calibration import write_calibration
from actpose.formats.depth import with_camera
from actpose.formats.recording import Recording
from actpose.formats.recording.depth import with_depth
from actpose.records import Frame
from actpose.settings import Settings

RIG_SECONDS, LONE_SECONDS = 40.0, 15.0
"""For how long each camera should see somebody. A rig's cameras may have been started 30 s apart."""
_STILL_DISCOUNT = 0.8
_PATIENCE = 3.0
"""In multiples of that: the reading ends when one camera has seen so much, whatever the others have."""


def given_by(recording: Recording, settings: Settings) -> Given:
    return Given(
        recording.cameras,
        recording.calibrated,
        "floor" not in recording.guesses,
        frozenset(camera.name for camera in recording.cameras if camera.lens.is_guess),
        recording.moving,
        settings.cameras.person_height,
    )


def without_poses(recording: Recording) -> Recording:
    """As if only its lenses had been given."""
    if recording.moving:
        raise InputError(f"camera {min(recording.moving)} moves, and only fixed ones can be calibrated: leave it out")
    cameras = {own.name: replace(own, world_from_camera=np.eye(4)) for own in recording.cameras}
    return replace(
        recording,
        cameras=tuple(cameras.values()),
        frames=lambda: (with_camera(frame, cameras[frame.camera.name]) for frame in recording.frames()),
        calibrated=False,
    )


def has_seen_enough(watches: Mapping[str, Watch], seconds: float) -> bool:
    """Only motion tells of a rig's clocks, so it waits longer while people keep still."""
    discount = _STILL_DISCOUNT * (len(watches) > 1)
    seen = [watch.seconds - discount * watch.still_seconds for watch in watches.values()]
    return min(seen) >= seconds or max(seen) >= _PATIENCE * seconds


def watch(recording: Recording, settings: Settings, on_frame: Callable[[float], object] = float) -> dict[str, Watch]:
    """Read ahead until people have been seen for long enough."""
    names = [camera.name for camera in recording.cameras]
    watcher, offsets = Watcher(names, settings, recording.moving), settings.cameras.offset_of(names)
    for frame in recording.frames():
        watcher.add(replace(frame, stamp=frame.stamp - offsets.get(frame.camera.name, 0.0)))
        on_frame(frame.stamp)
        if has_seen_enough(watcher.watches, RIG_SECONDS if len(names) > 1 else LONE_SECONDS):
            break
    return watcher.watches


def offsets_of(found: Estimate) -> dict[str, float]:
    """The first camera by name keeps its clock."""
    first = found.cameras[min(found.cameras)].correction.offset
    return {name: round(own.correction.offset - first, 6) for name, own in found.cameras.items()}


def corrected(recording: Recording, found: Estimate, settings: Settings) -> Recording:
    corrections = {name: own.correction for name, own in found.cameras.items()}
    offsets, read = offsets_of(found), recording.frames
    if any(offsets.values()) and recording.retimed:
        read = with_depth(recording.retimed(offsets), settings.recording).frames
    elif any(offsets.values()):
        read = lambda: _retimed(recording.frames(), offsets, recording.start)  # noqa: E731
    return replace(
        recording,
        cameras=tuple(own.corrected for own in found.cameras.values()),
        frames=lambda: _with_cameras(read(), corrections),
        site=replace(recording.site, backgrounds=lambda: _with_cameras(recording.site.backgrounds(), corrections)),
        calibrated=True,
    )


def write_geometry(path: Path, recording: Recording, offsets: Mapping[str, float]) -> None:
    """`offsets` are added to those of the recording's calibration, whose frame rate is carried over too."""
    names, given = [camera.name for camera in recording.cameras], recording.calibration
    before = {name: own.time_offset for name, own in given.match(names).items()} if given else {}
    total = {name: offsets.get(name, 0.0) + before.get(name, 0.0) for name in names}
    write_calibration(path, recording.cameras, total, given.fps if given else None, moving=recording.moving)


def _with_cameras(frames: Iterable[Frame], corrections: Mapping[str, Correction]) -> Iterator[Frame]:
    return (with_camera(frame, corrections[frame.camera.name].applied(frame.camera)) for frame in frames)


def retimed_frame(frame: Frame, offset: float) -> Frame:
    depth = frame.depth and replace(frame.depth, stamp=frame.depth.stamp - offset)
    return replace(frame, stamp=frame.stamp - offset, depth=depth)


def _retimed(frames: Iterable[Frame], offsets: Mapping[str, float], start: float) -> Iterator[Frame]:
    """For a recording that is one stream: frames wait until no earlier one can come."""
    waiting: list[tuple[float, int, Frame]] = []
    numbers, longest = count(), max(offsets.values())
    for frame in frames:
        if (own := retimed_frame(frame, offsets[frame.camera.name])).stamp >= start:
            heapq.heappush(waiting, (own.stamp, next(numbers), own))
        while waiting and waiting[0][0] <= frame.stamp - longest:
            yield heapq.heappop(waiting)[2]
    yield from (frame for _, _, frame in sorted(waiting, key=lambda entry: entry[:2]))
