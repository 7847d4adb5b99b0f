"""A frame's samples as a few weighted states (section 4.3), and the best way through them over time (section 4.5)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from actpose.body.kinematics import link_frames
from actpose.body.skeleton import JOINT_LINKS, PARAMETER_COUNT
from actpose.compiled import kernel
from actpose.pose.components.prior import Neighbours, change_energy, dynamic_energy
from actpose.pose.components.state import STATE_COUNT, difference, fill_body

_RADIUS = 0.1
"""Metres by which the joints of a cluster's members lie, on average, from those of its best."""
_MOST_CLUSTERS, _MOST_KEPT = 2, 5


class Clusters(NamedTuple):
    states: np.ndarray
    costs: np.ndarray
    """Minus the logarithm of each weight. They carry on what the neighbouring frames said."""
    own_costs: np.ndarray
    """The mean energy from this frame alone."""


@kernel
def cluster(states: np.ndarray, energies: np.ndarray, neighbours: Neighbours) -> Clusters:
    """Separate chains seldom trade places, so a cluster's mean energy counts beside its size."""
    leaders, joints = np.empty(_MOST_CLUSTERS, np.int64), np.empty((_MOST_CLUSTERS, len(JOINT_LINKS), 3))
    shifts, sums = np.zeros((_MOST_CLUSTERS, STATE_COUNT)), np.zeros((3, _MOST_CLUSTERS))
    body, count = np.empty(PARAMETER_COUNT), 0
    for sample in np.argsort(energies):
        fill_body(states[sample], body)
        own, home = link_frames(body)[0][JOINT_LINKS], 0
        while home < count and np.sqrt(((joints[home] - own) ** 2).sum(axis=1)).mean() > _RADIUS:
            home += 1
        if home == _MOST_CLUSTERS:
            continue
        if home == count:
            leaders[home], joints[home], count = sample, own, count + 1
        for index in range(STATE_COUNT):
            shifts[home, index] += difference(states[sample], states[leaders[home]], index)
        sums[0, home] += 1
        sums[1, home] += energies[sample]
        sums[2, home] += energies[sample] - dynamic_energy(states[sample], neighbours)
    sizes = sums[0, :count]
    means = states[leaders[:count]] + shifts[:count] / sizes[:, None]
    return Clusters(means, sums[1, :count] / sizes - np.log(sizes / len(states)), sums[2, :count] / sizes)


def merged(chains: Sequence[Clusters]) -> Clusters:
    """The best few of all, with the best first and at cost 0."""
    states, costs, own_costs = map(np.concatenate, zip(*chains))
    order = np.argsort(costs)[:_MOST_KEPT]
    return Clusters(states[order], costs[order] - costs.min(), own_costs[order])


def best_path(frames: Sequence[Clusters], spreads: Sequence[np.ndarray]) -> np.ndarray:
    """A state for each frame, by dynamic programming. `spreads` are the dynamic model's, between the frames."""
    totals, choices = frames[0].own_costs, []
    for before, now, spread in zip(frames, frames[1:], spreads):
        ways = totals[:, None] + _changes(before.states, now.states, spread)
        choices.append(ways.argmin(axis=0))
        totals = ways.min(axis=0) + now.own_costs
    path = [int(totals.argmin())]
    for choice in reversed(choices):
        path.append(choice[path[-1]])
    return np.array([frame.states[index] for frame, index in zip(frames, reversed(path))])


@kernel
def _changes(before: np.ndarray, now: np.ndarray, spread: np.ndarray) -> np.ndarray:
    changes = np.empty((len(before), len(now)))
    for first, second in np.ndindex(changes.shape):
        changes[first, second] = change_energy(before[first], now[second], spread)
    return changes
