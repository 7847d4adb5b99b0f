"""A bag as a recording: its images in the order of their header stamps, each with its camera's pose from TF."""

import functools
import itertools
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from actpose.cameras.camera import Camera
from actpose.errors import InputError
from actpose.formats.calibration import Calibration
from actpose.formats.depth import DepthQueue, lazy_depth
from actpose.formats.recording.bag_cameras import BagCamera, find_cameras, image_topics
from actpose.formats.recording.bag_depth import find_depth
from actpose.formats.recording.bag_file import TF, BagFile
from actpose.formats.recording.bag_poses import TF_LEAD, BagPoses
from actpose.formats.recording.base import Recording
from actpose.formats.recording.rig import span
from actpose.formats.ros.depth import content_of, metres_of
from actpose.formats.ros.images import checked_picture, stamp_of
from actpose.formats.ros.transforms import NotAtStamp, NotConnected, TransformTree
from actpose.formats.trajectory import HOLD
from actpose.records import Frame
from actpose.settings import Settings

_PATIENCE = 1.0
"""Seconds of recording for which an image waits for its pose, and for earlier images of other cameras."""
_MOST_DEPTHS = 128
"""Depth images that a camera keeps: those of `_PATIENCE` at 90 Hz, and some."""
_DepthQueues = dict[str, DepthQueue[Any]]


@dataclass(frozen=True, eq=False)
class _Image:
    camera: BagCamera
    message: Any
    header_stamp: float
    recorded: float

    @property
    def stamp(self) -> float:
        return self.header_stamp - self.camera.time_offset


def open_bag(
    path: Path, parts: list[Path], settings: Settings, calibration: Calibration | None, names: list[str] | None
) -> Recording:
    bag = BagFile(path, parts)
    cameras = find_cameras(bag, image_topics(bag), names, calibration, settings)
    poses = BagPoses(bag, cameras, settings.ros.world_frame)
    replay = _Replay(bag, cameras, poses, settings)
    return Recording(
        poses.first_cameras,
        replay.frames,
        start=settings.recording.start,
        duration=span(path, bag.end - replay.first_recorded, settings.recording),
        calibrated=poses.placed,
        moving=poses.moving,
        calibration=calibration,
    )


