"""The preset's part in stage 3."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from actpose.body.skeleton import HEADING, PARAMETER_COUNT, POSE_COUNT
from actpose.pose.components.clusters import Clusters
from actpose.pose.components.hindsight import History
from actpose.pose.components.prior import Prior
from actpose.pose.components.search import Moment, Search
from actpose.pose.components.state import body_of, difference
from actpose.pose.components.support import Support
from actpose.pose.filter import Gaussian
from actpose.pose.manifolds import Manifolds
from actpose.pose.method import Newcomer
from actpose.pose.person import Person
from actpose.records import Motion, Observations
from actpose.records.components import windows_in
from actpose.settings import Settings

_FOLLOWED, _AWAITED, _PROVEN = (0.5, 0.3), (0.65, 0.5), (0.75, 0.7)
"""What share of a body's open cells must lie on foreground, and what share of it must be open."""
_STATE_ERRORS = np.repeat([0.03, 0.05, 0.01], [3, POSE_COUNT - 3, PARAMETER_COUNT - POSE_COUNT])
"""Of the place, the angles and the lengths that one frame gives."""
_FASTEST = 2.5
_TIME_ROUNDING = 1e-4


@dataclass(frozen=True, eq=False)
class Found(Newcomer):
    moment: Moment
    clusters: Clusters


@dataclass(eq=False)
class Track:
    """The clusters of the last frame in which somebody was seen."""

    search: Search
    history: History | None
    clusters: Clusters
    stamp: float


class ComponentMethod:
    def __init__(self, manifolds: Manifolds | None, settings: Settings) -> None:
        self._settings = settings.components
        self._prior = Prior(manifolds)
        self._scout = Search(self._prior, seed=0)
        self._tracks: dict[Person, Track] = {}
        self._histories: dict[int, list[History]] | None = None

    def follow(self, people: Sequence[Person], observations: Observations) -> None:
        for person, track in self._tracks.items():
            if track.history and person not in people:
                track.history.sweep_back()
        self._tracks = {person: self._tracks[person] for person in people}
        for person, track in self._tracks.items():
            prediction, _ = person.predict(observations.stamp)
            posterior = prediction
            if moment := self._moment(observations, person):
                now, later = self._shares(self._settings.samples // len(people))
                if self._settings.dynamics == "none":
                    clusters = track.search.afresh(moment, now)
                else:
                    clusters = track.search.beside(moment, track.clusters, moment.stamp - track.stamp, now)
                if (support := Support.of(moment, clusters.states[0])).reaches(*_FOLLOWED):
                    self._accept(person, moment, clusters, support, later)
                    posterior = _fused(prediction, clusters.states[0])
            person.filter.correct(posterior)

    def find(
        self, people: Sequence[Person], observations: Observations, is_awaited: Callable[[Newcomer], object]
    ) -> list[Found]:
        if not (moment := self._moment(observations, None)):
            return []
        clusters = self._scout.afresh(moment, self._settings.samples)
        found = Found(body_of(clusters.states[0]), moment.stamp, moment.eye, moment, clusters)
        return [found] * Support.of(moment, clusters.states[0]).reaches(*(_AWAITED if is_awaited(found) else _PROVEN))

    def adopt(self, person: Person, newcomer: Found) -> None:
        search, history = Search(self._prior, seed=person.number), None
        if self._histories is not None:
            self._histories.setdefault(person.number, []).append(history := History(search))
        moment, clusters = newcomer.moment, newcomer.clusters
        self._tracks[person] = Track(search, history, clusters, moment.stamp)
        self._accept(
            person, moment, clusters, Support.of(moment, clusters.states[0]), self._shares(self._settings.samples)[1]
        )
        person.filter.correct(_fused(person.predict(moment.stamp)[0], clusters.states[0]))

    def keep_history(self) -> None:
        self._histories = {}

    def revised(self, person: int, motion: Motion) -> Motion:
        positions = motion.positions.copy()
        for history in (self._histories or {}).get(person, []):
            stamps, joints = history.trajectory()
            frames = np.searchsorted(motion.times, stamps - _TIME_ROUNDING).clip(max=len(positions) - 1)
            was_reported = np.abs(motion.times[frames] - stamps) < _TIME_ROUNDING
            positions[frames[was_reported]] = joints[was_reported]
        return replace(motion, positions=positions)

    def _shares(self, samples: int) -> tuple[int, int]:
        """For now, and for the backward sweep."""
        later = samples // 2 if self._histories is not None and self._settings.dynamics == "both" else 0
        return samples - later, later

    def _moment(self, observations: Observations, person: Person | None) -> Moment | None:
        others = [track.clusters.states[0] for other, track in self._tracks.items() if other is not person]
        velocity = person.filter.joint_velocities[0, :2].clip(-_FASTEST, _FASTEST) if person else np.zeros(2)
        for view in observations.views:
            if figure := windows_in(view).get(person.number if person else None):
                return Moment(observations.stamp, figure, view.camera.centre, velocity, others)
        return None

    def _accept(self, person: Person, moment: Moment, clusters: Clusters, support: Support, later: int) -> None:
        track = self._tracks[person]
        track.clusters = clusters
        track.stamp = person.seen_at = person.joints_seen_at[support.joints] = moment.stamp
        track.search.appearance.learn(moment.figure, support.materials)
        if track.history:
            track.history.add(moment, clusters, later)


def _fused(prediction: Gaussian, state: np.ndarray) -> Gaussian:
    change = body_of(state) - prediction.mean
    change[HEADING] = difference(state, prediction.mean, HEADING)
    return prediction.updated(np.diag(_STATE_ERRORS**-2), change / _STATE_ERRORS**2)
