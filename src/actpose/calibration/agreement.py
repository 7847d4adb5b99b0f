"""Do the cameras agree with each other? If not, which one is at fault, and how?"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from actpose.calibration.refining import refined, with_best_offset
from actpose.calibration.views import NOISE, Fit, Matches, View, bone_lengths, match, median, overall
from actpose.calibration.watching import HIPS, Watch
from actpose.cameras.camera import Camera

UNEXPLAINED = 1.5 * NOISE
"""The median error of a camera beyond which the detector alone is not to blame."""

_CLEAR_GAIN = 0.2
_SIGNIFICANT = 2.5
_ALIKE_TIMES = 3
"""Successive times that count as one, since the detector errs alike in them."""
_LEAST_SHIFT = 0.04
"""Metres at the person. A detector's own bias from view to view is about half of it."""
_LEAST_OFFSET = 0.03
_WALK = 1.0
_SUSPECTS = 3
_MOST_TIMES = 160


@dataclass(frozen=True, eq=False)
class Agreement:
    views: list[View]
    """With every remedy applied."""
    sources: list[int]
    """For each view, the camera whose calibration fits it."""
    moved: set[int]
    timed: set[int]
    offsets: list[float]
    """Also of the views whose offset is too small to be a fault."""
    before: Fit
    after: Fit


