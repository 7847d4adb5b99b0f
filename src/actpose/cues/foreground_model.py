"""One camera's model of the empty room: a colour for each pixel, under a gain that is measured in every frame."""

from collections.abc import Sequence

import cv2
import numpy as np

from actpose.compiled import kernel

BACKGROUND, SHADOW, FOREGROUND = range(3)
"""`SHADOW` is darker than the room and of its hue. Grey clothes before a grey wall look the same."""

_CELL = 4
"""One pixel of each cell is tested first, and the others only near a change."""
_GAUGE_STEP = 16
_LEAST_NOISE = 1.5
_HUE_NOISES, _BRIGHTNESS_NOISES = 4.0, 7.0
_HUE_SHARE, _BRIGHTNESS_SHARE = 0.015, 0.05
"""What a pixel may be off besides, as a share of its brightness."""
_CONTRAST_SHARE = 0.1
"""And as a share of the contrast around it, since edges shimmer."""
_DARKEST_SHADOW = 0.5
_SPECK = 2e-4
"""Share of the picture below which a blob is noise."""
_GHOST_CONTRAST = 0.6
_LEARNING_SECONDS = 3.0
_SETTLING_SECONDS = 15.0
"""After so long, a change that is nobody becomes part of the room."""
_TURNS = 16
"""The rows take turns at being learned."""


class Background:
    def __init__(self, empty: Sequence[np.ndarray]) -> None:
        """From one or more RGB pictures. Somebody who is in them leaves a ghost, until they have stepped out of it."""
        self._colours = np.mean(empty, axis=0, dtype=np.float32)
        contrast = cv2.morphologyEx(cv2.cvtColor(self._colours, cv2.COLOR_RGB2GRAY), cv2.MORPH_GRADIENT, None)
        self._slack = _CONTRAST_SHARE * contrast
        self._changed_for = np.zeros_like(self._slack)
        self._gain = np.ones(3, np.float32)
        self._stamp, self._turn = np.inf, 0

    def picture(self) -> np.ndarray:
        return self._colours * self._gain

    def replace(self, rgb: np.ndarray, box: tuple[slice, slice], which: np.ndarray) -> None:
        self._colours[box][which] = rgb[box][which] / self._gain

    def segment(self, rgb: np.ndarray, stamp: float, occupied: Sequence[np.ndarray] = ()) -> np.ndarray:
        """Each pixel's state. Nothing is learned inside the `occupied` boxes: left, top, right, bottom."""
        self._gain, noise = _gauge(rgb, self._colours)
        model = self._colours, self._slack, self._gain, np.float32(max(noise, _LEAST_NOISE))
        cells = cv2.dilate(_changed_cells(rgb, *model), None, iterations=2)
        states = _classify(rgb, cells, *model)
        left, top, width, height = (_CELL * side for side in cv2.boundingRect(cells))
        if width:
            box = np.s_[top : top + height, left : left + width]
            states[box] = cv2.medianBlur(states[box], 3)
            self._drop_specks_and_ghosts(rgb, states, box)

        seconds = min(max(stamp - self._stamp, 0.0) * _TURNS, _LEARNING_SECONDS)
        self._stamp, self._turn = stamp, (self._turn + 1) % _TURNS
        boxes = np.array(occupied, float).reshape(-1, 4)
        _learn(rgb, states, self._colours, self._changed_for, self._gain, boxes, self._turn, seconds)
        return states

    def _drop_specks_and_ghosts(self, rgb: np.ndarray, states: np.ndarray, box: tuple[slice, slice]) -> None:
        """A ghost is the hole that something left. Its outline is an edge in the model, but not in the picture."""
        blobs, corner = (states[box] == FOREGROUND).view(np.uint8), (box[1].start, box[0].start)
        for contour in cv2.findContours(blobs, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE, offset=corner)[0]:
            if cv2.contourArea(contour) < _SPECK * states.size:
                cv2.drawContours(states, [contour], 0, BACKGROUND, cv2.FILLED)
            elif _contrast(rgb, contour) < _GHOST_CONTRAST * self._gain.mean() * _contrast(self._colours, contour):
                inside = cv2.drawContours(np.zeros_like(states), [contour], 0, 1, cv2.FILLED)
                ghost = cv2.dilate(inside, None, iterations=2) > 0
                self._colours[ghost], states[ghost] = rgb[ghost] / self._gain, BACKGROUND


