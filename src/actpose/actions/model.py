"""A tier of a model: the recogniser that it was trained with, and one for the classes taught to it since."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from actpose.actions.recogniser import ARM, DAMAGED, Recogniser
from actpose.actions.tiers import ACTION, TIER_NAME
from actpose.errors import InputError
from actpose.records import GESTURE, POSTURE, UNKNOWN, Part

OVERRULED = "(overruled)"
"""A taught class that stands for the tier's last: it silences a false `wave`, say."""
_TAUGHT = "taught/"
_TAUGHT_COST = 1.5
"""A class that is known from a few examples needs more evidence than the usual change of label."""


@dataclass(frozen=True, eq=False)
class Tier:
    base: Recogniser
    taught: Recogniser | None = None
    """Its last class stands for everything else, and leaves the word to `base`."""

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """The last is `unknown`, or `none` among gestures."""
        added = tuple(name for name in self.taught.classes[:-1] if name != OVERRULED) if self.taught else ()
        return (*dict.fromkeys(self.base.classes[:-1] + added), self.base.classes[-1])

    def columns(self, recogniser: Recogniser) -> list[int]:
        """Where a recogniser's classes stand among the tier's."""
        places = {name: index for index, name in enumerate(self.classes)}
        return [places.get(name, len(self.classes) - 1) for name in recogniser.classes]

    @cached_property
    def changes(self) -> np.ndarray:
        """As `Recogniser.changes`, for all classes."""
        own = self.columns(self.base)
        changes = np.ones((len(self.classes) + 1, len(self.classes)))
        changes[:, len(own) - 1 : -1] = _TAUGHT_COST
        changes[np.ix_([*own, -1], own)] = self.base.changes
        return changes


def tiers_to_arrays(tiers: dict[str, Tier]) -> Part:
    arrays = {"tiers": np.array(list(tiers))}
    for index, tier in enumerate(tiers.values()):
        arrays |= {f"{index}/{key}": array for key, array in tier.base.to_arrays().items()}
        if tier.taught:
            arrays |= {f"{index}/{_TAUGHT}{key}": array for key, array in tier.taught.to_arrays().items()}
    return arrays


def tiers_from_arrays(arrays: Part) -> dict[str, Tier]:
    """A model of format 1 has one recogniser, which is the tier `action`."""
    if "tiers" not in arrays:
        return {ACTION: Tier(Recogniser.from_arrays(arrays))}
    tiers = {}
    for index, name in enumerate(map(str, arrays["tiers"].ravel())):
        base, taught = _under(arrays, f"{index}/"), _under(arrays, f"{index}/{_TAUGHT}")
        tiers[name] = Tier(Recogniser.from_arrays(base), Recogniser.from_arrays(taught) if taught else None)
    if not tiers or not all(_is_sound(name, tier) for name, tier in tiers.items()):
        raise InputError(DAMAGED)
    return tiers


def _is_sound(name: str, tier: Tier) -> bool:
    layers = filter(None, (tier.base, tier.taught))
    return bool(TIER_NAME.fullmatch(name)) and all((one.subject == ARM) == (name == GESTURE) for one in layers)


def _under(arrays: Part, prefix: str) -> Part:
    return {key.removeprefix(prefix): array for key, array in arrays.items() if key.startswith(prefix)}


def summary_classes(tiers: dict[str, Tier]) -> tuple[str, ...]:
    """Those that `actions.csv` can hold. The last is `unknown`."""
    names = [ACTION] if ACTION in tiers else [name for name in (POSTURE, GESTURE) if name in tiers] or list(tiers)[:1]
    return (*dict.fromkeys(action for name in names for action in tiers[name].classes[:-1]), UNKNOWN)
