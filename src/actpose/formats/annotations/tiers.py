"""From what an annotation tool calls subjects and tiers to a take's people and tiers."""

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from actpose.errors import InputError
from actpose.formats.labels import LATEST, with_one_spelling
from actpose.formats.names import listed
from actpose.records import GESTURE, POSTURE, Motion, Segment

logger = logging.getLogger(__name__)

SUMMARY = "action"
"""The name, among the tiers, of `actions.csv`."""
_PERSON = re.compile(r"person[ _#-]*(\d{1,9})(?!\d)", re.IGNORECASE)
_SIDED = re.compile(r"(.+?) ?\((left|right|both)\)", re.IGNORECASE)
_KINDS = {"": SUMMARY, "default": SUMMARY} | {f"{kind}s": kind for kind in (SUMMARY, POSTURE, GESTURE)}
_ROUNDING = 0.02
"""Seconds by which annotations may overlap and still share a tier."""


@dataclass(frozen=True)
class Annotation:
    subject: str
    tier: str
    start: float
    end: float
    text: str


def text_of(segment: Segment) -> str:
    return f"{segment.action} ({segment.side})" if segment.side else segment.action


def kind_of(tier: str, subject: str = "") -> str:
    """`person 0 gesture`, `Gestures@Anna` and Anna's tier `Anna gestures` are all of the kind `gesture`."""
    tier, subject = (unicodedata.normalize("NFKC", text).lower() for text in (tier, subject))
    words = re.findall(r"[^\W_]+", _PERSON.sub(" ", tier.partition("@")[0]))
    name = "_".join(word for word in words if word not in subject.split())[:60]
    return _KINDS.get(name, name)


def tiers_of(path: Path, annotations: Sequence[Annotation], motions: Mapping[int, Motion]) -> dict[str, list[Segment]]:
    """By kind. `motions` are those of the take that is being labelled, if there is one."""
    kept = [own for own in annotations if own.text.strip() and own.end != own.start]
    if len(kept) < len(annotations):
        logger.warning(
            "%s: %d annotations are empty or last no time, and are left out", path, len(annotations) - len(kept)
        )
    for own in kept:
        if not -LATEST < own.start < own.end < LATEST:
            raise InputError(f"{path}: '{own.text}' cannot last from {own.start:g} to {own.end:g} s: mend its times")
    tiers: defaultdict[str, list[Segment]] = defaultdict(list)
    ends: dict[tuple[str, int], float] = {}
    for own, person in sorted(zip(kept, _people(path, kept, motions)), key=lambda pair: (pair[1], pair[0].start)):
        kind = kind_of(own.tier, own.subject)
        # A tier holds one label at a time, so one that overlaps goes to a further tier.
        names = (kind if number == 1 else f"{kind}_{number}" for number in count(1))
        name = next(name for name in names if ends.get((name, person), -LATEST) <= own.start + _ROUNDING)
        ends[name, person] = own.end
        tiers[name].append(_segment(own, person, sided=name == GESTURE))
    return {name: with_one_spelling(segments) for name, segments in tiers.items()}


def _segment(annotation: Annotation, person: int, sided: bool) -> Segment:
    text = " ".join("".join(letter if letter >= " " else " " for letter in annotation.text).split())
    segment = Segment(person, annotation.start, annotation.end, text)
    match = _SIDED.fullmatch(text) if sided else None
    return replace(segment, action=match[1], side=match[2].lower()) if match else segment


def _people(path: Path, annotations: Sequence[Annotation], motions: Mapping[int, Motion]) -> list[int]:
    subjects = [own.subject.strip() or own.tier.partition("@")[2] for own in annotations]
    given = [_stated_id(subject, own.tier) for subject, own in zip(subjects, annotations)]
    others = sorted({subject for subject, person in zip(subjects, given) if person is None})
    if not motions:
        stated = {person for person in given if person is not None}
        numbers = dict(zip(others, (person for person in count() if person not in stated)))
        if others == [""] and len(stated) == 1:
            numbers[""] = min(stated)
        if len(others) > 1:
            logger.info("%s: %s", path, listed([f"'{name}' is person {numbers[name]}" for name in others]))
        return [numbers[subject] if person is None else person for subject, person in zip(subjects, given)]
    if len(set(others) - {""}) > 1:
        raise InputError(f"{path} names {listed(others)}: call each as the take does, {_choices(motions)}")
    return [_present(path, own, person, motions) for own, person in zip(annotations, given)]


def _stated_id(subject: str, tier: str) -> int | None:
    match = re.fullmatch(r"(\d{1,9})", subject) or _PERSON.search(subject) or _PERSON.search(tier)
    return int(match[1]) if match else None


def _present(path: Path, annotation: Annotation, stated: int | None, motions: Mapping[int, Motion]) -> int:
    """The person who is stated, or else the only one who is there."""
    candidates = motions if stated is None else {stated} & motions.keys()
    spans = {person: motions[person].times[[0, -1]] for person in candidates}
    there = [
        p for p, (first, last) in spans.items() if annotation.end >= first and annotation.start <= last + _ROUNDING
    ]
    if len(there) == 1:
        return there[0]
    where = f"{path}: '{annotation.text}' at {annotation.start:g} s"
    if there:
        raise InputError(f"{where} does not tell who does it: name its tier or subject {_choices(there)}")
    who = "nobody" if stated is None else f"no person {stated}"
    raise InputError(f"{where} falls where the take has {who}: move or remove it")


def _choices(people: Mapping[int, Motion] | list[int]) -> str:
    return listed([f"'person {person}'" for person in people])
