"""Labels that hold at the same time, and the one label that sums them up."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from actpose.actions.segments import by_person
from actpose.records import GESTURE, NO_GESTURE, POSTURE, UNKNOWN, Action, Segment

TIER_NAME = re.compile(r"[\w-]{1,64}")
"""A tier names a file."""
ACTION = "action"
"""The tier of a model that was taught one label at a time."""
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


class Summary:
    """One person's summary and tiers, from the labels of a model's tiers."""

    def __init__(self) -> None:
        self._posture: Action | None = None

    def of(self, labels: dict[str, Action]) -> tuple[Action, dict[str, Action]]:
        if ACTION in labels:
            others = {tier: action for tier, action in labels.items() if tier != ACTION}
            return labels[ACTION], self._split(labels[ACTION]) | others
        if GESTURE in labels:
            return _gesture_else_posture(labels[GESTURE], labels.get(POSTURE)), labels
        return labels.get(POSTURE) or next(iter(labels.values())), labels

    def rename(self, person: int) -> None:
        self._posture = self._posture and replace(self._posture, person=person)

    def _split(self, action: Action) -> dict[str, Action]:
        """A posture and a gesture from one label. During a gesture, the posture stays as it was."""
        scores = {name: score for name, score in action.scores.items() if name in GESTURES}
        scores[NO_GESTURE] = 1 - sum(scores.values())
        if action.label in GESTURES:
            gesture = replace(action, scores=scores)
        else:
            gesture = Action(action.person, NO_GESTURE, scores[NO_GESTURE], scores, action.start)
            self._posture = _as_posture(action, action.label)
        self._posture = self._posture or _as_posture(action, UNKNOWN)
        return {POSTURE: self._posture, GESTURE: gesture}


def _gesture_else_posture(gesture: Action, posture: Action | None) -> Action:
    posture = posture or Action(gesture.person, UNKNOWN, 1.0, {UNKNOWN: 1.0}, gesture.start)
    idle = gesture.scores[NO_GESTURE]
    scores = {name: score * idle for name, score in posture.scores.items()}
    for name, score in gesture.scores.items():
        if name != NO_GESTURE:
            scores[name] = scores.get(name, 0.0) + score
    if gesture.label != NO_GESTURE:
        return Action(gesture.person, gesture.label, scores[gesture.label], scores, gesture.start, gesture.side)
    return Action(posture.person, posture.label, scores[posture.label], scores, max(posture.start, gesture.start))


def _as_posture(action: Action, label: str) -> Action:
    own = {name: score for name, score in action.scores.items() if name not in GESTURES}
    total = sum(own.values())
    scores = {name: score / total for name, score in own.items()}
    return Action(action.person, label, scores.get(label, 0.0), scores, action.start)
