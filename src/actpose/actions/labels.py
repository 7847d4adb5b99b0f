"""One person's label in one tier: as the frames come, or with hindsight."""

from dataclasses import replace

import numpy as np

from actpose.actions.polls import ArmsVoter, Poll, Source, side_of
from actpose.actions.ticks import LONGEST_GAP, RATE, tick_at
from actpose.actions.viterbi import OnlineViterbi, decode
from actpose.records import Action

_HINDSIGHT_STEADINESS = 1.5
"""Delay costs nothing then, so a change of label may ask for more evidence."""


def _action(person: int, poll: Poll, label: int, confidences: np.ndarray, start: float, side: str) -> Action:
    beliefs = confidences + 1e-6
    scores = dict(zip(poll.classes, (beliefs / beliefs.sum()).tolist()))
    return Action(person, poll.classes[label], scores[poll.classes[label]], scores, start, side)


class LiveLabel:
    """The votes of every view that sees one person, and the label that they lead to."""

    def __init__(self, person: int, stamp: float, poll: Poll, steadiness: float) -> None:
        self._person, self._poll = person, poll
        self._sources: dict[str, Source] = {}
        self._viterbi = OnlineViterbi(steadiness * poll.changes, poll.events, tick_at(stamp))
        self._action: Action | None = None
        self._arm_votes = np.zeros(2)
        self._arrival = self.stamp = stamp

    def add(self, view: str, stamp: float, seen: np.ndarray) -> None:
        """`seen` is a pose, or the values of an appearance layer."""
        self.stamp = max(self.stamp, stamp)
        self._sources = {name: own for name, own in self._sources.items() if stamp - own.stamp <= LONGEST_GAP}
        if view not in self._sources:
            self._sources[view] = self._poll.new_source(view)
        if self._sources[view].add(np.array([stamp]), seen[None]):
            self._action = None

    def rename(self, person: int) -> None:
        self._person = person
        self._action = self._action and replace(self._action, person=person)

    def action(self) -> Action:
        if self._action is None:
            viterbi, earlier = self._viterbi, self._viterbi.action
            ticks = viterbi.first_open, tick_at(self.stamp)
            fused = self._poll.fuse([source.confidences(*ticks) for source in self._sources.values()])
            viterbi.update(fused)
            start = min(max(viterbi.start / RATE, self._arrival), self.stamp)
            side = self._side(is_new=viterbi.action != earlier)
            self._action = _action(self._person, self._poll, viterbi.action, fused[-1], start, side)
        return self._action

    def _side(self, is_new: bool) -> str:
        """By all votes since the gesture was noticed, so that it does not waver as the arms come down."""
        if is_new:
            self._arm_votes = np.zeros(2)
        for source in self._sources.values():
            if isinstance(source, ArmsVoter):
                self._arm_votes += source.arm_votes(slice(None), self._viterbi.action)
        return side_of(self._arm_votes)


def with_hindsight(person: int, times: np.ndarray, poses: np.ndarray, poll: Poll, steadiness: float) -> list[Action]:
    """The action at each of these times, which have no long gap."""
    source = poll.new_source("")
    source.add(times, poses)
    first = tick_at(times[0])
    confidences = source.confidences(first, tick_at(times[-1]))
    actions = []
    for start, end, label in decode(confidences, _HINDSIGHT_STEADINESS * steadiness * poll.changes):
        began = max((first + start) / RATE, float(times[0]))
        side = side_of(source.arm_votes(slice(start, end), label)) if isinstance(source, ArmsVoter) else ""
        actions += [_action(person, poll, label, row, began, side) for row in confidences[start:end]]
    return [actions[tick_at(time) - first] for time in times.tolist()]
