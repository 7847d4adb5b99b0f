"""Stage 3 as a node."""

import time

from actpose_ros.msg import ActionArray, Observations, SkeletonArray, TrackArray
from visualization_msgs.msg import MarkerArray

from actpose.cameras.camera import Camera
from actpose.cameras.synchronizer import Group
from actpose.formats.ros.humans import BodyNames
from actpose.formats.ros.markers import Markers
from actpose.formats.ros.messages import skeletons_message
from actpose.formats.ros.people import FormerIds, tracks_message
from actpose.pose.estimator import PoseEstimator
from actpose.records import People
from actpose.ros.bodies import HAS_HRI, BodyPublisher
from actpose.ros.conversions import build, read_actions, read_observations
from actpose.ros.diagnostics import WARN, Status
from actpose.ros.floor import FloorListener
from actpose.ros.node import StageNode
from actpose.ros.topics import QUEUE_DEPTH, Feedback, Input
from actpose.settings import Settings

_CAMERA_MARKER_SECONDS = 0.3
_IDS_A_SECOND = 10
"""More than are ever handed out. So a node that starts from the clock is beyond the ids of any that ran before."""
_ID_RANGE = 10**8
"""115 days of those. It keeps ids short, and leaves room in an int32 for a long run."""


class PoseEstimatorNode(StageNode):
    def __init__(self, defaults: Settings | None = None) -> None:
        super().__init__("pose_estimator", defaults)
        self._publisher = self.create_publisher(SkeletonArray, "skeletons", QUEUE_DEPTH)
        self._tracks = self.create_publisher(TrackArray, "tracks", QUEUE_DEPTH)
        self._former_ids = FormerIds()
        self._marker_publisher = self.create_publisher(MarkerArray, "markers", QUEUE_DEPTH)
        self._bodies, self._names = BodyPublisher(self), BodyNames()
        self._skeleton_markers, self._camera_markers = Markers(build), Markers(build)
        self._cameras: dict[str, Camera] = {}
        self._cameras_shown_at = 0.0

    def prepare(self) -> None:
        model = self.warm_model()
        self._estimator = PoseEstimator(model, self.settings, first_id=int(time.time() * _IDS_A_SECOND) % _ID_RANGE)
        if not HAS_HRI:
            self.get_logger().info("hri_msgs is not installed, so ROS4HRI's tools will see nobody")

    def connect(self) -> None:
        self._floor = FloorListener(self)
        self._input = Input(self, Observations, "observations", "camera_sync")
        self._beliefs = [Feedback(self, ActionArray, topic) for topic in ("actions_2d", "actions")]

    def step(self, group: Group) -> None:
        header, observations = read_observations(group)
        if self.header is not None and header.frame_id != self.header.frame_id:
            self.get_logger().info(f"the world frame is now {header.frame_id}: starting afresh")
            self.restart()
        self.header = header
        beliefs = [read_actions(message) for each in self._beliefs if (message := each.near(group.stamp))]
        self._cameras |= {view.camera.name: view.camera for view in observations.views}
        to_world = self._floor.to_world(header.frame_id)
        people = self._estimator.step(to_world.back.observations(observations), beliefs)
        self._publish(to_world.people(people))

    def poll(self) -> None:
        super().poll()
        if self.header is not None and self._input.is_silent:
            self._bodies.unlist(self.header)

    def restart(self) -> None:
        self._estimator.reset()
        self._names.assign(())
        self._cameras = {}

    def withdraw(self) -> None:
        self._cameras, self._cameras_shown_at = {}, 0.0
        self._publish(People(0.0))

    def statuses(self) -> list[Status]:
        statuses = self._input.statuses()
        for name, health in self._estimator.view_health.items():
            values = {"error_px": float(health.error_px), "weight": float(health.weight)}
            if health.disagrees:
                cause = f"{health.complaint}, so it counts less: was it moved, or is its clock off?"
                statuses.append(Status(f"camera {name}", WARN, cause, values))
            else:
                statuses.append(Status(f"camera {name}", values=values))
        return statuses

    def _publish(self, people: People) -> None:
        names = self._names.assign([skeleton.person for skeleton in people.skeletons])
        self._tracks.publish(tracks_message(build, self.header, people, self._former_ids.update(people)))
        self._publisher.publish(skeletons_message(build, self.header, people, names))
        self._bodies.publish(self.header, people, names)
        if not self._marker_publisher.get_subscription_count():
            return
        markers = self._skeleton_markers
        array = markers.message(self.header, markers.skeletons(self.header, people))
        if time.monotonic() - self._cameras_shown_at > _CAMERA_MARKER_SECONDS:
            self._cameras_shown_at, markers = time.monotonic(), self._camera_markers
            array.markers += markers.message(self.header, markers.cameras(self.header, self._cameras.values())).markers
        self._marker_publisher.publish(array)
