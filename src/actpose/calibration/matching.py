"""Who is who across the views, and where their keypoints are.

An error is in metres at the person, whose distance is judged from their size in the picture. So it does not depend
on the unit of the calibration.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from actpose.body.vectors import unit
from actpose.calibration.tracklets import middle, side_order
from actpose.calibration.views import View
from actpose.cameras.triangulation import nearest_points

NOISE = 0.025
"""Metres by which a good detector misses a joint."""
LOOSELY = 0.25
"""Metres by which a sighting may miss a person while the cameras are in doubt."""
AGREES, CONTRADICTS = 0.35, 0.1
"""Mean `log_odds` of a sighting. Right rigs have 0.45 to 1, on film too, and those with wrong clocks about 0."""

_CHANCE_ERROR = 0.07
"""Metres by which unrelated motions may still be made to agree, on average."""
_MISS = 0.3
"""What an instant without a match takes from the log of the odds. The views may each see somebody else."""
_LANDMARKS = ("shoulder", "elbow", "hip", "ankle")
"""Their middles tell people apart, whichever way round the detector has left and right."""
_STEP = 0.05
"""Seconds between the instants that are considered."""
_NEW_POSE = 0.07
"""Metres by which the keypoints move, on average, from one chosen instant to the next."""
_FEWEST = 24
_LONGEST_WAIT = 0.5
"""Seconds between chosen instants while everybody keeps still."""


@dataclass(frozen=True, eq=False)
class Matches:
    """Sightings that show one person at one instant. An instant comes up once for each person."""

    times: np.ndarray
    rows: np.ndarray
    """(views, n): each view's sighting; -1 for none."""
    orders: np.ndarray
    """(views, n, 17): the order that repairs its left and right."""

    def observed(self, views: Sequence[View]) -> tuple[np.ndarray, np.ndarray]:
        """Pixels and their velocities (views, n, 17, 2)."""
        both = np.array([view.seen.pixels_at(rows, self.times + view.offset) for view, rows in zip(views, self.rows)])
        pixels, velocities = (np.take_along_axis(own, self.orders[..., None], axis=2) for own in both.swapaxes(0, 1))
        return pixels, velocities

    def scales(self, views: Sequence[View]) -> np.ndarray:
        """(views, n, 1) pixels a metre."""
        return np.array([view.seen.scales[rows, None] for view, rows in zip(views, self.rows)])

    def confidence(self, views: Sequence[View]) -> np.ndarray:
        given = np.array([view.seen.confidence[rows] for view, rows in zip(views, self.rows)])
        return np.take_along_axis(given, self.orders, axis=2)

    def people(self, views: Sequence[View]) -> np.ndarray:
        """(n,) numbers that are the same only for one person: those of the longest tracklet in which each was seen."""
        tracklets = np.array([view.seen.tracklet[rows] for view, rows in zip(views, self.rows)])
        numbers = (tracklets * len(views) + np.arange(len(views))[:, None] + 1) * (self.rows >= 0)
        lengths = np.bincount(numbers.ravel(), minlength=1)[numbers] * (self.rows >= 0)
        return np.take_along_axis(numbers, lengths.argmax(axis=0)[None], axis=0)[0]

    def of_views(self, indices: Sequence[int]) -> "Matches":
        return replace(self, rows=self.rows[list(indices)], orders=self.orders[list(indices)])


def instants(views: Sequence[View], most: int) -> np.ndarray:
    """Times at which two or more views see somebody, closer together where people move: stillness adds nothing."""
    sighted = np.concatenate([view.seen.times - view.offset for view in views])
    times = _STEP * np.unique(np.rint(sighted / _STEP)[:, None] + (-1, 0, 1))
    speeds = np.zeros((len(views), len(times)))
    for index, view in enumerate(views):
        rows = view.seen.rows_at(times + view.offset)
        own = np.linalg.norm(view.seen.velocities, axis=-1).mean(axis=-1) / view.seen.scales
        speeds[index] = np.where(rows >= 0, own[rows] + _NEW_POSE / _LONGEST_WAIT, 0).max(axis=1)
    progress = np.cumsum(np.sort(speeds, axis=0)[-2] * _STEP / _NEW_POSE)
    progress *= np.clip(progress[-1], _FEWEST, most) / max(progress[-1], 1e-9)
    return times[np.diff(np.floor(progress), prepend=0) > 0]


def match(views: Sequence[View], times: np.ndarray, tolerance: float) -> Matches:
    """Each pair of sightings in two views proposes a person. Those that most views bear out are taken.

    `tolerance` is the error from which a sighting shows somebody else.
    """
    rows, errors = _proposals(views, times)
    every, taken = np.arange(len(times)), []
    for _ in range(rows.shape[2]):
        least = errors.min(axis=3)
        best = np.maximum(1 - least / tolerance, 0).sum(axis=1).argmax(axis=0)
        lanes = errors[best, :, every].argmin(axis=2).T
        agrees = tolerance > least[best, :, every].T
        agrees &= agrees.sum(axis=0) >= 2
        taken.append(np.where(agrees, np.take_along_axis(rows, lanes[..., None], axis=2)[..., 0], -1))
        view, time = np.nonzero(agrees)
        errors[:, view, time, lanes[view, time]] = np.inf
    chosen = np.concatenate(taken, axis=1)
    kept = (chosen >= 0).any(axis=0)
    orders = np.tile(np.arange(17), (len(views), kept.sum(), 1))
    return with_sides_repaired(views, Matches(np.tile(times, len(taken))[kept], chosen[:, kept], orders))


