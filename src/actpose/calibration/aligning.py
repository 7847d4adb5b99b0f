"""First guesses at how one camera stands to another, in space and in time, from the bodies that each sees alone."""

from dataclasses import dataclass

import numpy as np

from actpose.calibration.tracklets import middle
from actpose.calibration.views import View
from actpose.formats.space import rigid

_WIDEST_OFFSET = 32.0
"""Seconds by which cameras may have been started apart."""

_STEP = 0.1
_PATH_WEIGHT = 0.4
"""One view tells where a body is less well than how it is posed."""
_ROUGHNESS = 0.1
"""Metres by which two single views disagree on a keypoint even where they are aligned."""
_STILL_WEIGHT, _BRISK_SPEED = 0.2, 0.6
_MOST_TRACKLETS = 4
_PEAK_WIDTH = 3
"""In steps, to either side."""


@dataclass(frozen=True, eq=False)
class Alignment:
    score: float
    first_from_second: np.ndarray
    """(4, 4), in metres if the person is of usual size."""
    offset: float
    """Seconds by which the second camera's clock is ahead of the first's."""


@dataclass(frozen=True, eq=False)
class Path:
    """One body over time, in the optical frame."""

    start: float
    hips: np.ndarray
    """(steps, 3); NaN where it was not seen."""
    moments: np.ndarray
    """(steps, 17, 5): the weight of each keypoint, times 1, its coordinates, and their sum of squares."""
    variance: float
    """Of a keypoint over time."""


def paths(view: View) -> list[Path]:
    """The first lane, which holds a lone person however often they were lost; and in company, the longest tracklets."""
    seen = view.seen
    numbers, counts = np.unique(seen.tracklet, return_counts=True)
    longest = numbers[np.argsort(-counts)[: _MOST_TRACKLETS * (len(seen.lanes) > 1)]]
    chosen = [seen.lanes[0], *(np.flatnonzero(seen.tracklet == number) for number in longest)]
    return [_path(view, rows) for rows in {rows.tobytes(): rows for rows in chosen if len(rows) > 4}.values()]


def alignments(first: Path, second: Path, count: int) -> list[Alignment]:
    """The best `count` offsets and no offset, each with its Procrustes fit. An FFT gives every offset's sums."""
    length = len(first.hips) + len(second.hips)
    spectra = [np.fft.rfft(path.moments, length, axis=0) for path in (first, second)]
    sums = np.fft.irfft(spectra[0].conj().swapaxes(1, 2) @ spectra[1], length, axis=0)
    lags = np.arange(1 - len(first.hips), len(second.hips))
    offsets = second.start - first.start + _STEP * lags
    possible = (np.abs(offsets) <= _WIDEST_OFFSET + _STEP / 2) & (sums[lags, 0, 0] > 1)
    if not possible.any():
        return []
    lags, offsets, sums = lags[possible], offsets[possible], sums[lags[possible]]

    weights = sums[:, 0, 0]
    sums = sums / weights[:, None, None]
    means = sums[:, 1:4, 0], sums[:, 0, 1:4]
    left, singular, right = np.linalg.svd(sums[:, 1:4, 1:4] - means[0][:, :, None] * means[1][:, None])
    handedness = np.linalg.det(left @ right)
    singular[:, 2] *= handedness
    left[:, :, 2] *= handedness[:, None]
    spread = sums[:, 4, 0] + sums[:, 0, 4] - (means[0] ** 2 + means[1] ** 2).sum(axis=1)
    misfits = spread - 2 * singular.sum(axis=1)
    scores = weights * np.log((first.variance + second.variance + 4 * _ROUGHNESS**2) / (misfits + _ROUGHNESS**2))

    around = np.lib.stride_tricks.sliding_window_view(np.pad(scores, _PEAK_WIDTH, "edge"), 2 * _PEAK_WIDTH + 1)
    peaks = np.flatnonzero(scores >= around.max(axis=1))
    chosen = {*peaks[np.argsort(-scores[peaks])[:count]], *np.flatnonzero(np.abs(offsets) < _STEP / 2)}
    found = []
    for index in sorted(chosen):
        rotation, lag = left[index] @ right[index], lags[index]
        own, other = first.hips[max(-lag, 0) :], second.hips[max(lag, 0) :]
        shifts = own[: len(other)] - other[: len(own)] @ rotation.T
        found.append(Alignment(scores[index], rigid(rotation, np.nanmedian(shifts, axis=0)), offsets[index]))
    return found


def _path(view: View, rows: np.ndarray) -> Path:
    seen = view.seen
    times = _STEP * np.arange(round(seen.times[rows[0]] / _STEP), round(seen.times[rows[-1]] / _STEP) + 1)
    near = seen.rows_at(times)
    near = np.where(np.isin(near, rows), near, -1).max(axis=1)
    pixels, velocities = seen.pixels_at(near, times)
    ranges = view.focal / seen.scales[near, None] + np.nan_to_num(seen.depths[near])
    points = view.rays(pixels) * ranges[..., None]
    hips = middle(points, "hip")
    points -= (1 - _PATH_WEIGHT) * hips[:, None]

    speeds = np.linalg.norm(velocities, axis=-1).mean(axis=1) / seen.scales[near]
    weights = np.isfinite(points[..., 0]) * (_STILL_WEIGHT + np.minimum(speeds / _BRISK_SPEED, 1))[:, None]
    points = np.nan_to_num(points)
    terms = np.dstack([np.ones_like(weights), points, (points**2).sum(axis=-1)])
    moments = weights[..., None] * terms
    totals = moments.sum(axis=0) + 1e-9
    variance = (totals[:, 4] - (totals[:, 1:4] ** 2).sum(axis=1) / totals[:, 0]).sum() / totals[:, 0].sum()
    return Path(times[0], hips, moments, float(variance))
