"""Groups what several sources deliver by stamp, from files and live.

Live, a source may die, lag, run at its own rate or have a wrong clock. So no single source says what time it is:
the majority does, and nobody waits for a source that is out of step with it.
"""

import math
import statistics
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Generic, TypeVar

Item = TypeVar("Item")

REWIND = 0.5
"""Stamps that go back by more seconds than this start a new pass; anything less is only late."""
_SILENCE = 1.0
"""A source that has sent nothing for so many seconds has no say in what time it is."""
_SEEK = 3.0
"""Stamps that go forward by more seconds than this start a new pass too."""
_USUAL_PERIOD = 1 / 30
_STEADY_ITEMS = 30
_STEADY_SPREAD = 0.05
"""Seconds between the quartiles of so many leads: the jitter of a busy computer."""


def jumped(previous: float, stamp: float) -> bool:
    """Whether what was learned up to `previous` is of no use at `stamp`, because a recording looped or sought."""
    return not -REWIND <= stamp - previous <= _SEEK


@dataclass(slots=True)
class Entry(Generic[Item]):
    source: str
    stamp: float
    """Corrected by the source's offset."""
    arrival: float
    item: Item


@dataclass(slots=True)
class Group(Generic[Item]):
    stamp: float
    """That of the middle entry. It never goes back, except to start a new pass."""
    entries: list[Entry[Item]]


