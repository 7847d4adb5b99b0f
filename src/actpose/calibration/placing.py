"""Poses, clocks and lenses from nothing: cameras join one by one, where most of their sightings agree with the rest."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from actpose.calibration.aligning import WIDEST_OFFSET, alignments, paths
from actpose.calibration.bundle import adjusted, mask
from actpose.calibration.matching import LOOSELY, Matches, instants, log_odds, match, shared, triangulate
from actpose.calibration.tracklets import bone_lengths, median
from actpose.calibration.views import View
from actpose.formats.space import rigid

INSTANTS = 200
"""More add nothing, since the detector's errors are alike in all of them."""
SAME_PERSON = 0.12
"""Metres by which a sighting may miss a person, once the cameras are placed."""

_TRIAL_INSTANTS = 40
_ANNEALING = ((0.6, 0.2), (LOOSELY, 0.06))
"""For each round with a newly placed camera: the tolerance of matching and the scale of the loss, in metres."""
_PARTNERS = 3
"""Placed cameras against which a new one is tried."""
_TRIALS = 4
_ROUNDS, _SETTLED_CLOCK = 6, 0.004
_IN_STEP = 0.1
"""The share by which another offset must beat none. A motion that repeats fits several."""
_CLEAR_SUPPORT = 0.6
"""Share of the greatest possible support, with which no further guess is tried."""


def placed(views: Sequence[View], widest_offset: float = WIDEST_OFFSET) -> dict[int, View]:
    """The views that could be joined, by their index. Their world is arbitrary, and about in metres."""
    bodies = [paths(view) for view in views]
    order = sorted(range(len(views)), key=lambda index: -len(views[index].seen.lanes[0]))
    guesses: dict[tuple[int, int], list] = {}

    def guesses_for(old: int, new: int) -> list:
        if (old, new) not in guesses:
            pairs = product(bodies[old], bodies[new])
            guesses[old, new] = [one for pair in pairs for one in alignments(*pair, _TRIALS, widest_offset)]
        return guesses[old, new]

    best: dict[int, View] = {}
    for first in order[:2]:
        rig = {first: replace(views[first].at(np.eye(4)), offset=0.0)}
        waiting, failures = [index for index in order if index != first], 0
        while failures < len(waiting):
            new = waiting.pop(0)
            partners = sorted(rig, key=lambda old: -max((one.score for one in guesses_for(old, new)), default=-np.inf))
            partners = partners[:_PARTNERS]
            starts = [
                (one.score, replace(views[new].at(_pose(rig[old]) @ one.first_from_second), offset=offset))
                for old in partners
                for one in guesses_for(old, new)
                for offset in [rig[old].offset + one.offset]
            ]
            if joined := _best_start([rig[old] for old in partners], starts):
                rig[new], failures = joined, 0
                if len(rig) <= _PARTNERS + 1:
                    own = list(rig.values())
                    rig = dict(zip(rig, _in_metres(*settled(own, all_free(own), _TRIAL_INSTANTS, rounds=1))))
            else:
                waiting, failures = [*waiting, new], failures + 1
        best = max(best, rig, key=len)
        if 2 * len(best) > len(views):
            break
    return dict(sorted(best.items()))


def all_free(views: Sequence[View]) -> np.ndarray:
    """Everything but given lenses, and the first view's pose and clock."""
    others = range(1, len(views))
    return mask(len(views), others, others, [index for index, view in enumerate(views) if view.guess])


def settled(
    views: Sequence[View], free: np.ndarray, most: int = INSTANTS, rounds: int = _ROUNDS, tolerance: float = SAME_PERSON
) -> tuple[list[View], Matches]:
    """Match and adjust in turn, since sightings are carried on for only a short time."""
    for done in range(rounds):
        before, matches = views, match(views, instants(views, most), tolerance)
        views = adjusted(views, matches, free)
        if done and max(abs(new.offset - old.offset) for new, old in zip(views, before)) < _SETTLED_CLOCK:
            break
    return list(views), matches


def _in_metres(views: list[View], matches: Matches) -> list[View]:
    size = np.nan_to_num(median(bone_lengths(triangulate(views, matches))), nan=1.0)
    return [view.at(rigid(view.camera.rotation, view.camera.centre / size)) for view in views]


def _pose(view: View) -> np.ndarray:
    return view.camera.world_from_camera


def _best_start(rig: list[View], starts: list[tuple[float, View]]) -> View | None:
    """Tries the likeliest few, and the likeliest that has the clocks as they are."""
    distinct: list[View] = []
    for _, view in sorted(starts, key=lambda start: -start[0]):
        if not any(_is_alike(view, other) for other in distinct):
            distinct.append(view)
    in_step = [view for view in distinct if abs(view.offset - rig[0].offset) < 0.15][:1]
    best, most = None, 0.0
    for start in dict.fromkeys(in_step + distinct[:_TRIALS]):
        view, odds, share = _tried(rig, start)
        odds *= 1 + _IN_STEP * (start in in_step)
        if odds > most:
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
    times = _shared_instants(views, last)[0]
    for tolerance, noise in _ANNEALING:
        views = adjusted(views, match(views, times, tolerance), mask(len(views), [last], [last]), noise)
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
