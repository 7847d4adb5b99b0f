"""Ctrl-C and SIGTERM, as a KeyboardInterrupt that lets every file be closed."""

import signal
from types import FrameType


def interrupt_on(*signals: signal.Signals) -> None:
    for number in (*signals, signal.SIGALRM):
        signal.signal(number, _interrupt)


def _interrupt(_number: int, frame: FrameType | None) -> None:
    # Kernels call that part of numba to return an array, and do not expect it to raise. So try again in a moment.
    if frame and frame.f_globals.get("__name__") in ("numba.core.serialize", __name__):
        signal.setitimer(signal.ITIMER_REAL, 0.001)
    else:
        raise KeyboardInterrupt
