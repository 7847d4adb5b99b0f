"""The default preset's part in stage 3."""

from collections.abc import Callable, Sequence

import numpy as np

from actpose.body.joints import PELVIS
from actpose.pose.keypoints.fit import KeypointFit
from actpose.pose.keypoints.newcomers import Newcomers, Sighted
from actpose.pose.method import Newcomer
from actpose.pose.person import Person
from actpose.pose.rays import Rays
from actpose.pose.rig.health import Rig
from actpose.records import Observations


class KeypointMethod:
    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._newcomers = Newcomers(rig)
        self._fits: dict[Person, KeypointFit] = {}

    def follow(self, people: Sequence[Person], observations: Observations) -> None:
        self._fits = {person: self._fits[person] for person in people}
        for person, fit in self._fits.items():
            fit.step(_rays(observations, person.number), observations.stamp)

    def find(
        self, people: Sequence[Person], observations: Observations, is_awaited: Callable[[Newcomer], object]
    ) -> list[Sighted]:
        tracked = np.array([person.joints[PELVIS] for person in people]).reshape(-1, 3)
        return self._newcomers.admit(_rays(observations, None), tracked, observations.stamp, is_awaited)

    def adopt(self, person: Person, newcomer: Sighted) -> None:
        self._fits[person] = KeypointFit(person, self._rig)
        self._fits[person].step(newcomer.views, newcomer.stamp)


def _rays(observations: Observations, person: int | None) -> list[Rays]:
    return [
        Rays.of(sighting, view.camera, observations.stamp)
        for view in observations.views
        for sighting in view.sightings
        if sighting.person == person
    ]
