"""Which classes tell left from right. All others are learned for both sides."""

import re

import numpy as np

from actpose.actions.relations import FLOOR, KINDS, measure_sides
from actpose.body.joints import JOINTS, SIDES
from actpose.training.examples import Example
from actpose.training.features import draw_relations

_NEARER = 0.6
_MOST_EXAMPLES = 30


def handed_classes(examples: list[Example]) -> set[str]:
    """Those with `left` or `right` in their name, and those that look like another class in a mirror."""
    classes = sorted({example.action for example in examples})
    relations = draw_relations(JOINTS, KINDS, 64, FLOOR, False, np.random.default_rng(0))
    own, mirrored = np.stack([_signature([e for e in examples if e.action == name], relations) for name in classes], 1)
    plain, crossed = (np.linalg.norm(np.nan_to_num(side[:, None] - own), axis=2) for side in (own, mirrored))
    twins = (crossed < _NEARER * plain) & (crossed < _NEARER * crossed.diagonal()[:, None])
    return {name for name, row in zip(classes, twins) if row.any() or names_a_side(name)}


def _signature(examples: list[Example], relations: np.ndarray) -> np.ndarray:
    """(2, 2 * relations): each relation's mean and spread in a class, and in its mirror image."""
    chosen = examples[:: 1 + len(examples) // _MOST_EXAMPLES]
    values = np.hstack(
        [measure_sides(e.poses[: e.end], np.zeros(e.end), relations, e.first, False, two_sided=True) for e in chosen]
    )
    known = np.ma.masked_invalid(values)
    return np.hstack([known.mean(axis=1).filled(np.nan), known.std(axis=1).filled(np.nan)])


def names_a_side(action: str) -> bool:
    return any(word.lower() in SIDES for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", action))
