"""How well actions were named, and how soon."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median

import numpy as np

from actpose.actions.segments import LOOK_AHEAD, by_person
from actpose.formats.scores import ScoreTrace
from actpose.records import Segment

SILENCE = "(none)"
_STEP = 0.02
_EDGE = 0.16
"""Seconds at each end of a true segment that the frame score leaves out, since nobody labels more exactly."""
_FOUND_OVERLAP = 0.5


@dataclass
class ActionScores:
    confusion: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """For each true class, how many instants got each answer."""
    clips: list[bool] = field(default_factory=list)
    """For each true segment, whether its most frequent answer is right."""
    overlaps: list[float] = field(default_factory=list)
    """For each true segment, the best intersection over union with an answer of its class."""
    start_errors: list[float] = field(default_factory=list)
    answers: int = 0
    """Answered segments that lie mostly in labelled time."""

    def recalls(self) -> dict[str, float]:
        return {action: said[action] / said.total() for action, said in sorted(self.confusion.items()) if said}

    def accuracies(self, kind: str) -> dict[str, float]:
        frames = {f"{kind}_frames": fmean(self.recalls().values())} if self.recalls() else {}
        return frames | {f"{kind}_clips": fmean(self.clips)}

    def figures(self) -> dict[str, float]:
        found = sum(overlap > _FOUND_OVERLAP for overlap in self.overlaps)
        figures = self.accuracies("action")
        figures["segment_f1"] = 2 * found / (len(self.clips) + max(self.answers, found))
        if self.start_errors:
            figures["start_error_s"] = median(map(abs, self.start_errors))
        return figures


def score_actions(
    result: list[Segment], truth: list[Segment], ids: Mapping[int, Sequence[int]] | None = None, silence: str = SILENCE
) -> ActionScores:
    """`ids` gives each true person's ids in the result; without it they are the same. `silence` names no answer."""
    scores, results = ActionScores(), by_person(result)
    for person, true in by_person(truth).items():
        names = [person] if ids is None else ids.get(person, [])
        answers = [segment for name in names for segment in results.get(name, [])]
        spans = np.array([(answer.start, answer.end) for answer in answers]).reshape(-1, 2)
        labelled = np.zeros(len(answers))
        for segment in true:
            shared = np.minimum(spans[:, 1], segment.end) - np.maximum(spans[:, 0], segment.start)
            labelled += np.maximum(shared, 0)
            _score_segment(scores, segment, [answers[index] for index in np.flatnonzero(shared > 0)], silence)
        scores.answers += int((labelled > np.diff(spans)[:, 0] / 2).sum())
    return scores


def _score_segment(scores: ActionScores, true: Segment, answers: list[Segment], silence: str) -> None:
    said = _count_instants(true, answers, silence, edge=0.0)
    scores.clips.append(said.most_common(1)[0][0] == true.action)
    scores.confusion[true.action].update(_count_instants(true, answers, silence, _EDGE))
    right = [answer for answer in answers if answer.action == true.action]
    scores.overlaps.append(max((_overlap(answer, true) for answer in right), default=0.0))
    if right:
        scores.start_errors.append(min(answer.start for answer in right) - true.start)


def _count_instants(true: Segment, answers: list[Segment], silence: str, edge: float) -> Counter[str]:
    """The answers at instants _STEP apart, without `edge` seconds at each end. The cost does not grow with time."""
    instants = range(max(math.ceil((true.end - true.start) / _STEP), 1))
    step = (true.start + _STEP) - true.start  # As `numpy.arange` rounds it.

    def before(time: float) -> int:
        return bisect_left(instants, time, key=lambda index: true.start + index * step)

    first, end = before(true.start + edge), before(true.end - edge) if edge else len(instants)
    bounds = np.array([(before(answer.start), before(answer.end)) for answer in answers], int).reshape(-1, 2)
    cuts = np.unique(np.append(bounds, (first, end)).clip(first, max(first, end)))
    said = np.full(len(cuts) - 1, silence, object)
    for answer, own in zip(reversed(answers), reversed(bounds)):
        said[slice(*cuts.searchsorted(own))] = answer.action
    counts: Counter[str] = Counter()
    for label, count in zip(said, np.diff(cuts).tolist()):
        counts[label] += count
    return counts


def _overlap(a: Segment, b: Segment) -> float:
    return (min(a.end, b.end) - max(a.start, b.start)) / (max(a.end, b.end) - min(a.start, b.start))


def report_delays(
    traces: Mapping[int, ScoreTrace], truth: list[Segment], ids: Mapping[int, Sequence[int]] | None = None
) -> list[float]:
    """Seconds from the start of each true action to the first report of it, for those that were reported."""
    delays = []
    for true in truth:
        names = [true.person] if ids is None else ids.get(true.person, [])
        times = []
        for trace in (traces[name] for name in names if name in traces):
            during = slice(*np.searchsorted(trace.times, (true.start, true.end + LOOK_AHEAD)))
            times += trace.times[during][trace.labels[during] == true.action][:1].tolist()
        if times:
            delays.append(min(times) - true.start)
    return delays
