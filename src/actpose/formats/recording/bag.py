"""A bag as a recording: its images in the order of their header stamps, each with its camera's pose from TF."""

import functools
import itertools
import logging
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from actpose.cameras.camera import Camera
from actpose.errors import InputError
from actpose.formats.calibration import Calibration
from actpose.formats.images import picture_of, stamp_of
from actpose.formats.names import listed
from actpose.formats.recording.bag_cameras import BagCamera, find_cameras, image_topics
from actpose.formats.recording.bag_file import TF, BagFile
from actpose.formats.recording.base import Recording
from actpose.formats.recording.rig import span
from actpose.formats.trajectory import HOLD
from actpose.formats.transforms import USUAL_WORLDS, NotAtStamp, NotConnected, TransformTree
from actpose.records import Frame
from actpose.settings import Settings

logger = logging.getLogger(__name__)

_PATIENCE = 1.0
"""Seconds of recording for which an image waits for its pose, and for earlier images of other cameras."""
_TF_LEAD = 10.0
"""Seconds around an image in which the links that it needs must appear on /tf."""
_LOWEST_CAMERA = 0.05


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
    topics = image_topics(bag)
    replay = _Replay(bag, find_cameras(bag, topics, names, calibration, settings), settings)
    return Recording(
        replay.first_cameras,
        replay.frames,
        start=settings.recording.start,
        duration=span(path, bag.end - replay.first_recorded, settings.recording),
        calibrated=replay.placed,
        moving=replay.moving,
        calibration=calibration,
    )


