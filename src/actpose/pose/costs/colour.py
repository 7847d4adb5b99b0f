"""How well a painted body explains a window, by layer, colour, skin and regions (Lee and Nevatia, section 2.4)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from actpose.body.painting import HAIR, MATERIAL_COUNT, SHOES, SKIN, Canvas, paint
from actpose.body.raster import count_bits, from_bit_rows
from actpose.compiled import kernel
from actpose.pose.costs.term import Bodies
from actpose.records.components import COLOUR_BINS, COLUMNS, DOOR, FOREGROUND, HIDDEN, ROOM, ROWS, SHADOW, PersonWindow

_NATS = 600.0
"""What a square metre of body gains on foreground. The other terms are relative to it."""
_LAYER_GAINS = {ROOM: -1.0, SHADOW: -0.3, FOREGROUND: 1.0, DOOR: -0.4, HIDDEN: -0.05}
_COLOUR_WEIGHT = 0.6
_COLOUR_ODDS = -2.0, 1.5
_SKIN_WEIGHT = 2.0
_SKIN_ELSEWHERE, _NOT_SKIN = 0.5, 0.3
"""What skin costs under hair or clothes, and what other foreground costs under skin."""
_COHERENCE_WEIGHT = 0.2
_BEHIND_GAIN = 0.0
"""On foreground that somebody farther off explains already."""

_BINS = int(np.prod(COLOUR_BINS))
_BLUR = [np.eye(count) + 0.15 * (np.eye(count, k=1) + np.eye(count, k=-1)) for count in COLOUR_BINS]
_NEIGHBOURING_BINS = np.kron(np.kron(*_BLUR[:2]), _BLUR[2]).astype(np.float32)
_REMEMBERED_FRAMES = 60
_TRUSTED_AFTER = 4
_ONE = np.uint64(1)


class Colour(NamedTuple):
    """Minus the log-likelihood, over that of an empty window."""

    canvas: Canvas
    sums: np.ndarray
    """(materials, ROWS, COLUMNS + 1): along each row, the running sum of what a cell gains under each material."""
    strips: np.ndarray
    """(n, 3) uint64: a region's label, a row, and the region's bits in that row. Sorted by label."""
    region_sizes: np.ndarray
    split_cost: float

    @kernel
    def add_costs(self, bodies: Bodies, costs: np.ndarray) -> None:
        shown = self.canvas.painted
        for body in range(len(costs)):
            paint(bodies.parameters[body], bodies.links[body], bodies.rotations[body], self.canvas)
            split = _split_cells(shown[MATERIAL_COUNT], self.strips, self.region_sizes)
            costs[body] += self.split_cost * split - _gain(shown, self.sums)


class Palette:
    """One person's colours, as a histogram for each material."""

    def __init__(self) -> None:
        self._counts = np.zeros((MATERIAL_COUNT, _BINS), np.float32)
        self._frames = 0

    def learn(self, window: PersonWindow, shown: np.ndarray) -> None:
        """`shown` (materials, ROWS, COLUMNS) is where each material was painted."""
        weights = (shown & (window.scene == FOREGROUND)).astype(np.float32)
        weights[SKIN] *= window.skin / np.float32(255)
        weights[HAIR] *= 1 - window.skin / np.float32(256)
        self._frames += 1
        counts = np.array([np.bincount(window.colours.ravel(), own.ravel(), _BINS) for own in weights], np.float32)
        self._counts += (counts @ _NEIGHBOURING_BINS - self._counts) / min(self._frames, _REMEMBERED_FRAMES)

    def odds(self, window: PersonWindow) -> np.ndarray:
        """(materials, bins): the log-odds of each material, against the room and the person as a whole."""
        room = np.bincount(window.room_colours.ravel(), minlength=_BINS).astype(np.float32) @ _NEIGHBOURING_BINS
        other = (_shares(room) + _shares(self._counts.sum(axis=0))) / 2
        trust = self._frames / (self._frames + _TRUSTED_AFTER)
        return trust * np.log(_shares(self._counts) / other).clip(*_COLOUR_ODDS)