class _Replay:
    def __init__(self, bag: BagFile, cameras: list[BagCamera], poses: BagPoses, settings: Settings) -> None:
        self._bag, self._poses, self._settings = bag, poses, settings.recording
        self._cameras = {camera.images.topic: camera for camera in cameras}
        self._depths = find_depth(bag, cameras, settings.recording)
        given = settings.cameras.offset_of([camera.name for camera in cameras])
        self._offsets = {camera.name: camera.time_offset + given.get(camera.name, 0.0) for camera in cameras}
        """Seconds by which each camera's stamps are ahead of TF's."""
        self.first_recorded = min(camera.images.recorded for camera in cameras)
        self._origin = min(camera.images.stamp for camera in cameras)
        self._patience = _PATIENCE + _clock_spread(bag, cameras)

    def frames(self) -> Iterator[Frame]:
        start, end = self._settings.start, self._settings.end or np.inf
        # The bag's clock may run at another rate than the stamps, as with a simulation. Then nothing can be skipped.
        skips = start > TF_LEAD and abs(self._origin - self.first_recorded) < TF_LEAD
        since = self.first_recorded + start - TF_LEAD if skips else None
        tree = self._poses.static_tree(since or self.first_recorded)
        depths: _DepthQueues = {depth.topic: DepthQueue(_MOST_DEPTHS) for depth in self._depths.values()}
        latest = -np.inf
        self._bag.faults.begin()
        for image in self._in_stamp_order(tree, depths, since):
            stamp = round(image.stamp - self._origin, 6)
            if stamp >= end:
                break
            if stamp >= start and (frame := self._frame(image, stamp, latest, tree)):
                latest = stamp
                yield self._with_depth(frame, image, tree, depths)
        self._bag.faults.end()

    def _frame(self, image: _Image, stamp: float, latest: float, tree: TransformTree) -> Frame | None:
        source = f"{self._bag.path}: {image.camera.images.topic}"
        try:
            if stamp < latest:
                raise InputError(f"{source} has stamps that go back")
            camera = self._camera(image.camera, tree, image.header_stamp, HOLD)
            return Frame(camera, stamp, checked_picture(image.message, source, camera.lens.size, self._bag.faults.add))
        except (NotAtStamp, NotConnected):
            self._bag.faults.add(f"{source} has stamps for which TF has no pose")
        except InputError as error:
            self._bag.faults.add(error)
        return None

    def _with_depth(self, frame: Frame, image: _Image, tree: TransformTree, depths: _DepthQueues) -> Frame:
        if not (stream := self._depths.get(image.camera.name)):
            return frame
        queue, source = depths[stream.topic], f"{self._bag.path}: {stream.topic}"
        queue.forget_before(image.header_stamp)
        if not (found := queue.nearest(image.header_stamp)):
            self._bag.faults.add(f"{source} {queue.why_none()}")
            return frame
        header_stamp, message = found
        colour = frame.camera
        with suppress(NotAtStamp):  # A robot has moved on a little between the two images.
            colour = self._camera(image.camera, tree, header_stamp, HOLD)
        decode = functools.partial(metres_of, message, source, stream.camera.lens.size, self._settings.depth_unit)
        stamp = frame.stamp + header_stamp - image.header_stamp
        return replace(frame, depth=lazy_depth(stream.camera.beside(colour), stamp, decode, self._bag.faults.add))

    def _camera(self, camera: BagCamera, tree: TransformTree, header_stamp: float, hold: float = 0.0) -> Camera:
        return self._poses.camera(camera, tree, header_stamp - self._offsets[camera.name], hold)

    def _in_stamp_order(self, tree: TransformTree, depths: _DepthQueues, since: float | None) -> Iterator[_Image]:
        """Fills `tree` and `depths` on the way. Holds about one image a camera, and more only while one is silent."""
        queues: dict[str, deque[_Image]] = {topic: deque() for topic in self._cameras}
        transforms = self._bag.topics(TF) if self._poses.moving else []
        messages = self._bag.messages([*queues, *depths, *transforms], since)
        for topic, now, message in itertools.chain(messages, [("", np.inf, None)]):
            if topic in queues:
                queues[topic].append(_Image(self._cameras[topic], message, stamp_of(message) or now, now))
                if now - queues[topic][0].recorded > TF_LEAD:
                    raise InputError(f"{self._bag.path}: the stamps of {topic} leap ahead: leave it out with --cameras")
            elif topic in depths and message:
                depths[topic].add(stamp_of(message) or now, content_of(message), message)
            elif message:
                tree.add(message.transforms, static=topic in self._poses.static_topics)
            while waiting := [queue for queue in queues.values() if queue]:
                queue = min(waiting, key=lambda queue: queue[0].stamp)
                complete = len(waiting) == len(queues) and not self._more_may_come(queue[0], tree, depths)
                if not complete and now - queue[0].recorded < self._patience:
                    break
                yield queue.popleft()

    def _more_may_come(self, image: _Image, tree: TransformTree, depths: _DepthQueues) -> bool:
        """Its pose, or a depth image that is nearer in time."""
        stream = self._depths.get(image.camera.name)
        if stream and depths[stream.topic].latest < image.header_stamp:
            return True
        try:
            self._camera(image.camera, tree, image.header_stamp)
        except (NotAtStamp, NotConnected) as error:
            return isinstance(error, NotConnected) or error.may_come
        return False


def _clock_spread(bag: BagFile, cameras: list[BagCamera]) -> float:
    """Seconds by which images of one instant are recorded apart."""
    delays = {own.name: own.images.recorded - own.images.stamp + own.time_offset for own in cameras}
    spread = max(delays.values()) - min(delays.values())
    if spread > TF_LEAD / 2:
        usual = np.median(list(delays.values()))
        odd = max(delays, key=lambda name: abs(delays[name] - usual))
        raise InputError(
            f"{bag.path}: the clock of camera {odd} is {spread:.1f} s off the others': give it a time_offset in a "
            "calibration file, or leave it out with --cameras"
        )
    return spread
