"""One person from one frame's rays: predict, repair sides, search the manifolds, polish."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from actpose.body.joints import KEYPOINTS, joints_from_keypoints
from actpose.body.kinematics import link_frames
from actpose.body.skeleton import JOINT_LINKS, KEYPOINT_LINKS, SIZES
from actpose.compiled import kernel
from actpose.pose.filter import Gaussian
from actpose.pose.keypoints.energy import Evidence, gather, pose_energies
from actpose.pose.keypoints.landmark_offsets import landmark_offsets
from actpose.pose.keypoints.polish import polish
from actpose.pose.person import RECENT, Person
from actpose.pose.posture import with_posture_prior
from actpose.pose.rays import SURE, Rays
from actpose.pose.rig.agreement import Agreement
from actpose.pose.rig.health import Rig
from actpose.pose.sides import SideVotes, repaired
from actpose.pose.triangulation import TRUNK, body_from_keypoints, keypoints_in_room

_SIDE_SLACK = 0.07
_CLOSE_SLACKS = np.array([0.08, 0.02, 0.0])
_WIDE_SLACKS = np.array([0.3, 0.15, 0.08, 0.04, 0.02, 0.0])
_FAR_OFF = 0.15
_MISFIT_SHARE = 0.08
_LEAST_AGREEING = 4
_MOTION_ERROR = 0.05
_FEW_PARTICLES = 16

# Nothing averages out a lone view's errors, and depth must come from the network, the floor and the manifolds.
_LONE_TRUST = 0.25
_LONE_PARTICLES = 96
_LONE_MANIFOLD_TRUST = 2.5
_DEPTH_SECONDS = 0.03
_FLOOR_SECONDS = 0.1
_FLOOR_ERROR = 0.02
_SHARED_DEPTH_TRUST = 0.05

# A view errs the same way for many frames. Unless that is taken out, the body zigzags as the views take turns.
_BIAS_SECONDS = 0.2
_BIAS_SHARE = 0.45
_LARGEST_BIAS = 0.06


class KeypointFit:
    def __init__(self, person: Person, rig: Rig) -> None:
        self._person, self._rig = person, rig
        self._latest: dict[str, Rays] = {}
        self._agreement = Agreement(rig)
        self._begin()

    def _begin(self) -> None:
        self._votes = SideVotes()
        self._biases: dict[str, np.ndarray] = {}
        self._is_fresh = True

    def step(self, views: Sequence[Rays], stamp: float) -> None:
        person, views = self._person, [self._agreement.realigned(view) for view in views]
        waits = [min(stamp - self._latest.get(view.camera.name, view).stamp, RECENT) for view in views]
        self._latest = {name: view for name, view in self._latest.items() if stamp - view.stamp < RECENT}
        self._latest |= {view.camera.name: view for view in views}
        self._yield_to_majority()

        prediction, seconds = person.predict(stamp)
        links, rotations = link_frames(prediction.mean)
        # The offsets are those of our own network, whose sightings are the ones with depths.
        marks = landmark_offsets(rotations) * any(view.depths is not None for view in views)
        expected = links[KEYPOINT_LINKS] + marks
        views = [self._with_sides_repaired(view, expected) for view in views]
        evidence = self._evidence(views, marks, prediction.mean[:3], seconds + self._is_fresh)
        thorough = self._is_fresh or self._misfits(views, expected)
        person.filter.correct(self._search(prediction, links[JOINT_LINKS], evidence, seconds, thorough))

        self._is_fresh = False
        fitted = person.filter.links[KEYPOINT_LINKS] + marks
        for view, waited in zip(views, waits):
            self._review(view, fitted, waited)
        self._agreement.report(person.filter.body[:3], stamp)

    @property
    def _is_triangulated(self) -> bool:
        return sum(view.is_clear for view in self._latest.values()) > 1

    def _search(
        self, prediction: Gaussian, joints: np.ndarray, evidence: Evidence, seconds: float, thorough: bool
    ) -> Gaussian:
        """While the prediction fits, a few particles on the manifolds are enough to guide the polish."""
        swarm, errors = self._person.swarm, self._person.filter.joint_errors()
        energies = partial(pose_energies, prediction.mean, joints, 1 / (errors**2 + _MOTION_ERROR**2), tuple(evidence))
        few, trust = (_FEW_PARTICLES, 1.0) if self._is_triangulated else (_LONE_PARTICLES, _LONE_MANIFOLD_TRUST)
        suggested = swarm.settle_on_manifolds(energies, prediction.mean, seconds, None if thorough else few)
        prior = with_posture_prior(prediction, suggested, seconds + self._is_fresh, trust)
        if not thorough:
            return polish(prior.mean, prior, evidence, _CLOSE_SLACKS)[0]
        starts = prior.mean, swarm.search_in_full(energies, prediction.mean)
        return min((polish(start, prior, evidence, _WIDE_SLACKS) for start in starts), key=lambda fit: fit[1])[0]

    def _with_sides_repaired(self, view: Rays, expected: np.ndarray) -> Rays:
        mended, votes = repaired(view, expected, _SIDE_SLACK)
        self._votes.add(view, votes)
        return mended

    def _yield_to_majority(self) -> None:
        """Start afresh from the latest sightings, if most views have long had left and right the other way round."""
        if self._latest and (objector := self._votes.objector(list(self._latest))):
            belief = self._person.filter
            points = keypoints_in_room(sorted(self._latest.values(), key=lambda view: view.camera.name != objector))
            if np.isfinite(points[TRUNK]).all():
                points += belief.links[KEYPOINT_LINKS][TRUNK].mean(axis=0) - points[TRUNK].mean(axis=0)
                belief.restart(body_from_keypoints(points, belief.body[SIZES]))
                self._begin()

    def _evidence(self, views: Sequence[Rays], marks: np.ndarray, pelvis: np.ndarray, seconds: float) -> Evidence:
        trusts = [self._rig.health[view.camera.name].trust for view in views]
        if self._is_triangulated:
            shifts = [_BIAS_SHARE * self._biases.get(view.camera.name, 0.0) - marks for view in views]
            return gather(views, shifts, trusts, pelvis, _SHARED_DEPTH_TRUST, floor=0.0)
        floor = min(seconds / _FLOOR_SECONDS, 1.0) / _FLOOR_ERROR**2 * bool(views)
        trusts = [_LONE_TRUST * trust for trust in trusts]
        return gather(views, [-marks] * len(views), trusts, pelvis, min(seconds / _DEPTH_SECONDS, 1.0), floor)

    def _misfits(self, views: Sequence[Rays], expected: np.ndarray) -> bool:
        """Whether so many keypoints are far from the prediction that the polish alone may not reach them."""
        excess = 0.0
        for view in views:
            apart = view.distances(expected)[view.confidence > SURE]
            excess += self._rig.health[view.camera.name].trust * (
                np.count_nonzero(apart > _FAR_OFF) - _MISFIT_SHARE * len(apart)
            )
        return excess > 1

    def _review(self, view: Rays, fitted: np.ndarray, waited: float) -> None:
        """Learn from how a view's rays pass the new pose."""
        person, name = self._person, view.camera.name
        bias = self._biases.setdefault(name, np.zeros((len(KEYPOINTS), 3)))
        offsets = view.offsets(fitted)
        _learn_bias(bias, offsets, view.confidence, waited / _BIAS_SECONDS)

        apart, sure = view.distances(fitted), view.confidence > SURE
        agreed = sure & (apart < _FAR_OFF)
        person.joints_seen_at[joints_from_keypoints(agreed) > 0] = person.stamp
        if np.count_nonzero(agreed) >= _LEAST_AGREEING and not self._rig.health[name].is_astray:
            person.seen_at = person.stamp
        self._agreement.note(view, fitted, offsets, person.filter.joint_velocities, waited)


@kernel
def _learn_bias(bias: np.ndarray, offsets: np.ndarray, confidence: np.ndarray, lifetimes: float) -> None:
    for keypoint in range(len(bias)):
        if confidence[keypoint] > 0:
            length = np.sqrt(offsets[keypoint, 0] ** 2 + offsets[keypoint, 1] ** 2 + offsets[keypoint, 2] ** 2)
            share, clipped = (1 - np.exp(-lifetimes)) * confidence[keypoint], _LARGEST_BIAS / max(length, _LARGEST_BIAS)
            for axis in range(3):
                bias[keypoint, axis] += share * (clipped * offsets[keypoint, axis] - bias[keypoint, axis])
