"""From a stream of actions to segments that do not overlap."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from actpose.records import Actions, Segment

LOOK_AHEAD = 0.5
"""Seconds after which a label is final, however far back a later report dates its action."""

_SHORTEST = 0.3
_ROUNDING = 1e-3
_LONGEST_FRAME = 0.1


def by_person(segments: Iterable[Segment]) -> dict[int, list[Segment]]:
    grouped = defaultdict(list)
    for segment in segments:
        grouped[segment.person].append(segment)
    return dict(grouped)


class SegmentLog:
    """Hands each segment to `finish` once no later report can change it."""

    def __init__(self, finish: Callable[[Segment], object]) -> None:
        self._finish = finish
        self._open: dict[int, list[Segment]] = {}
        self._stamp: float | None = None
        self._frame = _LONGEST_FRAME

    def add(self, actions: Actions) -> None:
        """A stamp that goes back begins another person's reports."""
        if self._stamp is not None and actions.stamp < self._stamp:
            self.close()
        elif self._stamp is not None and actions.stamp > self._stamp:
            self._frame = min(actions.stamp - self._stamp, _LONGEST_FRAME)
        self._stamp = actions.stamp
        for action in actions.actions:
            own = self._open.setdefault(action.person, [])
            end = actions.stamp + self._frame
            _overlay(own, Segment(action.person, action.start, end, action.label, action.side), self._final)
        for person, own in list(self._open.items()):
            while own and own[0].end < self._final:
                self._finish(own.pop(0))
            if not own:
                del self._open[person]

    def close(self) -> None:
        for own in self._open.values():
            for segment in own:
                self._finish(segment)
        self._open.clear()
        self._frame = _LONGEST_FRAME

    @property
    def _final(self) -> float:
        return (self._stamp or 0.0) - LOOK_AHEAD


def _overlay(segments: list[Segment], latest: Segment, final: float) -> None:
    """The latest report replaces what was said about the time since its start, but nothing before `final`.

    It leaves no sliver of the action before: that one goes altogether, or keeps the shortest length.
    """
    start = max(latest.start, final)
    while segments and segments[-1].start >= max(start - _SHORTEST + _ROUNDING, final):
        start = min(start, segments.pop().start)
    if segments and segments[-1].end > start - _ROUNDING:
        earlier = segments.pop()
        if earlier.action == latest.action:
            start = earlier.start
        else:
            start = max(start, earlier.start + _SHORTEST)
            segments.append(replace(earlier, end=start))
    segments.append(replace(latest, start=start))
