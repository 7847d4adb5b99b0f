"""Poses, clocks and lenses from nothing: cameras join one by one, where most of their sightings agree with the rest."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np

from actpose.calibration.aligning import Alignment, alignments, paths
from actpose.calibration.bundle import adjusted, mask
from actpose.calibration.matching import (
    AGREES,
    CONTRADICTS,
    LOOSELY,
    Matches,
    instants,
    log_odds,
    match,
    shared,
    triangulate,
)
from actpose.calibration.tracklets import bone_lengths, median
from actpose.calibration.views import View
from actpose.formats.space import rigid

INSTANTS = 200
"""More add nothing, since the detector's errors are alike in all of them."""
SAME_PERSON = 0.12
"""Metres by which a sighting may miss a person, once the cameras are placed."""

_MOST_SIGHTINGS = 1200
"""Of one person, in all views together."""
_TRIAL_INSTANTS = 40
_ANNEALING = ((0.6, 0.2), *4 * [(LOOSELY, 0.06)])
"""For each round with a newly placed camera: the tolerance of matching and the scale of the loss, in metres."""
_PARTNERS = 3
"""Placed cameras against which a new one is tried."""
_CLEAR_GAP = 2.0
"""Metres."""
_TRIALS, _LAST_EFFORT = 4, 3
_ROUNDS, _SETTLED_CLOCK = 6, 0.004
_IN_STEP = 0.1
"""The share by which another offset must beat none. A motion that repeats fits several."""
_CLEAR_SUPPORT = 0.6
"""Share of the greatest possible support, with which no further guess is tried."""


def placed(views: Sequence[View]) -> dict[int, View]:
    """The views that could be joined, by their index. Their world is arbitrary, and about in metres."""
    bodies = [paths(view) for view in views]

    @cache
    def guesses(old: int, new: int) -> list[Alignment]:
        found = [one for pair in product(bodies[old], bodies[new]) for one in alignments(*pair, _TRIALS)]
        return sorted(found, key=lambda one: -one.score)

    best: dict[int, View] = {}
    for first in sorted(range(len(views)), key=lambda index: -len(views[index].seen.lanes[0]))[:2]:
        best = max(best, _grown(views, first, guesses), key=len)
        if 2 * len(best) > len(views):
            break
    return dict(sorted(best.items()))


def _grown(views: Sequence[View], first: int, guesses: Callable[[int, int], list[Alignment]]) -> dict[int, View]:
    """A view that finds no place waits until another has joined. When none does, each gets a last, longer search."""

    def promise(old: int, new: int) -> float:
        """Cameras side by side agree best, but tell least."""
        if not (found := guesses(old, new)):
            return -np.inf
        return found[0].score * min(np.linalg.norm(found[0].first_from_second[:3, 3]) / _CLEAR_GAP, 1.0)

    rig, failures = {first: replace(views[first].at(np.eye(4)), offset=0.0)}, 0
    waiting = sorted(set(range(len(views))) - {first}, key=lambda new: -promise(first, new))
    while failures < 2 * len(waiting):
        effort = 1 if failures < len(waiting) else _LAST_EFFORT
        new = waiting.pop(0)
        partners = _spread_out(sorted(rig, key=lambda old: -promise(old, new)), rig)
        starts = [(one.score, _moved_to(views[new], rig[old], one)) for old in partners for one in guesses(old, new)]
        if not (joined := _best_start([rig[old] for old in partners], starts, effort)):
            waiting, failures = [*waiting, new], failures + 1
            continue
        rig[new], failures = joined, 0
        if len(own := list(rig.values())) <= _PARTNERS + 1:
            rig = dict(zip(rig, _in_metres(*settled(own, all_free(own), _TRIAL_INSTANTS, rounds=1))))
    return rig


def all_free(views: Sequence[View]) -> np.ndarray:
    """Everything but given lenses, and the first view's pose and clock."""
    others = range(1, len(views))
    return mask(len(views), others, others, [index for index, view in enumerate(views) if view.guess])


