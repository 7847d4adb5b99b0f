"""Pictures that are decoded or converted only when somebody looks."""

from collections.abc import Callable

import cv2
import numpy as np

from actpose.errors import InputError

_SENSOR_BITS = (8, 10, 12, 14, 16)
_SAMPLE_STRIDE = 3
"""Pixels. It is odd, so that every colour of a Bayer mosaic is met."""
_HOT_PIXELS = 0.001
"""The share of pixels that may be stuck at white."""


class LazyPicture:
    """Calls each of its two functions at most once."""

    __slots__ = ("_luma", "_make_luma", "_make_rgb", "_rgb")

    def __init__(self, rgb: Callable[[], np.ndarray], luma: Callable[[], np.ndarray] | None = None) -> None:
        self._make_rgb, self._make_luma = rgb, luma
        self._rgb: np.ndarray | None = None
        self._luma: np.ndarray | None = None

    def rgb(self) -> np.ndarray:
        if self._rgb is None:
            self._rgb = self._make_rgb()
        return self._rgb

    def luma(self) -> np.ndarray:
        if self._luma is None:
            self._luma = self._make_luma() if self._make_luma else cv2.cvtColor(self.rgb(), cv2.COLOR_RGB2GRAY)
        return self._luma


def check_size(found: tuple[int, ...], size: tuple[int, int] | None, source: str) -> None:
    if size and found != size:
        raise InputError(
            f"{source} is {found[0]}x{found[1]}, but the camera began with {size[0]}x{size[1]}: keep one size"
        )


def decoded(data: bytes | np.ndarray, mode: int, source: str, size: tuple[int, int] | None) -> np.ndarray:
    """A JPEG, PNG, TIFF, BMP or the like. The codec is recognised from the bytes."""
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), mode)
    except cv2.error:  # It is empty, or claims more pixels than OpenCV allows.
        pixels = None
    if pixels is None:
        raise InputError(f"{source} is damaged, or is no JPEG, PNG, TIFF or BMP: replace or remove it")
    check_size(pixels.shape[1::-1], size, source)
    return pixels


def decoded_picture(data: bytes | np.ndarray, mode: int, source: str, size: tuple[int, int] | None) -> np.ndarray:
    pixels = decoded(data, mode | cv2.IMREAD_ANYDEPTH, source, size)
    if pixels.dtype not in (np.uint8, np.uint16):
        raise InputError(f"{source} has pixels of {pixels.dtype}: save it with 8 or 16 bits")
    return in_eight_bits(pixels)


def in_eight_bits(pixels: np.ndarray) -> np.ndarray:
    """Sensors of 10, 12 or 14 bits are stored in 16, mostly without being scaled up. The brightest parts tell."""
    if pixels.dtype == np.uint8:
        return pixels
    sample = np.sort(pixels[::_SAMPLE_STRIDE, ::_SAMPLE_STRIDE], axis=None)
    brightest = sample[-1 - int(_HOT_PIXELS * len(sample))]
    white = next(2**bits - 1 for bits in _SENSOR_BITS if brightest < 2**bits)
    return cv2.convertScaleAbs(pixels, alpha=255 / white)


def encoded_picture(read: Callable[[], bytes | np.ndarray], source: str, size: tuple[int, int] | None) -> LazyPicture:
    return LazyPicture(
        lambda: cv2.cvtColor(decoded_picture(read(), cv2.IMREAD_COLOR, source, size), cv2.COLOR_BGR2RGB),
        lambda: decoded_picture(read(), cv2.IMREAD_GRAYSCALE, source, size),
    )
