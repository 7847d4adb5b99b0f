"""The topics from one node to another."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from actpose_ros.msg import TrackArray

from actpose.cameras.synchronizer import REWIND, Source, Synchronizer
from actpose.formats.ros.images import stamp_of
from actpose.records import People
from actpose.ros.diagnostics import STALE, WARN, Status
from actpose.ros.node import StageNode

QUEUE_DEPTH = 5
"""Of the queues between the nodes. They overflow at the old end, so this bounds the lag of a node that is too slow."""
_STALE_FEEDBACK = 2.0


class Input:
    """The topic that drives a node which comes after `camera_sync`."""

    def __init__(self, node: StageNode, kind: type, topic: str, upstream: str) -> None:
        self._node, self._topic, self._upstream = node, node.resolve_topic_name(topic), upstream
        node.open_inbox(Synchronizer((), node.settings.cameras.max_wait))
        node.listen(kind, topic, self._receive, QUEUE_DEPTH)

    def _receive(self, message: Any) -> None:
        self._node.inbox.add(getattr(message, "source", ""), stamp_of(message), message)

    @property
    def is_silent(self) -> bool:
        return all(source.is_silent(time.monotonic()) for source in self._node.inbox.synchronizer.sources.values())

    def statuses(self) -> list[Status]:
        sources, now = self._node.inbox.synchronizer.sources, time.monotonic()
        if not self.is_silent:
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

    def __init__(
        self, node: StageNode, kind: type, topic: str, on_message: Callable[[Any], None] | None = None
    ) -> None:
        self._message: Any = None
        self._on_message = on_message
        node.listen(kind, topic, self._receive, 1)

    def _receive(self, message: Any) -> None:
        self._message = message
        if self._on_message:
            self._on_message(message)

    def near(self, stamp: float) -> Any:
        """None if it is of no use at `stamp`, because its node has died or a bag has looped."""
        is_near = self._message is not None and -REWIND < stamp - stamp_of(self._message) < _STALE_FEEDBACK
        return self._message if is_near else None


class Tracks:
    """The topic `tracks`, which has what `skeletons` has no fields for. Skeletons from elsewhere do without it."""

    def __init__(self, node: StageNode) -> None:
        self.former_ids: dict[int, list[int]] = {}
        """Of the people who were last completed."""
        self._recent: deque[Any] = deque(maxlen=2 * QUEUE_DEPTH)
        node.listen(TrackArray, "tracks", lambda message: self._recent.append(message), QUEUE_DEPTH)

    def complete(self, people: People) -> People:
        """Each merger is told once, with the first people that have it."""
        nearest = min(self._recent, key=lambda message: abs(stamp_of(message) - people.stamp), default=None)
        is_near = nearest is not None and abs(stamp_of(nearest) - people.stamp) < _STALE_FEEDBACK
        tracks = {track.id: track for track in nearest.tracks} if nearest and is_near else {}
        told = {young for ids in self.former_ids.values() for young in ids}
        self.former_ids = {person: list(track.former_ids) for person, track in tracks.items()}
        merged = {young: old for old, ids in self.former_ids.items() for young in ids if young not in told}
        skeletons = tuple(
            replace(skeleton, covariance=np.reshape(track.covariance, (3, 3)), predicted=track.predicted)
            if (track := tracks.get(skeleton.person))
            else skeleton
            for skeleton in people.skeletons
        )
        return People(people.stamp, skeletons, merged)
