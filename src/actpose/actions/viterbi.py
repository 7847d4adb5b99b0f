"""From class confidences at each tick to steady labels: the best path, where each change of label has a cost."""

import numpy as np

from actpose.actions.ticks import RATE
from actpose.actions.voting import OPEN_TICKS
from actpose.compiled import kernel

_DOUBT = 0.02
"""Added to every confidence, so that no single tick can rule a class out."""
_HYSTERESIS = 0.5
"""The lead that a new label needs over the reported one, as a share of the cost of a change."""

_HOLD = 5
"""Ticks for which a reported label stands at least."""


@kernel
def _best_paths(
    confidences: np.ndarray, first: int, scores: np.ndarray, starts: np.ndarray, cost: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each tick from `first` on and each class: the score of the best path to it, and the tick of its last change.

    `scores` and `starts` hold the same for the tick before.
    """
    all_scores, all_starts = np.empty(confidences.shape), np.empty(confidences.shape, np.int64)
    for row in range(len(confidences)):
        best = scores.max()
        for action in range(len(scores)):
            stays = scores[action] >= best - cost
            all_starts[row, action] = starts[action] if stays else first + row
            gain = np.log(confidences[row, action] + _DOUBT) / RATE
            all_scores[row, action] = (scores[action] - best if stays else -cost) + gain
        scores, starts = all_scores[row], all_starts[row]
    return all_scores, all_starts


def decode(confidences: np.ndarray, cost: float) -> list[tuple[int, int, int]]:
    """The best labelling of a whole stretch, as runs of first row, end row and class."""
    classes = confidences.shape[1]
    scores, starts = _best_paths(confidences, 0, np.zeros(classes), np.zeros(classes, np.int64), cost)
    runs = []
    end = len(confidences)
    while end > 0:
        action = int(scores[end - 1].argmax())
        runs.append((int(starts[end - 1, action]), end, action))
        end = runs[-1][0]
    return runs[::-1]


class OnlineViterbi:
    """The end of the best path so far. The open ticks are decoded afresh each time, since votes still reach them."""

    def __init__(self, classes: int, tick: int, cost: float) -> None:
        self._cost = cost
        self._scores, self._starts = np.zeros(classes), np.full(classes, tick)
        self.first_open = self._held_until = tick
        self.action, self.start = -1, tick

    def update(self, confidences: np.ndarray) -> None:
        """`confidences` run from the tick `first_open` to the present."""
        now = self.first_open + len(confidences) - 1
        scores, starts = _best_paths(confidences, self.first_open, self._scores, self._starts, self._cost)
        if (closed := len(confidences) - OPEN_TICKS) > 0:
            self._scores, self._starts = scores[closed - 1], starts[closed - 1]
            self.first_open += closed
        best = int(scores[-1].argmax())
        leads = self.action < 0 or scores[-1, best] - scores[-1, self.action] > _HYSTERESIS * self._cost
        if leads and now >= self._held_until:
            self.action, self.start, self._held_until = best, int(starts[-1, best]), now + _HOLD
