"""Knowing people again: by their clothes, their size and where they could have got to. Nothing here is ever stored."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from actpose.body.traits import is_upright, stature
from actpose.pose.measurements.model import Detection
from actpose.pose.tracks.outfit import Outfit
from actpose.pose.tracks.track import Track
from actpose.records import Observations, Sighting, View
from actpose.records.clothes import clothes_in

_SAME, _OTHER = 1.2, 2.0
"""Differences of outfits below which they are the same, and above which they are not. Between them is doubt."""
_CLEAR_LEAD = 0.6
"""Of several who fit, the best must differ by less than this share of the next one's difference."""
_FEW, _CROWD_EXPONENT = 3, 0.25
"""Among more who could be back, somebody looks alike by chance, so the likeness must be closer by this power."""
_COMMON_SECONDS = 60.0
"""Where more than a few come and go, somebody in common clothes is known by them only for so long."""
_LEAST_LOOKS = 2
_YOUNG_SECONDS = 30.0
"""For so long a new id may still turn out to be an old one."""
_OTHER_STATURE = 0.18
"""The logarithm of a ratio. One camera without depth tells a size no better."""
_LUNGE, _RUNNING_SPEED = 1.5, 3.0
"""Metres that somebody may seem to get at once, and in each further second."""
_OVERLAP_SECONDS = 0.3
"""Two who were seen at once for longer are two people."""
_GAP_SECONDS, _NEIGHBOUR, _DOUBT_SECONDS = 0.25, 1.0, 1.0
"""After such a gap, or within so many metres of another, a track may slip on to somebody else for so long."""
_REFUTED_SECONDS = 0.12
"""For so long every view must show somebody else in a track's place, before it is given up."""
_MOST_REMEMBERED = 200


@dataclass(eq=False)
class _Person:
    first_seen_at: float
    seen_at: float
    position: np.ndarray
    stature: float
    outfit: Outfit = field(default_factory=Outfit)
    is_common: bool = True
    has_double: bool = False
    """Somebody who is dressed alike was there at the same time, so clothes cannot tell who is back."""
    in_doubt_until: float = -math.inf
    refuted_since: float = math.inf


