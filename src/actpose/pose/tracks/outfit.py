"""What somebody wears, as the clothing cue has shown it from several sides and in several lights."""

import math
from collections.abc import Sequence

import numpy as np

from actpose.compiled import kernel
from actpose.records.clothes import FEATURE_COUNT, FLARE, PARTS

_ERRORS = np.array([0.1, 0.03, 0.05, 0.1, 0.05, 0.06, 0.03, 0.03])
"""Of each feature of a plain part, between two looks at one person in one light."""
_PART_WEIGHTS = np.array([1.0, 1.0, 0.6, 0.4, 0.7, 0.5])
"""Limbs are thin, so the room often shows in their place."""
_ALL_WEIGHT = _PART_WEIGHTS.sum()
_CAUTION = 1.5
"""Doubt grows with this power of the share of the body that cannot be compared."""
_LIGHT_ERRORS = np.array([0.35, 0.12, 0.18])
"""How much brightness, redness and yellowness differ from lamp to lamp and from camera to camera."""
_LEAST_WEIGHT = 2.0
"""Of the parts that two looks share: the trunk, or as much."""
_LARGEST_SQUARE = 36.0
"""Of one part's difference, so that a bag or a passer-by does not outweigh all the rest."""
_LOOK_SECONDS, _LEAST_DESCRIPTIONS = 0.35, 3
"""A look is the median of what was described in so long."""
_MOST_LOOKS = 10


class Outfit:
    def __init__(self) -> None:
        self.looks = np.empty((0, len(PARTS), FEATURE_COUNT), np.float32)
        self._descriptions: list[np.ndarray] = []
        self._since = 0.0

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
        return _typical(looks, self.looks, 0.0)

    def doubt(self, looks: np.ndarray) -> float:
        """The same, but greater if only some parts can be compared. Many people have a grey top."""
        return _typical(looks, self.looks, _CAUTION)


@kernel
def _typical(looks: np.ndarray, others: np.ndarray, caution: float) -> float:
    if not len(others):
        return math.nan
    apart = differences(looks, others, caution)
    nearest = np.sort(np.array([row.min() for row in apart]))
    comparable = np.isfinite(nearest).sum()
    return nearest[comparable // 2] if comparable else math.nan


@kernel
def differences(looks: np.ndarray, others: np.ndarray, caution: float) -> np.ndarray:
    """(looks, others) in standard deviations, whatever the light; infinite for a pair that shares too few parts."""
    apart = np.empty((len(looks), len(others)))
    light = np.zeros(FEATURE_COUNT)
    for row in range(len(looks)):
        for column in range(len(others)):
            difference, weight = _difference(looks[row], others[column], light)
            apart[row, column] = difference * (_ALL_WEIGHT / weight) ** caution if weight >= _LEAST_WEIGHT else np.inf
    return apart


@kernel
def _difference(look: np.ndarray, other: np.ndarray, light: np.ndarray) -> tuple[float, float]:
    """And the weight of the parts that both have. `light` is room to work in."""
    # The change of light that best explains all parts at once.
    total = weight = 0.0
    for channel, light_error in enumerate(_LIGHT_ERRORS):
        pull, stiffness = 0.0, light_error**-2
        for part in range(len(look)):
            change = look[part, channel] - other[part, channel]
            if not math.isnan(change):
                precision = _PART_WEIGHTS[part] / (_ERRORS[channel] * _unevenness(look, other, part)) ** 2
                response = _response(look, other, part)
                pull += precision * response * change
                stiffness += precision * response**2
        light[channel] = pull / stiffness
        total += (light[channel] / light_error) ** 2 / len(_LIGHT_ERRORS)

    for part in range(len(look)):
        if not math.isnan(look[part, 0] + other[part, 0]):
            squares, response = 0.0, _response(look, other, part)
            for feature in range(FEATURE_COUNT):
                change = look[part, feature] - other[part, feature] - response * light[feature]
                squares += (change / _ERRORS[feature]) ** 2
            mean_square = squares / FEATURE_COUNT / _unevenness(look, other, part) ** 2
            total += _PART_WEIGHTS[part] * min(mean_square, _LARGEST_SQUARE)
            weight += _PART_WEIGHTS[part]
    return math.sqrt(total / weight), weight


@kernel
def _unevenness(look: np.ndarray, other: np.ndarray, part: int) -> float:
    """What is read from a patterned part depends more on just where it is read."""
    return 1 + min(look[part, 3], other[part, 3])


@kernel
def _response(look: np.ndarray, other: np.ndarray, part: int) -> float:
    """The share of a change of light that shows on a part. Black stays black."""
    return 1 - FLARE * math.exp(-(look[part, 0] + other[part, 0]) / 2)
