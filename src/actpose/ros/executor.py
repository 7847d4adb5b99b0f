"""An executor for nodes that wake many times a frame."""

import time
from collections.abc import Sequence
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.service import Service
from rclpy.waitable import Waitable

from actpose.ros.node import StageNode

_RARE = (Service, Waitable)
_PERIOD = 0.1
"""Seconds for which a service request, or Ctrl-C, may go unnoticed."""


class FrameExecutor(SingleThreadedExecutor):
    """rclpy rebuilds its wait set for every message. Most of it is services and QoS events, so those take turns."""

    def __init__(self, nodes: Sequence[StageNode]) -> None:
        super().__init__()
        # A signal does not end the wait either, and a timeout on each round would cost more than this timer.
        self._tick = nodes[0].create_timer(_PERIOD, lambda: None, clock=nodes[0].steady_clock)
        self._has_turn, self._next_turn = True, 0.0
        for node in nodes:
            self.add_node(node)

    def can_execute(self, entity: Any) -> bool:
        """It is asked once a round of every entity."""
        if entity is self._tick:
            self._has_turn = time.monotonic() >= self._next_turn
            if self._has_turn:
                self._next_turn = time.monotonic() + _PERIOD / 2
        elif not self._has_turn and isinstance(entity, _RARE):
            return False
        return super().can_execute(entity)
