"""The stages need the floor at z = 0, but the topics are in the user's frame, wherever its floor is.

So `camera_sync` publishes where the floor is, and each node converts what it reads and writes.
"""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose, PoseStamped
from scipy.spatial.transform import Rotation

from actpose.cameras.camera import Camera
from actpose.formats.ros.messages import geometry
from actpose.formats.space import rigid
from actpose.records import Actions, Observations, People, Skeleton
from actpose.ros.conversions import LATCHED, build
from actpose.ros.node import StageNode


@dataclass(frozen=True, eq=False)
class FrameChange:
    """Moves records from one frame to another."""

    matrix: np.ndarray | None = None
    """(4, 4) the new frame from the old; None where they are one."""

    @classmethod
    def of(cls, matrix: np.ndarray) -> "FrameChange":
        return cls(None if np.allclose(matrix, np.eye(4)) else matrix)

    @functools.cached_property
    def back(self) -> "FrameChange":
        return self if self.matrix is None else FrameChange(np.linalg.inv(self.matrix))

    def camera(self, camera: Camera) -> Camera:
        return camera if self.matrix is None else _moved_camera(self, camera)

    def observations(self, observations: Observations) -> Observations:
        views = tuple(replace(view, camera=self.camera(view.camera)) for view in observations.views)
        return replace(observations, views=views)

    def skeleton(self, skeleton: Skeleton) -> Skeleton:
        if self.matrix is None:
            return skeleton
        rotation, translation = self.matrix[:3, :3], self.matrix[:3, 3]
        return replace(
            skeleton,
            positions=skeleton.positions @ rotation.T + translation,
            velocities=skeleton.velocities @ rotation.T,
            orientations=(Rotation.from_matrix(rotation) * Rotation.from_quat(skeleton.orientations)).as_quat(),
            covariance=rotation @ skeleton.covariance @ rotation.T,
        )

    def people(self, people: People) -> People:
        return replace(people, skeletons=tuple(map(self.skeleton, people.skeletons)))

    def actions(self, actions: Actions) -> Actions:
        if self.matrix is None:
            return actions
        rotation, translation = self.matrix[:3, :3], self.matrix[:3, 3]
        rays = (
            replace(ray, origin=rotation @ ray.origin + translation, direction=rotation @ ray.direction)
            for ray in actions.rays
        )
        return replace(actions, rays=tuple(rays))


@functools.lru_cache(maxsize=256)
def _moved_camera(change: FrameChange, camera: Camera) -> Camera:
    """Cached, since the stages expect a fixed camera to be the same object in every frame."""
    return replace(camera, world_from_camera=change.matrix @ camera.world_from_camera)


def floor_message(header: Any, to_world: FrameChange) -> PoseStamped:
    matrix = np.eye(4) if to_world.matrix is None else to_world.matrix
    position = geometry(build, "Point", matrix[:3, 3].tolist())
    orientation = geometry(build, "Quaternion", Rotation.from_matrix(matrix[:3, :3]).as_quat().tolist())
    return PoseStamped(header=header, pose=Pose(position=position, orientation=orientation))


class FloorListener:
    """Until it hears otherwise, a frame has its floor at z = 0."""

    def __init__(self, node: StageNode) -> None:
        self._frame, self._to_world = "", FrameChange()
        node.listen(PoseStamped, "floor", self._receive, LATCHED)

    def to_world(self, frame: str) -> FrameChange:
        return self._to_world if frame == self._frame else FrameChange()

    def _receive(self, message: PoseStamped) -> None:
        position, turn = message.pose.position, message.pose.orientation
        values = np.array([position.x, position.y, position.z, turn.x, turn.y, turn.z, turn.w])
        if np.isfinite(values).all() and values[3:].any():
            self._frame = message.header.frame_id
            self._to_world = FrameChange.of(rigid(Rotation.from_quat(values[3:]).as_matrix(), values[:3]))
