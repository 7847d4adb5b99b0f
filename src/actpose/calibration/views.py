"""What the cameras saw, as rays; who is who across them; and where the rays meet.

An error is an angle times the person's distance, which is judged from their size in the picture. So it is in metres
at the person, whatever unit the calibration has.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from actpose.body.joints import mirrored
from actpose.calibration.watching import LIMBS, Watch
from actpose.cameras.camera import Camera
from actpose.cameras.triangulation import nearest_points

NOISE = 0.03
"""Metres by which a good detector misses a joint."""
USUAL_BONES = {("shoulder", "hip"): 0.48, ("hip", "knee"): 0.41, ("knee", "ankle"): 0.41}

_TWINS = mirrored(LIMBS)
_MOST_SAMPLE_GAP = 0.11
_NO_MATCH = 0.15
_OTHER_PERSON = 0.5
_MOST_PEOPLE = 3
_LEAST_KEYPOINTS = 4


def bone_lengths(points: np.ndarray) -> np.ndarray:
    """(..., 6) from points (..., 12, 3): trunk, thigh and shin on both sides, as shares of their usual lengths."""
    lengths = [
        np.linalg.norm(points[..., LIMBS.index(f"{side}_{a}"), :] - points[..., LIMBS.index(f"{side}_{b}"), :], axis=-1)
        / usual
        for (a, b), usual in USUAL_BONES.items()
        for side in ("left", "right")
    ]
    return np.stack(lengths, axis=-1)


def median(values: np.ndarray) -> float:
    """Of those that are finite; NaN if none is."""
    finite = values[np.isfinite(values)]
    return float(np.median(finite)) if len(finite) else np.nan


def overall(errors: np.ndarray) -> float:
    """A mean that outliers sway little. A median would not notice a clock offset in a person who often stands still."""
    finite = errors[np.isfinite(errors)]
    return float(np.log1p(finite / _NO_MATCH).mean() * _NO_MATCH) if len(finite) else np.inf


@dataclass(frozen=True, eq=False)
class View:
    camera: Camera
    times: np.ndarray
    rays: np.ndarray
    """(times, readings, 12, 3) in the optical frame. Each lane has two readings: as seen, and with sides swapped."""
    distances: np.ndarray
    """(times, readings) metres to the person."""
    offset: float = 0.0
    """Seconds by which its clock is ahead."""

    @classmethod
    def of(cls, watch: Watch, camera: Camera) -> "View":
        pixels = watch.pixels()
        rays = np.full((*pixels.shape[:-1], 3), np.nan)
        if (seen := np.isfinite(pixels[..., 0])).any():
            rays[seen] = camera.lens.rays(pixels[seen])
        rays = np.concatenate([rays, rays[:, :, _TWINS]], axis=1)
        # The bone that is foreshortened least tells the distance.
        distances = 1 / np.maximum(np.fmax.reduce(bone_lengths(rays), axis=-1), 1e-3)
        rays[np.isnan(distances) | (np.isfinite(rays[..., 0]).sum(axis=-1) < _LEAST_KEYPOINTS)] = np.nan
        return cls(camera, np.array(watch.times), rays, distances)

    @property
    def lanes(self) -> int:
        return self.rays.shape[1] // 2

    def at(self, times: np.ndarray, readings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """World rays (..., 12, 3) and distances (..., 1) of `readings`, whose first axis goes with `times`."""
        own = (times + self.offset).reshape(-1, *[1] * (readings.ndim - 1))
        index = np.rint(np.interp(own, self.times, np.arange(len(self.times)))).astype(int)
        before, after = np.maximum(index - 1, 0), np.minimum(index + 1, len(self.times) - 1)
        # Interpolation would average the noise away between samples, and so draw the offset to there.
        share = (own - self.times[index]) / np.maximum(self.times[after] - self.times[before], 1e-9)
        change = np.nan_to_num(self.rays[after, readings] - self.rays[before, readings])
        rays = self.rays[index, readings] + share[..., None, None] * change
        rays[(np.abs(own - self.times[index]) > _MOST_SAMPLE_GAP) | (readings < 0)] = np.nan
        return rays @ self.camera.rotation.T, self.distances[index, readings, None]


@dataclass(frozen=True, eq=False)
class Matches:
    """Sightings that show one person. A time comes up once for each person."""

    times: np.ndarray
    readings: np.ndarray
    """(views, times): which of each view's readings shows them; -1 for none."""
    cost: float
    """How badly the views agree: from 0, to 1 where they do not at all."""


