"""Labels that hold at the same time, and the one label that sums them up."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from actpose.actions.segments import by_person
from actpose.records import GESTURE, NO_GESTURE, POSTURE, UNKNOWN, Action, Segment

TIER_NAME = re.compile(r"[\w-]{1,64}")
"""A tier names a file."""
GESTURES = ("wave", "clap", "point", "raise_hand")
"""Where a model has one label at a time, these count as gestures, and all others as postures."""


def summarise_tiers(tiers: Mapping[str, list[Segment]]) -> list[Segment]:
    """The gesture if there is one, else the posture. Without those two, the first tier."""
    if POSTURE not in tiers and GESTURE not in tiers:
        return next(iter(tiers.values()), [])
    gestures = [segment for segment in tiers.get(GESTURE, []) if segment.action != NO_GESTURE]
    covering = {person: sorted(own, key=lambda s: s.start) for person, own in by_person(gestures).items()}
    ends = {person: np.array([segment.end for segment in own]) for person, own in covering.items()}
    summary = [replace(segment, side="") for segment in gestures]
    for posture in tiers.get(POSTURE, []):
        start, own = posture.start, covering.get(posture.person, [])
        for index in range(ends[posture.person].searchsorted(start, "right") if own else 0, len(own)):
            if own[index].start >= posture.end:
                break
            if own[index].start > start:
                summary.append(replace(posture, start=start, end=own[index].start))
            start = own[index].end
        if start < posture.end:
            summary.append(replace(posture, start=start))
    return sorted(summary, key=lambda segment: (segment.person, segment.start))


class OneLabelTiers:
    """One person's posture and gesture from a model with one label. During a gesture, the posture stays as it was."""

    def __init__(self) -> None:
        self._posture: Action | None = None

    def split(self, action: Action) -> dict[str, Action]:
        scores = {name: score for name, score in action.scores.items() if name in GESTURES}
        scores[NO_GESTURE] = 1 - sum(scores.values())
        if action.label in GESTURES:
            gesture = replace(action, scores=scores)
        else:
            gesture = Action(action.person, NO_GESTURE, scores[NO_GESTURE], scores, action.start)
            self._posture = _as_posture(action, action.label)
        self._posture = self._posture or _as_posture(action, UNKNOWN)
        return {POSTURE: self._posture, GESTURE: gesture}


def _as_posture(action: Action, label: str) -> Action:
    own = {name: score for name, score in action.scores.items() if name not in GESTURES}
    total = sum(own.values())
    scores = {name: score / total for name, score in own.items()}
    return Action(action.person, label, scores.get(label, 0.0), scores, action.start)
