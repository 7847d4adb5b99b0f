"""A take as the records that the last two stages gave at each instant."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from actpose.actions.tiers import GESTURES
from actpose.formats.export.poses import oriented
from actpose.records import GESTURE, NO_GESTURE, POSTURE, Action, Actions, Motion, People, Ray, Segment, Skeleton, Take

_ROUNDING = 1e-3
"""Seconds by which the times of a take's files may differ."""


def instants(take: Take, origin: float) -> Iterator[tuple[People, Actions]]:
    """With `origin` added to every time. A take keeps no beliefs, so labels and seen joints are given as certain."""
    skeletons: defaultdict[float, list[Skeleton]] = defaultdict(list)
    for person, motion in take.motions.items():
        for time, skeleton in _skeletons(person, motion):
            skeletons[time].append(skeleton)
    times = np.array(sorted(skeletons))
    summary = _labels(take.segments, times, origin)
    tiers = {tier: _labels(segments, times, origin) for tier, segments in _tiers(take).items()}
    rays = _rays(take, times)
    for row, time in enumerate(times.tolist()):
        present = [skeleton.person for skeleton in skeletons[time]]
        labels = {tier: own[row] for tier, own in tiers.items()}
        if GESTURE in labels:
            idle = {person: _certain(Segment(person, time, time, NO_GESTURE), origin) for person in present}
            labels[GESTURE] = idle | labels[GESTURE]
        actions = Actions(
            origin + time,
            _of(present, summary[row]),
            {tier: _of(present, own) for tier, own in labels.items()},
            tuple(rays[row]),
        )
        yield People(origin + time, tuple(skeletons[time])), actions


def _tiers(take: Take) -> dict[str, list[Segment]]:
    """A take with one label at a time has its gestures among the postures."""
    return take.tiers or {
        POSTURE: [segment for segment in take.segments if segment.action not in GESTURES],
        GESTURE: [segment for segment in take.segments if segment.action in GESTURES],
    }


def _skeletons(person: int, whole: Motion) -> Iterator[tuple[float, Skeleton]]:
    motion, orientations = oriented(whole)
    assert motion.seen is not None
    moves = len(motion.times) > 1
    velocities = np.gradient(motion.positions, motion.times, axis=0) if moves else np.zeros_like(motion.positions)
    for row, (time, seen) in enumerate(zip(motion.times.tolist(), motion.seen)):
        state = motion.positions[row], velocities[row], orientations[row]
        yield time, Skeleton(person, *state, seen.astype(float), seen)


def _labels(segments: Iterable[Segment], times: np.ndarray, origin: float) -> defaultdict[int, dict[int, Action]]:
    """By the row of `times`, and by person."""
    labels: defaultdict[int, dict[int, Action]] = defaultdict(dict)
    for segment in segments:
        action = _certain(segment, origin)
        for row in range(*times.searchsorted((segment.start, segment.end))):
            labels[row][segment.person] = action
    return labels


def _certain(segment: Segment, origin: float) -> Action:
    return Action(segment.person, segment.action, 1.0, {segment.action: 1.0}, origin + segment.start, segment.side)


def _of(people: list[int], actions: dict[int, Action]) -> tuple[Action, ...]:
    return tuple(actions[person] for person in people if person in actions)


def _rays(take: Take, times: np.ndarray) -> defaultdict[int, list[Ray]]:
    """By the row of `times`."""
    rays = defaultdict(list)
    for (kind, person), trace in take.rays.items():
        rows = times.searchsorted(trace.times - _ROUNDING).tolist()
        for row, time, origin, direction in zip(rows, trace.times, trace.origins, trace.directions):
            if row < len(times) and times[row] <= time + _ROUNDING:
                rays[row].append(Ray(person, kind, origin, direction))
    return rays
