"""One person's trajectory with hindsight: backward proposals, and then dynamic programming."""

from dataclasses import dataclass

import numpy as np

from actpose.pose.components.clusters import Clusters, best_path
from actpose.pose.components.search import Moment, Search
from actpose.pose.components.state import joints_of

_LONGEST_SWEEP = 300
"""Frames whose layers are kept for one backward sweep. Of earlier frames only the clusters stay."""
_LONGEST_GAP = 0.5


@dataclass(frozen=True, eq=False)
class _Open:
    moment: Moment
    velocity: np.ndarray
    samples: int


class History:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._stamps: list[float] = []
        self._clusters: list[Clusters] = []
        self._open: list[_Open] = []

    def add(self, moment: Moment, clusters: Clusters, velocity: np.ndarray, samples: int) -> None:
        """`samples` are those that are left for the backward sweep."""
        if self._stamps and moment.stamp - self._stamps[-1] > _LONGEST_GAP or len(self._open) == _LONGEST_SWEEP:
            self.sweep_back()
        self._stamps.append(moment.stamp)
        self._clusters.append(clusters)
        if samples:
            self._open.append(_Open(moment, velocity, samples))

    def sweep_back(self) -> None:
        """Each frame gains the clusters of chains that start from the frame after it."""
        if not self._open:
            return
        known, stamp = self._clusters[-1], self._stamps[-1]
        for back, frame in enumerate(reversed(self._open), start=1):
            known = self._search.beside(frame.moment, known, frame.moment.stamp - stamp, frame.velocity, frame.samples)
            stamp = frame.moment.stamp
            self._clusters[-back] = Clusters(*map(np.concatenate, zip(self._clusters[-back], known)))
        self._open = []

    def trajectory(self) -> tuple[np.ndarray, np.ndarray]:
        """The stamps, and the joints (n, 15, 3) at each."""
        self.sweep_back()
        spreads = [self._search.prior.spread(seconds) for seconds in np.diff(self._stamps)]
        return np.array(self._stamps), np.array([joints_of(state) for state in best_path(self._clusters, spreads)])
