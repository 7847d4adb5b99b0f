"""Where a bag's cameras are, from its TF."""

import itertools
from contextlib import suppress
from typing import Any

import numpy as np

from actpose.cameras.camera import Camera
from actpose.errors import InputError
from actpose.formats.names import listed
from actpose.formats.recording.bag_cameras import BagCamera
from actpose.formats.recording.bag_file import TF, BagFile
from actpose.formats.ros.transforms import NotAtStamp, NotConnected, TransformTree, usual_world

TF_LEAD = 10.0
"""Seconds around an image in which the links that it needs must appear on /tf."""
_LOWEST_CAMERA = 0.05


class BagPoses:
    """Looks at the bag's start to find the world's frame, which cameras move, and where all are at first."""

    def __init__(self, bag: BagFile, cameras: list[BagCamera], world: str) -> None:
        self.static_topics = [topic for topic in bag.topics(TF) if topic.endswith("tf_static")]
        self._static: list[tuple[float, Any]] = [entry[1:] for entry in bag.messages(self.static_topics)]
        self._fixed: dict[str, Camera] = {}
        frames = {camera.name: camera.frame for camera in cameras if camera.frame is not None}
        tree = self._first_tree(bag, [camera.images.recorded for camera in cameras]) if frames else TransformTree()
        roots = {tree.ancestors(frame)[-1] for frame in frames.values()}
        self.placed = bool(world) or not len(roots) == len(cameras) > 1
        self.moving: frozenset[str] = frozenset()
        if self.placed:
            try:
                self._world = world or _world_of(tree, list(frames.values()))
                self.first_cameras = tuple(self.camera(own, tree, own.images.stamp, TF_LEAD) for own in cameras)
            except (NotConnected, NotAtStamp) as error:
                raise InputError(f"{bag.path}: {error}, or give the cameras' places with --calibration") from error
            self.moving = frozenset(name for name, frame in frames.items() if self._moves(frame, tree))
            first, *others = self.first_cameras
            # A driver alone publishes no more than the camera's own frames.
            self.placed = bool(others or world or self.moving or not frames or first.centre[2] >= _LOWEST_CAMERA)
        if not self.placed:
            self.first_cameras = tuple(Camera(own.name, own.lens, np.eye(4)) for own in cameras)
        self._fixed = {camera.name: camera for camera in self.first_cameras if camera.name not in self.moving}

    def camera(self, camera: BagCamera, tree: TransformTree, stamp: float, hold: float = 0.0) -> Camera:
        if camera.name in self._fixed:
            return self._fixed[camera.name]
        frame_pose = np.eye(4) if camera.frame is None else tree.lookup(self._world, camera.frame, stamp, hold)
        if camera.frame is not None:
            frame_pose[2, 3] -= floor_height(tree, self._world, camera.frame, stamp, hold)
        return Camera(camera.name, camera.lens, frame_pose @ camera.frame_from_view)

    def static_tree(self, until: float) -> TransformTree:
        """Static links that are first published later count from the start."""
        tree = TransformTree(history=2 * TF_LEAD)
        for _, message in [*reversed(self._static), *(entry for entry in self._static if entry[0] <= until)]:
            tree.add(message.transforms, static=True)
        return tree

    def _first_tree(self, bag: BagFile, first_images: list[float]) -> TransformTree:
        tree = self.static_tree(min(first_images))
        messages = bag.messages(set(bag.topics(TF)) - set(self.static_topics), min(first_images) - TF_LEAD)
        for _, _, message in itertools.takewhile(lambda entry: entry[1] < max(first_images) + TF_LEAD / 2, messages):
            tree.add(message.transforms)
        return tree

    def _moves(self, frame: str, tree: TransformTree) -> bool:
        """A static link counts as moving if it is published again with another pose."""
        if not tree.is_static(self._world, frame):
            return True
        first, last = (own.lookup(self._world, frame, 0) for own in (tree, self.static_tree(np.inf)))
        return not np.allclose(first, last)


def floor_height(tree: TransformTree, world: str, frame: str, stamp: float, hold: float = 0.0) -> float:
    """The z in `world` of the footprint (REP 120) of the robot that carries `frame`; 0 if it has none."""
    for link in tree.ancestors(frame):
        prefix, _, name = link.rpartition("/")
        if name in ("base_link", "base_footprint"):
            with suppress(NotConnected):
                return float(tree.lookup(world, f"{prefix}/base_footprint".lstrip("/"), stamp, hold)[2, 3])
    return 0.0


def _world_of(tree: TransformTree, frames: list[str]) -> str:
    """The best of the usual frames that is above all cameras; else the root of their tree."""
    chains = [tree.ancestors(frame) for frame in frames]
    if len({chain[-1] for chain in chains}) > 1:
        roots = listed([f"{chain[0]} in {chain[-1]}" if chain[1:] else chain[0] for chain in chains])
        raise NotConnected(f"TF does not join the cameras' frames ({roots}): choose some with --cameras")
    shared = [name for chain in chains[:1] for name in chain if all(name in other for other in chains)]
    return usual_world(shared) or (shared[-1] if shared else "")