class Identities:
    def __init__(self, memory_seconds: float) -> None:
        self._memory_seconds = memory_seconds
        self._people: dict[int | None, _Person] = {}
        """By id, from the one who has been gone longest."""
        self._clothes: dict[Sighting, np.ndarray] = {}
        """Of this frame."""

    def __len__(self) -> int:
        return len(self._people)

    def clear(self) -> None:
        self._people, self._clothes = {}, {}

    def corrected(self, observations: Observations, tracks: Sequence[Track]) -> Observations:
        """Without the ids of sightings whose clothes are plainly not that person's. Call it first in each frame."""
        stamp = observations.stamp
        self._forget(stamp, len(tracks))
        self._clothes = {sighting: own for view in observations.views for sighting, own in clothes_in(view).items()}
        strays: set[Sighting] = set()
        for track in tracks:
            own = [sighting for sighting in self._clothes if sighting.person == track.id]
            if own and (person := self._people.get(track.id)):
                wrong = [
                    sighting for sighting in own if self._is_another(track, self._clothes[sighting], tracks, stamp)
                ]
                person.refuted_since = min(person.refuted_since, stamp) if wrong == own else math.inf
                strays.update(wrong)
        if not strays:
            return observations
        return replace(observations, views=tuple(self._without_ids(view, strays) for view in observations.views))

    def is_refuted(self, track: Track, stamp: float) -> bool:
        """Whether somebody else has taken the track's place."""
        person = self._people.get(track.id)
        return person is not None and stamp - person.refuted_since > _REFUTED_SECONDS

    def rules_out(self, track: Track, detection: Detection) -> bool:
        """Whoever lies or falls shows other sides in other light, so only upright people are told apart."""
        sightings = [sighting for view in detection.observations.views for sighting in view.sightings]
        difference = self._difference(track, sightings)
        # Whoever steps into the picture shows too little at first. A step away from the track, that must not do.
        is_unproven = math.isnan(difference) and math.dist(detection.body[:3], track.joints[0]) > _NEIGHBOUR
        return is_upright(detection.body) and (difference > _OTHER or is_unproven)

    def has_slipped(self, track: Track, on_to: Track) -> bool:
        """Of two tracks on one body: whether its clothes are not those of the first."""
        sightings = [sighting for sighting in self._clothes if sighting.person == on_to.id]
        return is_upright(on_to.filter.body) and self._difference(track, sightings) > _OTHER

    def resume(self, track: Track) -> None:
        """A lost track has been taken up again."""
        if person := self._people.get(track.id):
            person.refuted_since, person.in_doubt_until = math.inf, track.stamp + _DOUBT_SECONDS

    def recognise(self, tracks: Sequence[Track]) -> dict[int, int]:
        """Learn from this frame, and give old ids back. Returns the old one for each young one."""
        merged = {}
        for track in tracks:
            person = self._note(track)
            if not self._learn(track, person) or track.stamp - person.first_seen_at > _YOUNG_SECONDS:
                continue
            if (old := self._former_id(person, tracks)) is not None:
                assert track.id is not None
                merged[track.id] = old
                self._people[old].outfit.add(self._people.pop(track.id).outfit.looks)
                track.id = old
                self._note(track).refuted_since = math.inf
        return merged

    def _difference(self, track: Track, sightings: Sequence[Sighting]) -> float:
        """0 if clothes have no say, and NaN if they show too little."""
        person = self._people.get(track.id)
        clothes = [self._clothes[sighting] for sighting in sightings if sighting in self._clothes]
        if not person or not len(person.outfit.looks) or not clothes:
            return 0.0
        return person.outfit.difference(np.array(clothes))

    def _forget(self, stamp: float, present: int) -> None:
        while self._people:
            number, person = next(iter(self._people.items()))
            is_fresh = stamp - person.seen_at <= self._memory_seconds
            if is_fresh and len(self._people) <= _MOST_REMEMBERED + present:
                return
            del self._people[number]

    def _is_another(self, track: Track, clothes: np.ndarray, tracks: Sequence[Track], stamp: float) -> bool:
        """People also take off their coats, and lamps go out. So there must be a reason to suspect a mix-up."""
        person = self._people[track.id]
        others = [other for other in tracks if other is not track]
        has_neighbour = any(math.dist(other.joints[0], track.joints[0]) < _NEIGHBOUR for other in others)
        if has_neighbour or stamp - track.joints_seen_at.max() > _GAP_SECONDS:
            person.in_doubt_until = stamp + _DOUBT_SECONDS
        if not is_upright(track.filter.body) or not person.outfit.difference(clothes[None]) > _OTHER:
            return False
        known = (other.outfit for other in self._people.values() if other is not person)
        if stamp < person.in_doubt_until:
            return True
        return any(outfit.doubt(clothes[None]) < (_SAME + _OTHER) / 2 for outfit in known)

    def _without_ids(self, view: View, strays: set[Sighting]) -> View:
        sightings = tuple(replace(one, person=None) if one in strays else one for one in view.sightings)
        self._clothes |= {new: self._clothes[old] for old, new in zip(view.sightings, sightings) if old in strays}
        return replace(view, sightings=sightings)

    def _note(self, track: Track) -> _Person:
        body = track.filter.body
        person = self._people.pop(track.id, None) or _Person(track.stamp, track.seen_at, body[:3], stature(body))
        person.seen_at, person.position, person.stature = track.seen_at, body[:3].copy(), stature(body)
        self._people[track.id] = person
        return person

    def _learn(self, track: Track, person: _Person) -> bool:
        """True if the person's outfit has a new look."""
        if track.seen_at < track.stamp or not is_upright(track.filter.body):
            return False
        own = [clothes for sighting, clothes in self._clothes.items() if sighting.person == track.id]
        if not person.outfit.learn(own, track.stamp):
            return False
        person.is_common = person.outfit.is_common
        for other in reversed(self._people.values()):
            if track.stamp - other.seen_at > _DOUBT_SECONDS:
                break
            is_beside = other is not person and other.seen_at - person.first_seen_at > _DOUBT_SECONDS
            if is_beside and other.outfit.doubt(person.outfit.looks) < _SAME:
                person.has_double = other.has_double = True
        return True

    def _former_id(self, young: _Person, tracks: Sequence[Track]) -> int | None:
        """A new id is better than a wrong one."""
        if len(young.outfit.looks) < _LEAST_LOOKS or young.has_double:
            return None
        present = {track.id for track in tracks}
        absent = {number: old for number, old in self._people.items() if number not in present}
        if len(absent) > _FEW:
            lately = young.first_seen_at - _COMMON_SECONDS
            absent = {number: old for number, old in absent.items() if old.seen_at > lately or not old.is_common}
        doubts = {
            number: old.outfit.doubt(young.outfit.looks) for number, old in absent.items() if _could_be(young, old)
        }
        bar = _SAME * min(_FEW / (len(doubts) or 1), 1) ** _CROWD_EXPONENT
        doubts = {number: doubt for number, doubt in doubts.items() if doubt < _OTHER}
        if not doubts:
            return None
        best = min(doubts, key=doubts.__getitem__)
        doubt, next_doubt, *_ = *sorted(doubts.values()), math.inf
        is_clear = doubt < bar and (next_doubt >= _SAME or doubt < _CLEAR_LEAD * next_doubt)
        old = self._people[best]
        return best if is_clear and not old.has_double and old.outfit.difference(young.outfit.looks) < _OTHER else None


def _could_be(young: _Person, old: _Person) -> bool:
    return (
        old.seen_at - young.first_seen_at < _OVERLAP_SECONDS
        and old.first_seen_at < young.first_seen_at
        and abs(math.log(young.stature / old.stature)) < _OTHER_STATURE
        and math.dist(young.position, old.position) < _LUNGE + _RUNNING_SPEED * (young.seen_at - old.seen_at)
    )
