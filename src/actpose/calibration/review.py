"""Do cameras with given poses agree with each other? If not, the fewest changes that make them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, compress, product

import numpy as np

from actpose.calibration.bundle import Normals, mask, normals
from actpose.calibration.matching import (
    AGREES,
    CONTRADICTS,
    LOOSELY,
    Matches,
    instants,
    log_odds,
    match,
    reprojection_errors,
    triangulate,
)
from actpose.calibration.placing import INSTANTS, SAME_PERSON, all_free, placed, settled, support
from actpose.calibration.tracklets import median, middle
from actpose.calibration.views import CLOCK, View
from actpose.calibration.watching import Watch
from actpose.formats.space import BODY_FROM_OPTICAL, rigid

UNEXPLAINED = 0.05
"""The median error of a camera, in metres, beyond which the detector alone is not to blame."""

_QUICK_INSTANTS = 80
_LEAST_INSTANTS = 10
_SIGNIFICANT = 11.0
"""The fall in cost that chance gives once in a thousand, with the six degrees of freedom of a pose."""
_BIAS, _BIAS_IN_PLACE, _ONE_PLACE = 0.03, 0.2, 0.3
"""What the detector's own bias adds for each measurement, and more for people who stay within so many metres."""
_LEAST_OFFSET = 0.025
"""Seconds. Cameras that run freely at 30 Hz are up to 0.017 apart."""
_SAME_DIRECTION, _SWAP_PENALTY = np.radians([8, 1.5])
_MOST_PAIRS = 30
_FARTHEST = 15.0
"""Metres from which a camera need not see somebody."""
_CLEARLY_BETTER = 1.05
_SURELY_AGREES = 0.65
"""For two cameras that are said to watch separate places. Any two people who stand can be made to agree fairly."""


@dataclass(frozen=True, eq=False)
class Review:
    views: list[View]
    """With every correction."""
    matches: Matches
    sources: list[int]
    """For each view, the camera whose calibration fits it."""
    moved: set[int] = field(default_factory=set)
    timed: set[int] = field(default_factory=set)
    is_body_frame: bool = False


def suspects(views: Sequence[View]) -> tuple[list[int], Matches]:
    """The views that do not agree with the rest, at a small part of the cost of an adjustment."""
    times = instants(views, _QUICK_INSTANTS)
    matches = match(views, times, LOOSELY)
    found = set(unmatched(views, matches, times, AGREES))
    if len(matches.times) >= _LEAST_INSTANTS:
        at_given = normals(views, matches)
        found |= {index for index in range(len(views)) if _has_moved(at_given, index) or _is_late(at_given, index)}
    return sorted(found), matches


def unmatched(views: Sequence[View], matches: Matches, times: np.ndarray, least: float = CONTRADICTS) -> list[int]:
    """The views that see somebody else, or somebody elsewhere, than the others do at the same `times`."""
    odds, counts = log_odds(views, matches, times)
    return np.flatnonzero((counts >= _LEAST_INSTANTS) & (odds < least * counts)).tolist()


def is_overlooked(views: Sequence[View], index: int) -> bool:
    """Whether other cameras face the place where this one sees people. If not, it may watch another room."""
    view = views[index]
    ranges = view.focal / view.seen.scales[:, None]
    necks = view.camera.centre + ranges * view.rays(middle(view.seen.pixels, "shoulder")) @ view.camera.rotation.T
    others = [other.camera for other in views if other is not view]
    inside = np.array([other.lens.contains(other.project(necks)) for other in others])
    near = np.array([np.linalg.norm(necks - other.centre, axis=1) < _FARTHEST for other in others])
    return (inside & near).any(axis=0).mean() > 0.5


def review(views: list[View], watches: Sequence[Watch]) -> Review:
    doubted, matches = suspects(views)
    as_given = Review(views, matches, list(range(len(views))))
    if not doubted:
        return as_given
    free = _freely_placed(views)
    if len(free) < 2:
        return as_given
    # A view that shows nothing in common with the others can be neither blamed nor cleared.
    known = list(free)
    inner = _corrected([views[index] for index in known], list(free.values()), [watches[index] for index in known])
    views, sources = list(views), list(as_given.sources)
    for place, index in enumerate(known):
        views[index], sources[index] = inner.views[place], known[inner.sources[place]]
    moved, timed = ({known[place] for place in own} for own in (inner.moved, inner.timed))
    return Review(views, match(views, instants(views, INSTANTS), LOOSELY), sources, moved, timed, inner.is_body_frame)


def _freely_placed(views: list[View]) -> dict[int, View]:
    """From nothing, unless it is as good to start from what was given."""
    best: dict[int, View] = {}
    most = 0.0
    for start, tolerance in ((dict(enumerate(views)), LOOSELY), (placed(views), SAME_PERSON)):
        if len(own := list(start.values())) > 1:
            own = settled(own, all_free(own), _QUICK_INSTANTS, tolerance=tolerance)[0]
            odds, means = support(own)
            is_wary = np.count_nonzero(means > AGREES) < 3 and not any(is_overlooked(views, index) for index in start)
            agrees = means > (_SURELY_AGREES if is_wary else AGREES)
            if (total := odds[agrees].sum()) > _CLEARLY_BETTER * most:
                best, most = dict(compress(zip(start, own), agrees)), total
    return best