@dataclass
class Source(Generic[Item]):
    """What is known about one source."""

    latest: float = math.nan
    arrival: float = -math.inf
    period: float = _USUAL_PERIOD
    lead: float = 0.0
    """Seconds by which its latest stamp was ahead of the majority's."""
    dropped: int = 0
    intervals: deque[float] = field(default_factory=lambda: deque(maxlen=5))
    queue: deque[Entry[Item]] = field(default_factory=deque)
    rewound: deque[Entry[Item]] = field(default_factory=lambda: deque(maxlen=8))
    """Its latest entries, if they lie far back: the start of the next pass, should the others follow."""
    stands_still: bool = False
    has_leapt: bool = False
    """Its stamps have run ahead of its own past, and it has not been in step with the others since."""
    refusals: deque[bool] = field(default_factory=lambda: deque(maxlen=10))
    refused_leads: deque[float] = field(default_factory=lambda: deque(maxlen=_STEADY_ITEMS))
    """Of the items since the last that was used."""

    @property
    def steady_lead(self) -> float | None:
        """The lead that has long kept it out, if that stays the same, as it does for a clock that is set wrong."""
        if len(self.refused_leads) < _STEADY_ITEMS:
            return None
        low, middle, high = statistics.quantiles(self.refused_leads)
        return middle if high - low < _STEADY_SPREAD else None

    @property
    def soonest(self) -> float:
        """The earliest stamp to expect next. `period` overstates the step of a source that loses frames."""
        return self.latest + min(self.intervals, default=self.period)

    @property
    def is_left_out(self) -> bool:
        """Whether most of its latest items were refused, for being out of step."""
        return sum(self.refusals) > 5

    def is_silent(self, now: float) -> bool:
        return now - self.arrival > max(_SILENCE, 2.5 * self.period)

    def note(self, stamp: float, arrival: float) -> None:
        if stamp > self.latest and self.arrival > -math.inf:
            self.intervals.append(stamp - self.latest)
            self.period = sorted(self.intervals)[(len(self.intervals) - 1) // 2]
        self.stands_still = stamp == self.latest
        self.latest, self.arrival = stamp, arrival


class Synchronizer(Generic[Item]):
    """`add` items as they come, and `take` the groups that are complete or have waited long enough.

    `now` is any steady clock. Sources that are not named beforehand join with their first item.
    """

    def __init__(
        self, names: Iterable[str], max_wait: float, offsets: Mapping[str, float] = {}, keep_all: bool = False
    ) -> None:
        """With `keep_all`, for files, nothing is refused and every source is waited for."""
        self.sources: dict[str, Source[Item]] = {name: Source() for name in names}
        self._usual_wait = max_wait
        self.offsets: Mapping[str, float] = {}
        self.set_offsets(offsets, list(offsets.values()))  # A driver that stamps on delivery is late by its offset.
        self._keep_all = keep_all
        self._released = -math.inf
        self._finished: list[Group[Item]] = []

    def set_offsets(self, offsets: Mapping[str, float], lags: Sequence[float]) -> None:
        """`lags` are the seconds by which the sources' items then come late, and so are waited for longer."""
        for name, source in self.sources.items():
            if offsets.get(name, 0.0) != self.offsets.get(name, 0.0):
                source.refused_leads.clear()
        self.offsets = offsets
        self.max_wait = self._usual_wait + max([0, *lags]) - min([0, *lags])

    def add(self, name: str, stamp: float, item: Item, now: float) -> None:
        self._add(Entry(name, stamp - self.offsets.get(name, 0.0), now, item))

    def is_ready(self, now: float) -> bool:
        """Whether `take` would give anything."""
        heads = self._heads()
        return bool(self._finished or (heads and self._is_due(heads, now)))

    def take(self, now: float = math.inf) -> list[Group[Item]]:
        """The groups that are due, oldest first. Without `now`, all of them."""
        groups, self._finished = self._finished, []
        while (heads := self._heads()) and self._is_due(heads, now):
            groups.append(self._release(heads))
        return groups

    def _add(self, entry: Entry[Item]) -> None:
        source = self.sources.get(entry.source) or self.sources.setdefault(entry.source, Source())
        for other in self.sources.values():
            if math.isnan(other.latest):  # Those that have yet to start get the benefit of the doubt for a moment.
                other.latest = entry.stamp - other.period
        passed = max(entry.arrival - source.arrival, source.period)
        leap = entry.stamp - max(source.latest, self._released) - passed
        source.note(entry.stamp, entry.arrival)
        if self._keep_all:
            source.queue.append(entry)
        else:
            self._admit(source, entry, leap)

    def _admit(self, source: Source[Item], entry: Entry[Item], leap: float) -> None:
        """Queue the entry, unless it is ahead of the majority or too late for its group.

        `leap` is by how many seconds it is later than its source's past lets one expect. The first stamp after a long
        leap is refused too, since only the next one tells a seek from a stray stamp.
        """
        source.has_leapt |= leap > self.max_wait
        source.lead = entry.stamp - self._present(entry.arrival)
        if leap <= self.max_wait and abs(source.lead) <= self.max_wait:
            source.has_leapt = False
        if entry.stamp < self._released - REWIND:
            source.rewound.append(entry)
        else:
            source.rewound.clear()
        if is_ahead := source.lead > self.max_wait:
            source.dropped += len(source.queue)
            source.queue.clear()
        is_late = entry.stamp <= (source.queue[-1].stamp if source.queue else self._released)
        refused = is_ahead or is_late or leap > REWIND
        source.refusals.append(refused)
        if refused:
            source.dropped += 1
            source.refused_leads.append(source.lead)
            self._follow_rewind(entry.arrival)
        else:
            source.refused_leads.clear()
            source.queue.append(entry)

    def _voters(self, now: float) -> list[Source[Item]]:
        return [source for source in self.sources.values() if now - source.arrival < _SILENCE]

    def _present(self, now: float) -> float:
        """The stamp that most sources would deliver at `now`. Of two halves the fresher one's, unless it has leapt."""
        voters = sorted(self._voters(now), key=lambda source: source.latest - source.arrival)
        staler, fresher = voters[(len(voters) - 1) // 2], voters[len(voters) // 2]
        trusted = staler if fresher.has_leapt and not staler.has_leapt else fresher
        return now + trusted.latest - trusted.arrival

    def _follow_rewind(self, now: float) -> None:
        """Start a new pass once most sources have gone back twice running: one late frame is not a rewind."""
        voters = self._voters(now)
        if 2 * sum(len(source.rewound) >= 2 for source in voters) <= len(voters):
            return
        self._finished = self.take()
        self._released = -math.inf
        self.sources = {name: Source(period=old.period, dropped=old.dropped) for name, old in self.sources.items()}
        for entry in sorted((entry for source in voters for entry in source.rewound), key=lambda entry: entry.arrival):
            self.sources[entry.source].dropped -= 1
            self._add(entry)

    def _heads(self) -> list[Entry[Item]]:
        return [source.queue[0] for source in self.sources.values() if source.queue]

    def _end(self) -> float:
        """The stamp at which some source's next item would begin another group."""
        return min(
            source.queue[1].stamp if len(source.queue) > 1 else source.queue[0].stamp + source.period
            for source in self.sources.values()
            if source.queue
        )

    def _is_due(self, heads: list[Entry[Item]], now: float) -> bool:
        first = min(heads, key=lambda head: head.stamp)
        if len(heads) == len(self.sources) or now - first.arrival > self.max_wait:
            return True
        if self._keep_all:
            return False
        earliest = max(source.queue[-1].stamp for source in self.sources.values() if source.queue) - self.max_wait
        latest = first.stamp + 0.75 * (self._end() - first.stamp)
        absent = (source for source in self.sources.values() if not source.queue)
        return not any(earliest <= source.latest + source.period and source.soonest <= latest for source in absent)

    def _release(self, heads: list[Entry[Item]]) -> Group[Item]:
        """Cameras that run freely are spread over the period, so the group ends at the widest gap between them."""
        stamps = sorted(head.stamp for head in heads)
        end = max(self._end(), stamps[0])
        stamps = [stamp for stamp in stamps if stamp <= end]
        gaps = [later - earlier for earlier, later in pairwise(stamps)]
        gaps.append(2 * (end - stamps[-1]))  # Counted double, since a whole group is worth some spread.
        last = gaps.index(max(gaps))
        self._released = max(self._released, stamps[last // 2])
        members = [self.sources[head.source].queue.popleft() for head in heads if head.stamp <= stamps[last]]
        return Group(self._released, members)
