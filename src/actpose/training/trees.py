"""Growing a Hough forest (equations 1 to 3), and refitting its leaves."""

from typing import NamedTuple

import numpy as np

from actpose.actions.forest import Forest, class_beliefs, find_leaves, goes_above
from actpose.compiled import kernel

_BAG = 0.1
"""Share of the samples that a tree is grown on. Many small trees tell strangers' actions better than a few large."""
_SMALLEST_LEAF, _MOST_LEAVES = 6, 240
_RUNS, _RUN = 3, 32
"""A node's candidate tests are runs of neighbouring columns, which vector instructions try all at once."""
_JUDGES = 400
"""Samples that choose a node's test. More would choose about the same one."""
_REGRESSION_SHARE = 0.4
_PURE = 0.97
"""A node in which one class has this share is always a regression node."""
_EPOCHS, _STEP, _TREES_A_STEP = 3, 16.0, 0.25


class Samples(NamedTuple):
    responses: np.ndarray
    """(n, columns) uint8"""
    classes: np.ndarray
    """(n,) int64"""
    spans: np.ndarray
    """(n, 2) float64: ticks to the temporal centre of the sample's action, and from there to its ends."""


def grow_forest(samples: Samples, rows: np.ndarray, classes: int, trees: int, rng: np.random.Generator) -> Forest:
    """A forest from these `rows` of the samples."""
    bag = max(round(_BAG * len(rows)), min(len(rows), _JUDGES))
    smallest = max(_SMALLEST_LEAF, bag // _MOST_LEAVES)
    roots, all_tests, all_children = [], [], []
    nodes = 0
    for tree in range(trees):
        own = rng.choice(rows, bag, replace=False)
        tests, children = _grow_tree(samples, own, classes, smallest, int(rng.integers(2**31)))
        first_leaf = nodes + tree
        roots.append(nodes if len(tests) else ~first_leaf)
        all_tests.append(tests)
        all_children.append(np.where(children < 0, children - first_leaf, children + nodes).astype(np.int32))
        nodes += len(tests)
    branches = np.array(roots, np.int32), np.concatenate(all_tests), np.concatenate(all_children)
    reached = find_leaves(*branches, samples.responses)
    shares, spans = _fill_leaves(samples, rows, reached, nodes + trees, classes)
    weights = _refit(samples.classes, rows, reached, nodes + trees, classes, int(rng.integers(2**31)))
    unit = max(float(np.abs(weights).max()), 1e-9) / 127
    return Forest(*branches, shares, spans, np.rint(weights / unit).astype(np.int8), np.array(unit))


@kernel
def _grow_tree(
    samples: Samples, rows: np.ndarray, classes: int, smallest: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Tests and children, as in `Forest`. `rows` come in random order."""
    np.random.seed(seed)
    tests = np.zeros((len(rows), 3), np.uint16)
    children = np.zeros((len(rows), 2), np.int32)
    entropies = np.arange(_JUDGES + 1) * np.log(np.maximum(np.arange(_JUDGES + 1), 1))
    nodes = leaves = 0
    pending = [(0, len(rows), -1, 0)]
    while pending:
        first, end, parent, side = pending.pop()
        own = rows[first:end]
        below = 0
        if len(own) >= 2 * smallest:
            tests[nodes] = _best_test(samples, own[:_JUDGES], classes, entropies)
            below = _partition(samples.responses, own, tests[nodes])
        if 0 < below < len(own):
            link = nodes
            pending.append((first, first + below, nodes, 0))
            pending.append((first + below, end, nodes, 1))
            nodes += 1
        else:
            link = ~leaves
            leaves += 1
        if parent >= 0:
            children[parent, side] = link
    return tests[:nodes].copy(), children[:nodes].copy()


@kernel
def _best_test(samples: Samples, judges: np.ndarray, classes: int, entropies: np.ndarray) -> tuple[int, int, int]:
    """The best of some random tests: by class entropy, or in a regression node by the spread of the centres."""
    counts, centres = np.zeros(classes, np.int32), np.zeros(classes, np.float32)
    for row in judges:
        counts[samples.classes[row]] += 1
        centres[samples.classes[row]] += samples.spans[row, 0]
    regress = counts.max() > _PURE * len(judges) or np.random.random() < _REGRESSION_SHARE
    run = min(_RUN, samples.responses.shape[1])
    thresholds, missing = np.empty(run, np.uint8), np.empty(run, np.uint8)
    counts_above, centres_above = np.empty((classes, run), np.int32), np.empty((classes, run), np.float32)
    best, best_gain = (0, 255, 0), -np.inf
    for _ in range(1 if counts.max() == len(judges) else _RUNS):
        start = np.random.randint(samples.responses.shape[1] - run + 1)
        _draw_tests(samples.responses, judges, start, thresholds, missing)
        counts_above.fill(0)
        centres_above.fill(0)
        for row in judges:
            action, centre = samples.classes[row], np.float32(samples.spans[row, 0])
            responses = samples.responses[row, start : start + run]
            for k in range(run):
                above = goes_above(responses[k], thresholds[k], missing[k])
                counts_above[action, k] += above
                centres_above[action, k] += centre * np.float32(above)
        if regress:
            gains = _regression_gains(counts, centres, counts_above, centres_above)
        else:
            gains = _entropy_gains(counts, counts_above, entropies)
        k = int(gains.argmax())
        if gains[k] > best_gain:
            best, best_gain = (start + k, int(np.int64(thresholds[k])), int(np.int64(missing[k]))), gains[k]
    return best


@kernel
def _draw_tests(
    responses: np.ndarray, judges: np.ndarray, start: int, thresholds: np.ndarray, missing: np.ndarray
) -> None:
    """Each threshold lies between the responses of two random samples."""
    one, other = judges[np.random.randint(len(judges))], judges[np.random.randint(len(judges))]
    sides = np.random.randint(2**_RUN)
    for k in range(len(thresholds)):
        a, b = np.int64(responses[one, start + k]), np.int64(responses[other, start + k])
        missing[k] = (sides >> k) & 1
        thresholds[k] = max(((a + b) // 2 if a and b else a + b) - missing[k], 0)


@kernel
def _entropy_gains(counts: np.ndarray, above: np.ndarray, entropies: np.ndarray) -> np.ndarray:
    """Equation 2, but for a constant. `entropies` holds n log n."""
    gains, totals = np.zeros(above.shape[1]), np.zeros(above.shape[1], np.int32)
    for action in range(len(counts)):
        for k in range(len(gains) if counts[action] else 0):
            gains[k] += entropies[above[action, k]] + entropies[counts[action] - above[action, k]]
            totals[k] += above[action, k]
    everybody = counts.sum()
    for k in range(len(gains)):
        gains[k] -= entropies[totals[k]] + entropies[everybody - totals[k]]
    return gains


@kernel
def _regression_gains(counts: np.ndarray, sums: np.ndarray, above: np.ndarray, sums_above: np.ndarray) -> np.ndarray:
    """Equation 3, but for a constant."""
    gains = np.zeros(above.shape[1])
    for action in range(len(counts)):
        for k in range(len(gains) if counts[action] else 0):
            gains[k] += sums_above[action, k] ** 2 / max(above[action, k], 1)
            gains[k] += (sums[action] - sums_above[action, k]) ** 2 / max(counts[action] - above[action, k], 1)
    return gains


@kernel
def _partition(responses: np.ndarray, rows: np.ndarray, test: np.ndarray) -> int:
    """Move the rows that stay below the threshold to the front, and count them."""
    below = 0
    for index, row in enumerate(rows):
        rows[index], rows[below] = rows[below], row
        below += not goes_above(responses[row, test[0]], test[1], test[2])
    return below


@kernel
def _fill_leaves(
    samples: Samples, rows: np.ndarray, reached: np.ndarray, leaves: int, classes: int
) -> tuple[np.ndarray, np.ndarray]:
    sums = np.zeros((leaves, classes, 3), np.float32)
    for row in rows:
        for leaf in reached[row]:
            sums[leaf, samples.classes[row], 0] += samples.spans[row, 0]
            sums[leaf, samples.classes[row], 1] += samples.spans[row, 1]
            sums[leaf, samples.classes[row], 2] += 1
    counts = sums[:, :, 2:]
    shares = np.ceil(255 * counts[:, :, 0] / counts.sum(axis=1))
    return shares.astype(np.uint8), np.rint(sums[:, :, :2] / np.maximum(counts, 1)).astype(np.int8)


@kernel
def _refit(
    truth: np.ndarray, rows: np.ndarray, reached: np.ndarray, leaves: int, classes: int, seed: int
) -> np.ndarray:
    """Logistic regression on the leaves of all trees. Each step sees only some trees, so that none is relied on."""
    np.random.seed(seed)
    trees = reached.shape[1]
    used = max(int(_TREES_A_STEP * trees), 1)
    weights = np.zeros((leaves, classes), np.float32)
    own = np.empty(used, np.int32)
    for _ in range(_EPOCHS):
        for row in np.random.permutation(rows):
            first = np.random.randint(trees)
            for k in range(used):
                own[k] = reached[row, (first + k) % trees]
            errors = class_beliefs(weights, 1 / used, own)
            errors[truth[row]] -= 1
            for leaf in own:
                for action in range(classes):
                    weights[leaf, action] -= _STEP * errors[action]
    return weights / np.float32(trees)
