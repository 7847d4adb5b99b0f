"""What single pixels and their neighbours tell: colour bins, skin, hair, and mean-shift regions."""

import cv2
import numpy as np

from actpose.compiled import kernel
from actpose.records.components import COLOUR_BINS

_BRIGHTNESS_STEPS = [30, 60, 105, 165]
_TINT_STEPS = [-0.3, -0.14, -0.045, 0.045, 0.14, 0.3]
_DARK = 15
"""Added to the brightness, since the tint of a dark pixel is noise."""

_SKIN_HUE, _SKIN_HUE_SPREAD = 20.0, 13.0
_SKIN_SATURATION = [0.08, 0.2, 0.6, 0.75], [0, 1, 1, 0]
_SKIN_VALUE = [0.12, 0.3], [0, 1]
_HAIR_VALUE = [0.2, 0.35], [1, 0]
_GREY_HAIR = 0.5

_SHIFT_REACH, _SHIFT_COLOURS = 2, 16
_SHIFT_ROUNDS = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 3, 1)
_SAME_REGION = 14
_LEAST_REGION = 8


def colour_bins(rgb: np.ndarray) -> np.ndarray:
    """(height, width) uint8 flat indices into `COLOUR_BINS`. Tints are relative, so shading changes them little."""
    luma, red, blue = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb).astype(np.float32))
    tints = (np.searchsorted(_TINT_STEPS, (tint - 128) / (luma + _DARK)) for tint in (red, blue))
    return np.ravel_multi_index((np.searchsorted(_BRIGHTNESS_STEPS, luma), *tints), COLOUR_BINS).astype(np.uint8)


def skin_and_hair(rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each (height, width) from 0 to 1. Skin of any shade has one hue; hair has that hue too, or is dark or grey."""
    hue, saturation, value = cv2.split(cv2.cvtColor(rgb * np.float32(1 / 255), cv2.COLOR_RGB2HSV))
    warm = np.exp(-((((hue - _SKIN_HUE + 180) % 360 - 180) / _SKIN_HUE_SPREAD) ** 2) / 2)
    skin = warm * np.interp(saturation, *_SKIN_SATURATION) * np.interp(value, *_SKIN_VALUE)
    hair = np.maximum.reduce([warm, np.interp(value, *_HAIR_VALUE), _GREY_HAIR * (saturation < 0.15)])
    return skin.astype(np.float32), hair.astype(np.float32)


def mean_shift_regions(rgb: np.ndarray) -> np.ndarray:
    """(height, width) uint8 labels from 1; 0 for crumbs, and for whatever comes after the 255th region."""
    return _label(cv2.pyrMeanShiftFiltering(rgb, _SHIFT_REACH, _SHIFT_COLOURS, maxLevel=0, termcrit=_SHIFT_ROUNDS))


@kernel
def _label(modes: np.ndarray) -> np.ndarray:
    """A region is the connected pixels that have come to rest near its first pixel's colour."""
    height, width = modes.shape[:2]
    labels, taken = np.zeros((height, width), np.uint8), np.zeros((height, width), np.bool_)
    members, label = np.empty((height * width, 2), np.int64), 1
    for top, left in np.ndindex(height, width):
        if taken[top, left] or label > 255:
            continue
        members[0], taken[top, left], done, count = (top, left), True, 0, 1
        while done < count:
            y, x = members[done, 0], members[done, 1]
            done += 1
            for row, column in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                if 0 <= row < height and 0 <= column < width and not taken[row, column]:
                    apart = 0.0
                    for channel in range(3):
                        apart += (np.float32(modes[row, column, channel]) - modes[top, left, channel]) ** 2
                    if apart < _SAME_REGION**2:
                        members[count], taken[row, column] = (row, column), True
                        count += 1
        if count >= _LEAST_REGION:
            for member in range(count):
                labels[members[member, 0], members[member, 1]] = label
            label += 1
    return labels
