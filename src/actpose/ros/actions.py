"""Stages 2 and 4 as nodes."""

from typing import Any

from actpose_ros.msg import ActionArray, Observations, SkeletonArray
from visualization_msgs.msg import MarkerArray

from actpose.actions.stages import Actions2D, Actions3D
from actpose.cameras.synchronizer import Group
from actpose.formats.ros.markers import Markers
from actpose.formats.ros.messages import actions_message
from actpose.ros.diagnostics import Status
from actpose.ros.links import DEPTH, Input
from actpose.ros.node import StageNode
from actpose.ros.wire import build, read_observations, read_people
from actpose.settings import Settings


class _ActionNode(StageNode):
    _stage: Any
    _input: Input

    def __init__(self, name: str, topic: str, defaults: Settings | None) -> None:
        super().__init__(name, defaults)
        self._publisher = self.create_publisher(ActionArray, topic, DEPTH)

    def restart(self) -> None:
        self._stage.reset()

    def withdraw(self) -> None:
        self._publisher.publish(ActionArray(header=self.header))

    def statuses(self) -> list[Status]:
        return self._input.statuses()


class Action2DNode(_ActionNode):
    def __init__(self, defaults: Settings | None = None) -> None:
        super().__init__("action_2d", "actions_2d", defaults)

    def prepare(self) -> None:
        self._stage = Actions2D(self.warm_model(), self.settings)

    def connect(self) -> None:
        self._input = Input(self, Observations, "observations", "camera_sync")

    def step(self, group: Group) -> None:
        self.header, observations = read_observations(group)
        self._publisher.publish(actions_message(build, self.header, self._stage.step(observations)))


class Action3DNode(_ActionNode):
    def __init__(self, defaults: Settings | None = None) -> None:
        super().__init__("action_3d", "actions", defaults)
        self._markers = Markers(build)
        self._marker_publisher = self.create_publisher(MarkerArray, "markers", DEPTH)

    def prepare(self) -> None:
        self._stage = Actions3D(self.warm_model(), self.settings)

    def connect(self) -> None:
        self._input = Input(self, SkeletonArray, "skeletons", "pose_estimator")

    def step(self, group: Group) -> None:
        message = group.entries[0].item
        self.header, people = message.header, read_people(message)
        actions = self._stage.step(people)
        self._publisher.publish(actions_message(build, self.header, actions))
        if self._marker_publisher.get_subscription_count():
            labels = self._markers.labels(self.header, people, actions)
            self._marker_publisher.publish(self._markers.message(self.header, labels))

    def withdraw(self) -> None:
        super().withdraw()
        self._marker_publisher.publish(self._markers.message(self.header, []))
