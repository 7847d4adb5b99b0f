"""Summaries of each relation over windows of the recent past: the responses that the forest tests."""

import numpy as np

from actpose.actions.forest import MISSING
from actpose.compiled import kernel

MEAN, LOWEST, HIGHEST, RANGE, TRAVEL, CHANGE = range(6)
"""TRAVEL is the mean step from tick to tick. CHANGE is the newer half's mean less the older half's."""

_STEPS_A_METRE = np.array([60, 60, 60, 100, 400, 100], np.float32)
_ZERO = np.array([128, 128, 128, 1, 1, 128], np.float32)


@kernel
def summarise(sides: np.ndarray, rows: np.ndarray, windows: np.ndarray) -> np.ndarray:
    """Bytes (len(rows), windows * relations) from `sides` (sides, ticks, relations), passing over NaN.

    A window is a row of statistic, newest age and oldest age (exclusive), in ticks before the row. Of a motion and its
    mirror image, the one in which the relations vary more is taken. Most of them are about the right limbs, so that
    a left-handed action becomes a right-handed one.
    """
    responses = np.empty((len(rows), len(windows), sides.shape[2]), np.uint8)
    result, other, counts = np.empty((3, sides.shape[2]), np.float32)
    for index, row in enumerate(rows):
        values, widest = sides[0], 0.0
        for side in range(len(sides)):
            _extremes(sides[side, max(row - windows[:, 2].max() + 1, 0) : row + 1], other, result)
            width = np.nansum(result - other)
            if width > widest:
                values, widest = sides[side], width
        for window in range(len(windows)):
            statistic, newest, oldest = windows[window]
            recent = values[max(row - oldest + 1, 0) : max(row - newest + 1, 0)]
            if statistic == MEAN:
                _mean(recent, result, counts)
            elif statistic == TRAVEL:
                _travel(recent, result, counts)
            elif statistic == CHANGE:
                _mean(recent[len(recent) // 2 :], result, counts)
                _mean(recent[: len(recent) // 2], other, counts)
            else:
                _extremes(recent, other, result)
            if statistic in (RANGE, CHANGE):
                result -= other
            chosen = other if statistic == LOWEST else result
            _to_bytes(chosen, _STEPS_A_METRE[statistic], _ZERO[statistic], responses[index, window])
    return responses.reshape(len(rows), len(windows) * sides.shape[2])


# The loops below run along the relations and have no branches, so that they compile to vector instructions.


@kernel
def _mean(values: np.ndarray, means: np.ndarray, counts: np.ndarray) -> None:
    means[:] = counts[:] = 0
    for tick in range(len(values)):
        for k in range(len(means)):
            value = values[tick, k]
            means[k] += value if value == value else np.float32(0)
            counts[k] += np.float32(value == value)
    means /= counts


@kernel
def _travel(values: np.ndarray, means: np.ndarray, counts: np.ndarray) -> None:
    means[:] = counts[:] = 0
    for tick in range(len(values) - 1):
        for k in range(len(means)):
            step = abs(values[tick + 1, k] - values[tick, k])
            means[k] += step if step == step else np.float32(0)
            counts[k] += np.float32(step == step)
    means /= counts


@kernel
def _extremes(values: np.ndarray, lowest: np.ndarray, highest: np.ndarray) -> None:
    lowest[:] = highest[:] = np.nan
    for tick in range(len(values)):
        for k in range(len(lowest)):
            value, low, high = values[tick, k], lowest[k], highest[k]
            lowest[k] = value if (value < low) | (low != low) else low
            highest[k] = value if (value > high) | (high != high) else high


@kernel
def _to_bytes(values: np.ndarray, steps: float, zero: float, out: np.ndarray) -> None:
    for k in range(len(values)):
        level = min(max(values[k] * steps + zero, np.float32(1)), np.float32(255))
        out[k] = np.int32(level if values[k] == values[k] else np.float32(MISSING))
