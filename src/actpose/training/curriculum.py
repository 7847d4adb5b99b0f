"""Which tier learns from which labels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from actpose.actions.model import Tier
from actpose.actions.segments import by_person
from actpose.actions.tiers import ACTION, GESTURES, summarise_tiers
from actpose.body.joints import ANKLES, HIPS, NECK
from actpose.records import GESTURE, NO_GESTURE, POSTURE, UNKNOWN, Segment, Take
from actpose.training.examples import Example, examples_of
from actpose.training.limbs import is_made_by_the_arms
from actpose.training.near_misses import core_and_edges

_MARGIN = 0.4
"""Seconds beside a gesture that teach nothing, since the arm is on its way."""
_SHORTEST_PAUSE = 0.5
_QUIET = np.array([0.2, 0.4, 0.4, 0.4])
"""Metres. In a gesture, the hips rise and sink less than this, and the neck and the feet keep their places so well."""
_QUIET_SHARE = 0.8
"""Of the time, since skeletons have their glitches."""


def segments_by_tier(takes: Sequence[Take], base: dict[str, Tier]) -> list[dict[str, list[Segment]]]:
    """For each take. Rows that only `actions.csv` has go to the posture or the gesture, if the model has those."""
    named = set(base) or {tier for take in takes for tier in take.tiers}
    if ACTION in base or not named & {POSTURE, GESTURE}:
        return [_with_one_label(take) for take in takes]
    loose = [replace(take, segments=_loose_segments(take)) for take in takes]
    gestures = _gestures_among(loose, takes, base)
    result = []
    for take, own in zip(takes, loose):
        tiers = {tier: list(segments) for tier, segments in take.tiers.items()}
        if GESTURE in tiers and all(segment.action != NO_GESTURE for segment in tiers[GESTURE]):
            tiers[GESTURE] += _pauses(take, tiers[GESTURE] + own.segments)
        for segment in own.segments:
            is_gesture = segment.action in gestures
            tiers.setdefault(GESTURE, []).append(segment if is_gesture else replace(segment, action=NO_GESTURE))
            if not is_gesture:
                tiers.setdefault(POSTURE, []).append(segment)
        if GESTURE in tiers:
            tiers[GESTURE] = [replace(s, action=NO_GESTURE) if s.action == UNKNOWN else s for s in tiers[GESTURE]]
        result.append(tiers)
    return result


def _with_one_label(take: Take) -> dict[str, list[Segment]]:
    others = {tier: own for tier, own in take.tiers.items() if tier not in (POSTURE, GESTURE)}
    return others if take.segments == summarise_tiers(others) else {ACTION: take.segments} | others


def _loose_segments(take: Take) -> list[Segment]:
    in_tiers = {segment.action for own in take.tiers.values() for segment in own}
    return [segment for segment in take.segments if segment.action not in in_tiers]


def _gestures_among(loose: Sequence[Take], takes: Sequence[Take], base: dict[str, Tier]) -> set[str]:
    """A known class stays in its tier. A new one is a gesture if most of its examples are made by the arms alone."""
    known = {tier: set(base[tier].classes) if tier in base else set() for tier in (POSTURE, GESTURE)}
    for tier, own in known.items():
        own.update(segment.action for take in takes for segment in take.tiers.get(tier, []))
    votes = defaultdict(list)
    for example in (example for take in loose for own in examples_of(take).values() for example in own):
        votes[example.action].append(is_made_by_the_arms(example) and _is_quiet(example))
    new = {action for action, own in votes.items() if np.mean(own) > 0.5}
    return known[GESTURE] | {NO_GESTURE} | (new | set(GESTURES)) - known[POSTURE] - {UNKNOWN}


def _is_quiet(example: Example) -> bool:
    """Over the whole label, and while the action is under way, which may be a small part of it."""
    core, _ = core_and_edges(example, by_arms=False)
    poses = example.poses[example.first : example.end]
    hips = poses[:, HIPS].mean(axis=1, keepdims=True)
    offsets = np.ma.masked_invalid(np.concatenate([hips * (0, 0, 1), poses[:, (NECK, *ANKLES)] - hips], axis=1))
    strays = np.linalg.norm((offsets - np.ma.median(offsets[:3], axis=0)).filled(0), axis=2)
    quiet = (strays < _QUIET).all(axis=1)
    under_way = slice(core.first - example.first, core.end - example.first)
    return bool(min(quiet.mean(), quiet[under_way].mean()) > _QUIET_SHARE)


def _pauses(take: Take, labelled: list[Segment]) -> list[Segment]:
    """`gestures.csv` has no row for none, so the time between its rows is that."""
    pauses, own = [], by_person(labelled)
    for person, motion in take.motions.items():
        start = float(motion.times[0])
        for segment in sorted(own.get(person, []), key=lambda segment: segment.start):
            pauses.append(Segment(person, start, segment.start - _MARGIN, NO_GESTURE))
            start = max(start, segment.end + _MARGIN)
        pauses.append(Segment(person, start, float(motion.times[-1]), NO_GESTURE))
    return [pause for pause in pauses if pause.end - pause.start >= _SHORTEST_PAUSE]
