"""One person's poses, as one source sees them, turned into class confidences over time."""

import numpy as np

from actpose.actions.forest import REACH
from actpose.actions.ground import follow_ground, unknown_ground
from actpose.actions.recogniser import ARM, BODY, DELAY, Recogniser
from actpose.actions.relations import MEMORY, measure_sides
from actpose.actions.ticks import RATE, resample, tick_at
from actpose.actions.windows import summarise
from actpose.body.joints import JOINTS, WRISTS

OPEN_TICKS = 8
"""The latest ticks, for which votes still count when running live."""
_AHEAD = 8
"""Ticks to come for which votes are kept. They stand in for a view until its next look."""
_BATCH = 1024
_FEW_VOTES = 0.05
_VETO = 50.0
"""The votes for `none` at a tick at which the hand is hidden: far more than all others."""


def _trust(back: float, ahead: float) -> np.ndarray:
    """Votes fade with distance, by a factor e in these many ticks."""
    offsets = np.arange(-REACH, REACH + 1)
    return np.exp(-np.abs(offsets) / np.where(offsets < 0, back, ahead))


LIVE_TRUST = _trust(6, 1.3)
SMOOTH_TRUST = _trust(20, 2)
"""With hindsight, features from late in an action, which have seen most of it, speak for its beginning too."""


class VoteAccumulator:
    """One source's votes, with a row for each of the open ticks, those that its last input reached, and those ahead."""

    def __init__(self, classes: int) -> None:
        self.stamp = -np.inf
        """The time of the latest input."""
        self._votes = np.zeros((OPEN_TICKS + _AHEAD, classes))
        self._tick = 0

    def confidences(self, first: int, last: int) -> np.ndarray:
        """(ticks, classes) from the `first` tick to the `last`. A row sums to 1, or less where votes are few."""
        offset = len(self._votes) - _AHEAD - 1 - self._tick
        votes = np.zeros((last + 1 - first, self._votes.shape[1]))
        kept = self._votes[max(first + offset, 0) : max(last + offset + 1, 0)]
        votes[max(-first - offset, 0) :][: len(kept)] = kept
        return votes / (votes.sum(axis=1, keepdims=True) + _FEW_VOTES)

    def _advance(self, times: np.ndarray) -> np.ndarray:
        """The new ticks that these times reach. The first of them gets row OPEN_TICKS."""
        if self.stamp == -np.inf:
            self._tick = tick_at(times[0]) - 1
        self.stamp = float(times[-1])
        ticks = np.arange(self._tick + 1, tick_at(self.stamp) + 1)
        if len(ticks):
            self._tick += len(ticks)
            new_rows = np.zeros((len(ticks), self._votes.shape[1]))
            self._votes = np.concatenate([self._votes[-OPEN_TICKS - _AHEAD :], new_rows])
        return ticks


class Voter(VoteAccumulator):
    def __init__(self, recogniser: Recogniser, strangeness: float, trust: np.ndarray, flat: bool = False) -> None:
        super().__init__(len(recogniser.classes))
        self._recogniser, self._strangeness, self._trust, self._flat = recogniser, strangeness, trust, flat
        self._mask = np.array([[0.0 if joint in recogniser.joints else np.nan] for joint in JOINTS])
        self._history = int(recogniser.windows[:, 2].max())
        self._needs_hand = recogniser.subject == ARM and JOINTS[WRISTS[1]] in recogniser.joints
        self._ground = unknown_ground() if recogniser.subject == BODY and not flat else None
        self._times, self._grounds = np.empty(0), np.empty(0)
        self._latest = self._poses = np.empty((0, len(JOINTS), 3))
        self._values = np.empty((1 + recogniser.two_sided, 0, len(recogniser.relations)), np.float32)

    def add(self, times: np.ndarray, poses: np.ndarray) -> bool:
        """Take further poses (n, 15, 3), with NaN for hidden joints. True if they reached a new tick, and so voted."""
        ticks = self._advance(times)
        times, poses = np.concatenate([self._times, times]), np.concatenate([self._latest, poses])
        self._times, self._latest = times[-1:], poses[-1:]
        for first in range(0, len(ticks), _BATCH):
            batch = resample(times, poses, ticks[first : first + _BATCH] / RATE) + self._mask
            row = OPEN_TICKS + first
            self._recogniser.vote(self._responses(batch), self._strangeness, self._trust, self._votes, row - DELAY)
            if self._needs_hand:
                self._votes[row : row + len(batch), -1] += _VETO * np.isnan(batch[:, WRISTS[1], 0])
        return len(ticks) > 0

    def _responses(self, poses: np.ndarray) -> np.ndarray:
        self._poses = np.concatenate([self._poses[-MEMORY:], poses])
        first = len(self._poses) - len(poses)
        grounds = np.zeros(len(poses)) if self._ground is None else follow_ground(poses, self._ground)
        self._grounds = np.concatenate([self._grounds[-MEMORY:], grounds])
        relations, two_sided = self._recogniser.relations, self._recogniser.two_sided
        values = measure_sides(self._poses, self._grounds, relations, first, self._flat, two_sided)
        self._values = np.concatenate([self._values[:, -self._history :], values], axis=1)
        rows = np.arange(-len(poses), 0) + self._values.shape[1]
        return summarise(self._values, rows, self._recogniser.windows)
