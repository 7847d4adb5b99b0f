"""The preset's part in stage 3."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from actpose.body.raster import from_bit_rows
from actpose.body.skeleton import PARAMETER_COUNT, POSE_COUNT
from actpose.figures import COLUMNS, DOOR, FOREGROUND, MAPS, ROWS, SHADOW, Figure, figures_in
from actpose.pose.components.clusters import Clusters
from actpose.pose.components.hindsight import History
from actpose.pose.components.likelihood import covered_by
from actpose.pose.components.painting import Sight, painted
from actpose.pose.components.prior import Prior
from actpose.pose.components.search import Moment, Search
from actpose.pose.components.state import HEADING, STATURE, body_of, difference, joints_of
from actpose.pose.filter import Gaussian
from actpose.pose.manifolds import from_arrays
from actpose.pose.method import Newcomer
from actpose.pose.person import Person
from actpose.records import Model, Motion, Observations
from actpose.settings import Settings

_FOLLOWED, _AWAITED, _PROVEN = 0.5, 0.65, 0.75
"""The share of a body that must lie on foreground."""
_ROUNDING = 1e-4
"""Of the times in a take."""
_LEAST_SHOWN = 0.15
_STATE_PRECISION = np.diag(
    np.concatenate([[0.02] * 3, [0.05] * (POSE_COUNT - 3), [0.01] * (PARAMETER_COUNT - POSE_COUNT)]) ** -2.0
)


@dataclass(frozen=True, eq=False)
class Found(Newcomer):
    moment: Moment
    clusters: Clusters


@dataclass(eq=False)
class Track:
    search: Search
    history: History | None
    clusters: Clusters
    stamp: float


class ComponentMethod:
    def __init__(self, model: Model, settings: Settings) -> None:
        self._settings = settings.components
        uses_manifolds = settings.pose.prior != "none" and model.manifolds
        self._prior = Prior(from_arrays(model.manifolds)[1] if uses_manifolds else None)
        self._scout = Search(self._prior, seed=0)
        self._tracks: dict[Person, Track] = {}
        self._histories: dict[int, list[History]] | None = None

    def keep_history(self) -> None:
        self._histories = {}

    def revised(self, person: int, motion: Motion) -> Motion:
        positions = motion.positions.copy()
        for history in (self._histories or {}).get(person, []):
            stamps, joints = history.trajectory()
            frames = np.searchsorted(motion.times, stamps - _ROUNDING).clip(max=len(positions) - 1)
            was_reported = np.abs(motion.times[frames] - stamps) < _ROUNDING
            positions[frames[was_reported]] = joints[was_reported]
        return replace(motion, positions=positions)

    def follow(self, people: Sequence[Person], observations: Observations) -> None:
        for gone in [track for person, track in self._tracks.items() if person not in people and track.history]:
            gone.history.sweep_back()
        self._tracks = {person: self._tracks[person] for person in people}
        for person, track in self._tracks.items():
            prediction, _ = person.predict(observations.stamp)
            if moment := self._moment(observations, person):
                velocity, samples = person.filter.joint_velocities[0], self._settings.samples // len(people)
                later = samples // 2 if track.history and self._settings.dynamics == "both" else 0
                if self._settings.dynamics == "none":
                    clusters = track.search.afresh(moment, samples)
                else:
                    seconds = moment.stamp - track.stamp
                    clusters = track.search.beside(moment, track.clusters, seconds, velocity, samples - later)
                self._settle(person, moment, clusters, prediction, later)
            else:
                person.filter.correct(prediction)

    def find(
        self, people: Sequence[Person], observations: Observations, is_awaited: Callable[[Newcomer], object]
    ) -> list[Found]:
        if not (moment := self._moment(observations, None)):
            return []
        clusters = self._scout.afresh(moment, self._settings.samples)
        found = Found(body_of(clusters.states[0]), moment.stamp, moment.eye, moment, clusters)
        return [found] if _support(moment, clusters.states[0])[0] > (_AWAITED if is_awaited(found) else _PROVEN) else []

    def adopt(self, person: Person, newcomer: Found) -> None:
        search, history = Search(self._prior, seed=person.number), None
        if self._histories is not None:
            self._histories.setdefault(person.number, []).append(history := History(search))
        self._tracks[person] = Track(search, history, newcomer.clusters, newcomer.stamp)
        later = self._settings.samples // 2 if self._settings.dynamics == "both" else 0
        self._settle(person, newcomer.moment, newcomer.clusters, person.predict(newcomer.stamp)[0], later)

    def _moment(self, observations: Observations, person: Person | None) -> Moment | None:
        others = [track.clusters.states[0] for other, track in self._tracks.items() if other is not person]
        for view in observations.views:
            if figure := figures_in(view).get(person.number if person else None):
                return Moment(observations.stamp, figure, view.camera.centre, others)
        return None

    def _settle(self, person: Person, moment: Moment, clusters: Clusters, prediction: Gaussian, later: int) -> None:
        """Take the best cluster as this frame's pose."""
        track, state = self._tracks[person], clusters.states[0]
        track.clusters, track.stamp = clusters, moment.stamp
        body = body_of(state)
        body[HEADING] = prediction.mean[HEADING] + difference(state, prediction.mean, HEADING)
        precision = prediction.precision + _STATE_PRECISION
        pull = np.linalg.solve(precision, _STATE_PRECISION @ (body - prediction.mean))
        person.filter.correct(Gaussian(prediction.mean + pull, precision))
        support, shown, seen = _support(moment, state)
        if support > _FOLLOWED:
            person.seen_at = person.joints_seen_at[seen] = moment.stamp
            track.search.appearance.learn(moment.figure, shown)
        if track.history:
            track.history.add(moment, clusters, person.filter.joint_velocities[0], later)


def _support(moment: Moment, state: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The share of the body's open cells that are foreground, where each material shows, and which joints do."""
    figure, sight = moment.figure, Sight.of(moment.figure.projection)
    nearer, farther = covered_by(moment.others, state, sight)
    is_open = ~nearer & (figure.scene <= DOOR)
    body = from_bit_rows(painted(state, sight)).view(bool)
    evidence = np.select([figure.scene == FOREGROUND, figure.scene == SHADOW], [1.0, 0.5]) * is_open
    support = evidence[body[-1]].sum() / max((body[-1] & is_open).sum(), 2 * _LEAST_SHOWN * body[-1].sum(), 1)
    columns, rows, depths = figure.projection @ np.vstack([joints_of(state).T, np.ones(15)])
    cells = np.round([rows / depths, columns / depths]).astype(int).clip(0, [[ROWS - 1], [COLUMNS - 1]])
    return float(support), body[:-1] & is_open & ~farther, evidence[tuple(cells)] > 0
