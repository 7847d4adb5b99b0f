"""The networks have learned from well-lit pictures."""

import cv2
import numpy as np

_STRIDE = 12
_HIGHLIGHTS = 0.9
"""The quantile that counts as a picture's brightness. Above it are lamps and windows."""
_WELL_LIT = 150
_MOST_GAIN = 16.0
_GAMMA, _BLUR = 0.7, 0.9


def brightness(pixels: np.ndarray) -> float:
    """Of a picture with or without channels, from 0 to 255."""
    sample = pixels[::_STRIDE, ::_STRIDE].ravel()
    rank = int(_HIGHLIGHTS * len(sample))
    return float(np.partition(sample, rank)[rank])


def gain_for(pixels: np.ndarray) -> float:
    return float(np.clip(_WELL_LIT / max(brightness(pixels), 1.0), 1.0, _MOST_GAIN))


def brightened(rgb: np.ndarray, gain: float) -> np.ndarray:
    """For a picture of a few grey levels. Its shadows are lifted most, and the steps between the levels smoothed."""
    levels = 255 * (np.arange(256) * gain / 255).clip(0, 1) ** _GAMMA
    return cv2.GaussianBlur(cv2.LUT(rgb, levels.astype(np.uint8)), (5, 5), _BLUR)
