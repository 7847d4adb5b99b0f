"""The `silhouette` preset's part in stage 3."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from actpose.body.kinematics import joint_positions
from actpose.body.skeleton import POSE_COUNT, SIZES, USUAL
from actpose.pose.manifolds import Manifolds
from actpose.pose.method import Newcomer
from actpose.pose.person import Person
from actpose.pose.silhouettes.build import Build
from actpose.pose.silhouettes.energy import balls_of, image_energies
from actpose.pose.silhouettes.evidence import Shot, gather, shots_of
from actpose.pose.silhouettes.fit import SilhouetteFit, sighting
from actpose.pose.silhouettes.objective import Objective
from actpose.pose.silhouettes.places import find_place
from actpose.pose.silhouettes.start import SECTOR, Starter
from actpose.records import Observations
from actpose.settings import Settings

_LOOK_SECONDS = 0.15
_PATIENCE_SECONDS = 0.4
"""The wait after a search that found no body, since it is dear and the blob will still be there."""
_PELVIS_HEIGHT = 0.9
_WIDE_MARGIN, _CLOSE_MARGIN = 0.6, 0.35
_BUILD_STEPS = 4
_WORST_START = 0.3
"""Of eq. 13."""


@dataclass(frozen=True, eq=False)
class Outlined(Newcomer):
    build: Build


class SilhouetteMethod:
    def __init__(self, manifolds: Manifolds | None, settings: Settings) -> None:
        self._starter = Starter(manifolds)
        self._settings = settings
        self._fits: dict[Person, SilhouetteFit] = {}
        self._next_look = -np.inf

    def follow(self, people: Sequence[Person], observations: Observations) -> None:
        self._fits = {person: self._fits[person] for person in people}
        if not (shots := shots_of(observations)):
            return
        predictions = [person.predict(observations.stamp) for person in people]
        for fit, (prediction, seconds) in zip(self._fits.values(), predictions):
            fit.step(shots, prediction, seconds, [other.balls() for other in self._fits.values() if other is not fit])

    def find(
        self, people: Sequence[Person], observations: Observations, is_awaited: Callable[[Newcomer], object]
    ) -> list[Outlined]:
        if observations.stamp < self._next_look:
            return []
        self._next_look = observations.stamp + _LOOK_SECONDS
        shots = shots_of(observations)
        tracked = [fit.balls() for person, fit in self._fits.items() if person.seen_at == person.stamp]
        if (place := find_place(shots, [balls[:, :3, 0] for balls in tracked])) is None:
            return []
        if newcomer := self._start(shots, place, tracked, observations.stamp):
            return [newcomer]
        self._next_look += _PATIENCE_SECONDS
        return []

    def adopt(self, person: Person, newcomer: Outlined) -> None:
        person.filter.body[SIZES] = newcomer.body[SIZES]
        person.joints_seen_at[:] = newcomer.stamp
        self._fits[person] = SilhouetteFit(person, newcomer.build, self._starter, self._settings)

    def _start(self, shots: list[Shot], place: np.ndarray, others: list[np.ndarray], stamp: float) -> Outlined | None:
        """Search each quarter of the headings. Fit the build to the best pose, and let all compete again in it."""
        build, body = Build(), np.concatenate([place[:2], [_PELVIS_HEIGHT], USUAL[3:]])

        def around_body(margin: float) -> Objective:
            evidence = gather(shots, balls_of(body[None], build.surface[None])[:, :3, 0], margin, others)
            return Objective(evidence, self._settings.silhouettes.edge_weight, body, build.surface)

        objective = around_body(_WIDE_MARGIN)
        found = [self._starter.search(objective, place, heading) for heading in np.arange(0, 2 * np.pi, SECTOR)]
        body[:POSE_COUNT] = min(found, key=itemgetter(1))[0]
        for _ in range(_BUILD_STEPS if len(shots) > 1 else 0):
            body = build.adapt(body, objective.evidence)
        objective = around_body(_CLOSE_MARGIN)
        refined = [self._starter.refine(objective, pose[None]) for pose, _ in found]
        body[:POSE_COUNT] = min(refined, key=itemgetter(1))[0]

        misfit = image_energies(balls_of(body[None], build.surface[None]), objective.evidence, 0.0)[0]
        if misfit > _WORST_START or not sighting(objective.evidence, joint_positions(body))[0]:
            return None
        return Outlined(body, stamp, shots[0][0].centre if len(shots) == 1 else None, build)
