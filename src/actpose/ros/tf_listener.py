"""Where the cameras are, according to TF."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any

import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from tf2_msgs.msg import TFMessage

from actpose.cameras.synchronizer import REWIND
from actpose.formats.recording.bag_poses import floor_height
from actpose.formats.ros.images import stamp_of
from actpose.formats.ros.transforms import USUAL_WORLDS, NotConnected, TransformTree, plain_frame, usual_world
from actpose.ros.node import StageNode
from actpose.ros.rig import CameraPlan

_QUEUE_DEPTH = 100
_LOWEST_CAMERA = 0.05
"""Metres. A root that is no lower than its camera is the frame of the camera's own housing."""


class TfListener:
    def __init__(self, node: StageNode, plans: Sequence[CameraPlan], on_change: Callable[[], None]) -> None:
        from_file = [plan.pose is not None for plan in plans]
        self.world = node.settings.ros.world_frame or ("world" if any(from_file) else "")
        """It is empty for as long as TF has placed no camera."""
        self.is_chosen = bool(self.world)
        """Whether the world is the user's choice or has a usual name, so that no better one can turn up."""
        self.is_demanded = bool(node.settings.ros.world_frame)
        """Whether the user has named the world, so that a camera which TF does not place in it is a fault."""
        self._on_change = on_change
        self._tree = TransformTree()
        self._frames: dict[str, str] = {}
        self._also_needed: set[str] = set()
        self._latest: dict[str, float] = {}
        self._node = node
        self._moving: Any = None
        if not all(from_file):
            self._listen_to_moving()
        # Twice, since a bag that lacks QoS metadata does not latch it.
        for durability in (DurabilityPolicy.TRANSIENT_LOCAL, DurabilityPolicy.VOLATILE):
            node.listen(
                TFMessage, "/tf_static", self._receive_static, QoSProfile(depth=_QUEUE_DEPTH, durability=durability)
            )

    def claim(self, frame: str, camera: str) -> bool:
        """Follow this frame for that camera. Tells whether another has it too, as in some stereo pairs."""
        self._frames[camera] = frame
        return list(self._frames.values()).count(frame) > 1

    def lookup(self, frame: str, stamp: float, hold: float, is_patient: bool) -> np.ndarray:
        """(4, 4) world from frame. Once patience has run out, the root of a robot that has no odometry will do."""
        if not self.is_chosen:
            above = self._tree.ancestors(frame)
            if usual := usual_world(above):
                self.world, self.is_chosen = usual, True
            elif not (self.world or is_patient) and self._stands_on(above[-1], frame):
                self.world = above[-1]
            if not self.world:
                raise NotConnected(
                    f"TF puts frame '{frame}' under none of {', '.join(USUAL_WORLDS)} (it leads to '{above[-1]}'): "
                    "publish its pose, set ros.world_frame, or give a calibration file"
                )
        return self._tree.lookup(self.world, frame, stamp, hold)

    def floor_height(self, frame: str, stamp: float) -> float:
        """The z of the footprint of the robot that carries the frame. It changes slowly, so any pose will do."""
        bases = (name for name in self._tree.ancestors(frame) if name.endswith("base_link"))
        self._also_needed |= {name.removesuffix("link") + "footprint" for name in bases}
        return floor_height(self._tree, self.world, frame, stamp, np.inf)

    def _stands_on(self, root: str, frame: str) -> bool:
        return self._tree.lookup(root, frame, 0.0, np.inf)[2, 3] >= _LOWEST_CAMERA

    def between(self, colour_frame: str, depth_frame: str) -> np.ndarray:
        """(4, 4) the colour frame from the depth frame, which is fixed to it."""
        self._listen_to_moving()
        self._also_needed.add(plain_frame(depth_frame))
        return self._tree.lookup(colour_frame, depth_frame, 0.0, np.inf)

    def _listen_to_moving(self) -> None:
        if self._moving is None:
            self._moving = self._node.listen(TFMessage, "/tf", self._receive_moving, _QUEUE_DEPTH, raw=True)

    def _receive_static(self, message: Any) -> None:
        self._tree.add(message.transforms, static=True)
        self._on_change()

    def _receive_moving(self, first: bytes) -> None:
        """Reads all that waits. The executor takes one message a round, so a busy node would fall behind on TF."""
        with self._moving.handle:
            waiting = takewhile(bool, (self._moving.handle.take_message(TFMessage, True) for _ in range(_QUEUE_DEPTH)))
            batch = [first, *(data for data, _ in waiting)]
        needed = self._links_needed()
        for data in batch:
            # Most of /tf is about arms, wheels and our own skeletons, and is not worth decoding.
            if any(name.encode() in data for name in needed):
                self._add_moving(deserialize_message(data, TFMessage).transforms, needed)
        self._on_change()

    def _add_moving(self, transforms: list[Any], needed: set[str]) -> None:
        for transform in transforms:
            child, stamp = plain_frame(transform.child_frame_id), stamp_of(transform)
            if child in needed:
                if stamp < self._latest.get(child, stamp) - REWIND:
                    self._tree.clear_moving()
                    self._latest.clear()
                self._latest[child] = stamp
        self._tree.add(transforms)

    def _links_needed(self) -> set[str]:
        """The frames that lie between a camera and the world, as far as is known."""
        above_world = set(self._tree.ancestors(self.world)) if self.is_chosen else set()
        frames = {*self._frames.values(), *self._also_needed}
        return {name for frame in frames for name in above_world ^ set(self._tree.ancestors(frame))}
