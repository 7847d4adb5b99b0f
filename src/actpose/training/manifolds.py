"""Learning a manifold for each action: Isomap or PCA, and Gaussian processes to, from and along it."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import SparseEfficiencyWarning
from sklearn.cluster import kmeans_plusplus
from sklearn.decomposition import PCA
from sklearn.gaussian_process.kernels import RBF
from sklearn.manifold import Isomap

from actpose.body.joints import JOINTS, KEYPOINTS, mirrored
from actpose.body.skeleton import POSTURE, SPREAD
from actpose.pose.inverse_kinematics import TRUNK_JOINTS, fit_joints
from actpose.pose.manifolds import POSTURE_SCALE, Manifolds, Maps, from_arrays, to_arrays
from actpose.records import Motion, Take

DIMENSION = 5
_INDUCING_POINTS = 32
_NEIGHBOURS = 20
_MOST_POSES = 500
_LEAST_POSES = 20
_STEP_SECONDS = 0.1
_NOISE = 0.05
_LEAST_SCATTER = 0.1
"""As a share of each angle's spread: other people do an action in ways that the takes do not show."""
_UNSEEN = [index for index, name in enumerate(JOINTS) if name not in KEYPOINTS]
"""Skeletons disagree on where these are, and the tracker does not see them either."""
_OTHER_SIDE = mirrored(JOINTS)

Moment = tuple[Motion, int, int]
"""A frame of a motion, and a frame a little later."""


def train_manifolds(
    takes: Sequence[Take], base: dict[str, np.ndarray] | None = None, embedding: str = "isomap"
) -> dict[str, np.ndarray]:
    """A model's `manifolds` part. Actions of `base` that the takes do not show keep theirs."""
    learned: dict[str, Manifolds] = {}
    if base:
        actions, stacked = from_arrays(base)
        learned = {action: _pick(stacked, index) for index, action in enumerate(actions)}
    moments: dict[str, list[Moment]] = defaultdict(list)
    for take in takes:
        for segment in take.segments:
            moments[segment.action] += _moments(take.motions[segment.person], segment.start, segment.end)
    random = np.random.default_rng(0)
    for action, own in moments.items():
        if len(own) >= _LEAST_POSES:
            count = min(_MOST_POSES, max(len(own) // 5, 2 * _LEAST_POSES))
            learned[action] = _learn(
                *_postures([own[index] for index in random.permutation(len(own))[:count]]), embedding
            )
    return to_arrays(list(learned), _stack(list(learned.values()))) if learned else {}


def _moments(motion: Motion, start: float, end: float) -> Iterator[Moment]:
    frames = np.arange(*np.searchsorted(motion.times, [start, end]))
    later = np.minimum(np.searchsorted(motion.times, motion.times[frames] + 0.9 * _STEP_SECONDS), len(motion.times) - 1)
    whole = np.isfinite(motion.positions[np.array([frames, later])][:, :, TRUNK_JOINTS]).all(axis=(0, 2, 3))
    return ((motion, now, then) for now, then in zip(frames[whole], later[whole]) if then > now)


def _postures(moments: list[Moment]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Postures now and a little later, and the seconds between. Every other one is mirrored."""
    by_motion: dict[tuple[Motion, bool], list[tuple[int, int]]] = defaultdict(list)
    for index, (motion, now, then) in enumerate(moments):
        by_motion[motion, bool(index % 2)].append((now, then))
    postures, seconds = [], []
    for (motion, mirror), frames in by_motion.items():
        positions = motion.positions[np.ravel(frames)]
        positions[:, _UNSEEN] = np.nan
        bodies = fit_joints(positions[:, _OTHER_SIDE] * (1, -1, 1) if mirror else positions)
        postures.append(bodies[:, POSTURE].reshape(len(frames), 2, -1))
        seconds.append(np.diff(motion.times[frames]))
    pairs = np.concatenate(postures)
    return pairs[:, 0], pairs[:, 1], np.concatenate(seconds)


def _learn(postures: np.ndarray, later: np.ndarray, seconds: np.ndarray, embedding: str) -> Manifolds:
    with warnings.catch_warnings():
        # Where the neighbourhood graph falls apart, Isomap joins the pieces, and warns that it does.
        warnings.simplefilter("ignore", (UserWarning, SparseEfficiencyWarning))  # type: ignore[arg-type]
        isomap = Isomap(n_neighbors=min(_NEIGHBOURS, len(postures) - 1), n_components=DIMENSION, eigen_solver="dense")
        reduction = isomap if embedding == "isomap" else PCA(DIMENSION, svd_solver="full")
        # The jitter keeps the embedding from collapsing where somebody holds perfectly still.
        points = reduction.fit_transform(np.random.default_rng(0).normal(postures / POSTURE_SCALE, 1e-2))
    embed = _regress(postures, points, POSTURE_SCALE)
    points = _evaluate(embed, postures)
    restore = _regress(points, postures, np.ones(DIMENSION))
    flow = _regress(points, (_evaluate(embed, later) - points) / seconds, np.ones(DIMENSION))
    # An angle that never changes is one that the takes have no joint for.
    least = SPREAD[POSTURE] * np.where(postures.std(axis=0) < 1e-3, 1.0, _LEAST_SCATTER)
    scatter = np.cov((postures - _evaluate(restore, points)).T) + np.diag(least**2)
    return Manifolds(embed, restore, flow, scatter)


def _regress(inputs: np.ndarray, outputs: np.ndarray, scale: np.ndarray) -> Maps:
    """A Gaussian process by the subset-of-regressors approximation, since a full one is too slow for each particle."""
    scaled = inputs / scale
    chosen = kmeans_plusplus(scaled, min(_INDUCING_POINTS, len(inputs)), random_state=0)[1]
    inducing = inputs[np.resize(chosen, _INDUCING_POINTS)]
    lengths = scale * (np.sqrt(scaled.var(axis=0).sum()) + 1e-3)
    terms = _terms(inputs, inducing, lengths)
    prior = np.diag(np.concatenate([np.full(len(inducing), 1e-6), lengths**2, [1e-6]]))
    prior[: len(inducing), : len(inducing)] += RBF(lengths)(inducing)
    return Maps(inducing, lengths**-2, np.linalg.solve(terms.T @ terms + _NOISE * prior, terms.T @ outputs))


def _evaluate(maps: Maps, inputs: np.ndarray) -> np.ndarray:
    return _terms(inputs, maps.inducing, maps.metric**-0.5) @ maps.weights


def _terms(inputs: np.ndarray, inducing: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    return np.column_stack([RBF(lengths)(inputs, inducing), inputs, np.ones(len(inputs))])


def _stack(each: list[Manifolds]) -> Manifolds:
    *maps, scatter = zip(*each)
    embed, restore, flow = (Maps(*map(np.array, zip(*same))) for same in maps)
    return Manifolds(embed, restore, flow, np.array(scatter))


def _pick(stacked: Manifolds, index: int) -> Manifolds:
    embed, restore, flow = (Maps(*(array[index] for array in maps)) for maps in stacked[:3])
    return Manifolds(embed, restore, flow, stacked.scatter[index])
