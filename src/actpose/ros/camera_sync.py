"""Stage 1 as a node. Images end here; only what was found in them goes on."""

from dataclasses import replace
from typing import Protocol, runtime_checkable

from actpose_ros import msg
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from actpose.cameras.synchronizer import Group, Synchronizer
from actpose.cues.presets import make_cue
from actpose.drawing.overlay import draw_overlay
from actpose.formats.ros.messages import time_message, topic_name, view_message
from actpose.records import Actions, FrameSet, Observations, People
from actpose.ros.bodies import HAS_HRI
from actpose.ros.body_images import BodyImagePublisher
from actpose.ros.camera_input import CameraInput, Shot
from actpose.ros.camera_model import CameraModel
from actpose.ros.conversions import build, image_message, read_actions, read_people
from actpose.ros.diagnostics import OK, WARN, Status
from actpose.ros.geometry import CameraGeometry
from actpose.ros.node import StageNode
from actpose.ros.rig import plan_cameras, read_site
from actpose.ros.tf_listener import TfListener
from actpose.ros.topics import QUEUE_DEPTH, Feedback, Tracks
from actpose.ros.warmup import warm_up_cue
from actpose.settings import Settings


@runtime_checkable
class Adaptable(Protocol):
    """A cue that can do less when time is short. Its class is not imported, since that loads the network's runtime."""

    effort: float


