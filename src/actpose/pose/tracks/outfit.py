"""What somebody wears, as the clothing cue has shown it from several sides and in several lights."""

import math
from collections.abc import Sequence

import numpy as np

from actpose.compiled import kernel
from actpose.records.clothes import COLOUR_FROM_RGB, FEATURE_COUNT, FLARE, PARTS

_ERRORS = np.array([0.1, 0.03, 0.05, 0.1, 0.05, 0.06, 0.03, 0.03])
"""Of each feature of a plain part, between two looks at one person in one light."""
_PART_WEIGHTS = np.array([1.0, 1.0, 0.6, 0.4, 0.7, 0.5])
"""Limbs are thin, so the room often shows in their place."""
_ALL_WEIGHT = _PART_WEIGHTS.sum()
_CAUTION = 1.5
"""Doubt grows with this power of the share of the body that cannot be compared."""
_LIGHT_ERRORS = np.array([0.35, 0.12, 0.18])
"""How much brightness, redness and yellowness differ from lamp to lamp and from camera to camera."""
_RGB_FROM_COLOUR = np.linalg.inv(COLOUR_FROM_RGB)
_LEAST_WEIGHT = 2.0
"""Of the parts that two looks share: the trunk, or as much."""
_LARGEST_SQUARE = 36.0
"""Of one part's difference, so that a bag or a passer-by does not outweigh all the rest."""
_LOOK_SECONDS, _LEAST_DESCRIPTIONS = 0.35, 3
"""A look is the median of what was described in so long."""
_DARK, _TINTED, _PATTERNED = 3.7, 0.15, 0.25
"""The brightness, the redness or yellowness, and the contrast from which a top stands out."""
_MOST_LOOKS = 10


