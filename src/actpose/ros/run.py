"""Runs nodes in this process until Ctrl-C. It imports rclpy late, so that an early Ctrl-C is as quiet as any."""

import gc
import importlib
import logging
import os
import signal
import sys
import time
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib import resources, util
from pathlib import Path
from types import FrameType
from typing import Any

from actpose.errors import InputError
from actpose.interrupts import interrupt
from actpose.settings import Settings

NODES = {
    "camera_sync": ("camera_sync", "CameraSyncNode"),
    "action_2d": ("actions", "Action2DNode"),
    "pose_estimator": ("pose_estimator", "PoseEstimatorNode"),
    "action_3d": ("actions", "Action3DNode"),
}
_STOP_SECONDS = 0.5
_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Stop:
    """Notes Ctrl-C, which also interrupts until `patient` says that somebody is watching for it.

    A `threading.Event` could deadlock, since a signal may come while its lock is held.
    """

    requested = False
    patient = False

    def on_signal(self, number: int, frame: FrameType | None) -> None:
        is_first, self.requested = not self.requested, True
        if is_first and not self.patient:
            interrupt(number, frame)

    def wait(self, seconds: float) -> bool:
        """Sleep, and tell whether to stop."""
        end = time.monotonic() + seconds
        while not self.requested and (left := end - time.monotonic()) > 0:
            time.sleep(min(left, _STOP_SECONDS))
        return self.requested


@contextmanager
def ros_session(arguments: Sequence[str], sends_images: bool = False) -> Iterator[Stop]:
    """Starts rclpy. The context outlives Ctrl-C, so that the nodes can say goodbye."""
    for package in ("rclpy", "actpose_ros"):
        if util.find_spec(package) is None:
            raise InputError(f"{package} is not at hand: source your ROS 2 workspace, or run this in scripts/with-ros")
    if sends_images:
        _use_large_shared_memory()
    stop = Stop()
    with suppress(KeyboardInterrupt):
        for number in _SIGNALS:
            signal.signal(number, stop.on_signal)
        import rclpy
        from rclpy.signals import SignalHandlerOptions

        try:
            rclpy.init(args=list(arguments), signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:
            raise InputError(f"ROS cannot start with these arguments: {' '.join(str(error).split())}") from error
        try:
            yield stop
        finally:
            for number in (*_SIGNALS, signal.SIGALRM):
                signal.signal(number, signal.SIG_IGN)
            rclpy.shutdown()


def run_nodes(names: Sequence[str], arguments: Sequence[str], defaults: Settings | None = None) -> int:
    """Gives the exit status."""
    with ros_session(arguments, sends_images="camera_sync" in names) as stop:
        import cv2

        cv2.setNumThreads(1)
        _log_to_ros()
        nodes: list[Any] = []
        try:
            for name in names:
                module, kind = NODES[name]
                nodes.append(getattr(importlib.import_module(f"actpose.ros.{module}"), kind)(defaults))
            if not nodes[0].settings.ros.autostart:
                nodes[0].get_logger().info("waiting for a lifecycle manager, since ros.autostart is false")
            elif not _start(nodes):
                return 0 if stop.requested else 1
            gc.freeze()  # Else a full collection walks all of numba's objects, and takes several frames' time.
            stop.patient = True
            # Stage 1 works on the next images while the others fit the last. Networks and kernels release the GIL.
            with ThreadPoolExecutor(1, "stages") as pool:
                later = pool.submit(_spin, nodes[1:], stop) if nodes[1:] else None
                return _spin(nodes[:1], stop) or (later.result() if later else 0)
        finally:
            for node in nodes:
                node.stop()
                node.destroy_node()
    return 0


def main(executable: str, arguments: Sequence[str]) -> int:
    """Of the executables. Status 1 says that they could not start, so that trying again is of no use."""
    try:
        if executable == "rviz":
            from actpose.ros.rviz import run_rviz

            return run_rviz(arguments)
        return run_nodes([executable] if executable in NODES else list(NODES), arguments)
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1


def _use_large_shared_memory() -> None:
    """Unless the user has chosen a profile or transports. Kilted renamed the variable, and warns of the old name."""
    old, new = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"
    has_variable = any(os.environ.get(name) for name in (old, new, "FASTDDS_BUILTIN_TRANSPORTS"))
    has_file = any(Path(name).exists() for name in ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml"))
    if not (has_variable or has_file):
        distro = os.environ.get("ACTPOSE_WHEELS") or os.environ.get("ROS_DISTRO", "")
        os.environ[old if distro < "kilted" else new] = str(resources.files("actpose") / "data" / "fastdds.xml")


def _spin(nodes: list[Any], stop: Stop) -> int:
    """Gives the exit status. A fault also stops the other thread."""
    from actpose.ros.executor import FrameExecutor

    executor = FrameExecutor(nodes)
    try:
        while not stop.requested:
            executor.spin_once()
    except Exception:
        traceback.print_exc()
        stop.requested = True
        return os.EX_SOFTWARE
    return 0


def _start(nodes: list[Any]) -> bool:
    """None goes active before all have compiled their kernels, and the last stage listens before the first speaks."""
    from rclpy.lifecycle import TransitionCallbackReturn

    transitions = [node.trigger_configure for node in nodes] + [node.trigger_activate for node in reversed(nodes)]
    return all(transition() == TransitionCallbackReturn.SUCCESS for transition in transitions)


def _log_to_ros() -> None:
    import rclpy.logging

    class Bridge(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            # rclpy allows one severity for each line that calls it.
            if record.levelno >= logging.WARNING:
                rclpy.logging.get_logger("actpose").warning(record.getMessage())
            else:
                rclpy.logging.get_logger("actpose").info(record.getMessage())

    logger = logging.getLogger("actpose")
    logger.handlers, logger.propagate = [Bridge()], False
    logger.setLevel(logging.INFO)