class CameraSyncNode(StageNode):
    def __init__(self, defaults: Settings | None = None) -> None:
        super().__init__("camera_sync", defaults)
        self._publisher = self.create_publisher(msg.Observations, "observations", QUEUE_DEPTH)
        self._door = self.create_publisher(msg.Door, "door", QUEUE_DEPTH)
        self._people = People(0.0)
        self._troubles: dict[str, str] = {}

    def prepare(self) -> None:
        self._plans = plan_cameras(self.settings)
        self._source = ",".join(plan.name for plan in self._plans)
        site = read_site(self.settings, self._plans)
        if not self.settings.ros.own_detector:
            self.get_logger().info("loading stage 1; the first start compiles it, and may fetch its networks")
            warm_up_cue(self.settings)
        # Other presets need no model here, where stage 1 may run on a camera's own computer.
        appearance = self.settings.cues.kind == "silhouettes" and bool(self.model().appearance)
        self._cue = make_cue(self.settings, site, appearance)

    def connect(self) -> None:
        offsets = {plan.name: plan.offset for plan in self._plans}
        self.open_inbox(Synchronizer(offsets, self.settings.cameras.max_wait, offsets))
        tf = TfListener(self, self._plans, self._deliver)
        models = [CameraModel(plan, tf) for plan in self._plans]
        self._inputs = [CameraInput(self, model, self._receive) for model in models]
        self._geometry = CameraGeometry(self, models, tf, self.inbox.synchronizer)
        self.until_deactivated(self._geometry.close)
        self._overlays = {name: self.create_publisher(Image, f"{topic_name(name)}/overlay", 1) for name in offsets}
        for camera in self._inputs:
            self.until_deactivated(camera.close)
            self.until_deactivated(self.destroy_publisher, self._overlays[camera.name])
        self._body_images = BodyImagePublisher(self) if HAS_HRI else None
        self._tracks = Tracks(self)
        self._skeletons = Feedback(self, msg.SkeletonArray, "skeletons", self._show_bodies)
        self._actions = Feedback(self, msg.ActionArray, "actions")

    def poll(self) -> None:
        for camera in self._inputs:
            camera.follow()
        self._deliver()
        self._geometry.mend_clocks()
        super().poll()

    def step(self, group: Group[Shot]) -> None:
        self._renew_header(group)
        entries = [each for each in group.entries if not self._is_stuck(each.item.unchanged) or self._all_is_still()]
        given = FrameSet(group.stamp, tuple(replace(entry.item.frame, stamp=entry.stamp) for entry in entries))
        frames = self._geometry.corrected(given, self.header)
        self._people = self._people_near(group.stamp)
        if isinstance(self._cue.main, Adaptable):
            self._cue.main.effort = self.inbox.effort
        observations = self._cue.observe(frames, self._people)
        self._publish(self._geometry.to_world.observations(observations))
        self._geometry.estimate.observe(observations)
        self._troubles |= {view.camera.name: view.trouble for view in observations.views}

        by_camera = {entry.source: entry.item for entry in entries}
        shots = [replace(by_camera[frame.camera.name], frame=frame) for frame in frames.frames]
        self._draw(shots, observations)
        for shot in shots:
            if self._body_images and shot.frame.camera.name == self._plans[0].name:
                self._body_images.add(shot)

    def restart(self) -> None:
        self._cue.reset()
        self._troubles.clear()

    def statuses(self) -> list[Status]:
        statuses = []
        for camera in self._inputs:
            statuses += [camera.fault() or self._status(camera), camera.depth.status()]
            if camera.has_delivered:
                statuses.append(self._geometry.status(camera.name))
        return statuses

    def _renew_header(self, group: Group[Shot]) -> None:
        if self.header is not None and self.header.frame_id != self._geometry.world:
            self.restart()
        exact = (entry.item.header.stamp for entry in group.entries if entry.item.frame.stamp == group.stamp)
        stamp = next(exact, None) or time_message(build, group.stamp)
        self.header = Header(stamp=stamp, frame_id=self._geometry.world)

    def _people_near(self, stamp: float) -> People:
        skeletons = self._skeletons.near(stamp)
        if skeletons is None or skeletons.header.frame_id != self._geometry.world:
            return People(stamp)
        return self._geometry.to_world.back.people(self._tracks.complete(read_people(skeletons)))

    def _publish(self, observations: Observations) -> None:
        views = [view_message(build, view) for view in observations.views]
        self._publisher.publish(msg.Observations(header=self.header, source=self._source, views=views))
        for view in views:
            if view.door_width >= 0:
                self._door.publish(msg.Door(header=self.header, camera=view.camera, width_px=view.door_width))

    def _receive(self, shot: Shot) -> None:
        self.inbox.add(shot.frame.camera.name, shot.frame.stamp, shot)

    def _show_bodies(self, skeletons: msg.SkeletonArray) -> None:
        if self._body_images:
            self._body_images.publish(skeletons, self._geometry.to_world.back)

    def _deliver(self) -> None:
        for camera in self._inputs:
            camera.deliver()

    def _is_stuck(self, unchanged: float) -> bool:
        return 0 < self.settings.ros.stuck_after < unchanged

    def _all_is_still(self) -> bool:
        """Where no picture changes at all, it may be the scene that is still, as in a simulator."""
        return all(self._is_stuck(camera.unchanged) for camera in self._inputs if camera.delivers)

    def _draw(self, shots: list[Shot], observations: Observations) -> None:
        views = {view.camera.name: view for view in observations.views}
        for shot in shots:
            name, picture = shot.frame.camera.name, shot.frame.picture
            if picture and self._overlays[name].get_subscription_count():
                labels = self._actions.near(observations.stamp)
                actions = read_actions(labels) if labels else Actions(observations.stamp)
                overlay = draw_overlay(picture.rgb(), views[name], self._people, actions)
                self._overlays[name].publish(image_message(shot.header, overlay))

    def _status(self, camera: CameraInput) -> Status:
        source = self.inbox.synchronizer.sources[camera.name]
        level, message = OK, "ok"
        if source.is_left_out and source.stands_still:
            level, message = WARN, f"left out: its stamps stand still at {source.latest:.3f} s, so check its driver"
        elif source.is_left_out:
            level, offset = WARN, source.lead + self.inbox.synchronizer.offsets[camera.name]
            message = (
                f"left out: its stamps are {abs(source.lead):.2f} s {'ahead of' if source.lead > 0 else 'behind'} the "
                f"others'. If its clock is off, set cameras.offsets={camera.name}={offset:.2f}; "
                "if it lags, raise cameras.max_wait"
            )
        elif trouble := self._troubles.get(camera.name):
            level, message = WARN, f"shows nobody, and {trouble}"
        elif self._is_stuck(camera.unchanged):
            message = f"the same picture for {camera.unchanged:.0f} s"
            if self._people.skeletons or not self._all_is_still():
                level, message = WARN, f"stuck on {message}: restart its driver"
        elif camera.rejection:
            level, message = WARN, camera.rejection
        values = {"topic": camera.topic, "rate_hz": 1 / source.period, "lead_s": source.lead, "dropped": source.dropped}
        return Status(
            f"camera {camera.name}", level, message, values | {"rejected": camera.rejected, "effort": self.inbox.effort}
        )
