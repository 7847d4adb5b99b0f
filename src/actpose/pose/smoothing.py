"""Smoothing with hindsight."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from actpose.records import Motion, People

_WIDTH_SECONDS = 0.06
_MOST_NEIGHBOURS = 30


def smoothed(motion: Motion) -> Motion:
    """Each position from a parabola through its neighbours in time, which keeps the peaks that a mean would flatten."""
    times, positions = motion.times, motion.positions.reshape(len(motion.times), -1)
    moments, sums = np.zeros((len(times), 5)), np.zeros((len(times), 3, positions.shape[1]))
    frames = np.arange(len(times))
    for shift in range(-_MOST_NEIGHBOURS, _MOST_NEIGHBOURS + 1):
        others = (frames + shift).clip(0, len(times) - 1)
        lags = (times[others] - times) / _WIDTH_SECONDS
        terms = (np.exp(-(lags**2) / 2) * (others == frames + shift))[:, None] * lags[:, None] ** np.arange(5)
        if terms[:, 0].max() > 1e-3:
            moments += terms
            sums += terms[:, :3, None] * positions[others, None]
    # The ridge settles slope and curvature where a frame has too few neighbours.
    normal = moments[:, np.add.outer(np.arange(3), np.arange(3))] + np.diag([0, 1e-3, 1e-3])
    return replace(motion, positions=np.linalg.solve(normal, sums)[:, 0].reshape(motion.positions.shape))


def smoothed_motions(frames: Iterable[People]) -> dict[int, Motion]:
    rows = defaultdict(list)
    for people in frames:
        for skeleton in people.skeletons:
            rows[skeleton.person].append((people.stamp, skeleton.positions))
    return {person: smoothed(Motion(*map(np.array, zip(*own)))) for person, own in rows.items()}
