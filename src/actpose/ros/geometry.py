"""The estimate of the cameras' geometry in `camera_sync`: its floor, its clocks and its TF frame."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from actpose.calibration.live import LiveGeometry
from actpose.cameras.camera import Camera
from actpose.cameras.synchronizer import Synchronizer
from actpose.formats.depth import with_camera
from actpose.formats.ros.messages import tf_message
from actpose.formats.space import rigid
from actpose.records import FrameSet
from actpose.ros.bodies import TF_QUEUE_DEPTH
from actpose.ros.camera_model import CameraModel
from actpose.ros.conversions import LATCHED, build
from actpose.ros.diagnostics import OK, WARN, Status
from actpose.ros.floor import FrameChange, floor_message
from actpose.ros.node import StageNode
from actpose.ros.tf_listener import TfListener

OWN_WORLD = "actpose_world"
"""The world frame where no camera's pose is given. It is not `world`, which may be in TF already."""
_FLOOR_STEP = 0.005
"""Metres by which the robot's footprint must rise or sink to move the floor."""


class CameraGeometry:
    def __init__(
        self, node: StageNode, models: Sequence[CameraModel], tf: TfListener, synchronizer: Synchronizer
    ) -> None:
        self._node, self._tf, self._synchronizer = node, tf, synchronizer
        self._models = {model.plan.name: model for model in models}
        self.estimate = LiveGeometry(list(self._models), node.settings)
        self.to_world = FrameChange()
        """From the stages' frame, which has the floor at z = 0."""
        self._leads = dict.fromkeys(self._models, 0.0)
        """Seconds by which each camera's stamps are ahead, judged by when its images arrive."""
        self._floor_height, self._lowered = 0.0, FrameChange()
        self._published: tuple = ()
        self._floor = node.create_publisher(PoseStamped, "floor", LATCHED)
        self._broadcaster = node.create_publisher(TFMessage, "/tf", TF_QUEUE_DEPTH)

    @property
    def world(self) -> str:
        return self._tf.world or OWN_WORLD

    def close(self) -> None:
        self.estimate.close()
        self._node.destroy_publisher(self._floor)
        self._node.destroy_publisher(self._broadcaster)

    def corrected(self, frames: FrameSet, header: Header) -> FrameSet:
        """With the cameras as they are estimated, in the stages' frame."""
        for name, model in self._models.items():
            self.estimate.declare(name, has_lens=not model.guesses_lens, has_pose=not model.guesses_pose)
        self._follow_footprint(frames)
        lowered = tuple(with_camera(frame, self._lowered.camera(frame.camera)) for frame in frames.frames)
        frames = self.estimate.corrected(replace(frames, frames=lowered))
        if (state := (self.estimate.revision, self._floor_height, self.world)) != self._published:
            self._published = state
            self._publish_floor(header)
            self._set_clocks()
        for frame in frames.frames:
            if self.world == OWN_WORLD and frame.camera.name == next(iter(self._models)):
                self._broadcast_world(header, frame.camera)
        return frames

    def mend_clocks(self) -> None:
        """Take in a camera that is left out for a steady lead. The people then show what was lag, and not its clock."""
        settings = self._node.settings.cameras
        for name, source in self._synchronizer.sources.items():
            if settings.correct and (lead := source.steady_lead) and abs(lead) > settings.max_wait:
                total = self._leads[name] + lead
                self._leads[name] = total if abs(total) > settings.max_wait else 0.0
                self._node.get_logger().info(f"camera {name}: its clock is taken to be {self._leads[name]:+.2f} s off")
                self._set_clocks()

    def status(self, name: str) -> Status:
        is_well, message, figures = self.estimate.status(name)
        figures["offset_s"] = self._synchronizer.offsets[name]
        lens = "estimated" if self._models[name].guesses_lens else "given"
        pose = "estimated" if self._models[name].guesses_pose else "given"
        values = {"world": self.world, "lens": lens, "pose": pose, **figures}
        return Status(f"geometry {name}", OK if is_well else WARN, message, values)

    def _follow_footprint(self, frames: FrameSet) -> None:
        heights = [self._models[frame.camera.name].floor_height for frame in frames.frames]
        height = next((height for height in heights if height), 0.0 if heights else self._floor_height)
        if abs(height - self._floor_height) > _FLOOR_STEP:
            self._floor_height = height
            self._lowered = FrameChange.of(rigid(np.eye(3), np.array([0, 0, -height])))

    def _publish_floor(self, header: Header) -> None:
        raised = rigid(np.eye(3), np.array([0, 0, self._floor_height]))
        self.to_world = FrameChange.of(raised @ np.linalg.inv(self.estimate.world))
        self._floor.publish(floor_message(header, self.to_world))

    def _broadcast_world(self, header: Header, camera: Camera) -> None:
        """It hangs below the camera, since a driver's frame may have a parent already. The camera may turn."""
        if frame := self._models[camera.name].frame:
            pose = np.linalg.inv(self.to_world.camera(camera).world_from_camera)
            parent = Header(stamp=header.stamp, frame_id=frame)
            self._broadcaster.publish(tf_message(build, parent, {OWN_WORLD: pose}))

    def _set_clocks(self) -> None:
        found = self.estimate.offsets
        offsets = {name: model.plan.offset + self._leads[name] + found[name] for name, model in self._models.items()}
        lags = [offsets[name] - self._leads[name] for name in offsets]
        self._synchronizer.set_offsets(offsets, lags)
