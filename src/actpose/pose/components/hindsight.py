"""One person's trajectory with hindsight: backward proposals, and then dynamic programming."""

import numpy as np

from actpose.pose.components.clusters import Clusters, best_path
from actpose.pose.components.search import Moment, Search
from actpose.pose.components.state import apart, joints_of

_LONGEST_SWEEP = 600
"""Frames whose layers are kept for one backward sweep. Of earlier frames only the clusters stay."""
_SAME_POSE = 0.15
_COST_NOISE = 20.0


class History:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._stamps: list[float] = []
        self._clusters: list[Clusters] = []
        self._waiting: list[tuple[Moment, int]] = []

    def add(self, moment: Moment, clusters: Clusters, samples: int) -> None:
        """`samples` are those that are left for the backward sweep."""
        self._stamps.append(moment.stamp)
        self._clusters.append(clusters)
        if samples:
            self._waiting.append((moment, samples))
        if len(self._waiting) == _LONGEST_SWEEP:
            self.sweep_back()

    def sweep_back(self) -> None:
        """Each frame gains the clusters of chains that start from the frame after it."""
        known, stamp = self._clusters[-1], self._stamps[-1]
        for back, (moment, samples) in enumerate(reversed(self._waiting), start=1):
            known, stamp = self._search.beside(moment, known, moment.stamp - stamp, samples), moment.stamp
            self._clusters[-back] = Clusters(*map(np.concatenate, zip(self._clusters[-back], known)))
        self._waiting = []

    def trajectory(self) -> tuple[np.ndarray, np.ndarray]:
        """The stamps, and the joints (n, 15, 3) at each."""
        self.sweep_back()
        spreads = [self._search.prior.spread(seconds) for seconds in np.diff(self._stamps)]
        path = best_path(self._clusters, spreads)
        return np.array(self._stamps), np.array([_blended(*each) for each in zip(path, self._clusters)])


def _blended(state: np.ndarray, clusters: Clusters) -> np.ndarray:
    """The joints, averaged over the clusters of the same pose. The two sweeps lag in opposite ways."""
    joints = joints_of(clusters.states)
    is_same = apart(joints, joints_of(state)) < _SAME_POSE
    costs = clusters.own_costs[is_same]
    return np.average(joints[is_same], axis=0, weights=np.exp((costs.min() - costs) / _COST_NOISE))