def colour_term(window: PersonWindow, palette: Palette, body: np.ndarray, others: Sequence[np.ndarray]) -> Colour:
    """For bodies near `body`, beside the `others`."""
    canvas = Canvas.of(window.projection, ROWS)
    nearer, farther = covered_by(others, body, canvas)
    gains = np.empty((MATERIAL_COUNT, ROWS, COLUMNS), np.float32)
    gains[:] = np.array([_LAYER_GAINS[layer] for layer in sorted(_LAYER_GAINS)], np.float32)[window.scene]
    is_foreground = window.scene == FOREGROUND
    gains[:, farther & is_foreground] = _BEHIND_GAIN
    gains += _COLOUR_WEIGHT * palette.odds(window)[:, window.colours] * (window.scene < DOOR)
    skin = _SKIN_WEIGHT / np.float32(255) * window.skin
    gains[SKIN] += skin - _SKIN_WEIGHT * _NOT_SKIN * is_foreground
    gains[:SHOES] -= skin * _SKIN_ELSEWHERE
    gains[:, nearer] = _LAYER_GAINS[HIDDEN]

    nats = _NATS * _cell_area(canvas, body)
    sums = np.zeros((MATERIAL_COUNT, ROWS, COLUMNS + 1), np.float32)
    np.cumsum(gains * np.float32(nats), axis=2, out=sums[:, :, 1:])
    regions = window.regions * ~(nearer | (window.scene == HIDDEN))
    sizes = np.bincount(regions.ravel(), minlength=256)
    return Colour(canvas, sums, _strips(regions), sizes, nats * _COHERENCE_WEIGHT)


def covered_by(others: Sequence[np.ndarray], body: np.ndarray, canvas: Canvas) -> np.ndarray:
    """(2, ROWS, COLUMNS) bool: the layers of the people who are nearer than `body`, and of those who are farther."""
    layers = np.zeros((2, ROWS), np.uint64)
    for other in others:
        layers[int(canvas.projection[2, :3] @ (other - body)[:3] > 0)] |= canvas.picture_of(other)[-1]
    return from_bit_rows(layers).view(bool)


def _cell_area(canvas: Canvas, body: np.ndarray) -> float:
    _, down, ahead = canvas.projection.astype(float)
    return float((ahead @ (*body[:3], 1)) ** 2 / (down[:3] @ down[:3] - (down[:3] @ ahead[:3]) ** 2) / canvas.squeeze)


def _shares(counts: np.ndarray) -> np.ndarray:
    return (counts + 1e-3) / (counts + 1e-3).sum(axis=-1, keepdims=True) + 1e-4


@kernel
def _gain(shown: np.ndarray, sums: np.ndarray) -> float:
    gain = 0.0
    for material in range(MATERIAL_COUNT):
        for row in range(ROWS):
            bits = shown[material, row]
            while bits:
                lowest = bits & -bits
                carried = bits + lowest  # The carry runs through the first run of cells, and stops just after it.
                start, stop = count_bits(lowest - _ONE), count_bits((carried & -carried) - _ONE)
                gain += sums[material, row, stop] - sums[material, row, start]
                bits &= carried
    return gain


@kernel
def _split_cells(silhouette: np.ndarray, strips: np.ndarray, sizes: np.ndarray) -> int:
    """A region should lie wholly inside the body or wholly outside it."""
    split = inside = np.int64(0)
    for strip in range(len(strips)):
        label = strips[strip, 0]
        inside += np.int64(count_bits(silhouette[strips[strip, 1]] & strips[strip, 2]))
        if strip + 1 == len(strips) or strips[strip + 1, 0] != label:
            split += min(inside, sizes[label] - inside)
            inside = np.int64(0)
    return int(split)


@kernel
def _strips(regions: np.ndarray) -> np.ndarray:
    bits = np.zeros((np.int64(regions.max()) + 1, ROWS), np.uint64)
    for row in range(ROWS):
        for column in range(COLUMNS):
            bits[regions[row, column], row] |= _ONE << np.uint64(column)
    bits[0] = 0
    labels, rows = np.nonzero(bits)
    return np.column_stack((labels.astype(np.uint64), rows.astype(np.uint64), bits.ravel()[labels * ROWS + rows]))