def settled(
    views: Sequence[View], free: np.ndarray, most: int = INSTANTS, rounds: int = _ROUNDS, tolerance: float = SAME_PERSON
) -> tuple[list[View], Matches]:
    """Match and adjust in turn, since sightings are carried on for only a short time."""
    for done in range(rounds):
        before, matches = views, match(views, instants(views, min(most, _MOST_SIGHTINGS // len(views) + 1)), tolerance)
        views = adjusted(views, matches, free)
        if done and max(abs(new.offset - old.offset) for new, old in zip(views, before)) < _SETTLED_CLOCK:
            break
    return list(views), matches


def _in_metres(views: list[View], matches: Matches) -> list[View]:
    size = np.nan_to_num(median(bone_lengths(triangulate(views, matches))), nan=1.0)
    return [view.at(rigid(view.camera.rotation, view.camera.centre / size)) for view in views]


def _spread_out(indices: list[int], rig: dict[int, View]) -> list[int]:
    """The first, and each time the next that is clear of those so far. Cameras side by side add little."""
    chosen = indices[:1]
    while len(chosen) < min(len(indices), _PARTNERS):
        centres = np.array([rig[index].camera.centre for index in chosen])
        gaps = {index: np.linalg.norm(centres - rig[index].camera.centre, axis=1).min() for index in indices}
        chosen.append(max((own for own in indices if own not in chosen), key=lambda own: min(gaps[own], _CLEAR_GAP)))
    return chosen


def _moved_to(view: View, partner: View, alignment: Alignment) -> View:
    pose = partner.camera.world_from_camera @ alignment.first_from_second
    return replace(view.at(pose), offset=partner.offset + alignment.offset)


def _best_start(rig: list[View], starts: list[tuple[float, View]], effort: int) -> View | None:
    """Tries the likeliest few, and the likeliest that has the clocks as they are."""
    distinct: list[View] = []
    for _, view in sorted(starts, key=lambda start: -start[0]):
        if not any(_is_alike(view, other) for other in distinct):
            distinct.append(view)
    in_step = [view for view in distinct if abs(view.offset - rig[0].offset) < 0.15][: effort**2]
    best, most = None, 0.0
    for start in dict.fromkeys(in_step + distinct[: _TRIALS * effort]):
        view, odds, share = _tried(rig, start)
        odds *= 1 + _IN_STEP * (start in in_step)
        if odds > most and share > (AGREES if effort == 1 else CONTRADICTS):
            best, most = view, odds
        if share > _CLEAR_SUPPORT and (start is distinct[0] or start not in in_step):
            break
    return best


def _is_alike(first: View, second: View) -> bool:
    cosine = (np.trace(first.camera.rotation.T @ second.camera.rotation) - 1) / 2
    apart = np.linalg.norm(first.camera.centre - second.camera.centre)
    return abs(first.offset - second.offset) < 0.25 and cosine > np.cos(np.radians(25)) and bool(apart < 1.5)


def _tried(rig: list[View], view: View) -> tuple[View, float, float]:
    """The adjusted view, with its `_odds`."""
    views, last = [*rig, view], len(rig)
    for tolerance, noise in _ANNEALING:
        before = views[last].offset
        matches = match(views, _shared_instants(views, last)[0], tolerance)
        views = adjusted(views, matches, mask(len(views), [last], [last]), noise)
        if tolerance == LOOSELY and abs(views[last].offset - before) < 5 * _SETTLED_CLOCK:
            break
    return views[last], *_own_support(views, last)


def support(views: list[View]) -> np.ndarray:
    """(2, views): the log of the odds that each view shows what the others do, and the mean of that at an instant."""
    return np.transpose([_own_support(views, index) for index in range(len(views))])


def _shared_instants(views: list[View], index: int) -> tuple[np.ndarray, float]:
    """Some of a view's own instants at which others see somebody too, and for how many each one stands."""
    times = instants([views[index]] * 2, 5 * _TRIAL_INSTANTS)
    times = times[shared(views, times)[index]]
    stride = len(times) // _TRIAL_INSTANTS + 1
    return times[::stride], stride


def _own_support(views: list[View], index: int) -> tuple[float, float]:
    times, stride = _shared_instants(views, index)
    totals, counts = log_odds(views, match(views, times, LOOSELY), times)
    return totals[index] * stride, totals[index] / max(counts[index], 1)