def match(views: Sequence[View], times: np.ndarray, people: int = _MOST_PEOPLE) -> Matches:
    """Takes several people, since the one on whom the views agree best may stand still and hide a wrong clock."""
    every = [view.at(times, np.tile(np.arange(view.rays.shape[1]), (len(times), 1))) for view in views]
    rounds = []
    for _ in range(min(people, max(view.lanes for view in views))):
        errors, readings = _best_person(views, every)
        readings[errors > np.array([[max(_OTHER_PERSON, 2.5 * np.nan_to_num(median(own)))] for own in errors])] = -1
        rounds.append((errors, readings))
        for view, (rays, _), own in zip(views, every, readings):
            rays[(np.arange(2 * view.lanes) % view.lanes == own[:, None] % view.lanes) & (own[:, None] >= 0)] = np.nan
    errors, readings = np.concatenate(rounds, axis=2)
    # What is left after the first person may be no person at all.
    kept = (errors < _NO_MATCH).sum(axis=0) >= min(max(len(views) - 1, 2), 3)
    kept[: len(times)] = True
    cost = float(np.minimum(rounds[0][0] / _NO_MATCH, 1).mean())
    return Matches(np.tile(times, len(rounds))[kept], readings[:, kept].astype(int), cost)


def _best_person(views: Sequence[View], every: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of sightings in neighbouring views proposes a person. The one that most views bear out is taken.

    Gives each view's error and reading at each time.
    """
    best = np.full((len(views), len(every[0][0])), np.inf)
    readings = np.full(best.shape, -1)
    neighbours = {tuple(sorted((a, (a + step) % len(views)))) for a in range(len(views)) for step in (1, 2)}
    for a, b in sorted((a, b) for a, b in neighbours if a != b):
        for first, second in itertools.product(range(views[a].lanes), range(2 * views[b].lanes)):
            rays = np.array([every[a][0][:, first], every[b][0][:, second]])
            both = np.flatnonzero(np.isfinite(rays).all(axis=(0, 3)).any(axis=1))
            points = _intersect([views[a], views[b]], rays[:, both], np.ones((2, len(both), 1)))[:, None]
            errors = [
                _mean_error(_misses(view, points, own[both], far[both])) for view, (own, far) in zip(views, every)
            ]
            least, chosen = (
                np.array([own.min(axis=1) for own in errors]),
                np.array([own.argmin(axis=1) for own in errors]),
            )
            better = _disagreement(least) < _disagreement(best[:, both])
            best[:, both[better]], readings[:, both[better]] = least[:, better], chosen[:, better]
    return best, readings


def _disagreement(errors: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(errors), errors / (errors.clip(max=1e9) + _NO_MATCH), 1.0).sum(axis=0)


def _mean_error(misses: np.ndarray) -> np.ndarray:
    errors = np.linalg.norm(misses, axis=-1)
    counts = np.isfinite(errors).sum(axis=-1)
    return np.where(counts >= _LEAST_KEYPOINTS, np.nansum(errors, axis=-1) / np.maximum(counts, 1), np.inf)


def _misses(view: View, points: np.ndarray, rays: np.ndarray, distances: np.ndarray) -> np.ndarray:
    towards = points - view.camera.centre
    return (towards / (np.linalg.norm(towards, axis=-1, keepdims=True) + 1e-12) - rays) * distances[..., None]


def _intersect(views: Sequence[View], rays: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The points nearest to rays (views, ..., 3); NaN where there are fewer than two."""
    given = np.isfinite(rays[..., 0])
    rays, weights = np.nan_to_num(rays), np.where(given, weights, 0.0)
    centres = np.reshape([view.camera.centre for view in views], (len(views), *[1] * (rays.ndim - 2), 3))
    points = nearest_points(centres, rays, weights)
    return np.where(given.sum(axis=0)[..., None] >= 2, points, np.nan)


@dataclass(frozen=True, eq=False)
class Fit:
    points: np.ndarray
    """(times, 12, 3)"""
    misses: np.ndarray
    """(views, times, 12, 3) metres from each ray to its point."""
    distances: np.ndarray
    """(views, times, 1)"""

    @classmethod
    def of(cls, views: Sequence[View], matches: Matches, weights: np.ndarray | None = None) -> "Fit":
        """Without `weights` (views, times, 12), outliers are weighed down by a first fit."""
        rays, distances = map(
            np.array, zip(*(view.at(matches.times, own) for view, own in zip(views, matches.readings)))
        )
        if weights is None:
            weights = cls.of(views, matches, np.ones(rays.shape[:-1])).weights()
        points = _intersect(views, rays, weights / np.nan_to_num(distances, nan=1.0) ** 2)
        misses = np.array([_misses(view, points, *own) for view, *own in zip(views, rays, distances)])
        return cls(points, misses, distances)

    def errors(self) -> np.ndarray:
        return np.linalg.norm(self.misses, axis=-1)

    def view_errors(self) -> np.ndarray:
        return np.array([median(own) for own in self.errors()])

    def weights(self) -> np.ndarray:
        scale = np.fmax(NOISE, 2 * np.fmax.reduce(self.view_errors()))
        return np.nan_to_num(1 / (1 + (self.errors() / scale) ** 2))
