"""Which of the sightings that match nobody are new people."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from actpose.body.joints import KEYPOINTS
from actpose.body.skeleton import LENGTHS, PARAMETER_INDEX, SHAPE, USUAL
from actpose.cameras.camera import Camera
from actpose.pose.measurements.model import STATURES, Detection
from actpose.pose.rays import SURE, Rays
from actpose.pose.rig.health import Rig
from actpose.pose.tracks.track import RECENT
from actpose.pose.triangulation import TRUNK, body_from_keypoints, keypoints_in_room, midway
from actpose.records import Observations, View

_SAME_PERSON = 0.12
"""Metres by which the rays of two views may miss each other."""
_STROLL = 0.5
"""Metres a second, for sightings of different frames."""
_HIDING = 0.4
"""Metres beside a tracked pelvis that the person may hide."""
_LEAST_KEYPOINTS = 5
_LONE_KEYPOINTS, _LONE_CONFIDENCE = 7, 0.65
"""A lone view that has fewer keypoints of this confidence is faint."""
_FAINT_SIGHTINGS, _FAINT_SECONDS, _SAME_READING = 4, 2.0, 0.2
"""So many faint sightings in so long, whose keypoints agree within these metres, are of a person."""
_FAINT_SCALE = 50.0
"""Pixels a metre."""
_HIGHEST_BED = 1.2
_LYING_RISE = 0.7
"""Of the trunk, over its length."""
_ANKLES = [KEYPOINTS.index(name) for name in ("left_ankle", "right_ankle")]
_OFF_FLOOR = 0.4
"""Metres from the floor to feet that cannot be on it, even by one view's rough depth."""
_LEGS = [PARAMETER_INDEX[name] for name in ("thigh", "shin")]
_UPRIGHT_LEGS = 0.8
"""The share of their length that standing legs span in height."""
_MOVED, _MOVED_KEYPOINTS = 0.08, 4
"""Metres, well beyond a detector's jitter, by which so many keypoints of a doubted figure must move."""
_SAME_FIGURE, _DOUBT_SECONDS = 1.0, 10.0
"""Within these metres and seconds, a figure is the one that was doubted."""
_MOST_SIGHTINGS = 200


@dataclass(frozen=True, eq=False)
class _Candidate:
    body: np.ndarray
    views: list[Rays]
    points: np.ndarray
    """(17, 3); NaN where unseen."""


