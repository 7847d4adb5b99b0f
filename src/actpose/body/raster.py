"""Drawing bodies into bit rows: a row of a window is one uint64, whose bit i is column i.

The last axis of every array runs over bodies, so that the processor draws several at once. A pixel belongs to a shape
if its centre does, and the centres lie at whole numbers.
"""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from actpose.compiled import kernel

Single = Any
"""A float32, which type checkers do not take for a number."""

COLUMNS = 64
_ZERO, _ONE, _TINY, _FAR, _WIDTH = np.array([0, 1, 1e-6, 1e6, COLUMNS], np.float32)
_ALL_BITS = ~np.uint64(0)


def _count_bits(_, word):  # type: ignore[no-untyped-def]
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


count_bits: Any = intrinsic(_count_bits)
"""The number of bits that are set in a word. Inside kernels only."""


def to_bit_rows(masks: np.ndarray) -> np.ndarray:
    """(..., rows) uint64 from (..., rows, 64), where anything but zero is a bit."""
    return np.packbits(masks, axis=-1, bitorder="little").view("<u8")[..., 0]


def from_bit_rows(rows: np.ndarray) -> np.ndarray:
    """(..., rows, 64) of 0 and 1."""
    return np.unpackbits(np.ascontiguousarray(rows)[..., None].view(np.uint8), axis=-1, bitorder="little")


@kernel
def project_balls(balls: np.ndarray, projection: np.ndarray, discs: np.ndarray) -> None:
    """Fill `discs` (balls, 3, n) with x, y and radius, from `balls` (balls, 4, n). All are float32.

    `projection` (3, 4) is a pinhole camera's with square pixels, whose last row gives depth in metres.
    """
    across, down, depth = projection[0], projection[1], projection[2]
    skew = down[0] * depth[0] + down[1] * depth[1] + down[2] * depth[2]
    focal = np.sqrt(down[0] * down[0] + down[1] * down[1] + down[2] * down[2] - skew * skew)
    for ball in range(len(balls)):
        for body in range(balls.shape[2]):
            x, y, z = balls[ball, 0, body], balls[ball, 1, body], balls[ball, 2, body]
            nearness = _ONE / max(depth[0] * x + depth[1] * y + depth[2] * z + depth[3], balls[ball, 3, body])
            discs[ball, 0, body] = nearness * (across[0] * x + across[1] * y + across[2] * z + across[3])
            discs[ball, 1, body] = nearness * (down[0] * x + down[1] * y + down[2] * z + down[3])
            discs[ball, 2, body] = nearness * focal * balls[ball, 3, body]


@kernel
def draw_part(rows: np.ndarray, first: np.ndarray, second: np.ndarray, squeeze: float) -> tuple[int, int]:
    """Add the hull of two discs (3, n) to `rows` (rows, n). Returns the range of rows that it may have touched.

    The discs are in units of rows, and x times `squeeze` is the column.
    """
    count, scale = rows.shape[1], np.float32(squeeze)
    sides = _tangents(first, second)
    starts, stops = np.empty(count, np.uint32), np.empty(count, np.uint32)
    start, stop, height = np.int32(len(rows)), np.int32(0), np.float32(len(rows))
    for body in range(count):
        start = min(start, _next(min(first[1, body] - first[2, body], second[1, body] - second[2, body]), height))
        stop = max(stop, _next(max(first[1, body] + first[2, body], second[1, body] + second[2, body]), height))
    for row in range(start, stop):
        y = np.float32(row)
        for body in range(count):
            left, right = _FAR, -_FAR
            left, right = _with_disc(left, right, first[0, body], y - first[1, body], first[2, body])
            left, right = _with_disc(left, right, second[0, body], y - second[1, body], second[2, body])
            left, right = _with_side(left, right, sides[0, body], y - sides[1, body], sides[2, body], sides[3, body])
            left, right = _with_side(left, right, sides[4, body], y - sides[5, body], sides[6, body], sides[7, body])
            starts[body], stops[body] = _next(left * scale, _WIDTH), _next(right * scale, _WIDTH)
        for body in range(count):  # Apart from the loop above, which then runs twice as wide.
            rows[row, body] |= _bits_from(starts[body]) & ~_bits_from(stops[body])
    return int(start), int(stop)


@kernel
def outline(above: np.uint64, row: np.uint64, below: np.uint64) -> np.uint64:
    """The pixels of a row that have a neighbour outside the shape."""
    return row & ~(above & below & (row << np.uint64(1)) & (row >> np.uint64(1)))


@kernel
def _tangents(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(8, n): for each of the hull's straight sides, its middle's x and y, half its height, and its slope."""
    sides = np.empty((8, first.shape[1]), np.float32)
    for side in range(2):
        sign = np.float32(2 * side - 1)
        for body in range(first.shape[1]):
            dx, dy = second[0, body] - first[0, body], second[1, body] - first[1, body]
            growth, radius = second[2, body] - first[2, body], (second[2, body] + first[2, body]) / (_ONE + _ONE)
            squared = max(dx * dx + dy * dy, growth * growth) + _TINY
            length = sign * np.sqrt(squared - growth * growth)
            normal_x, normal_y = (dy * length - dx * growth) / squared, -(dx * length + dy * growth) / squared
            height = dy + growth * normal_y
            sides[4 * side, body] = first[0, body] + dx / (_ONE + _ONE) + radius * normal_x
            sides[4 * side + 1, body] = first[1, body] + dy / (_ONE + _ONE) + radius * normal_y
            sides[4 * side + 2, body] = abs(height) / (_ONE + _ONE)
            sides[4 * side + 3, body] = (dx + growth * normal_x) / height
    return sides


@kernel
def _with_disc(left: Single, right: Single, x: Single, below: Single, radius: Single) -> tuple[Single, Single]:
    squared = radius * radius - below * below
    half = np.sqrt(abs(squared)) if squared > _ZERO else -_FAR
    return min(left, x - half), max(right, x + half)


@kernel
def _with_side(
    left: Single, right: Single, x: Single, below: Single, reach: Single, slope: Single
) -> tuple[Single, Single]:
    crossing, crosses = x + slope * below, abs(below) < reach
    return min(left, crossing if crosses else _FAR), max(right, crossing if crosses else -_FAR)


@kernel
def _next(place: Single, limit: Single) -> np.int32:
    """The first row or column beyond a place."""
    return np.int32(min(max(place + _ONE, _ZERO), limit))


@kernel
def _bits_from(column: np.uint32) -> np.uint64:
    return _ALL_BITS << np.uint64(column) if column < np.uint32(COLUMNS) else np.uint64(0)
