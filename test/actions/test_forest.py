from itertools import groupby, pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from actpose.actions.forest import MISSING, REACH, class_beliefs, cover, find_leaves
from actpose.actions.segments import LOOK_AHEAD, SegmentLog
from actpose.actions.viterbi import OnlineViterbi, decode
from actpose.records import Action, Actions
from actpose.training.trees import Samples, grow_forest


def made_samples(count, seed):
    """Bytes that mean nothing of poses: some columns tell the class, others the time to the action's centre."""
    rng = np.random.default_rng(seed)
    classes, centres = rng.integers(3, size=count), rng.uniform(-20, 20, count)
    responses = rng.integers(1, 256, (count, 96)).astype(float)
    responses[:, ::8] = 60 + 50 * classes[:, None] + rng.normal(0, 25, (count, 12))
    responses[:, 1::8] = 128 + 4 * centres[:, None] + rng.normal(0, 6, (count, 12))
    responses = np.where(rng.random(responses.shape) < 0.15, MISSING, responses.clip(1, 255)).astype(np.uint8)
    return Samples(responses, classes, np.column_stack([centres, np.full(count, 22.0)]))


@pytest.fixture(scope="module")
def forest():
    return grow_forest(made_samples(6000, 0), np.arange(6000), 3, 40, np.random.default_rng(0))


def test_the_forest_learns_the_class_and_the_centre_from_any_bytes(forest):
    test = made_samples(300, 1)
    leaves = find_leaves(forest.roots, forest.tests, forest.children, test.responses)
    said = [class_beliefs(forest.weights, float(forest.weight_unit), own).argmax() for own in leaves]
    covers = [cover(forest.shares, forest.spans, own, action) for own, action in zip(leaves, test.classes)]
    centres = [np.average(np.arange(-REACH, REACH + 1), weights=own) for own in covers]
    assert np.mean(said == test.classes) > 0.97
    assert np.abs(centres - test.spans[:, 0]).mean() < 3


def test_the_kernel_walks_the_trees_as_plain_python_does(forest):
    responses = made_samples(20, 2).responses
    for row, leaves in zip(responses.tolist(), find_leaves(forest.roots, forest.tests, forest.children, responses)):
        for node, leaf in zip(forest.roots.tolist(), leaves):
            while node >= 0:
                column, threshold, missing_above = forest.tests[node].tolist()
                above = missing_above if row[column] == MISSING else row[column] > threshold + missing_above
                node = forest.children[node, int(above and threshold < 255)]
            assert ~node == leaf


def test_a_forest_that_leaves_its_arrays_or_loops_is_unsound(forest):
    assert forest.is_sound(96, 3)
    assert not forest.is_sound(50, 3)
    assert not forest._replace(children=np.zeros_like(forest.children)).is_sound(96, 3)
    assert not forest._replace(roots=forest.roots + 10**6).is_sound(96, 3)


@given(st.integers(0, 2**31), st.floats(0.01, 0.3))
def test_viterbi_finds_the_best_of_all_paths(seed, cost):
    rng = np.random.default_rng(seed)
    confidences, costs = rng.dirichlet([0.3] * 3, 6), cost * rng.uniform(0.2, 3, (4, 3))

    def score(path):
        changes = pairwise([-1, *(action for action, _ in groupby(path))])
        return np.log(confidences[range(6), path] + 0.02).sum() / 15 - sum(costs[change] for change in changes)

    found = [action for start, end, action in decode(confidences, costs) for _ in range(start, end)]
    assert score(found) == pytest.approx(max(map(score, product(range(3), repeat=6))))


def test_an_event_is_reported_once_however_the_votes_waver():
    def reported(events):
        votes = np.eye(3)[np.repeat([0, 1, 2, 1, 2], [20, 10, 10, 10, 60])]
        viterbi, labels = OnlineViterbi(np.full((4, 3), 0.4), events, 0), []
        for tick in range(len(votes)):
            viterbi.update(votes[viterbi.first_open : tick + 1])
            labels.append(viterbi.action)
        return [label for label, _ in groupby(labels)]

    assert reported([]) == [0, 1, 2, 1, 2] and reported([1]) == [0, 1, 2]


def logged(reports, frames):
    """`reports` are a label, how many frames it is held, and how far back it is dated."""
    segments, stream = [], []
    for label, held, back in reports:
        stream += [Action(0, label, 1.0, {}, max(len(stream) / 30 - back, 0))] * held
    log = SegmentLog(segments.append)
    for frame, action in enumerate(stream[:frames]):
        log.add(Actions(frame / 30, (action,)))
    log.close()
    return segments


reports = st.lists(st.tuples(st.sampled_from("abc"), st.integers(1, 40), st.floats(0, 2)), min_size=1, max_size=12)


@given(reports)
def test_segments_are_gapless_and_leave_no_slivers(reports):
    segments = logged(reports, None)
    assert segments[-1].action == reports[-1][0] and segments[-1].end > segments[-1].start
    for earlier, later in pairwise(segments):
        assert earlier.end == later.start and earlier.action != later.action and earlier.end - earlier.start > 0.29


@given(reports, st.integers(20, 200))
def test_a_label_is_final_after_the_look_ahead(reports, frames):
    def labels(segments):
        instants = np.arange(0.005, frames / 30 - LOOK_AHEAD - 0.01, 0.02)
        return [next((s.action for s in segments if s.start <= t < s.end), None) for t in instants]

    assert labels(logged(reports, frames)) == labels(logged(reports, None))
