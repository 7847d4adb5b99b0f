"""Ctrl-C and SIGTERM, as a KeyboardInterrupt that lets every file be closed."""

import signal
import sys
from traceback import walk_stack
from types import FrameType
from typing import Any

_FRAGILE = ("numba.core.serialize", "llvmlite", "ctypes", "namedtuple_", "importlib._bootstrap", __name__)
"""Compiled code calls these modules, and turns an exception into another one, or crashes."""
_RETRY_SECONDS = 0.001


def interrupt_on(*signals: signal.Signals) -> None:
    for number in signals:
        signal.signal(number, interrupt)


def interrupt(_number: int, frame: FrameType | None) -> None:
    """A signal handler. It raises KeyboardInterrupt as soon as that does no harm, and again if it gets lost."""
    sys.unraisablehook = _on_swallowed
    if any(each.f_globals.get("__name__", "").startswith(_FRAGILE) for each, _ in walk_stack(frame)):
        _retry()
    else:
        raise KeyboardInterrupt


def _on_swallowed(event: Any) -> None:
    """Python passes over an exception in a finaliser."""
    if event.exc_type is KeyboardInterrupt:
        _retry()
    else:
        sys.__unraisablehook__(event)


def _retry() -> None:
    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, _RETRY_SECONDS)
