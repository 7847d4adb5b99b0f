"""RVL, the lossless codec of `compressedDepth` (Wilson 2017): runs of zeros, and differences in groups of 3 bits."""

import numpy as np

from actpose.compiled import kernel

_MOST_GROUPS = 10
"""Of one number: 30 bits count more pixels than any camera has."""


def decode_rvl(data: np.ndarray, size: tuple[int, int]) -> np.ndarray | None:
    """(height, width) uint16 from the bytes after the size. None if they are damaged."""
    words = data[: len(data) // 4 * 4].copy().view("<u4").astype(np.uint32, copy=False)
    pixels = np.zeros(size[0] * size[1], np.uint16)
    return pixels.reshape(size[::-1]) if _fill(words, pixels) else None


@kernel
def _fill(words: np.ndarray, pixels: np.ndarray) -> bool:
    group = filled = previous = 0
    while filled < len(pixels):
        zeros, group = _number(words, group)
        others, group = _number(words, group)
        if min(zeros, others) < 0 or filled + zeros + others > len(pixels):
            return False
        filled += zeros
        for _ in range(others):
            zigzag, group = _number(words, group)
            if zigzag < 0:
                return False
            previous += (zigzag >> 1) ^ -(zigzag & 1)
            pixels[filled] = previous & 0xFFFF
            filled += 1
    return True


@kernel
def _number(words: np.ndarray, group: int) -> tuple[int, int]:
    """The number that starts at this group of 4 bits, or -1 if there is none; and the group after it."""
    value = 0
    for place in range(min(_MOST_GROUPS, 8 * len(words) - group)):
        bits = int(words[group >> 3]) >> (28 - 4 * (group & 7))
        value |= (bits & 7) << (3 * place)
        group += 1
        if not bits & 8:
            return value, group
    return -1, group
