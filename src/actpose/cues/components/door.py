"""A door in the picture (section 3.3): how wide it looks, which pixels are its, and the room behind it."""

from collections.abc import Sequence

import cv2
import numpy as np

from actpose.errors import InputError

_SWING = -0.15, 1.4
"""How far the free edge may go: 0 is where the closed mask has it, and 1 the open mask."""
_MARGIN = 0.12
"""Of the door's height, around all that it sweeps."""
_FRINGE = np.ones((5, 5))
_SHADING, _NOISE = 0.2, 5.0
_ANY_COLOUR = 1 / 160**3
"""The density of a colour that is neither the door's nor the room's, such as a person's."""
_STEADINESS = 0.1
"""What a move by one pixel must gain, in log-odds for each row."""
_STILL_LEVELS, _STILL_SECONDS = 12, 0.4


class Door:
    def __init__(self, closed: np.ndarray, opened: np.ndarray, room: np.ndarray) -> None:
        """From its masks and a picture of the empty room, in which it stands as in either of them."""
        self._place_edges(closed, opened)
        self._shown = max((closed, opened), key=lambda mask: _contrast_around(mask, room))
        colours = room[self._shown]
        self._colour = np.median(colours, axis=0)
        shading = _SHADING**2 * np.outer(self._colour, self._colour)
        usual = colours[np.argsort(np.abs(colours - self._colour).sum(axis=1))[: 9 * len(colours) // 10]]
        self._whitening = np.linalg.cholesky(np.linalg.inv(np.cov(usual.T) + shading + _NOISE**2 * np.eye(3)))
        self._swing = int(np.abs(self._swings - (self._shown is opened)).argmin())

        self._doorway = cv2.dilate(self._shown.view(np.uint8), _FRINGE)[self.box] > 0
        self.unknown = self._doorway.copy()
        """In `box`: what the door has hidden so far."""
        self._still, self._still_since = np.zeros_like(room[self.box], np.uint8), np.zeros(self.unknown.shape)

    @property
    def width(self) -> float:
        return float(self._widths[self._swing])

    @property
    def span(self) -> np.ndarray:
        """In `box`: between the leaf's two edges, with a little to spare."""
        columns, (left, right) = np.arange(self.unknown.shape[1]), self._spans[:, self._swing, :, None]
        return (columns > left - 2) & (columns <= right + 2)

    def find(self, rgb: np.ndarray, room: np.ndarray) -> np.ndarray:
        """Take the swing that the pixels of `box` favour. Returns which of them are the door's."""
        seen = rgb.astype(np.float32)
        as_door = _density(cv2.transform(seen - self._colour.astype(np.float32), self._whitening.T))
        as_room = _density((seen - room) / _NOISE) / _NOISE**3 * ~self.unknown
        odds = np.log((as_door * np.linalg.det(self._whitening) + _ANY_COLOUR) / (as_room + 2 * _ANY_COLOUR))
        sums = np.cumsum(odds.clip(-1, 1), axis=1)[self._rows]
        left, right = (np.take_along_axis(sums, side[:, self._rows].T, axis=1) for side in self._spans)
        moves = np.abs(np.arange(len(self._swings)) - self._swing)
        self._swing = int(((right - left).mean(axis=0) - _STEADINESS * moves).argmax())
        return cv2.dilate((self.span & (odds > 0)).view(np.uint8), _FRINGE) > 0

    def revealed(self, rgb: np.ndarray, door: np.ndarray, people: Sequence[np.ndarray], stamp: float) -> np.ndarray:
        """The pixels of `box` that show the room behind the door: they keep still, away from the `people`'s boxes."""
        is_busy = door | (cv2.cvtColor(cv2.absdiff(rgb, self._still), cv2.COLOR_RGB2GRAY) > _STILL_LEVELS)
        corner = np.tile([self.box[1].start, self.box[0].start], 2)
        for left, top, right, bottom in (np.maximum(box - corner, 0).astype(int) for box in people):
            is_busy[top:bottom, left:right] = True
        cv2.copyTo(rgb, is_busy.view(np.uint8), self._still)
        self._still_since[is_busy | (self._still_since > stamp)] = stamp
        revealed = self._doorway & (stamp - self._still_since > _STILL_SECONDS)
        self._still_since[revealed] = stamp
        self.unknown &= ~revealed
        return revealed

    def _place_edges(self, closed: np.ndarray, opened: np.ndarray) -> None:
        """The hinge is the upright edge that both masks share. The other moves from one mask's to the other's."""
        rows = np.flatnonzero(closed.any(axis=1) & opened.any(axis=1))
        if len(rows) < 10:
            raise InputError("the door's two masks do not lie side by side: paint the same door in both")
        edges = np.array([_upright_edges(mask, rows[len(rows) // 8 : -len(rows) // 8]) for mask in (closed, opened)])
        middles = edges @ (rows.mean(), 1)
        first, second = divmod(int(np.abs(middles[0, :, None] - middles[1]).argmin()), 2)
        hinge, start, end = edges[0, first], edges[0, 1 - first], edges[1, 1 - second]
        travel = abs((end - start) @ (rows.mean(), 1)) * np.ptp(_SWING)
        self._swings = np.linspace(*_SWING, round(travel) + 2)
        free = start + self._swings[:, None] * (end - start)

        heights = np.array([np.flatnonzero(mask.any(axis=1))[[0, -1]] for mask in (closed, opened)])
        ends = heights[0] + self._swings.clip(0, 1)[:, None] * (heights[1] - heights[0])
        corners = np.hstack([free[:, :1] * ends + free[:, 1:], np.tile(np.polyval(hinge, heights[0]), (len(ends), 1))])
        self._widths = np.ptp(corners, axis=1) + 1

        margin = _MARGIN * len(rows)
        top, bottom = np.clip([heights.min() - margin, heights.max() + margin], 0, closed.shape[0]).astype(int)
        left, right = np.clip([corners.min() - 4, corners.max() + 4], 0, closed.shape[1]).astype(int)
        self.box = np.s_[top:bottom, left:right]
        """Of the picture: all that the door can cover."""
        self._rows = rows[::3] - top
        along = np.array([np.arange(top, bottom), np.ones(bottom - top)])
        spans = np.sort(np.broadcast_arrays(hinge @ along, free @ along), axis=0) - left
        self._spans = (spans + np.array([-1, 0])[:, None, None]).round().clip(0, right - left - 1).astype(int)
        """(2, swings, rows) the columns just before the leaf, and its last."""


def door_masks(camera: str, masks: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray] | None:
    """Closed and open; None where there is no door."""
    doors = {name: mask for name, mask in masks.items() if "door" in name and "occluder" not in name}
    if not doors:
        return None
    closed, opened = ([mask for name, mask in doors.items() if word in name] for word in ("closed", "open"))
    if not (closed and opened):
        raise InputError(
            f"the door of camera {camera} needs two masks in scene/: add door_closed.png and door_open.png"
        )
    return closed[0], opened[-1]


def _upright_edges(mask: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """(2, 2): slope and offset of the left and the right edge's column, over the row."""
    columns = mask[rows].argmax(axis=1), mask.shape[1] - 1 - mask[rows, ::-1].argmax(axis=1)
    return np.polyfit(rows, np.transpose(columns), 1).T


def _contrast_around(mask: np.ndarray, room: np.ndarray) -> float:
    outline = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_GRADIENT, _FRINGE)
    return float(cv2.morphologyEx(room, cv2.MORPH_GRADIENT, _FRINGE)[outline > 0].mean())


def _density(whitened: np.ndarray) -> np.ndarray:
    """The standard normal's, in three dimensions."""
    return np.exp(cv2.transform(whitened * whitened, np.full((1, 3), -0.5)).clip(-50)) / np.float32((2 * np.pi) ** 1.5)
