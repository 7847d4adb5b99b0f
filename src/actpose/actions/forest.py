"""The Hough forest. It sees a feature only as a row of bytes, the responses to a pool of tests of any kind."""

from typing import NamedTuple

import numpy as np

from actpose.compiled import kernel

MISSING = 0
"""The response of a test that cannot be made. Each node has learned which way to send it."""
REACH = 45
"""Ticks before and after a feature that its votes can cover."""


class Forest(NamedTuple):
    """A node that is below zero is the leaf `~node`."""

    roots: np.ndarray
    """(trees,) int32"""
    tests: np.ndarray
    """(nodes, 3) uint16: the response's column, the threshold, and 1 if MISSING counts as above it."""
    children: np.ndarray
    """(nodes, 2) int32: for responses up to the threshold, and above it."""
    shares: np.ndarray
    """(leaves, classes) uint8: how much of the leaf belongs to each class, out of 255."""
    spans: np.ndarray
    """(leaves, classes, 2) int8: ticks from the feature to its action's temporal centre, and from there to the ends."""
    weights: np.ndarray
    """(leaves, classes) int8: the leaves refitted jointly. Their sum over the trees gives the classes' log odds."""
    weight_unit: np.ndarray
    """() float64"""

    def is_sound(self, columns: int, classes: int) -> bool:
        """Whether every path ends in a leaf and stays within the arrays, which compiled code does not check."""
        nodes, leaves = len(self.tests), len(self.shares)
        layout = [(array.shape, array.dtype) for array in self]
        expected = [
            ((self.roots.size,), np.int32),
            ((nodes, 3), np.uint16),
            ((nodes, 2), np.int32),
            ((leaves, classes), np.uint8),
            ((leaves, classes, 2), np.int8),
            ((leaves, classes), np.int8),
            ((), np.float64),
        ]
        return layout == expected and bool(
            all(((links >= -leaves) & (links < nodes)).all() for links in (self.roots, self.children))
            and ((self.children < 0) | (self.children > np.arange(nodes)[:, None])).all()
            and (self.tests[:, 0] < columns).all()
        )


@kernel
def goes_above(response: int, threshold: int, missing_is_above: int) -> bool:
    """Equation 10. Subtracting 1 wraps MISSING round to the highest byte."""
    return bool(np.uint8(response - missing_is_above) > np.uint8(threshold))


@kernel
def find_leaves(roots: np.ndarray, tests: np.ndarray, children: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """(features, trees): the leaf that each row of `responses` reaches in each tree."""
    leaves = np.empty((len(responses), len(roots)), np.int32)
    for row in range(len(responses)):
        nodes = leaves[row]
        for tree in range(len(roots)):
            nodes[tree] = roots[tree]
        descending = True
        while descending:  # All trees a level at a time, so that their reads from memory overlap.
            descending = False
            for tree in range(len(roots)):
                node = nodes[tree]
                if node >= 0:
                    above = goes_above(responses[row, tests[node, 0]], tests[node, 1], tests[node, 2])
                    nodes[tree] = children[node, int(above)]
                    descending = True
    return ~leaves


@kernel
def class_beliefs(weights: np.ndarray, unit: float, leaves: np.ndarray) -> np.ndarray:
    """(classes,) summing to 1, from one feature's leaves."""
    odds = np.zeros(weights.shape[1])
    for leaf in leaves:
        for action in range(len(odds)):
            odds[action] += weights[leaf, action]
    odds = np.exp((odds - odds.max()) * unit)
    return odds / odds.sum()


@kernel
def cover(shares: np.ndarray, spans: np.ndarray, leaves: np.ndarray, action: int) -> np.ndarray:
    """Hough voting: for each tick within REACH, the share of the votes for `action` whose span includes it."""
    edges = np.zeros(2 * REACH + 2)
    total = 1e-9
    for leaf in leaves:
        centre, half = REACH + spans[leaf, action, 0], spans[leaf, action, 1]
        edges[min(max(centre - half, 0), REACH)] += shares[leaf, action]
        edges[min(max(centre + half, 0), 2 * REACH) + 1] -= shares[leaf, action]
        total += shares[leaf, action]
    return np.cumsum(edges)[:-1] / total