class _Replay:
    def __init__(self, bag: BagFile, cameras: list[BagCamera], settings: Settings) -> None:
        self._bag, self._settings = bag, settings.recording
        self._cameras = {camera.images.topic: camera for camera in cameras}
        self.first_recorded = min(camera.images.recorded for camera in cameras)
        self._origin = min(camera.images.stamp for camera in cameras)
        self._check_clocks()
        static = [topic for topic in bag.topics(TF) if topic.endswith("tf_static")]
        self._static = [(recorded, message) for _, recorded, message in bag.messages(static)]
        self._static_topics, self._moving_topics = static, [topic for topic in bag.topics(TF) if topic not in static]
        self._world, self.placed, self.moving = "", True, frozenset[str]()
        self._fixed: dict[str, Camera] = {}
        self.first_cameras = self._survey(settings.ros.world_frame)
        self._fixed = {camera.name: camera for camera in self.first_cameras if camera.name not in self.moving}

    def frames(self) -> Iterator[Frame]:
        start, end = self._settings.start, self._settings.end or np.inf
        # The bag's clock may run at another rate than the stamps, as with a simulation. Then nothing can be skipped.
        skips = start > _TF_LEAD and abs(self._origin - self.first_recorded) < _TF_LEAD
        since = self.first_recorded + start - _TF_LEAD if skips else None
        tree = self._static_tree(since or self.first_recorded)
        left_out: Counter[str] = Counter()
        latest = -np.inf
        for image in self._in_stamp_order(tree, since):
            stamp = round(image.stamp - self._origin, 6)
            if stamp >= end:
                break
            if stamp < start:
                continue
            try:
                camera = self._camera(image.camera, tree, image.header_stamp, HOLD)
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
        transforms = self._static_topics + self._moving_topics if self.moving else []
        messages = self._bag.messages([*queues, *transforms], since)
        for topic, now, message in itertools.chain(messages, [("", np.inf, None)]):
            if topic in queues:
                queues[topic].append(_Image(self._cameras[topic], message, stamp_of(message) or now, now))
                if now - queues[topic][0].recorded > _TF_LEAD:
                    raise InputError(f"{self._bag.path}: the stamps of {topic} leap ahead: leave it out with --cameras")
            elif message:
                tree.add(message.transforms, static=topic in self._static_topics)
            while waiting := [queue for queue in queues.values() if queue]:
                queue = min(waiting, key=lambda queue: queue[0].stamp)
                complete = len(waiting) == len(queues) and not self._pose_may_come(queue[0], tree)
                if not complete and now - queue[0].recorded < _PATIENCE + self._spread:
                    break
                yield queue.popleft()

    def _pose_may_come(self, image: _Image, tree: TransformTree) -> bool:
        try:
            self._camera(image.camera, tree, image.header_stamp)
        except (NotAtStamp, NotConnected) as error:
            return isinstance(error, NotConnected) or error.may_come
        return False

    def _camera(self, camera: BagCamera, tree: TransformTree, stamp: float, hold: float = 0.0) -> Camera:
        if camera.name in self._fixed:
            return self._fixed[camera.name]
        frame_pose = np.eye(4) if camera.frame is None else tree.lookup(self._world, camera.frame, stamp, hold)
        return Camera(camera.name, camera.lens, frame_pose @ camera.frame_from_view)

    @functools.cached_property
    def _delays(self) -> dict[str, float]:
        return {own.name: own.images.recorded - own.images.stamp + own.time_offset for own in self._cameras.values()}

    @functools.cached_property
    def _spread(self) -> float:
        return max(self._delays.values()) - min(self._delays.values())

    def _check_clocks(self) -> None:
        if self._spread > _TF_LEAD / 2:
            usual = np.median(list(self._delays.values()))
            odd = max(self._delays, key=lambda name: abs(self._delays[name] - usual))
            raise InputError(
                f"{self._bag.path}: the clock of camera {odd} is {self._spread:.1f} s off the others': give it a "
                "time_offset in a calibration file, or leave it out with --cameras"
            )

    def _static_tree(self, until: float) -> TransformTree:
        """Static links that are first published later count from the start."""
        tree = TransformTree(history=2 * _TF_LEAD)
        for _, message in [*reversed(self._static), *(entry for entry in self._static if entry[0] <= until)]:
            tree.add(message.transforms, static=True)
        return tree

    def _survey(self, world: str) -> tuple[Camera, ...]:
        """Find the world's frame, whether the cameras move, and where they are at first."""
        cameras = list(self._cameras.values())
        frames = [camera.frame for camera in cameras if camera.frame is not None]
        tree = self._static_tree(self.first_recorded)
        last = max(camera.images.recorded for camera in cameras) + _TF_LEAD / 2
        for _, recorded, message in self._bag.messages(
            self._moving_topics if frames else [], self.first_recorded - _TF_LEAD
        ):
            if recorded > last:
                break
            tree.add(message.transforms)
        try:
            self._world = world or self._world_of(tree, frames)
            first = tuple(self._camera(camera, tree, camera.images.stamp, _TF_LEAD) for camera in cameras)
        except (NotConnected, NotAtStamp) as error:
            raise InputError(f"{self._bag.path}: {error}, or give the cameras' places with --calibration") from error
        if len(first) == 1 and frames and not world and first[0].centre[2] < _LOWEST_CAMERA:
            self.placed = False  # TF holds no more than the camera's own frames.
            return (Camera(first[0].name, first[0].lens, np.eye(4)),)
        self.moving = frozenset(own.name for own in cameras if own.frame is not None and self._moves(own.frame, tree))
        return first

    def _moves(self, frame: str, tree: TransformTree) -> bool:
        """A static link counts as moving if it is published again with another pose."""
        last = self._static_tree(np.inf)
        return not tree.is_static(self._world, frame) or not np.allclose(
            tree.lookup(self._world, frame, 0), last.lookup(self._world, frame, 0)
        )

    def _world_of(self, tree: TransformTree, frames: list[str]) -> str:
        """The best of the usual frames that is above all cameras; else the root of their tree."""
        chains = [tree.ancestors(frame) for frame in frames]
        if len({chain[-1] for chain in chains}) > 1:
            roots = listed([f"{chain[0]} in {chain[-1]}" if chain[1:] else chain[0] for chain in chains])
            raise NotConnected(f"TF does not join the cameras' frames ({roots}): choose some with --cameras")
        shared = [name for chain in chains[:1] for name in chain if all(name in other for other in chains)]
        usual = (name for world in USUAL_WORLDS for name in shared if name.rpartition("/")[2] == world)
        return next(usual, shared[-1] if shared else "")