class Outfit:
    def __init__(self) -> None:
        self.looks = np.empty((0, len(PARTS), FEATURE_COUNT), np.float32)
        self._descriptions: list[np.ndarray] = []
        self._since = 0.0

    @property
    def is_common(self) -> bool:
        """Whether the top is plain, and black, white, grey or blue, as half of all tops are."""
        chest = self.looks[:, PARTS.index("chest")]
        brightness, redness, yellowness, contrast = chest[:, :4].T
        is_coloured = (brightness > _DARK) & ((redness > _TINTED) | (redness < -2 * _TINTED) | (yellowness > _TINTED))
        return bool((is_coloured | (contrast > _PATTERNED)).sum() <= len(chest) / 2)

    def learn(self, descriptions: Sequence[np.ndarray], stamp: float) -> bool:
        """True if they complete a look."""
        if not self._descriptions:
            self._since = stamp
        self._descriptions += descriptions
        if stamp - self._since < _LOOK_SECONDS or len(self._descriptions) < _LEAST_DESCRIPTIONS:
            return False
        # NaN sorts last, so this is the median of what showed.
        ordered, self._descriptions = np.sort(self._descriptions, axis=0), []
        counts = np.isfinite(ordered).sum(axis=0)
        look = np.take_along_axis(ordered, counts[None] // 2, axis=0)[0]
        look[2 * counts < len(ordered)] = np.nan
        if is_enough := _PART_WEIGHTS @ np.isfinite(look[:, 0]) >= _LEAST_WEIGHT:
            self.add(look[None])
        return bool(is_enough)

    def add(self, looks: np.ndarray) -> None:
        """Beyond the limit, the two looks that are most alike become one."""
        for look in looks:
            self.looks = np.concatenate([self.looks, look[None]])
            if len(self.looks) > _MOST_LOOKS:
                apart = differences(self.looks, self.looks, 0.0) + np.diag(np.full(len(self.looks), np.inf))
                first, second = np.unravel_index(apart.argmin(), apart.shape)
                pair = self.looks[[first, second]]
                self.looks[first] = np.where(np.isnan(pair), pair[::-1], pair).mean(axis=0)
                self.looks = np.delete(self.looks, second, axis=0)

    def difference(self, looks: np.ndarray) -> float:
        """How far the typical one of `looks` is from this outfit's nearest; NaN if they share too little."""
        nearest = _nearest(looks, self.looks, 0.0)
        return nearest[len(nearest) // 2] if len(nearest) else math.nan

    def doubt(self, looks: np.ndarray) -> float:
        """The same for the second best of `looks`, since an arm or a bag often spoils one.

        It is greater if only some parts can be compared: many people have a grey top.
        """
        nearest = _nearest(looks, self.looks, _CAUTION)
        return nearest[:2][-1] if len(nearest) >= min(len(looks), 2) > 0 else math.nan


@kernel
def _nearest(looks: np.ndarray, others: np.ndarray, caution: float) -> np.ndarray:
    """From each look that can be compared to the nearest of the others, in rising order."""
    nearest = np.full(len(looks), np.inf)
    for (row, _), apart in np.ndenumerate(differences(looks, others, caution)):
        nearest[row] = min(nearest[row], apart)
    return np.sort(nearest[np.isfinite(nearest)])


@kernel
def differences(looks: np.ndarray, others: np.ndarray, caution: float) -> np.ndarray:
    """(looks, others) in standard deviations, whatever the light; infinite for a pair that shares too few parts."""
    apart = np.empty((len(looks), len(others)))
    light = np.empty(6)
    for row in range(len(looks)):
        for column in range(len(others)):
            difference, weight = _difference(looks[row], others[column], light)
            apart[row, column] = difference * (_ALL_WEIGHT / weight) ** caution if weight >= _LEAST_WEIGHT else np.inf
    return apart


@kernel
def _difference(look: np.ndarray, other: np.ndarray, light: np.ndarray) -> tuple[float, float]:
    """And the weight of the parts that both have. `light` is room to work in."""
    # The change of light, in red, green and blue, that best explains all parts at once.
    for channel in range(3):
        pull, stiffness = 0.0, _LIGHT_ERRORS[0] ** -2
        for part in range(len(look)):
            change, response = _change(look, other, part, channel)
            if not math.isnan(change):
                precision = _PART_WEIGHTS[part] / (_ERRORS[0] * _unevenness(look, other, part)) ** 2
                pull += precision * response * change
                stiffness += precision * response**2
        light[channel] = pull / stiffness
    total, weight = _colour_squares(light[0], light[1], light[2], _LIGHT_ERRORS) / 3, 0.0

    for part in range(len(look)):
        if not math.isnan(look[part, 0] + other[part, 0]):
            for channel in range(3):
                change, response = _change(look, other, part, channel)
                light[3 + channel] = change - response * light[channel]
            squares = _colour_squares(light[3], light[4], light[5], _ERRORS)
            for feature in range(3, FEATURE_COUNT):
                squares += ((look[part, feature] - other[part, feature]) / _ERRORS[feature]) ** 2
            mean_square = squares / FEATURE_COUNT / _unevenness(look, other, part) ** 2
            total += _PART_WEIGHTS[part] * min(mean_square, _LARGEST_SQUARE)
            weight += _PART_WEIGHTS[part]
    return math.sqrt(total / weight), weight


@kernel
def _unevenness(look: np.ndarray, other: np.ndarray, part: int) -> float:
    """What is read from a patterned part depends more on just where it is read."""
    own = max(look[part, 3], abs(look[part, 4]), abs(look[part, 5]))
    return 1 + min(own, max(other[part, 3], abs(other[part, 4]), abs(other[part, 5])))


@kernel
def _change(look: np.ndarray, other: np.ndarray, part: int, channel: int) -> tuple[float, float]:
    """Of a part's red, green or blue; and the share of a change of light that shows there. Black stays black."""
    first = second = 0.0
    for feature in range(3):
        first += _RGB_FROM_COLOUR[channel, feature] * look[part, feature]
        second += _RGB_FROM_COLOUR[channel, feature] * other[part, feature]
    return first - second, 1 - FLARE * math.exp(-(first + second) / 2)


@kernel
def _colour_squares(red: float, green: float, blue: float, errors: np.ndarray) -> float:
    squares = 0.0
    for feature in range(3):
        row = COLOUR_FROM_RGB[feature]
        squares += ((row[0] * red + row[1] * green + row[2] * blue) / errors[feature]) ** 2
    return squares