def _gauge(rgb: np.ndarray, colours: np.ndarray) -> tuple[np.ndarray, float]:
    """Each channel's gain, and the noise in grey levels. Medians, since most of a picture is room."""
    seen, known = (picture[::_GAUGE_STEP, ::_GAUGE_STEP].reshape(-1, 3).T for picture in (rgb, colours))
    middle = known.shape[1] // 2
    gain = np.partition((seen + np.float32(1)) / (known + 1), middle)[:, middle]
    return gain.copy(), 1.5 * np.partition(np.abs(seen[1] - gain[1] * known[1]), middle)[middle]


@kernel
def _state(
    rgb: np.ndarray, y: int, x: int, colours: np.ndarray, slack: np.ndarray, gain: np.ndarray, noise: float
) -> int:
    """The change is split into one along the room's colour, which is brightness, and the rest, which is hue."""
    known = along = seen = 1e-3
    for channel in range(3):
        expected, value = min(gain[channel] * colours[y, x, channel], 255), np.float32(rgb[y, x, channel])
        known, along, seen = known + expected * expected, along + expected * value, seen + value * value
    ratio, brightness = along / known, np.sqrt(known)
    if seen - ratio * along > (_HUE_NOISES * noise + _HUE_SHARE * brightness + slack[y, x] / 2) ** 2:
        return FOREGROUND
    if abs(ratio - 1) * brightness < _BRIGHTNESS_NOISES * noise + _BRIGHTNESS_SHARE * brightness + 2 * slack[y, x]:
        return BACKGROUND
    return SHADOW if _DARKEST_SHADOW < ratio < 1 else FOREGROUND


@kernel
def _changed_cells(
    rgb: np.ndarray, colours: np.ndarray, slack: np.ndarray, gain: np.ndarray, noise: float
) -> np.ndarray:
    cells = np.empty((-(-rgb.shape[0] // _CELL), -(-rgb.shape[1] // _CELL)), np.uint8)
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            cells[row, column] = _state(rgb, _CELL * row, _CELL * column, colours, slack, gain, noise)
    return cells


@kernel
def _classify(
    rgb: np.ndarray, cells: np.ndarray, colours: np.ndarray, slack: np.ndarray, gain: np.ndarray, noise: float
) -> np.ndarray:
    states = np.zeros(slack.shape, np.uint8)
    for row, column in zip(*np.nonzero(cells)):
        for y in range(_CELL * row, min(_CELL * (row + 1), states.shape[0])):
            for x in range(_CELL * column, min(_CELL * (column + 1), states.shape[1])):
                states[y, x] = _state(rgb, y, x, colours, slack, gain, noise)
    return states


@kernel
def _contrast(picture: np.ndarray, contour: np.ndarray) -> float:
    total = 0.0
    for x, y in contour[:, 0]:
        if 2 <= y < picture.shape[0] - 2 and 2 <= x < picture.shape[1] - 2:
            for channel in range(3):
                total += abs(np.float32(picture[y, x + 2, channel]) - np.float32(picture[y, x - 2, channel]))
                total += abs(np.float32(picture[y + 2, x, channel]) - np.float32(picture[y - 2, x, channel]))
    return total


@kernel
def _learn(
    rgb: np.ndarray,
    states: np.ndarray,
    colours: np.ndarray,
    changed_for: np.ndarray,
    gain: np.ndarray,
    occupied: np.ndarray,
    turn: int,
    seconds: float,
) -> None:
    rate, free = 1 - np.exp(-seconds / _LEARNING_SECONDS), np.empty(states.shape[1], np.bool_)
    for y in range(turn, len(states), _TURNS):
        free[:] = True
        for left, top, right, bottom in occupied:
            if top <= y <= bottom:
                free[int(max(left, 0)) : int(max(right + 1, 0))] = False
        for x in range(len(free)):
            changed_for[y, x] = changed_for[y, x] + seconds if free[x] and states[y, x] != BACKGROUND else 0
            if free[x] and (states[y, x] == BACKGROUND or changed_for[y, x] > _SETTLING_SECONDS):
                share = np.float32(rate if states[y, x] == BACKGROUND else 1.0)
                for channel in range(3):
                    colours[y, x, channel] += share * (rgb[y, x, channel] / gain[channel] - colours[y, x, channel])
