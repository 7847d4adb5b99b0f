"""How things stand, on /diagnostics and in the log."""

import re
import time
from dataclasses import dataclass, field
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

OK, WARN, ERROR, STALE = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR, DiagnosticStatus.STALE
_REMINDER_SECONDS = 30.0


@dataclass(frozen=True)
class Status:
    subject: str
    """Such as `camera left`."""
    level: bytes = OK
    message: str = "ok"
    values: dict[str, Any] = field(default_factory=dict)


class Reporter:
    """Publishes every status, and logs a problem when it begins, now and then while it lasts, and when it ends."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._logged: dict[str, tuple[str, float]] = {}

    def report(self, statuses: list[Status]) -> None:
        array = DiagnosticArray(status=[self._message(status) for status in statuses])
        array.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(array)
        for status in statuses:
            self._log(status)

    def _message(self, status: Status) -> DiagnosticStatus:
        values = {
            key: f"{value:.3f}" if isinstance(value, float) else str(value) for key, value in status.values.items()
        }
        kind, _, name = status.subject.partition(" ")
        return DiagnosticStatus(
            level=status.level,
            name=f"{self._node.get_fully_qualified_name().lstrip('/')}: {status.subject}",
            message=status.message,
            hardware_id=name if kind in ("camera", "depth", "geometry") and name else "actpose",
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )

    def _log(self, status: Status) -> None:
        if status.level == OK:
            if self._logged.pop(status.subject, None):
                self._node.get_logger().info(f"{status.subject}: ok again")
            return
        cause, now = re.sub(r"[\d.]+", "", status.message), time.monotonic()
        logged_cause, logged_at = self._logged.get(status.subject, ("", now))
        if cause != logged_cause or now - logged_at > _REMINDER_SECONDS:
            self._logged[status.subject] = cause, now
            self._node.get_logger().warning(f"{status.subject}: {status.message}")
