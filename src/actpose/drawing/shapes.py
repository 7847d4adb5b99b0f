"""Smooth lines and dots, at fractions of a pixel. What has no place in the picture is not drawn."""

from itertools import pairwise

import cv2
import numpy as np

Colour = tuple[int, ...]
_FRACTION_BITS = 4
_FAR_OUTSIDE = 1e5
"""Pixels. NaN counts as farther."""


def draw_line(rgb: np.ndarray, start: np.ndarray, end: np.ndarray, colour: Colour, width: int = 1) -> None:
    if (np.abs([start, end]) < _FAR_OUTSIDE).all():
        cv2.line(rgb, _fixed_point(start), _fixed_point(end), colour, width, cv2.LINE_AA, _FRACTION_BITS)


def draw_path(rgb: np.ndarray, pixels: np.ndarray, colour: Colour, width: int = 1) -> None:
    for start, end in pairwise(pixels):
        draw_line(rgb, start, end, colour, width)


def draw_dot(rgb: np.ndarray, centre: np.ndarray, colour: Colour, radius: int) -> None:
    if (np.abs(centre) < _FAR_OUTSIDE).all():
        cv2.circle(rgb, _fixed_point(centre), radius << _FRACTION_BITS, colour, cv2.FILLED, cv2.LINE_AA, _FRACTION_BITS)


def _fixed_point(pixel: np.ndarray) -> list[int]:
    return [round(value * (1 << _FRACTION_BITS)) for value in pixel]
