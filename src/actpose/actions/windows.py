"""Summaries of each relation over windows of the recent past: the responses that the forest tests."""

import numpy as np

from actpose.actions.forest import MISSING
from actpose.compiled import kernel

MEAN, LOWEST, HIGHEST, RANGE, TRAVEL, CHANGE, TOGETHER, CIRCLING, AT_PEAK = range(9)
"""TRAVEL is the mean step from tick to tick. CHANGE is the newer half's mean less the older half's.

The last three tell a movement's shape from a relation and the next in the pool: their correlation, the signed area
that they sweep, and the next one's value when this one peaks. The first two of them ignore the movement's size.
"""

_STEPS_A_UNIT = np.array([60, 60, 60, 100, 400, 100, 120, 120, 60], np.float32)
_ZERO = np.array([128, 128, 128, 1, 1, 128, 128, 128, 128], np.float32)
_STILL = np.float32(0.03**2)
"""A variance below which a movement is noise, and has no shape."""


@kernel
def summarise(sides: np.ndarray, rows: np.ndarray, windows: np.ndarray) -> np.ndarray:
    """Bytes (len(rows), windows * relations) from `sides` (sides, ticks, relations), passing over NaN.

    A window is a row of statistic, newest age and oldest age (exclusive), in ticks before the row. Of a motion and its
    mirror image, the one in which the relations vary more is taken. Most of them are about the right limbs, so that
    a left-handed action becomes a right-handed one.
    """
    responses = np.empty((len(rows), len(windows), sides.shape[2]), np.uint8)
    one, other, counts = (
        np.empty(sides.shape[2], np.float32),
        np.empty(sides.shape[2], np.float32),
        np.empty(sides.shape[2], np.float32),
    )
    longest = windows[:, 2].max()
    for index, row in enumerate(rows):
        values = sides[_livelier_side(sides, max(row - longest + 1, 0), row + 1, one, other)]
        for window in range(len(windows)):
            statistic = windows[window, 0]
            first, end = max(row - windows[window, 2] + 1, 0), max(row - windows[window, 1] + 1, 0)
            if statistic == MEAN:
                _mean(values[first:end], one, counts)
            elif statistic == TRAVEL:
                _travel(values[first:end], one, counts)
            elif statistic == CHANGE:
                _mean(values[(first + end) // 2 : end], one, counts)
                _mean(values[first : (first + end) // 2], other, counts)
            elif statistic >= TOGETHER:
                _mean(values[first:end], other, counts)
                _shape(values[first:end], other, statistic, one)
            else:
                _extremes(values[first:end], other, one)
            if statistic in (RANGE, CHANGE):
                for k in range(len(one)):
                    one[k] -= other[k]
            chosen = other if statistic == LOWEST else one
            _to_bytes(chosen, _STEPS_A_UNIT[statistic], _ZERO[statistic], responses[index, window])
    return responses.reshape(len(rows), len(windows) * sides.shape[2])


@kernel
def _livelier_side(sides: np.ndarray, first: int, end: int, lowest: np.ndarray, highest: np.ndarray) -> int:
    best, widest = 0, 0.0
    for side in range(len(sides)):
        _extremes(sides[side, first:end], lowest, highest)
        width = 0.0
        for k in range(len(lowest)):
            width += highest[k] - lowest[k] if highest[k] > lowest[k] else 0
        if width > widest:
            best, widest = side, width
    return best


# The loops below run along the relations and have no branches, so that they compile to vector instructions.


@kernel
def _mean(values: np.ndarray, means: np.ndarray, counts: np.ndarray) -> None:
    means.fill(0)
    counts.fill(0)
    for tick in range(len(values)):
        for k in range(len(means)):
            value = values[tick, k]
            means[k] += value if value == value else np.float32(0)
            counts[k] += np.float32(value == value)
    for k in range(len(means)):
        means[k] /= counts[k]


@kernel
def _travel(values: np.ndarray, means: np.ndarray, counts: np.ndarray) -> None:
    means.fill(0)
    counts.fill(0)
    for tick in range(len(values) - 1):
        for k in range(len(means)):
            step = abs(values[tick + 1, k] - values[tick, k])
            means[k] += step if step == step else np.float32(0)
            counts[k] += np.float32(step == step)
    for k in range(len(means)):
        means[k] /= counts[k]


@kernel
def _extremes(values: np.ndarray, lowest: np.ndarray, highest: np.ndarray) -> None:
    lowest.fill(np.nan)
    highest.fill(np.nan)
    for tick in range(len(values)):
        for k in range(len(lowest)):
            value, low, high = values[tick, k], lowest[k], highest[k]
            lowest[k] = value if (value < low) | (low != low) else low
            highest[k] = value if (value > high) | (high != high) else high


@kernel
def _shape(values: np.ndarray, means: np.ndarray, statistic: int, out: np.ndarray) -> None:
    """The last relation's neighbour is the first."""
    count = len(means)
    scratch = np.zeros((4, count + 1), np.float32)
    now, before, squares, peaks = scratch[0], scratch[1], scratch[2], scratch[3]
    out.fill(0)
    for tick in range(len(values)):
        now, before = before, now
        for k in range(count):
            offset = values[tick, k] - means[k]
            now[k] = offset if offset == offset else np.float32(0)
            squares[k] += now[k] * now[k] + _STILL
        now[count], squares[count] = now[0], squares[0]
        if statistic == TOGETHER:
            for k in range(count):
                out[k] += now[k] * now[k + 1]
        elif statistic == CIRCLING:
            for k in range(count):
                out[k] += before[k] * now[k + 1] - now[k] * before[k + 1]
        else:
            for k in range(count):
                own, beside, peak, held = now[k], now[k + 1], peaks[k], out[k]
                out[k] = beside if own > peak else held
                peaks[k] = own if own > peak else peak
    for k in range(count):
        beside = means[k + 1 if k + 1 < count else 0]
        out[k] = out[k] + beside if statistic == AT_PEAK else out[k] / np.sqrt(squares[k] * squares[k + 1])
        out[k] += np.float32(0) * (means[k] + beside)  # NaN if either is hidden throughout.


@kernel
def _to_bytes(values: np.ndarray, steps: float, zero: float, out: np.ndarray) -> None:
    for k in range(len(values)):
        level = min(max(values[k] * steps + zero, np.float32(1)), np.float32(255))
        out[k] = np.int32(level if values[k] == values[k] else np.float32(MISSING))
