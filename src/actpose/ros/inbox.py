"""The way into a stage: joins sources by stamp, sheds load, and notices when time jumps."""

import math
import time
from collections.abc import Callable
from typing import Any, Generic

from rclpy.node import Node

from actpose.cameras.synchronizer import Group, Item, Synchronizer, jumped
from actpose.errors import InputError
from actpose.formats.ros.images import stamp_of
from actpose.ros.diagnostics import ERROR, OK, WARN, Status

_OVERLOAD = 0.9
"""The share of the time that a stage is busy, above which it cannot keep up."""
_MOST_CAUGHT_UP = 3
"""Groups that are still handled after a stall."""
_AIMED_LOAD = 0.65
"""It leaves time for reading the images, and for frames that take longer than usual."""
_LEAST_EFFORT = 0.3
_FULL_EFFORT_SECONDS = 0.2
"""A frame that comes so long after the last gets all the effort, since little else is known of the people."""
_SMOOTHING = 0.1
"""The weight of the latest group in running means, and in the effort."""


class Inbox(Generic[Item]):
    """Calls `handle` with each group that there is time for, and `restart` before the first one after a jump.

    Call `poll` a few times a second, so that a group is also handled when its missing sources stay silent.
    """

    def __init__(
        self,
        node: Node,
        synchronizer: Synchronizer[Item],
        handle: Callable[[Group[Item]], None],
        restart: Callable[[], None] = lambda: None,
    ) -> None:
        self.synchronizer = synchronizer
        self._node, self._handle, self._restart = node, handle, restart
        # The work waits for the executor's next round, so that it first reads what the other sources have sent.
        self._wake = node.create_guard_condition(self._work)
        self.effort = 1.0
        """The share of its usual work that a stage should do, so that it keeps up without dropping frames."""
        self._stamp = math.nan
        self._began, self._usual_interval = math.nan, 0.1
        self._usual_work = 0.0
        self._skipped = 0
        self._begin_period()

    def close(self) -> None:
        self._node.destroy_guard_condition(self._wake)

    def add(self, source: str, stamp: float, item: Item) -> None:
        self.synchronizer.add(source, stamp, item, time.monotonic())
        self.poll()

    def connect(self, source: str, subscriber: Any) -> None:
        """Take the messages of a `message_filters` subscriber or filter as items."""
        subscriber.registerCallback(lambda message: self.add(source, stamp_of(message), message))

    def poll(self) -> None:
        if self.synchronizer.is_ready(time.monotonic()):
            self._wake.trigger()

    def status(self) -> Status:
        """Of the time since the last call."""
        elapsed = time.monotonic() - self._since
        load = self._busy / elapsed
        values = {"rate_hz": self._handled / elapsed, "load": load, "skipped": self._skipped}
        if self._handled:
            values["latency_s"] = self._latency
        if self._error:
            level, message = ERROR, self._error
        elif load > _OVERLOAD:
            level, message = WARN, "overloaded, so the oldest frames are dropped: try the preset fast, or a lower rate"
        else:
            level, message = OK, "ok" if self._handled else "idle"
        self._begin_period()
        return Status("work", level, message, values)

    def _begin_period(self) -> None:
        self._since, self._busy, self._handled, self._latency, self._error = time.monotonic(), 0.0, 0, 0.0, ""

    def _work(self) -> None:
        groups = self.synchronizer.take(time.monotonic())
        for index, group in enumerate(groups, 1):
            later = groups[index:]
            if later and (len(later) >= _MOST_CAUGHT_UP or 0 <= later[0].stamp - group.stamp < self._usual_work):
                self._skipped += 1
            else:
                self._work_on(group)

    def _work_on(self, group: Group[Item]) -> None:
        began = time.monotonic()
        if not math.isnan(self._stamp) and jumped(self._stamp, group.stamp):
            self._node.get_logger().info(f"time jumped by {group.stamp - self._stamp:+.1f} s: starting afresh")
            self._restart()
        elif group.stamp - self._stamp > self.effort * _FULL_EFFORT_SECONDS:
            self.effort = min((group.stamp - self._stamp) / _FULL_EFFORT_SECONDS, 1.0)
        self._stamp = group.stamp
        try:
            self._handle(group)
            self._handled += 1
        except InputError as error:
            self._error = str(error)
        spent = time.monotonic() - began
        self._busy += spent
        self._usual_work += _SMOOTHING * (spent - self._usual_work)
        self._adapt_effort(began)
        self._latency = max(self._latency, self._node.get_clock().now().nanoseconds / 1e9 - group.stamp)

    def _adapt_effort(self, began: float) -> None:
        """By the steady clock, since a recording may play at any speed."""
        if not math.isnan(self._began):
            self._usual_interval += _SMOOTHING * (min(began - self._began, 1.0) - self._usual_interval)
        self._began = began
        load = self._usual_work / self._usual_interval
        self.effort = min(max(self.effort + _SMOOTHING * (_AIMED_LOAD - load), _LEAST_EFFORT), 1.0)