class KeypointDetections:
    """Two views that agree make a person, or one view twice. What could be a picture of one must move first."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._waiting: list[Rays] = []
        self._doubted: list[_Candidate] = []
        self._faint: list[_Candidate] = []

    def among(self, unmatched: Sequence[Rays], tracked: np.ndarray, stamp: float) -> list[Detection]:
        """`tracked` are (n, 3) pelvises."""
        fresh = [one for one in unmatched if _is_enough(one) and not self._rig.health[one.camera.name].disagrees]
        del fresh[_MOST_SIGHTINGS:]
        if not fresh:
            return []
        replaced = {one.camera.name for one in fresh}
        earlier = [one for one in self._waiting if one.camera.name not in replaced and stamp - one.stamp < RECENT]
        self._doubted = [one for one in self._doubted if stamp - one.views[0].stamp < _DOUBT_SECONDS]

        self._waiting, detections = [], []
        for views in _groups(fresh + earlier):
            candidate = _candidate(views) if any(view in fresh for view in views) else None
            is_proven = candidate is not None and self._is_real(candidate, tracked)
            if candidate:
                own = tuple(View(view.camera, (view.sighting,)) for view in views)
                detections.append(Detection(candidate.body, Observations(stamp, own), is_proven))
            if not is_proven:
                self._waiting += views
        return detections

    def _is_real(self, candidate: _Candidate, tracked: np.ndarray) -> bool:
        trunk, is_lone = candidate.points[TRUNK], len(candidate.views) == 1
        witnesses = [view.camera.name for view in candidate.views]
        others = [camera for camera in self._rig.cameras if camera.name not in witnesses]
        if self._rig.health[witnesses[0]].strays:
            tracked = tracked[:0]  # A camera that was knocked sees a double, whom the original would seem to hide.
        blind = sum(_is_in_plain_view(trunk, camera, tracked) for camera in others)
        is_faint = is_lone and np.sort(candidate.views[0].confidence)[-_LONE_KEYPOINTS] < _LONE_CONFIDENCE
        if is_lone and blind >= 2:
            return False
        if is_faint:
            return _lies(candidate) and self._persists(candidate)

        # A figure on a poster stands upright, but not on the floor.
        feet = candidate.points[_ANKLES, 2].min()
        is_upright = trunk[:, 2].min() - feet > _UPRIGHT_LEGS * candidate.body[_LEGS].sum()
        is_floating = is_upright and abs(feet) > _OFF_FLOOR
        if not is_lone and not is_floating:
            return True

        near = (one for one in self._doubted if np.linalg.norm(one.points[TRUNK] - trunk, axis=1).mean() < _SAME_FIGURE)
        if (earlier := next(near, None)) is None:
            self._doubted.append(candidate)
        elif _has_moved(earlier, candidate, _MOVED) or not (is_floating or blind):
            self._doubted.remove(earlier)
            return True
        return False

    def _persists(self, candidate: _Candidate) -> bool:
        """The network is never sure of somebody who lies. But what it reads into furniture changes with each crop."""
        stamp = candidate.views[0].stamp
        self._faint = [*(one for one in self._faint if stamp - one.views[0].stamp < _FAINT_SECONDS), candidate]
        alike = [one for one in self._faint if not _has_moved(one, candidate, _SAME_READING)]
        return len(alike) >= _FAINT_SIGHTINGS


def _lies(candidate: _Candidate) -> bool:
    """Level, at a height where people lie, and large enough in the picture to be told from a bag."""
    camera, middle = candidate.views[0].camera, candidate.points[TRUNK].mean(axis=0)
    if not 0 < middle[2] < _HIGHEST_BED or camera.lens.focal / math.dist(middle, camera.centre) < _FAINT_SCALE:
        return False
    left_shoulder, right_shoulder, left_hip, right_hip = candidate.points[TRUNK]
    trunk = left_shoulder + right_shoulder - left_hip - right_hip
    return bool(abs(trunk[2]) < _LYING_RISE * np.linalg.norm(trunk))


def _is_in_plain_view(trunk: np.ndarray, camera: Camera, tracked: np.ndarray) -> bool:
    """The tracked people count as upright columns."""
    sight, others = (trunk.mean(axis=0) - camera.centre)[:2], (tracked - camera.centre)[:, :2]
    along = others @ sight / (sight @ sight + 1e-9)
    in_the_way = (along < 1) & (np.linalg.norm(others - along.clip(0)[:, None] * sight, axis=1) < _HIDING)
    return bool(camera.lens.contains(camera.project(trunk)).all() and not in_the_way.any())


def _is_enough(view: Rays) -> bool:
    return bool((view.confidence > SURE).sum() >= _LEAST_KEYPOINTS and np.isfinite(view.directions[TRUNK]).all())


def _candidate(views: list[Rays]) -> _Candidate | None:
    """None for a shape of a size that nobody has."""
    views = sorted(views, key=lambda view: -view.precisions.sum())
    points = keypoints_in_room(views)
    if not np.isfinite(points[TRUNK]).all():
        return None
    body = body_from_keypoints(points)
    if not STATURES[0] < body[LENGTHS].sum() / USUAL[LENGTHS].sum() < STATURES[1]:
        return None
    # A lone view cannot tell a size, and its rough depths would stretch the limbs.
    return _Candidate(body if len(views) > 1 else body_from_keypoints(points, USUAL[SHAPE]), views, points)


def _has_moved(before: _Candidate, now: _Candidate, metres: float) -> bool:
    view = now.views[0]
    apart = view.distances(before.points)[view.confidence > SURE]
    return bool(np.count_nonzero(apart > metres) >= _MOVED_KEYPOINTS)


def _groups(views: list[Rays]) -> list[list[Rays]]:
    """Join the best-agreeing pairs first, as long as the groups agree as a whole. The largest groups come first."""
    misses = _misses(views)
    group_of = {index: [index] for index in range(len(views))}
    pairs = np.argwhere(np.triu(misses < _SAME_PERSON))
    for first, second in pairs[np.argsort(misses[tuple(pairs.T)])]:
        one, other = group_of[first], group_of[second]
        if one is not other and misses[np.ix_(one, other)].mean() < _SAME_PERSON:
            one += other
            group_of |= dict.fromkeys(other, one)
    groups = sorted((group for index, group in group_of.items() if group[0] == index), key=len, reverse=True)
    # If one of two cameras that face each other is out of line, either agrees with the rest. Then size decides.
    for group, single in product((one for one in groups if len(one) > 2), (one for one in groups if len(one) == 1)):
        agreeing = [index for index in group if misses[index, single[0]] < _SAME_PERSON]
        if len(agreeing) == len(group) - 1:
            best = min(group, agreeing + single, key=lambda own: _size_spread([views[index] for index in own]))
            group[:], single[:] = best, {*group, *single} - {*best}
    return [[views[index] for index in group] for group in groups]


def _size_spread(views: list[Rays]) -> float:
    """How much the views differ on the size of a person who is where their rays meet."""
    middle = keypoints_in_room(views)[TRUNK].mean(axis=0)
    return float(np.std(np.log([math.dist(middle, view.origin) / _distance_by_size(view) for view in views])))


def _distance_by_size(view: Rays) -> float:
    return float(np.nanmean(np.linalg.norm(view.rough_points() - view.origin, axis=1)))


def _misses(views: list[Rays]) -> np.ndarray:
    """(n, n) metres by which two sightings disagree; infinite within a camera."""
    origins, directions = np.array([view.camera.centre for view in views]), np.array([midway(view) for view in views])
    trust = np.array([view.confidence for view in views]) * np.isfinite(directions[..., 0])
    directions = np.nan_to_num(directions)
    base = (origins[None] - origins[:, None])[:, :, None]
    cosines = np.einsum("akx,bkx->abk", directions, directions)
    own, other = (base * directions[:, None]).sum(axis=-1), (base * directions[None]).sum(axis=-1)
    along = (own - cosines * other) / np.maximum(1 - cosines**2, 1e-4)
    meeting = along[..., None] * directions[:, None] - base
    gaps = np.linalg.norm(meeting - (meeting * directions[None]).sum(-1, keepdims=True) * directions[None], axis=-1)
    weights = (trust[:, None] * trust[None]) ** 2 + 1e-12
    misses = np.average(np.minimum(gaps, 0.5), axis=-1, weights=weights)

    # Rays of two different people meet too, if they are of one height; but not at the distance that their size tells.
    distances = [_distance_by_size(view) for view in views]
    sizes = np.log(np.maximum(np.average(along, axis=-1, weights=weights), 1e-3) / np.array(distances)[:, None])
    misses = (misses + misses.T) / 2 + 0.25 * np.abs(sizes - sizes.T) + 0.05 * np.abs(sizes + sizes.T)

    stamps, names = np.array([view.stamp for view in views]), np.array([view.camera.name for view in views])
    misses /= 1 + _STROLL * np.abs(stamps - stamps[:, None]) / _SAME_PERSON
    return np.where(names == names[:, None], np.inf, misses)
