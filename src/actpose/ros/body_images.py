"""The REP-155 topics that show each body in one camera's image."""

from collections import deque
from typing import Any

from actpose.formats.ros.hri import ProjectedBody
from actpose.formats.ros.images import stamp_of
from actpose.ros.bodies import BodyTopics
from actpose.ros.camera_input import Shot
from actpose.ros.conversions import body_names, build, image_message, read_skeleton
from actpose.ros.floor import FrameChange
from actpose.ros.node import StageNode
from actpose.ros.topics import QUEUE_DEPTH

_TYPES = {
    "roi": "hri_msgs/msg/NormalizedRegionOfInterest2D",
    "skeleton2d": "hri_msgs/msg/Skeleton2D",
    "cropped": "sensor_msgs/msg/Image",
}
_SAME_INSTANT = 0.1
"""Seconds. The stamp of a set of frames may be that of another computer's camera."""


class BodyImagePublisher:
    """Keeps one camera's latest images until their skeletons have come back."""

    def __init__(self, node: StageNode) -> None:
        self._node = node
        self._topics = BodyTopics(node, _TYPES)
        self._shots: deque[Shot] = deque(maxlen=QUEUE_DEPTH)
        self._has_the_say = False
        node.every(1.0, self._elect)
        node.until_deactivated(self._topics.keep, set())

    def add(self, shot: Shot) -> None:
        self._shots.append(shot)

    def publish(self, skeletons: Any, from_world: FrameChange) -> None:
        """Takes a SkeletonArray."""
        names = body_names(skeletons) if self._has_the_say else {}
        self._topics.keep(set(names.values()))
        stamp = stamp_of(skeletons)
        shot = min(self._shots, key=lambda shot: abs(shot.frame.stamp - stamp), default=None)
        if shot is None or abs(shot.frame.stamp - stamp) > _SAME_INSTANT:
            return
        for skeleton in skeletons.skeletons:
            if skeleton.id in names and (read := self._topics.read(skeleton.body)):
                body = ProjectedBody(from_world.skeleton(read_skeleton(skeleton)), shot.frame.camera)
                _publish_body(read, body, shot)

    def _elect(self) -> None:
        """Clients draw on one image. So of several `camera_sync` nodes, only the first by name publishes."""
        publishers = self._node.get_publishers_info_by_topic("observations")
        first = min((each.node_name for each in publishers), default="")
        self._has_the_say = first == self._node.get_name()


def _publish_body(publishers: dict[str, Any], body: ProjectedBody, shot: Shot) -> None:
    if "roi" in publishers:
        publishers["roi"].publish(body.roi_message(build, shot.header))
    if "skeleton2d" in publishers:
        publishers["skeleton2d"].publish(body.skeleton_message(build, shot.header))
    if "cropped" in publishers and shot.frame.picture:
        crop = body.crop(shot.frame.picture.rgb())
        if crop.size:
            publishers["cropped"].publish(image_message(shot.header, crop))
