"""The topics from one node to another."""

import time
from typing import Any

from actpose.cameras.synchronizer import REWIND, Source, Synchronizer
from actpose.formats.ros.images import stamp_of
from actpose.ros.diagnostics import STALE, WARN, Status
from actpose.ros.node import StageNode

DEPTH = 5
"""Of the queues between the nodes. They overflow at the old end, so this bounds the lag of a node that is too slow."""
_STALE_FEEDBACK = 2.0


class Input:
    """The topic that drives a node which comes after `camera_sync`."""

    def __init__(self, node: StageNode, kind: type, topic: str, upstream: str) -> None:
        self._node, self._topic, self._upstream = node, node.resolve_topic_name(topic), upstream
        node.open_inbox(Synchronizer((), node.settings.cameras.max_wait))
        node.listen(kind, topic, self._receive, DEPTH)

    def _receive(self, message: Any) -> None:
        self._node.inbox.add(getattr(message, "source", ""), stamp_of(message), message)

    def statuses(self) -> list[Status]:
        sources, now = self._node.inbox.synchronizer.sources, time.monotonic()
        if any(not source.is_silent(now) for source in sources.values()):
            return [self._status(name, source, now) for name, source in sources.items()] + [Status("input")]
        if self._node.count_publishers(self._topic):
            return [Status("input", STALE, f"nothing arrives on {self._topic}: see what {self._upstream} says")]
        return [Status("input", STALE, f"nobody publishes {self._topic}: start {self._upstream}")]

    def _status(self, name: str, source: Source, now: float) -> Status:
        subject, values = f"source {name or self._topic}", {"lead_s": source.lead, "dropped": source.dropped}
        if source.is_silent(now):
            return Status(subject, STALE, f"silent for {now - source.arrival:.0f} s: see what its node says", values)
        if source.is_left_out:
            message = f"left out, its stamps being {source.lead:+.2f} s off: set its clock, or raise cameras.max_wait"
            return Status(subject, WARN, message, values)
        return Status(subject, values=values)


class Feedback:
    """The latest message of a later stage."""

    def __init__(self, node: StageNode, kind: type, topic: str) -> None:
        self._message: Any = None
        node.listen(kind, topic, self._receive, 1)

    def _receive(self, message: Any) -> None:
        self._message = message

    def near(self, stamp: float) -> Any:
        """None if it is of no use at `stamp`, because its node has died or a bag has looped."""
        is_near = self._message is not None and -REWIND < stamp - stamp_of(self._message) < _STALE_FEEDBACK
        return self._message if is_near else None
