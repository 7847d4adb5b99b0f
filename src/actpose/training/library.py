"""The examples that a model keeps, so that classes can be added to it."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from actpose.actions.tiers import ACTION
from actpose.records import Part
from actpose.training.examples import Example, pack, unpack


@dataclass(frozen=True, eq=False)
class Library:
    background: dict[str, list[Example]] = field(default_factory=dict)
    """By tier: what the model was first trained on, from which added classes must be told."""
    taught: dict[str, list[Example]] = field(default_factory=dict)
    """By tier: what it has been extended with since."""
    handed: set[str] = field(default_factory=set)
    """The classes that `training.handed` has named."""

    def to_arrays(self) -> Part:
        shelves = enumerate((self.background, self.taught))
        rows = [(example, tier, taught) for taught, shelf in shelves for tier, own in shelf.items() for example in own]
        examples, tiers, taught = zip(*rows)
        notes = {
            "tiers": np.array(tiers),
            "taught": np.array(taught, bool),
            "handed": np.array(sorted(self.handed), str),
        }
        return pack(list(examples)) | notes

    @classmethod
    def from_arrays(cls, arrays: Part) -> "Library":
        examples = unpack(arrays)
        tiers = arrays.get("tiers", np.full(len(examples), ACTION)).tolist()
        shelves: list[dict[str, list[Example]]] = [defaultdict(list), defaultdict(list)]
        for example, tier, taught in zip(examples, tiers, arrays.get("taught", np.zeros(len(examples)))):
            shelves[bool(taught)][tier].append(example)
        return cls(dict(shelves[0]), dict(shelves[1]), set(arrays.get("handed", np.array([])).tolist()))