def _corrected(given: list[View], free: list[View], watches: Sequence[Watch]) -> Review:
    """With the clocks and matches that the `free` views have shown."""
    everybody = range(len(given))
    usual_offset = np.sort([view.offset for view in free])[(len(free) - 1) // 2] if len(free) > 2 else free[0].offset
    sources, mount = _best_reading(given, free)
    views = []
    for own, source, watch, found in zip(given, sources, watches, free):
        view = own if given[source] is own else View.of(watch, replace(given[source].camera, name=own.camera.name))
        view = view.at(view.camera.world_from_camera @ mount) if mount[0, 0] != 1 else view
        views.append(replace(view, offset=found.offset - usual_offset))
    free = [replace(found, offset=view.offset) for found, view in zip(free, views)]
    matches = match(free, instants(free, _QUICK_INSTANTS), LOOSELY / 2)

    kept = _consensus(views, matches)
    moved = set(everybody) - set(kept)
    views = [_moved_like(views, free, kept, index) if index in moved else views[index] for index in everybody]
    clocks = [index for index in everybody if views[index].offset]
    while True:
        views, matches = settled(views, mask(len(views), list(moved), clocks), _QUICK_INSTANTS)
        at_best = normals(views, matches)
        # Of two cameras either may be at fault. The first is kept, so that the world stays where it is.
        others = [index for index in everybody if index not in moved and (index or len(views) > 2)]
        worst = max(others, key=lambda index: at_best.gain(mask(len(views), [*moved, index])), default=None)
        if worst is None or len(moved) + 1 == len(views) or not _has_moved(at_best, worst, moved):
            break
        moved.add(worst)
    timed = {index for index in clocks if _is_late(at_best, index, views[index].offset)}
    views = [view if index in timed else replace(view, offset=0.0) for index, view in enumerate(views)]
    views, matches = settled(views, mask(len(views), list(moved), list(timed)))
    return Review(views, matches, sources, moved, timed, mount[0, 0] != 1)


def _has_moved(at: Normals, index: int, moved: set[int] | None = None) -> bool:
    count, others = len(at.counts), list(moved or ())
    gain = at.gain(mask(count, [*others, index])) - at.gain(mask(count, others))
    bias = _BIAS + _BIAS_IN_PLACE / (1 + (at.travel / _ONE_PLACE) ** 2)
    return gain > _SIGNIFICANT + bias * at.counts[index]


def _is_late(at: Normals, index: int, offset: float = 0.0) -> bool:
    """Whether a view that has this `offset` now has one. Its pose is free too, or it would bend to the bias."""
    free = mask(len(at.counts), [index], [index])
    covariance, spread = at.covariance(free), at.spreads[index, CLOCK].item()
    best = offset - (covariance @ at.gradient[free.ravel()])[-1] * spread
    return abs(best) > max(_LEAST_OFFSET, 3 * spread * covariance[-1, -1] ** 0.5)


def _best_reading(given: list[View], free: list[View]) -> tuple[list[int], np.ndarray]:
    """Whose calibration each view has, and in which kind of frame, going by the directions in which they look."""
    from scipy.optimize import linear_sum_assignment

    found = np.array([view.camera.rotation for view in free])
    readings = []
    for mount in (np.eye(3), BODY_FROM_OPTICAL):
        stated = np.array([view.camera.rotation @ mount for view in given])
        for one, other in product(range(min(len(given), 4)), range(len(given))):
            turned = stated[other] @ found[one].T @ found
            angles = np.arccos(np.clip((np.einsum("aij,bij->ab", turned, stated) - 1) / 2, -1, 1))
            costs = np.minimum(angles, _SAME_DIRECTION) + _SWAP_PENALTY * (1 - np.eye(len(given)))
            rows, sources = linear_sum_assignment(costs)
            readings.append((costs[rows, sources].sum() + _SWAP_PENALTY * (mount[0, 0] != 1), sources.tolist(), mount))
    _, sources, mount = min(readings, key=lambda reading: reading[0])
    return sources, rigid(mount, np.zeros(3))


def _consensus(views: list[View], matches: Matches) -> list[int]:
    """The most views that agree with the keypoints of one pair of them; only the first, if no pair agrees."""
    best, least = [0], np.inf
    pairs = sorted(combinations(range(len(views)), 2), key=lambda pair: abs(pair[1] - pair[0] - len(views) / 4))
    for pair in pairs[:_MOST_PAIRS]:
        points = triangulate([views[index] for index in pair], matches.of_views(pair))
        errors = np.array([median(own) for own in reprojection_errors(views, matches, points)])
        cost = np.fmin(errors, 2 * UNEXPLAINED).sum()
        if cost < least and errors[list(pair)].max() < UNEXPLAINED:
            best, least = np.flatnonzero(~(errors > 2 * UNEXPLAINED)).tolist(), cost
    return best


def _moved_like(views: list[View], free: list[View], kept: list[int], index: int) -> View:
    """The view, standing to the `kept` ones as it does among the `free`."""
    measured = kept if len(kept) > 1 else range(len(views))
    ours, theirs = (np.var([own[one].camera.centre for one in measured], axis=0).sum() for own in (views, free))
    relative = np.linalg.inv(free[kept[0]].camera.world_from_camera) @ free[index].camera.world_from_camera
    relative[:3, 3] *= np.sqrt(ours / theirs) or 1.0
    return views[index].at(views[kept[0]].camera.world_from_camera @ relative)
