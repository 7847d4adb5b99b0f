"""The colours of one person in one camera, against those around them."""

import math

import cv2
import numpy as np

_BINS = 12
_LEVELS = np.arange(256)
_BRIGHTNESS_BIN = (np.sqrt(_LEVELS / 256) * _BINS).astype(np.uint8)
"""Finer in the dark, where most trousers and floors are."""
_CHROMA_BIN = ((np.tanh((_LEVELS - 128) / 24) + 1) / 2.001 * _BINS).astype(np.uint8)
_BIN_OF_LEVEL = np.dstack([_BRIGHTNESS_BIN, _CHROMA_BIN, _CHROMA_BIN])
_BLUR = cv2.GaussianBlur(np.eye(_BINS), (5, 1), 0.5, borderType=cv2.BORDER_REFLECT)
"""Along one channel. A colour changes with the light by half a bin."""
_MEMORY_SECONDS = 2.0
_RARE = 0.5 / _BINS**3
"""The share of a colour that was never seen on the person. Around them it is three times as likely."""


def colour_bins(rgb: np.ndarray) -> np.ndarray:
    """(height, width) the bin of each pixel."""
    bins = cv2.LUT(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb), _BIN_OF_LEVEL)
    return bins @ np.array([_BINS**2, _BINS, 1])


class Histogram:
    """The mean of the latest lessons."""

    def __init__(self) -> None:
        self.shares = np.zeros(_BINS**3)
        self.lessons = 0

    def learn(self, bins: np.ndarray, seconds: float) -> None:
        if len(bins):
            self.lessons += 1
            rate = max(1 / self.lessons, 1 - math.exp(-seconds / _MEMORY_SECONDS))
            self.shares += rate * (np.bincount(bins, minlength=len(self.shares)) / len(bins) - self.shares)

    def blurred(self) -> np.ndarray:
        cube = self.shares.reshape(_BINS, _BINS, _BINS)
        for _ in range(3):
            cube = np.tensordot(cube, _BLUR, (0, 0))
        return cube.ravel()


class Palette:
    def __init__(self) -> None:
        self.person, self.surroundings = Histogram(), Histogram()

    def log_odds(self, bins: np.ndarray) -> np.ndarray:
        """For each pixel, of showing the person."""
        return np.log((self.person.blurred() + _RARE) / (self.surroundings.blurred() + 3 * _RARE))[bins]
