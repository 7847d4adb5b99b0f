"""From class confidences at each tick to steady labels: the Viterbi path, on which each change of label has a cost.

`costs` is (classes + 1, classes): from the row's class to the column's. The last row is for the first label.
"""

import numpy as np

from actpose.actions.ticks import RATE
from actpose.actions.voting import OPEN_TICKS
from actpose.compiled import kernel

_DOUBT = 0.02
"""Added to every confidence, so that no single tick can rule a class out."""
_HYSTERESIS = 0.5
"""The lead that a new label needs over the reported one, as a share of the usual cost of a change."""
_HOLD = 5
"""Ticks for which a reported label stands at least."""
_ONCE = 3 * RATE
"""Ticks after the end of an event in which it is not reported again."""


@kernel
def _best_paths(
    confidences: np.ndarray, first: int, scores: np.ndarray, starts: np.ndarray, costs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each tick from `first` on and each class: the score of the best path to it, and the tick of its last change.

    `scores` and `starts` hold the same for the tick before.
    """
    all_scores, all_starts = np.empty(confidences.shape), np.empty(confidences.shape, np.int64)
    for row in range(len(confidences)):
        best = scores.max()
        for action in range(len(scores)):
            staying, changing = scores[action] - best, -np.inf
            for earlier in range(len(scores)):
                changing = max(changing, scores[earlier] - best - costs[earlier, action])
            all_starts[row, action] = starts[action] if staying >= changing else first + row
            all_scores[row, action] = max(staying, changing) + np.log(confidences[row, action] + _DOUBT) / RATE
        scores, starts = all_scores[row], all_starts[row]
    return all_scores, all_starts


def _first_scores(costs: np.ndarray) -> np.ndarray:
    return costs[-1].min() - costs[-1]


def decode(confidences: np.ndarray, costs: np.ndarray) -> list[tuple[int, int, int]]:
    """The best labelling of a whole stretch, as runs of first row, end row and class."""
    scores, starts = _best_paths(confidences, 0, _first_scores(costs), np.zeros(costs.shape[1], np.int64), costs)
    runs = []
    end, cost_of_next = len(confidences), np.zeros(costs.shape[1])
    while end > 0:
        action = int((scores[end - 1] - cost_of_next).argmax())
        runs.append((int(starts[end - 1, action]), end, action))
        end, cost_of_next = runs[-1][0], costs[:-1, action]
    return runs[::-1]


class OnlineViterbi:
    """The end of the best path so far. The open ticks are decoded afresh each time, since votes still reach them."""

    def __init__(self, costs: np.ndarray, events: list[int], tick: int) -> None:
        self._costs, self._lead = costs, _HYSTERESIS * costs[-1].min()
        self._scores, self._starts = _first_scores(costs), np.full(costs.shape[1], tick)
        self._barred_until = dict.fromkeys(events, tick)
        self.first_open = self._held_until = tick
        self.action, self.start = -1, tick

    def update(self, confidences: np.ndarray) -> None:
        """`confidences` run from the tick `first_open` to the present."""
        now = self.first_open + len(confidences) - 1
        scores, starts = _best_paths(confidences, self.first_open, self._scores, self._starts, self._costs)
        if (closed := len(confidences) - OPEN_TICKS) > 0:
            self._scores, self._starts = scores[closed - 1], starts[closed - 1]
            self.first_open += closed
        best = int(scores[-1].argmax())
        leads = self.action < 0 or scores[-1, best] - scores[-1, self.action] > self._lead
        if leads and now >= max(self._held_until, self._barred_until.get(best, now)):
            self._report(best, int(starts[-1, best]), now)

    def _report(self, action: int, start: int, now: int) -> None:
        if self.action in self._barred_until:
            self._barred_until[self.action] = now + _ONCE
            start = max(start, self._held_until)  # What follows an event does not undo its report.
        self.action, self.start, self._held_until = action, start, now + _HOLD
