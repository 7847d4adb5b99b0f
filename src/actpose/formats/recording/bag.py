"""A bag as a recording: its images in the order of their header stamps, each with its camera's pose from TF."""

import itertools
import logging
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from actpose.errors import InputError
from actpose.formats.calibration import Calibration
from actpose.formats.recording.bag_cameras import BagCamera, find_cameras, image_topics
from actpose.formats.recording.bag_file import TF, BagFile
from actpose.formats.recording.bag_poses import TF_LEAD, BagPoses
from actpose.formats.recording.base import Recording
from actpose.formats.recording.rig import span
from actpose.formats.ros.images import picture_of, stamp_of
from actpose.formats.ros.transforms import NotAtStamp, NotConnected, TransformTree
from actpose.formats.trajectory import HOLD
from actpose.records import Frame
from actpose.settings import Settings
from actpose.settings.recording import RecordingSettings

logger = logging.getLogger(__name__)

_PATIENCE = 1.0
"""Seconds of recording for which an image waits for its pose, and for earlier images of other cameras."""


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
    replay = _Replay(bag, cameras, poses, settings.recording)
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
    def __init__(self, bag: BagFile, cameras: list[BagCamera], poses: BagPoses, settings: RecordingSettings) -> None:
        self._bag, self._poses, self._settings = bag, poses, settings
        self._cameras = {camera.images.topic: camera for camera in cameras}
        self.first_recorded = min(camera.images.recorded for camera in cameras)
        self._origin = min(camera.images.stamp for camera in cameras)
        self._patience = _PATIENCE + _clock_spread(bag, cameras)

    def frames(self) -> Iterator[Frame]:
        start, end = self._settings.start, self._settings.end or np.inf
        # The bag's clock may run at another rate than the stamps, as with a simulation. Then nothing can be skipped.
        skips = start > TF_LEAD and abs(self._origin - self.first_recorded) < TF_LEAD
        since = self.first_recorded + start - TF_LEAD if skips else None
        tree = self._poses.static_tree(since or self.first_recorded)
        left_out: Counter[str] = Counter()
        latest = -np.inf
        for image in self._in_stamp_order(tree, since):
            stamp = round(image.stamp - self._origin, 6)
            if stamp >= end:
                break
            if stamp < start:
                continue
            try:
                camera = self._poses.camera(image.camera, tree, image.header_stamp, HOLD)
            except (NotAtStamp, NotConnected):
                left_out["TF has no pose for them"] += 1
                continue
            if stamp < latest:
                left_out["their stamps go back"] += 1
                continue
            latest = stamp
            source = f"{self._bag.path}: {image.camera.images.topic} at {stamp:.2f} s"
            yield Frame(camera, stamp, picture_of(image.message, source, camera.lens.size))
        for reason, count in left_out.items():
            logger.warning("%s: %d images were left out, because %s", self._bag.path, count, reason)

    def _in_stamp_order(self, tree: TransformTree, since: float | None) -> Iterator[_Image]:
        """Feeds the tree on the way. Holds about one image a camera, and more only while one of them is silent."""
        queues: dict[str, deque[_Image]] = {topic: deque() for topic in self._cameras}
        transforms = self._bag.topics(TF) if self._poses.moving else []
        messages = self._bag.messages([*queues, *transforms], since)
        for topic, now, message in itertools.chain(messages, [("", np.inf, None)]):
            if topic in queues:
                queues[topic].append(_Image(self._cameras[topic], message, stamp_of(message) or now, now))
                if now - queues[topic][0].recorded > TF_LEAD:
                    raise InputError(f"{self._bag.path}: the stamps of {topic} leap ahead: leave it out with --cameras")
            elif message:
                tree.add(message.transforms, static=topic in self._poses.static_topics)
            while waiting := [queue for queue in queues.values() if queue]:
                queue = min(waiting, key=lambda queue: queue[0].stamp)
                complete = len(waiting) == len(queues) and not self._pose_may_come(queue[0], tree)
                if not complete and now - queue[0].recorded < self._patience:
                    break
                yield queue.popleft()

    def _pose_may_come(self, image: _Image, tree: TransformTree) -> bool:
        try:
            self._poses.camera(image.camera, tree, image.header_stamp)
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
