"""One camera's model of the empty room: a colour for each pixel, under a gain that is measured in every frame."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from actpose.compiled import kernel
from actpose.records.components import FOREGROUND, ROOM, SHADOW

Colour = tuple[Any, Any, Any]

_SQUARE = np.ones((3, 3), np.uint8)
_WHITE = np.float32(255)
_CELL = 5
"""One pixel of each cell is tested first, and the others only near a change."""
_LEAST_CELLS = 3
_GAUGE_STEP = 20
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
        self._colours = np.asarray(np.mean(empty, axis=0, dtype=np.float32))
        contrast = cv2.morphologyEx(cv2.cvtColor(self._colours, cv2.COLOR_RGB2GRAY), cv2.MORPH_GRADIENT, _SQUARE)
        self._slack = _CONTRAST_SHARE * contrast
        self._changed_for = np.zeros_like(self._slack)
        self._all_cells = np.ones(contrast[::_CELL, ::_CELL].shape, np.uint8)
        self._gain = np.ones(3, np.float32)
        self._stamp, self._turn = np.inf, 0

    def picture(self) -> np.ndarray:
        return cv2.transform(self._colours, np.diag(self._gain))

    def replace(self, rgb: np.ndarray, box: tuple[slice, slice], which: np.ndarray) -> None:
        self._colours[box][which] = rgb[box][which] / self._gain

    def segment(self, rgb: np.ndarray, stamp: float, occupied: Sequence[np.ndarray] = ()) -> np.ndarray:
        """Each pixel's state. Nothing is learned inside the `occupied` boxes: left, top, right, bottom."""
        self._gain, noise = _gauge(rgb, self._colours)
        model = self._colours, self._slack, self._gain, np.float32(max(noise, _LEAST_NOISE))
        changed = np.minimum(_classify(rgb, self._all_cells, _CELL, *model), 1)
        changed &= cv2.boxFilter(changed, -1, (3, 3), normalize=False) >= _LEAST_CELLS
        cells = cv2.dilate(changed, _SQUARE, iterations=2)
        states = _classify(rgb, cells, 1, *model)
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
        # Where grey clothes pass from before a floor to before a wall, a blob ends at an edge of the room too.
        shaded = cv2.dilate((states == SHADOW).view(np.uint8), np.ones((7, 7)))
        least = _GHOST_CONTRAST * self._gain.mean()
        for contour in cv2.findContours(blobs, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE, offset=corner)[0]:
            rim = contour[shaded[contour[:, 0, 1], contour[:, 0, 0]] == 0]
            if cv2.contourArea(contour) < _SPECK * states.size:
                cv2.drawContours(states, [contour], 0, ROOM, cv2.FILLED)
            elif all(_contrast(rgb, part) < least * _contrast(self._colours, part) for part in (contour, rim)):
                inside = cv2.drawContours(np.zeros_like(states), [contour], 0, 1, cv2.FILLED)
                ghost = cv2.dilate(inside, _SQUARE, iterations=2) > 0
                self._colours[ghost], states[ghost] = rgb[ghost] / self._gain, ROOM


def _gauge(rgb: np.ndarray, colours: np.ndarray) -> tuple[np.ndarray, float]:
    """Each channel's gain, and the noise in grey levels. Medians, since most of a picture is room."""
    seen, known = (picture[::_GAUGE_STEP, ::_GAUGE_STEP].reshape(-1, 3).T for picture in (rgb, colours))
    middle = known.shape[1] // 2
    gain = np.partition((seen + np.float32(1)) / (known + 1), middle)[:, middle]
    return gain.copy(), 1.5 * np.partition(np.abs(seen[1] - gain[1] * known[1]), middle)[middle]


@kernel
def _state(seen: Colour, room: Colour, slack: float, noise: np.float32) -> int:
    """The change is split into one along the room's colour, which is brightness, and the rest, which is hue."""
    change = seen[0] - room[0], seen[1] - room[1], seen[2] - room[2]
    squared = change[0] * change[0] + change[1] * change[1] + change[2] * change[2]
    if squared < (_HUE_NOISES * noise) ** 2:
        return ROOM
    brightness = np.sqrt(room[0] * room[0] + room[1] * room[1] + room[2] * room[2] + 1)
    brighter = (change[0] * room[0] + change[1] * room[1] + change[2] * room[2]) / brightness
    if squared - brighter**2 > (_HUE_NOISES * noise + _HUE_SHARE * brightness + slack / 2) ** 2:
        return FOREGROUND
    if abs(brighter) < _BRIGHTNESS_NOISES * noise + _BRIGHTNESS_SHARE * brightness + 2 * slack:
        return ROOM
    return SHADOW if (_DARKEST_SHADOW - 1) * brightness < brighter < 0 else FOREGROUND


@kernel
def _classify(
    rgb: np.ndarray,
    wanted: np.ndarray,
    step: int,
    colours: np.ndarray,
    slack: np.ndarray,
    gain: np.ndarray,
    noise: np.float32,
) -> np.ndarray:
    """The state of every `step`th pixel of every `step`th row, in the cells that are `wanted`."""
    states: np.ndarray = np.zeros(slack[::step, ::step].shape, np.uint8)
    red, green, blue = gain
    span = _CELL // step
    for row in range(len(states)):
        y = np.uint32(row * step)  # Unsigned indices are not checked for counting from the end.
        for cell, is_wanted in enumerate(wanted[row // span]):
            for column in range(cell * span, min((cell + 1) * span, states.shape[1]) if is_wanted else 0):
                x = np.uint32(column * step)
                seen = np.float32(rgb[y, x, 0]), np.float32(rgb[y, x, 1]), np.float32(rgb[y, x, 2])
                room = (
                    min(red * colours[y, x, 0], _WHITE),
                    min(green * colours[y, x, 1], _WHITE),
                    min(blue * colours[y, x, 2], _WHITE),
                )
                states[row, column] = _state(seen, room, slack[y, x], noise)
    return states


@kernel
def _contrast(picture: np.ndarray, contour: np.ndarray) -> float:
    total: Any = 0.0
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
            changed_for[y, x] = changed_for[y, x] + seconds if free[x] and states[y, x] != ROOM else 0
            if free[x] and (states[y, x] == ROOM or changed_for[y, x] > _SETTLING_SECONDS):
                share = np.float32(rate if states[y, x] == ROOM else 1.0)
                for channel in range(3):
                    colours[y, x, channel] += share * (rgb[y, x, channel] / gain[channel] - colours[y, x, channel])
