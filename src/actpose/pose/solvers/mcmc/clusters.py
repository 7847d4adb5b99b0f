"""A frame's samples as a few weighted bodies (section 4.3), and the best way through them over time (section 4.5)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from actpose.body.skeleton import HEADING, JOINT_LINKS
from actpose.pose.costs.term import Bodies, total_costs
from actpose.pose.solvers.mcmc.dynamics import motion_from

_RADIUS = 0.1
"""Metres by which the joints of a cluster's members lie, on average, from those of its best."""
_MOST_OF_A_CHAIN, _MOST_KEPT = 2, 5


class Clusters(NamedTuple):
    bodies: np.ndarray
    costs: np.ndarray
    """Minus the logarithm of each weight. They carry on what the neighbouring frames said."""
    own_costs: np.ndarray
    """The mean cost from this frame alone."""


def joints_of(bodies: np.ndarray) -> np.ndarray:
    """(n, 15, 3)"""
    return Bodies.of(bodies).links[:, JOINT_LINKS]


def apart(joints: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The mean distance between two poses' joints, each taken from its pelvis."""
    offsets = joints - others
    return np.linalg.norm(offsets - offsets[..., :1, :], axis=-1).mean(axis=-1)


def cluster(samples: np.ndarray, costs: np.ndarray, own_costs: np.ndarray) -> Clusters:
    """Separate chains seldom trade places, so a cluster's mean cost counts beside its size."""
    joints, left = joints_of(samples), np.argsort(costs)
    found: list[tuple] = []
    while len(left) and len(found) < _MOST_OF_A_CHAIN:
        is_near = np.linalg.norm(joints[left] - joints[left[0]], axis=2).mean(axis=1) <= _RADIUS
        members, left = left[is_near], left[~is_near]
        bodies = samples[members]
        bodies[:, HEADING] -= 2 * np.pi * np.round((bodies[:, HEADING] - bodies[0, HEADING]) / (2 * np.pi))
        cost = costs[members].mean() - np.log(len(members) / len(samples))
        found.append((bodies.mean(axis=0), cost, own_costs[members].mean()))
    return Clusters(*map(np.array, zip(*found)))


def merged(chains: Sequence[Clusters]) -> Clusters:
    """The best few of all, with the best first and at cost 0."""
    bodies, costs, own_costs = map(np.concatenate, zip(*chains))
    order = np.argsort(costs)[:_MOST_KEPT]
    return Clusters(bodies[order], costs[order] - costs.min(), own_costs[order])


def best_path(frames: Sequence[Clusters], spreads: Sequence[np.ndarray]) -> np.ndarray:
    """A body for each frame, by dynamic programming. `spreads` are the dynamic model's, between the frames."""
    totals, choices = frames[0].own_costs, []
    for before, now, spread in zip(frames, frames[1:], spreads):
        motions = (motion_from(body[None], np.array([total]), spread) for body, total in zip(before.bodies, totals))
        ways = np.array([total_costs([motion], now.bodies) for motion in motions])
        choices.append(ways.argmin(axis=0))
        totals = ways.min(axis=0) + now.own_costs

    path = [int(totals.argmin())]
    for choice in reversed(choices):
        path.append(choice[path[-1]])
    return np.array([frame.bodies[index] for frame, index in zip(frames, reversed(path))])
