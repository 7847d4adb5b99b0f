"""Pictures that are decoded or converted only when somebody looks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from actpose.errors import InputError


@dataclass(frozen=True, eq=False)
class RawPicture:
    """8-bit pixels, and OpenCV's codes that convert them; None where they are RGB or grey already."""

    pixels: np.ndarray
    to_rgb: int | None = None
    to_luma: int | None = cv2.COLOR_RGB2GRAY

    def rgb(self) -> np.ndarray:
        return self._rgb

    def luma(self) -> np.ndarray:
        return self._luma

    @cached_property
    def _rgb(self) -> np.ndarray:
        return self.pixels if self.to_rgb is None else cv2.cvtColor(self.pixels, self.to_rgb)

    @cached_property
    def _luma(self) -> np.ndarray:
        return self.pixels if self.to_luma is None else cv2.cvtColor(self.pixels, self.to_luma)


@dataclass(frozen=True, eq=False)
class EncodedPicture:
    """The bytes of a JPEG, PNG, TIFF, BMP or the like. The codec is recognised from the bytes."""

    read: Callable[[], bytes | np.ndarray]
    source: str
    """Names the picture in errors."""

    def rgb(self) -> np.ndarray:
        return self._rgb

    def luma(self) -> np.ndarray:
        return self._luma

    @cached_property
    def _rgb(self) -> np.ndarray:
        return cv2.cvtColor(self._decode(cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)

    @cached_property
    def _luma(self) -> np.ndarray:
        return self._decode(cv2.IMREAD_GRAYSCALE)

    def _decode(self, mode: int) -> np.ndarray:
        data = np.frombuffer(self.read(), np.uint8)
        pixels = cv2.imdecode(data, mode) if len(data) else None
        if pixels is None:
            raise InputError(f"{self.source} is damaged, or is no JPEG, PNG, TIFF or BMP: replace or remove it")
        return pixels