def with_sides_repaired(views: Sequence[View], matches: Matches) -> Matches:
    points = triangulate(views, matches)
    expected = np.array([view.project(points) for view in views])
    repair = side_order(matches.observed(views)[0], expected, matches.scales(views))
    return replace(matches, orders=np.take_along_axis(matches.orders, repair, axis=2))


def triangulate(views: Sequence[View], matches: Matches) -> np.ndarray:
    """(n, 17, 3), with little weight on outliers; NaN where fewer than two views see a keypoint."""
    pixels = matches.observed(views)[0]
    rays = np.array([view.rays(own) @ view.camera.rotation.T for view, own in zip(views, pixels)])
    ranges = np.reshape([view.focal for view in views], (-1, 1, 1)) / matches.scales(views)
    centres = np.reshape([view.camera.centre for view in views], (-1, 1, 1, 3))
    weights = np.ones(rays.shape[:-1])
    for _ in range(2):
        points = _intersect(centres, rays, weights / ranges**2)
        weights = 1 / (1 + (_misses(centres, rays, points) * ranges / NOISE) ** 2)
    return _intersect(centres, rays, weights / ranges**2)


def reprojection_errors(views: Sequence[View], matches: Matches, points: np.ndarray) -> np.ndarray:
    """(views, n, 17) in metres at the person."""
    expected = np.array([view.project(points) for view in views])
    return np.linalg.norm(expected - matches.observed(views)[0], axis=-1) / matches.scales(views)


def shared(views: Sequence[View], times: np.ndarray) -> np.ndarray:
    """(views, times): whether a view sees somebody while another does too."""
    sees = np.array([(view.seen.rows_at(times + view.offset) >= 0).any(axis=1) for view in views])
    return sees & (sees.sum(axis=0) > 1)


def log_odds(views: Sequence[View], matches: Matches, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each view, that it shows at `times` what the others do; and from how many sightings."""
    errors = reprojection_errors(views, matches, triangulate(views, matches))
    seen = np.isfinite(errors)
    # Of two views that disagree, neither is the nearer to the truth.
    errors = np.where(seen & (seen.sum(axis=0) == 2), np.nansum(errors, axis=0) / 2, errors)
    # A point takes up three of the degrees of freedom of its sightings.
    errors *= np.sqrt(2 * seen.sum(axis=0) / np.maximum(2 * seen.sum(axis=0) - 3, 1))
    matched = seen.sum(axis=2) > 4
    means = np.nansum(np.minimum(errors, LOOSELY), axis=2) / np.maximum(seen.sum(axis=2), 1)
    gains = np.clip(np.log(_CHANCE_ERROR / (means + 1e-9)), -1, 1) * matched
    misses = np.maximum(shared(views, times).sum(axis=1) - matched.sum(axis=1), 0)
    return gains.sum(axis=1) - _MISS * misses, matched.sum(axis=1) + misses


def _proposals(views: Sequence[View], times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sightings (views, times, lanes), and their errors (proposals, views, times, lanes)."""
    rows = np.full((len(views), len(times), max(len(view.seen.lanes) for view in views)), -1)
    rays, ranges = np.empty((*rows.shape, len(_LANDMARKS), 3), np.float32), np.empty(rows.shape, np.float32)
    for index, view in enumerate(views):
        rows[index, :, : len(view.seen.lanes)] = view.seen.rows_at(times + view.offset)
        pixels = view.seen.pixels_at(rows[index], times[:, None] + view.offset)[0]
        landmarks = np.stack([middle(pixels, part) for part in _LANDMARKS], axis=-2)
        rays[index] = view.rays(landmarks) @ view.camera.rotation.T
        ranges[index] = view.focal / view.seen.scales[rows[index]]
    centres = np.reshape([view.camera.centre for view in views], (-1, 1, 1, 3))
    steps = {1, 2, len(views) // 4, len(views) // 2} - {0}
    pairs = {tuple(sorted((one, (one + step) % len(views)))) for one in range(len(views)) for step in steps}
    errors = []
    for pair in sorted(list(pair) for pair in pairs if pair[0] != pair[1]):
        for lanes in np.ndindex(*(len(views[index].seen.lanes) for index in pair)):
            both = rays[pair, :, lanes].astype(float)
            points = _intersect(centres[pair], both, np.ones(both.shape[:-1]))
            shown = np.isfinite(points[..., 0]).any(axis=1)
            misses = _misses(centres[..., None, :], rays[:, shown], points[shown, None])
            counts = np.isfinite(misses).sum(axis=-1)
            means = np.nansum(misses, axis=-1) / np.maximum(counts, 1) * ranges[:, shown]
            errors.append(np.full(rows.shape, np.inf, np.float32))
            errors[-1][:, shown] = np.where(counts >= 2, means, np.inf)
    return rows, np.array(errors)


def _misses(centres: np.ndarray, rays: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Angles between the rays and the directions to the points."""
    return np.linalg.norm(unit(points - centres) - rays, axis=-1)


def _intersect(centres: np.ndarray, rays: np.ndarray, weights: np.ndarray) -> np.ndarray:
    given = np.isfinite(rays[..., 0])
    points = nearest_points(centres, np.nan_to_num(rays), np.where(given, np.nan_to_num(weights), 0.0))
    return np.where(given.sum(axis=0)[..., None] >= 2, points, np.nan)
