"""The networks have learned from well-lit pictures."""

import cv2
import numpy as np

_STRIDE = 12
_HIGHLIGHTS = 0.9
"""The quantile that counts as a picture's brightness. Above it are lamps and windows."""
_WELL_LIT = 150
_MOST_GAIN = 16.0


def brightness(pixels: np.ndarray) -> float:
    """Of a picture with or without channels, from 0 to 255."""
    sample = pixels[::_STRIDE, ::_STRIDE].ravel()
    rank = int(_HIGHLIGHTS * len(sample))
    return float(np.partition(sample, rank)[rank])


def gain_for(pixels: np.ndarray) -> float:
    return float(np.clip(_WELL_LIT / max(brightness(pixels), 1.0), 1.0, _MOST_GAIN))


def exposed(pixels: np.ndarray) -> np.ndarray:
    """Brightened if they are dim."""
    gain = gain_for(pixels)
    return cv2.convertScaleAbs(pixels, alpha=gain) if gain > 1 else pixels
