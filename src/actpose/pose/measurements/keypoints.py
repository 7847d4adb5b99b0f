"""Sightings of keypoints, as cost terms."""

from collections.abc import Callable, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from actpose.body.joints import FACE_KEYPOINTS, JOINT_OF_KEYPOINT, KEYPOINTS, joints_from_keypoints
from actpose.body.kinematics import link_frames
from actpose.body.skeleton import KEYPOINT_LINKS, SHAPE
from actpose.pose.costs.keypoint_depths import KeypointDepths
from actpose.pose.costs.keypoints import Keypoints
from actpose.pose.costs.term import Term
from actpose.pose.measurements.keypoint_detections import KeypointDetections
from actpose.pose.measurements.model import Detection
from actpose.pose.problem import Measurement, Presence, Verdict
from actpose.pose.rays import SURE, Rays
from actpose.pose.rig.health import Rig
from actpose.pose.sides import SideVotes, repaired
from actpose.pose.tracks.track import RECENT, Track
from actpose.pose.triangulation import TRUNK, body_from_keypoints, keypoints_in_room
from actpose.records import Observations
from actpose.settings import Settings

_WEIGHTS = np.array(
    [0.1] * FACE_KEYPOINTS + [0.6 if name.endswith("hip") else 1.0 for name in KEYPOINTS[FACE_KEYPOINTS:]]
)
"""Faces differ, and the model has only one. Hips lie deep under the clothes."""
_LONE_WEIGHT = 0.25
"""Of a lone view, whose errors nothing averages out."""
_DEPTH_CORRELATION_SECONDS = 0.03
_TRIANGULATED_DEPTH_WEIGHT = 0.05
_PREDICTION_ERROR = 0.07
"""Metres, for telling left from right."""
_OUTLIER = 0.15
"""Metres from a ray to its keypoint."""
_USUAL_OUTLIER_SHARE = 0.08
_VOTING_CONFIDENCE = 0.55
_LEAST_INLIERS = 4
# A view errs the same way for many frames. Unless that is taken out, the body zigzags as the views take turns.
_BIAS_SECONDS, _BIAS_SHARE = 0.2, 0.45
_LARGEST_BIAS = 0.06
"""Metres."""


class KeypointModel:
    def __init__(self, _settings: Settings, rig: Rig) -> None:
        self._rig = rig
        self._detections = KeypointDetections(rig)
        self._views: WeakKeyDictionary[Track, _Views] = WeakKeyDictionary()

    def measure(self, track: Track, observations: Observations, others: Sequence[Track]) -> Measurement | None:
        if not (views := _rays(observations, track.id)):
            return None
        if track not in self._views:
            self._views[track] = _Views(self._rig)
        return self._views[track].measure(track, views)

    def detect(self, observations: Observations, tracks: Sequence[Track]) -> list[Detection]:
        pelvises = np.array([track.joints[0] for track in tracks]).reshape(-1, 3)
        return self._detections.among(_rays(observations, None), pelvises, observations.stamp)


def _rays(observations: Observations, person: int | None) -> list[Rays]:
    return [
        Rays.of(sighting, view.camera, observations.stamp)
        for view in observations.views
        for sighting in view.sightings
        if sighting.person == person
    ]


