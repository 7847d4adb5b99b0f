"""Stage 3. It owns the people: who they are, when they come and go, and how each is posed."""

import logging
import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from actpose.pose.manifolds import Manifolds, from_arrays
from actpose.pose.method import Newcomer
from actpose.pose.person import Person
from actpose.pose.presets import make_method
from actpose.pose.rig.health import Rig, ViewHealth
from actpose.pose.swarm import Swarm
from actpose.records import Actions, Model, Observations, People
from actpose.settings import Settings

logger = logging.getLogger(__name__)

_BRIDGED_SECONDS = 0.6
"""For so long an unseen person is still reported, as predicted."""
_REMEMBERED_SECONDS = 3.0
"""For so long they get their id back, if they turn up within walking distance."""
_WALKING_SPEED = 1.0
_LUNGE = 0.6
_SAME_PLACE = 0.25
_OPEN_MIND = 0.1
"""The share of the action prior that is uniform, since a manifold with no particles can never win."""


class PoseEstimator:
    def __init__(self, model: Model, settings: Settings) -> None:
        self._settings = settings.pose
        uses_manifolds = self._settings.prior != "none" and model.manifolds
        self._manifolds: Manifolds | None
        self._actions, self._manifolds = from_arrays(model.manifolds) if uses_manifolds else ([], None)
        self._make_method = partial(make_method, self._manifolds, settings)
        self._next_number = 0
        self._has_warned = False
        self.reset()

    @property
    def view_health(self) -> dict[str, ViewHealth]:
        return self._rig.health

    def reset(self) -> None:
        """Forget everybody. Their ids are not used again."""
        self._rig = Rig()
        self.method = self._make_method(self._rig)
        self._people: list[Person] = []
        self._lost: list[Person] = []

    def step(self, observations: Observations, beliefs: Sequence[Actions] = ()) -> People:
        """`beliefs` are the latest outputs of stages 2 and 4. Stamps may repeat, but never go back."""
        self._rig.hear(observations)
        self._retire(observations.stamp)
        for person in self._people:
            person.swarm.action_prior = self._action_prior(person, beliefs)
        self.method.follow(self._people, observations)
        for newcomer in self.method.find(self._people, observations, self._returning):
            self._welcome(newcomer)
        self._drop_doubles()
        return People(observations.stamp, tuple(person.skeleton() for person in self._people))

    def _action_prior(self, person: Person, beliefs: Sequence[Actions]) -> np.ndarray:
        """Eq. 29 or 30, for each manifold."""
        prior = np.full(len(self._actions), _OPEN_MIND / max(len(self._actions), 1))
        if self._settings.prior == "action":
            for action in (action for belief in beliefs for action in belief.actions if action.person == person.number):
                prior += [action.scores.get(name, 0.0) for name in self._actions]
        return prior

    def _retire(self, stamp: float) -> None:
        self._lost += [person for person in self._people if stamp - person.seen_at > _BRIDGED_SECONDS]
        self._people = [person for person in self._people if person not in self._lost]
        self._lost = [person for person in self._lost if stamp - person.seen_at < _REMEMBERED_SECONDS]

    def _returning(self, newcomer: Newcomer) -> Person | None:
        """The nearest person who has not been seen for a while, and could have got to where the newcomer is."""
        reachable = [
            person
            for person in self._people + self._lost
            if (away := newcomer.stamp - person.seen_at) > _BRIDGED_SECONDS / 4
            and newcomer.distance(person.joints[0]) < _LUNGE + _WALKING_SPEED * away
        ]
        return min(reachable, key=lambda person: newcomer.distance(person.joints[0]), default=None)

    def _welcome(self, newcomer: Newcomer) -> None:
        person = self._returning(newcomer)
        if person in self._people:
            self._people.remove(person)
        is_double = not person and any(newcomer.distance(one.joints[0]) < 1.5 * _SAME_PLACE for one in self._people)
        if is_double or not self._make_room(newcomer):
            return
        if person:
            self._lost = [one for one in self._lost if one is not person]
            person.restart(newcomer.body, newcomer.stamp)
        else:
            swarm = Swarm(self._manifolds, self._settings, seed=self._next_number)
            person = Person(self._next_number, newcomer.body, newcomer.stamp, swarm)
            self._next_number += 1
        self.method.adopt(person, newcomer)
        self._people = sorted([*self._people, person], key=lambda one: one.number)

    def _drop_doubles(self) -> None:
        """Two tracks on one body: the younger counts as lost, and may yet step out from behind the other."""
        kept: list[Person] = []
        for person in self._people:
            if all(np.linalg.norm(person.joints[:3] - other.joints[:3], axis=1).max() > _SAME_PLACE for other in kept):
                kept.append(person)
            else:
                self._lost.append(person)
        self._people = kept

    def _make_room(self, newcomer: Newcomer) -> bool:
        """At the limit, the person farthest from the cameras gives way to somebody who is clearly nearer."""
        most = self._settings.most_people
        if len(self._people) < most:
            return True
        if not self._has_warned:
            logger.warning(f"More than {most} people are in view: keeping the nearest. pose.most_people sets the limit")
            self._has_warned = True

        def remoteness(pelvis: np.ndarray) -> float:
            return min(math.dist(pelvis, camera.centre) for camera in self._rig.cameras)

        farthest = max(self._people, key=lambda person: remoteness(person.joints[0]))
        if is_nearer := remoteness(newcomer.body[:3]) < remoteness(farthest.joints[0]) - _SAME_PLACE:
            self._people.remove(farthest)
        return is_nearer
