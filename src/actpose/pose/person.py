"""One tracked person: from this frame's rays to this frame's skeleton."""

from collections.abc import Mapping, Sequence

import numpy as np

from actpose.body.joints import KEYPOINTS, joints_from_keypoints
from actpose.body.kinematics import joint_orientations, link_frames
from actpose.body.skeleton import JOINT_LINKS, KEYPOINT_LINKS, POSTURE, SIZES, SPREAD, USUAL
from actpose.pose.annealing import Goal
from actpose.pose.energy import Evidence, gather
from actpose.pose.filter import BodyFilter
from actpose.pose.health import ViewHealth
from actpose.pose.landmark_offsets import landmark_offsets
from actpose.pose.polish import Gaussian, polish
from actpose.pose.rays import SURE, Rays
from actpose.pose.sides import SideVotes, repaired
from actpose.pose.start import TRUNK, body_from_keypoints, keypoints_in_room
from actpose.pose.swarm import Swarm
from actpose.records import Skeleton

_RECENT = 0.3
"""Seconds for which a sighting counts as current."""
_SIDE_SLACK = 0.07
_CLOSE_SLACKS = (0.08, 0.02, 0.0)
_WIDE_SLACKS = (0.3, 0.15, 0.08, 0.04, 0.02, 0.0)
_FAR_OFF = 0.15
_MISFIT_SHARE = 0.15
_CONFIDENT_ERROR = 0.1

# What holds from frame to frame must not be counted anew in each: it gets its full weight once in so many seconds.
_USUAL_SECONDS = 0.08
_MANIFOLD_SECONDS = 0.15
_DEPTH_SECONDS = 0.03
_FLOOR_SECONDS = 0.1
_FLOOR_ERROR = 0.02

_BIAS_SECONDS = 0.2
_BIAS_SHARE = 0.45
_LARGEST_BIAS = 0.06
_TRUST = 1.0
_MULTI_DEPTH = 0.05
_MONO_TRUST = 0.25