class _Views:
    """How the cameras have lately seen one person."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._repaired: dict[str, Rays] = {}
        """The views since the cameras were last compared."""
        self._latest: dict[str, Rays] = {}
        self._votes = SideVotes()
        self._biases: dict[str, np.ndarray] = {}

    def measure(self, track: Track, views: Sequence[Rays]) -> Measurement:
        velocities = track.filter.joint_velocities[JOINT_OF_KEYPOINT]
        views = [self._rig.corrected(view, track.filter.links[KEYPOINT_LINKS], velocities) for view in views]
        waits = [min(view.stamp - self._latest.get(view.camera.name, view).stamp, RECENT) for view in views]
        self._latest = {name: view for name, view in self._latest.items() if track.stamp - view.stamp < RECENT}
        self._latest |= {view.camera.name: view for view in views}
        self._yield_to_majority(track)

        expected = track.filter.links[KEYPOINT_LINKS]
        as_given, views = views, [self._with_sides_repaired(view, expected) for view in views]
        is_triangulated = sum(view.is_clear for view in self._latest.values()) > 1
        terms_of = self._terms(track, views, is_triangulated)
        predicted = track.filter.body.copy()

        def terms(near: np.ndarray) -> list[Term]:
            """With left and right as they suit this body."""
            if np.array_equal(near, predicted):
                return terms_of(views)
            points = link_frames(near)[0][KEYPOINT_LINKS]
            return terms_of([repaired(view, points, _PREDICTION_ERROR)[0] for view in as_given])

        return Measurement(
            terms,
            lambda body: self._review(track, body, views, waits),
            [view.origin for view in views],
            fixes_distance=is_triangulated,
            is_surprising=self._excess_outliers(views, expected) > 1,
        )

    def _yield_to_majority(self, track: Track) -> None:
        """Start afresh from the latest sightings, if most views have long had left and right the other way round."""
        if objector := self._votes.objector(list(self._latest)):
            points = keypoints_in_room(sorted(self._latest.values(), key=lambda view: view.camera.name != objector))
            if np.isfinite(points[TRUNK]).all():
                points += (track.filter.links[KEYPOINT_LINKS] - points)[TRUNK].mean(axis=0)
                track.restart(body_from_keypoints(points, track.filter.body[SHAPE]))
                self._votes, self._biases = SideVotes(), {}

    def _with_sides_repaired(self, view: Rays, expected: np.ndarray) -> Rays:
        mended, votes = repaired(view, expected, _PREDICTION_ERROR)
        # Without a face, or when it is unsure, a detector takes a back for a front.
        has_face = view.camera.lens.contains(view.camera.project(expected[:FACE_KEYPOINTS])).all()
        if has_face and view.confidence[FACE_KEYPOINTS:].mean() > _VOTING_CONFIDENCE:
            self._votes.add(view, votes)
        return mended

    def _terms(self, track: Track, views: Sequence[Rays], is_triangulated: bool) -> Callable[..., list[Term]]:
        """What makes the terms from any reading of these views."""
        weights = np.array([self._rig.health[view.camera.name].weight for view in views])
        centres = np.array([view.origin for view in views])
        origins = centres[:, None].repeat(len(KEYPOINTS), axis=1)
        if is_triangulated:
            origins += _BIAS_SHARE * np.array([self._bias_of(view) for view in views])
            depth_weight = _TRIANGULATED_DEPTH_WEIGHT
        else:
            weights *= _LONE_WEIGHT
            seconds = track.stamp - track.fitted_at if track.solution else np.inf
            depth_weight = min(seconds / _DEPTH_CORRELATION_SECONDS, 1.0)

        sights = track.filter.body[:3] - centres
        distances = np.linalg.norm(sights, axis=1)

        def terms_of(readings: Sequence[Rays]) -> list[Term]:
            directions = np.array([view.directions for view in readings])
            precisions = np.array([view.precisions for view in readings]) * _WEIGHTS * weights[:, None]
            return [
                Keypoints(origins, directions, precisions, distances),
                KeypointDepths.of(readings, sights / distances[:, None], depth_weight * weights),
            ]

        return terms_of

    def _excess_outliers(self, views: Sequence[Rays], expected: np.ndarray) -> float:
        excess = 0.0
        for view in views:
            distances = view.distances(expected)[view.confidence > SURE]
            outliers = np.count_nonzero(distances > _OUTLIER)
            excess += self._rig.health[view.camera.name].weight * (outliers - _USUAL_OUTLIER_SHARE * len(distances))
        return excess

    def _review(self, track: Track, body: np.ndarray, views: Sequence[Rays], waits: Sequence[float]) -> Verdict:
        fitted = link_frames(body)[0][KEYPOINT_LINKS]
        presence, seen = Presence.UNSURE, np.zeros(len(KEYPOINTS), bool)
        for view, waited in zip(views, waits):
            offsets = view.offsets(fitted)
            distances = np.linalg.norm(offsets, axis=1)
            inliers = (view.confidence > SURE) & (distances < _OUTLIER)
            seen |= inliers
            if np.count_nonzero(inliers) >= _LEAST_INLIERS and not self._rig.health[view.camera.name].is_lost:
                presence = Presence.CERTAIN

            clipped = np.nan_to_num(offsets * (_LARGEST_BIAS / np.maximum(distances, _LARGEST_BIAS))[:, None])
            rates = (1 - np.exp(-waited / _BIAS_SECONDS)) * view.confidence
            bias = self._bias_of(view)
            bias += rates[:, None] * (clipped - bias)
        self._repaired |= {view.camera.name: view for view in views}
        if self._rig.compare(self._repaired.values(), fitted, track.filter.joint_velocities[JOINT_OF_KEYPOINT]):
            self._repaired = {}
        return Verdict(presence, joints_from_keypoints(seen) > 0)

    def _bias_of(self, view: Rays) -> np.ndarray:
        return self._biases.setdefault(view.camera.name, np.zeros((len(KEYPOINTS), 3)))
