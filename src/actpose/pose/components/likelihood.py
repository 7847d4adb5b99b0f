"""How well a painted state explains a figure (section 2.4): foreground, colour, skin and region coherence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from actpose.body.raster import count_bits, from_bit_rows
from actpose.compiled import kernel
from actpose.pose.components.painting import HAIR, MATERIAL_COUNT, SHOES, SKIN, Sight, painted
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


class Evidence(NamedTuple):
    sight: Sight
    sums: np.ndarray
    """(materials, ROWS, COLUMNS + 1): along each row, the running sum of what a cell gains under each material."""
    strips: np.ndarray
    """(n, 3) uint64: a region's label, a row, and the region's bits in that row. Sorted by label."""
    region_sizes: np.ndarray
    split_cost: float


class Appearance:
    """One person's colours, as a histogram for each material."""

    def __init__(self) -> None:
        self._counts = np.zeros((MATERIAL_COUNT, _BINS), np.float32)
        self._frames = 0

    def learn(self, figure: PersonWindow, shown: np.ndarray) -> None:
        """`shown` (materials, ROWS, COLUMNS) is where each material was painted."""
        weights = (shown & (figure.scene == FOREGROUND)).astype(np.float32)
        weights[SKIN] *= figure.skin / np.float32(255)
        weights[HAIR] *= 1 - figure.skin / np.float32(256)
        self._frames += 1
        counts = np.array([np.bincount(figure.colours.ravel(), own.ravel(), _BINS) for own in weights], np.float32)
        self._counts += (counts @ _NEIGHBOURING_BINS - self._counts) / min(self._frames, _REMEMBERED_FRAMES)

    def odds(self, figure: PersonWindow) -> np.ndarray:
        """(materials, bins): the log-odds of each material, against the room and the person as a whole."""
        room = np.bincount(figure.room_colours.ravel(), minlength=_BINS).astype(np.float32) @ _NEIGHBOURING_BINS
        other = (_shares(room) + _shares(self._counts.sum(axis=0))) / 2
        trust = self._frames / (self._frames + _TRUSTED_AFTER)
        return trust * np.log(_shares(self._counts) / other).clip(*_COLOUR_ODDS)


def weigh(figure: PersonWindow, appearance: Appearance, state: np.ndarray, others: Sequence[np.ndarray]) -> Evidence:
    """For states near `state`, beside the `others`."""
    sight = Sight.of(figure.projection)
    nearer, farther = covered_by(others, state, sight)
    gains = np.empty((MATERIAL_COUNT, ROWS, COLUMNS), np.float32)
    gains[:] = np.array([_LAYER_GAINS[layer] for layer in sorted(_LAYER_GAINS)], np.float32)[figure.scene]
    is_foreground = figure.scene == FOREGROUND
    gains[:, farther & is_foreground] = _BEHIND_GAIN
    gains += _COLOUR_WEIGHT * appearance.odds(figure)[:, figure.colours] * (figure.scene < DOOR)
    skin = _SKIN_WEIGHT / np.float32(255) * figure.skin
    gains[SKIN] += skin - _SKIN_WEIGHT * _NOT_SKIN * is_foreground
    gains[:SHOES] -= skin * _SKIN_ELSEWHERE
    gains[:, nearer] = _LAYER_GAINS[HIDDEN]

    nats = _NATS * _cell_area(sight, state)
    sums = np.zeros((MATERIAL_COUNT, ROWS, COLUMNS + 1), np.float32)
    np.cumsum(gains * np.float32(nats), axis=2, out=sums[:, :, 1:])
    regions = figure.regions * ~(nearer | (figure.scene == HIDDEN))
    sizes = np.bincount(regions.ravel(), minlength=256)
    return Evidence(sight, sums, _strips(regions), sizes, nats * _COHERENCE_WEIGHT)


def covered_by(others: Sequence[np.ndarray], state: np.ndarray, sight: Sight) -> np.ndarray:
    """(2, ROWS, COLUMNS) bool: the layers of the people who are nearer than `state`, and of those who are farther."""
    layers = np.zeros((2, ROWS), np.uint64)
    for other in others:
        layers[int(sight.projection[2, :3] @ (other - state)[:3] > 0)] |= painted(other, sight)[-1]
    return from_bit_rows(layers).view(bool)


def _cell_area(sight: Sight, state: np.ndarray) -> float:
    _, down, ahead = sight.projection.astype(float)
    return float((ahead @ (*state[:3], 1)) ** 2 / (down[:3] @ down[:3] - (down[:3] @ ahead[:3]) ** 2) / sight.squeeze)


def _shares(counts: np.ndarray) -> np.ndarray:
    return (counts + 1e-3) / (counts + 1e-3).sum(axis=-1, keepdims=True) + 1e-4


@kernel
def picture_energy(shown: np.ndarray, evidence: Evidence) -> float:
    """Minus the log-likelihood of `Canvas.painted`, over that of an empty window."""
    _, sums, strips, sizes, split_cost = evidence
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
    # A region should lie wholly inside the body or wholly outside it.
    split = inside = np.int64(0)
    for strip in range(len(strips)):
        inside += np.int64(count_bits(shown[MATERIAL_COUNT, strips[strip, 1]] & strips[strip, 2]))
        if strip + 1 == len(strips) or strips[strip + 1, 0] != strips[strip, 0]:
            split += min(inside, sizes[strips[strip, 0]] - inside)
            inside = np.int64(0)
    return split_cost * split - gain


@kernel
def _strips(regions: np.ndarray) -> np.ndarray:
    bits = np.zeros((np.int64(regions.max()) + 1, ROWS), np.uint64)
    for row in range(ROWS):
        for column in range(COLUMNS):
            bits[regions[row, column], row] |= _ONE << np.uint64(column)
    bits[0] = 0
    labels, rows = np.nonzero(bits)
    return np.column_stack((labels.astype(np.uint64), rows.astype(np.uint64), bits.ravel()[labels * ROWS + rows]))
