"""A subscription that suits itself to the publisher."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

IMAGE_QUEUE_DEPTH = 3
"""Images that DDS keeps for us. It drops the oldest, so a node that is too slow lags by no more than these."""
_DISCOVERY_SECONDS = 2.0


class Follower:
    """It is as reliable and as latched as its publishers are.

    No fixed choice would do: a reliable subscription hears nothing from a best-effort driver, a best-effort one loses
    most large images from a reliable driver, and a volatile one misses a CameraInfo that was sent once.
    """

    def __init__(self, node: Node, callback: Callable[[Any], None], depth: int) -> None:
        self.topic = ""
        """The full name of the one that it is subscribed to."""
        self.since = 0.0
        self._node, self._callback, self._depth = node, callback, depth
        self._offer: tuple[str, type, bool, bool] | None = None
        self._subscription: Any = None

    @property
    def is_connecting(self) -> bool:
        return time.monotonic() - self.since < _DISCOVERY_SECONDS

    def follow(self, topics: Mapping[str, tuple[type, ...]]) -> None:
        """Subscribe to the first of these that is published now, with one of its types."""
        offer = next(filter(None, (self._offer_on(topic, kinds) for topic, kinds in topics.items())), None)
        if offer == self._offer:
            return
        self.close()
        if offer:
            self._offer = topic, kind, reliable, latched = offer
            qos = QoSProfile(
                depth=self._depth,
                reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
                durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
            )
            self._subscription = self._node.create_subscription(kind, topic, self._callback, qos)
            self.topic, self.since = self._node.resolve_topic_name(topic), time.monotonic()

    def close(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self.topic, self._offer, self._subscription = "", None, None

    def _offer_on(self, topic: str, kinds: tuple[type, ...]) -> tuple[str, type, bool, bool] | None:
        publishers = self._node.get_publishers_info_by_topic(topic)
        for kind in kinds:
            offers = [each.qos_profile for each in publishers if each.topic_type.endswith(f"/{kind.__name__}")]
            if offers:
                reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in offers)
                return topic, kind, reliable, all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offers)
        return None
