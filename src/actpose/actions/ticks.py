"""The recogniser's own clock, which makes it indifferent to the frame rate."""

import math
from collections.abc import Collection
from itertools import pairwise

import numpy as np

from actpose.compiled import kernel
from actpose.errors import InputError
from actpose.records import Motion

RATE = 15
"""Ticks a second. Tick k is at time k / RATE."""
LONGEST_GAP = 1.0
"""Seconds without a pose that are bridged. After a longer gap, the person's history starts afresh."""
_ROUNDING = 1e-3


def tick_at(time: float) -> int:
    """The last tick that is not after `time`."""
    return math.floor((time + _ROUNDING) * RATE)


def next_samples(times: np.ndarray, ticks: np.ndarray) -> np.ndarray:
    """For each tick, the index of the first of `times` that is not before it, or else of the last."""
    return np.minimum(times.searchsorted(ticks / RATE - _ROUNDING), len(times) - 1)


def check_frame_rate(motions: Collection[Motion]) -> None:
    """Times in milliseconds or frame numbers would pass for very slow motion."""
    steps = np.concatenate([np.empty(0), *(np.diff(motion.times) for motion in motions)])
    if len(steps) > RATE and np.median(steps) >= LONGEST_GAP:
        raise InputError(f"poses are {np.median(steps):g} s apart, too far to show actions: give times in seconds")


def unbroken(times: np.ndarray) -> list[slice]:
    """The stretches of `times` between long gaps."""
    cuts = [0, *(np.flatnonzero(np.diff(times) > LONGEST_GAP) + 1).tolist(), len(times)]
    return [slice(first, end) for first, end in pairwise(cuts) if end > first]


@kernel
def resample(times: np.ndarray, poses: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Poses (n, joints, 3) interpolated `at` other times. The ends are held, and a pose on the dot is kept as it is."""
    result = np.empty((len(at), poses.shape[1], 3))
    for row in range(len(at)):
        after = min(np.searchsorted(times, at[row] - _ROUNDING), len(times) - 1)
        before = after - 1 if after > 0 and times[after] > at[row] + _ROUNDING else after
        share = (at[row] - times[before]) / (times[after] - times[before]) if before < after else 0.0
        for joint in range(poses.shape[1]):
            for axis in range(3):
                result[row, joint, axis] = (1 - share) * poses[before, joint, axis] + share * poses[after, joint, axis]
    return result