def find_agreement(watches: Sequence[Watch], cameras: Sequence[Camera]) -> Agreement:
    times = np.array(max((watch.times for watch in watches), key=len))
    times = times[times > min(_first_sighting(watch) for watch in watches) - 1e-6]
    times = times[:: len(times) // _MOST_TIMES + 1]
    given = [View.of(watch, camera) for watch, camera in zip(watches, cameras)]
    before = Fit.of(given, match(given, times))
    views, sources = _unswapped(watches, given, times) if _disagree(before) else (given, list(range(len(given))))
    moved: set[int] = set()
    timed: set[int] = set()
    matches = match(views, times)
    for _ in range(2 * len(views)):
        if (remedy := _best_remedy(views, matches)) is None:
            break
        moved, timed = moved | remedy.moved, timed | remedy.timed
        matches = match(remedy.views, times)
        views = refined(remedy.views, matches, moved, timed, _metre(remedy.fit))
    offsets = [refined(views, matches, (), [index], 1.0)[index].offset for index in range(len(views))]
    return Agreement(views, sources, moved, timed, offsets, before, Fit.of(views, matches))


def _first_sighting(watch: Watch) -> float:
    return next((time for time, lanes in zip(watch.times, watch.lanes) if any(lanes)), np.inf)


def _disagree(fit: Fit) -> bool:
    return not (fit.view_errors() < NOISE).all()


def _metre(fit: Fit) -> float:
    return float(np.nan_to_num(median(bone_lengths(fit.points)), nan=1.0))


def _unswapped(watches: Sequence[Watch], views: list[View], times: np.ndarray) -> tuple[list[View], list[int]]:
    """Exchange two cameras' calibrations for as long as that clearly helps."""
    cameras, sources = [view.camera for view in views], list(range(len(views)))
    times = times[:: len(times) // 25 + 1]

    def arranged(order: list[int]) -> list[View]:
        return [
            View.of(watch, replace(cameras[source], name=own.name)) if source != index else views[index]
            for index, (watch, own, source) in enumerate(zip(watches, cameras, order))
        ]

    def exchanged(a: int, b: int) -> list[int]:
        return [sources[b if index == a else a if index == b else index] for index in range(len(sources))]

    cost = match(views, times, people=1).cost
    for _ in views:
        current = arranged(sources)
        suspects = np.argsort(-np.nan_to_num(Fit.of(current, match(current, times)).view_errors(), nan=np.inf))[:5]
        orders = [exchanged(a, b) for a, b in itertools.combinations(suspects, 2)]
        best, order = min((match(arranged(order), times, people=1).cost, order) for order in orders)
        if best > 0.9 * cost:
            break
        cost, sources = best, order
    return arranged(sources), sources


@dataclass(frozen=True, eq=False)
class _Remedy:
    views: list[View]
    fit: Fit
    moved: set[int]
    timed: set[int]

    @property
    def error(self) -> float:
        return overall(self.fit.errors())


def _best_remedy(views: list[View], matches: Matches) -> _Remedy | None:
    """The one camera whose new pose or offset helps most, if that helps clearly."""
    now = Fit.of(views, matches)
    # Of two cameras, either may be at fault. The first is kept, so that the world stays where it is.
    suspects = np.argsort(-np.nan_to_num(now.view_errors()))[:_SUSPECTS].tolist() if len(views) > 2 else [1]
    remedies = [remedy for index in suspects if (remedy := _remedy(views, matches, index, now))]
    return min(remedies, key=lambda remedy: remedy.error, default=None)


def _remedy(views: list[View], matches: Matches, index: int, now: Fit) -> _Remedy | None:
    def tried(start: list[View], moved: set[int], timed: set[int]) -> _Remedy:
        result = refined(start, matches, moved, timed, _metre(now))
        return _Remedy(result, Fit.of(result, matches), moved, timed)

    def is_late(remedy: _Remedy, before: Fit) -> bool:
        change = abs(remedy.views[index].offset - views[index].offset)
        return change > slack * _LEAST_OFFSET and _significance(before, remedy.fit, index) > _SIGNIFICANT

    def has_moved(remedy: _Remedy, before: Fit) -> bool:
        shift = _shift(views[index].camera, remedy.views[index].camera, remedy.fit.points) / _metre(now)
        return shift > slack * _LEAST_SHIFT and _gain(before, remedy.fit, index) > _CLEAR_GAIN

    # The detector's bias does not average out on a person who stays in one place.
    slack = 1.0 if has_walked(now) or now.view_errors()[index] > UNEXPLAINED else 2.5
    late = tried(with_best_offset(views, matches, index), set(), {index})
    moved = tried(views, {index}, set())
    believed = [remedy for remedy, holds in ((late, is_late), (moved, has_moved)) if holds(remedy, now)]
    if believed or _disagree(now):
        both = tried(min(late, moved, key=lambda one: one.error).views, {index}, {index})
        if is_late(both, moved.fit) and has_moved(both, late.fit):
            return both
    return min(believed, key=lambda remedy: remedy.error, default=None)


def has_walked(fit: Fit) -> bool:
    """Shorter steps from one time to the next are noise, and longer ones lead to another person."""
    steps = np.linalg.norm(np.diff(fit.points[:, HIPS].mean(axis=1), axis=0), axis=1) / _metre(fit)
    return steps[(steps > NOISE) & (steps < 0.4)].sum() > _WALK


def _gain(before: Fit, after: Fit, index: int) -> float:
    """The share of a view's error that is gone."""
    return 1 - overall(after.errors()[index]) / overall(before.errors()[index])


def _significance(before: Fit, after: Fit, index: int) -> float:
    """The fall of a view's error, in standard errors. A wrong clock adds little error while people keep still."""
    old, new = (np.log1p(fit.errors()[index] / NOISE) for fit in (before, after))
    falls = np.nansum(old - new, axis=1)
    return float(falls.mean() / (falls.std() + 1e-9) * np.sqrt(len(falls) / _ALIKE_TIMES))


def _shift(old: Camera, new: Camera, points: np.ndarray) -> float:
    """How far the points would have to move to look the same to the old camera as to the new one."""
    seen_old, seen_new = ((points - camera.centre) @ camera.rotation for camera in (old, new))
    ranges = np.linalg.norm(seen_new, axis=-1, keepdims=True)
    return median(
        np.linalg.norm(seen_old / np.linalg.norm(seen_old, axis=-1, keepdims=True) * ranges - seen_new, axis=-1)
    )
