"""Stages 2 and 4 as nodes."""

from typing import Any

from actpose_ros.msg import ActionArray, Observations, PersonArray, SkeletonArray
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from actpose.actions.stages import Actions2D, Actions3D
from actpose.cameras.synchronizer import Group
from actpose.formats.ros.markers import Markers
from actpose.formats.ros.messages import actions_message
from actpose.formats.ros.people import people_message, ray_transforms, tier_topic, tiers_of
from actpose.records import GESTURE, POSTURE, Actions, People
from actpose.ros.bodies import TF_QUEUE_DEPTH, BodyLabelPublisher
from actpose.ros.conversions import body_names, build, read_observations, read_people
from actpose.ros.diagnostics import Status
from actpose.ros.floor import FloorListener
from actpose.ros.node import StageNode
from actpose.ros.topics import QUEUE_DEPTH, Input, Tracks
from actpose.settings import Settings


class _ActionNode(StageNode):
    _stage: Any
    _input: Input

    def __init__(self, name: str, topic: str, defaults: Settings | None) -> None:
        super().__init__(name, defaults)
        self._publisher = self.create_publisher(ActionArray, topic, QUEUE_DEPTH)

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
        self._floor = FloorListener(self)
        self._input = Input(self, Observations, "observations", "camera_sync")

    def step(self, group: Group) -> None:
        self.header, observations = read_observations(group)
        to_world = self._floor.to_world(self.header.frame_id)
        actions = self._stage.step(to_world.back.observations(observations))
        self._publisher.publish(actions_message(build, self.header, actions.actions))


class Action3DNode(_ActionNode):
    def __init__(self, defaults: Settings | None = None) -> None:
        super().__init__("action_3d", "actions", defaults)
        self._tiers = {tier: self._tier_publisher(tier) for tier in (POSTURE, GESTURE)}
        self._people = self.create_publisher(PersonArray, "people", QUEUE_DEPTH)
        self._tf = self.create_publisher(TFMessage, "/tf", TF_QUEUE_DEPTH)
        self._labels = BodyLabelPublisher(self)
        self._markers = Markers(build)
        self._marker_publisher = self.create_publisher(MarkerArray, "markers", QUEUE_DEPTH)

    def prepare(self) -> None:
        self._stage = Actions3D(self.warm_model(), self.settings)

    def connect(self) -> None:
        self._floor, self._tracks = FloorListener(self), Tracks(self)
        self._input = Input(self, SkeletonArray, "skeletons", "pose_estimator")

    def step(self, group: Group) -> None:
        message = group.entries[0].item
        self.header = message.header
        people = self._tracks.complete(read_people(message))
        to_world = self._floor.to_world(self.header.frame_id)
        actions = self._stage.step(to_world.back.people(people))
        self._publish(people, to_world.actions(actions), body_names(message))

    def withdraw(self) -> None:
        self._publish(People(0.0), Actions(0.0, tiers=dict.fromkeys(self._tiers, ())), {})

    def _tier_publisher(self, tier: str) -> Any:
        return self.create_publisher(ActionArray, tier_topic(tier), QUEUE_DEPTH)

    def _publish(self, people: People, actions: Actions, names: dict[int, str]) -> None:
        header = self.header
        self._publisher.publish(actions_message(build, header, actions.actions))
        for tier, labels in tiers_of(actions).items():
            if tier not in self._tiers:
                self._tiers[tier] = self._tier_publisher(tier)
            if self._tiers[tier].get_subscription_count():
                self._tiers[tier].publish(actions_message(build, header, labels))
        if self._tf.get_subscription_count() and (rays := ray_transforms(build, header, actions, names)):
            self._tf.publish(TFMessage(transforms=rays))
        if self._people.get_subscription_count():
            self._people.publish(people_message(build, header, people, actions, names, self._tracks.former_ids))
        self._labels.publish(header, actions, names)
        if self._marker_publisher.get_subscription_count():
            markers = self._markers.labels(header, people, actions) + self._markers.rays(header, actions)
            self._marker_publisher.publish(self._markers.message(header, markers))