class Person:
    def __init__(self, number: int, body: np.ndarray, stamp: float, swarm: Swarm) -> None:
        self.number = number
        self.seen_at = self.stamp = stamp
        self.filter = BodyFilter(np.concatenate([body[: SIZES.start], body[SIZES]]))
        self._swarm = swarm
        self._keypoints_seen_at = np.full(len(KEYPOINTS), -np.inf)
        self._latest: dict[str, Rays] = {}
        self.restart(body)

    @property
    def joints(self) -> np.ndarray:
        return self.filter.links[JOINT_LINKS]

    def restart(self, body: np.ndarray) -> None:
        self.filter.restart(body)
        self._votes = SideVotes()
        self._biases: dict[str, np.ndarray] = {}
        self._is_fresh = True

    def step(
        self, views: Sequence[Rays], stamp: float, action_prior: np.ndarray, health: Mapping[str, ViewHealth]
    ) -> None:
        seconds, self.stamp = stamp - self.stamp, stamp
        waits = [min(stamp - self._latest.get(view.camera.name, view).stamp, _RECENT) for view in views]
        self._latest = {name: view for name, view in self._latest.items() if stamp - view.stamp < _RECENT}
        self._latest |= {view.camera.name: view for view in views}
        self._is_triangulated = sum(view.is_clear for view in self._latest.values()) > 1
        self._yield_to_majority()

        prediction = self.filter.predict(seconds)
        links, rotations = link_frames(prediction.mean)
        self._marks = landmark_offsets(rotations)
        expected = links[KEYPOINT_LINKS] + self._marks
        views = [self._with_sides_repaired(view, expected) for view in views]
        lasting = 1.0 if self._is_fresh else seconds
        evidence = self._evidence(views, links[JOINT_LINKS[0]], lasting, health)
        thorough = self._is_fresh or _misfits(views, expected, health)
        errors = self.filter.joint_errors()
        goal = Goal(evidence, prediction.mean, links[JOINT_LINKS], 1 / (errors**2 + 0.05**2))

        suggested = self._swarm.settle_on_manifolds(goal, action_prior, seconds, thorough)
        prior = prediction.times(_posture_prior(suggested, lasting))
        starts = [prior.mean, self._swarm.search_in_full(goal)] if thorough else [prior.mean]
        slacks = _WIDE_SLACKS if thorough else _CLOSE_SLACKS
        self.filter.correct(
            min((polish(start, prior, evidence, slacks) for start in starts), key=lambda fit: fit[1])[0]
        )

        self._is_fresh = False
        for view, waited in zip(views, waits):
            self._review(view, waited, health[view.camera.name])

    def skeleton(self) -> Skeleton:
        return Skeleton(
            self.number,
            self.joints,
            self.filter.joint_velocities,
            joint_orientations(self.filter.body),
            confidence=1 / (1 + (self.filter.joint_errors() / _CONFIDENT_ERROR) ** 2),
            seen=joints_from_keypoints(self.stamp - self._keypoints_seen_at < _RECENT) > 0,
        )

    def _with_sides_repaired(self, view: Rays, expected: np.ndarray) -> Rays:
        mended, votes = repaired(view, expected, _SIDE_SLACK)
        self._votes.add(view, votes)
        return mended

    def _yield_to_majority(self) -> None:
        """Start afresh from the latest sightings, if most views have long had left and right the other way round."""
        if self._latest and (objector := self._votes.objector(list(self._latest))):
            points = keypoints_in_room(sorted(self._latest.values(), key=lambda view: view.camera.name != objector))
            if np.isfinite(points[TRUNK]).all():
                if len(self._latest) == 1:
                    points += self.filter.links[KEYPOINT_LINKS][TRUNK].mean(axis=0) - points[TRUNK].mean(axis=0)
                self.restart(body_from_keypoints(points, self.filter.body[SIZES]))

    def _evidence(
        self, views: Sequence[Rays], pelvis: np.ndarray, seconds: float, health: Mapping[str, ViewHealth]
    ) -> Evidence:
        shifts = np.zeros((len(views), 1, 1)) - self._marks
        trust = _TRUST * np.array([health[view.camera.name].weight for view in views])
        if self._is_triangulated:
            for shift, view in zip(shifts, views):
                shift += _BIAS_SHARE * self._biases.get(view.camera.name, 0.0)
            return gather(views, shifts, trust, pelvis, depth_trust=_MULTI_DEPTH, floor=0.0)
        floor = min(seconds / _FLOOR_SECONDS, 1.0) / _FLOOR_ERROR**2 * len(views)
        return gather(views, shifts, _MONO_TRUST * trust, pelvis, min(seconds / _DEPTH_SECONDS, 1.0), floor)

    def _review(self, view: Rays, waited: float, health: ViewHealth) -> None:
        """Learn from how a view's rays pass the new pose."""
        name = view.camera.name
        offsets = np.where(
            view.confidence[:, None] > 0, view.offsets(self.filter.links[KEYPOINT_LINKS] + self._marks), 0
        )
        apart, sure = np.linalg.norm(offsets, axis=1), view.confidence > SURE
        # A view errs the same way for many frames. Unless that is taken out, the body zigzags as the views take turns.
        bias = self._biases.get(name, np.zeros_like(offsets))
        share = (1 - np.exp(-waited / _BIAS_SECONDS)) * view.confidence[:, None]
        self._biases[name] = bias + share * (
            offsets * (_LARGEST_BIAS / np.maximum(apart, _LARGEST_BIAS))[:, None] - bias
        )

        agreed = sure & (apart < _FAR_OFF)
        self._keypoints_seen_at[agreed] = self.stamp
        if np.count_nonzero(agreed) >= 4:
            self.seen_at = self.stamp
        if self._is_triangulated and sure.any():
            scale = view.camera.lens.focal / np.linalg.norm(self.joints[0] - view.camera.centre)
            health.add(float(np.sort(apart[sure])[np.count_nonzero(sure) // 2]), float(scale), self.stamp)


def _misfits(views: Sequence[Rays], expected: np.ndarray, health: Mapping[str, ViewHealth]) -> bool:
    """Whether so many keypoints are far from the prediction that the polish alone may not reach them."""
    far = sure = 0.0
    for view in views:
        is_sure = (view.confidence > SURE) * health[view.camera.name].weight
        far += is_sure @ (np.linalg.norm(view.offsets(expected), axis=1) > _FAR_OFF)
        sure += is_sure.sum()
    return far > _MISFIT_SHARE * sure + 1


def _posture_prior(suggested: tuple[np.ndarray, np.ndarray] | None, seconds: float) -> Gaussian:
    """What settles the angles that no camera does: the manifolds' suggestion, and weakly the usual posture."""
    mean, precision = USUAL.copy(), np.zeros((len(USUAL), len(USUAL)))
    usual = Gaussian(USUAL[POSTURE], np.diag(min(seconds / _USUAL_SECONDS, 1.0) / SPREAD[POSTURE] ** 2))
    if suggested and seconds:
        usual = usual.times(Gaussian(suggested[0], min(seconds / _MANIFOLD_SECONDS, 1.0) * np.linalg.inv(suggested[1])))
    mean[POSTURE], precision[POSTURE, POSTURE] = usual
    return Gaussian(mean, precision)
