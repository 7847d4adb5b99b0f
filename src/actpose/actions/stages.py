"""Stages 2 and 4: the same votes and Viterbi paths, on each view's keypoints and on the 3D skeletons."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from actpose.actions.cuboids import SiteForests
from actpose.actions.labels import LiveLabel
from actpose.actions.model import tiers_from_arrays
from actpose.actions.polls import Poll
from actpose.actions.poses import flat_pose, visible
from actpose.actions.rays import head_forward, rays_of
from actpose.actions.recogniser import BODY_ON_FLOOR
from actpose.actions.segments import LOOK_AHEAD
from actpose.actions.ticks import LONGEST_GAP
from actpose.actions.tiers import Summary
from actpose.errors import InputError
from actpose.records import (
    APPEARANCE,
    APPEARANCE_SHAPE,
    GESTURE,
    POINT,
    Action,
    Actions,
    Model,
    Observations,
    People,
    Ray,
    View,
)
from actpose.settings import Settings


class Body(NamedTuple):
    """What stage 4 needs of a skeleton, and a take has too."""

    person: int
    positions: np.ndarray
    seen: np.ndarray | None
    face: np.ndarray | None


class _Person:
    def __init__(self, person: int, stamp: float, polls: dict[str, Poll], steadiness: float) -> None:
        self.labels = {tier: LiveLabel(person, stamp, poll, steadiness) for tier, poll in polls.items()}
        self.summary = Summary()
        self.stamp = stamp
        self._without_ray: deque[tuple[float, Body]] = deque()

    def late_rays(self, stamp: float, body: Body, gesture: Action | None) -> list[tuple[float, Ray]]:
        """Pointing is noticed after it began. Its rays go back as far as its label does."""
        earlier = self._without_ray
        while earlier and earlier[0][0] < stamp - LOOK_AHEAD:
            earlier.popleft()
        if not (gesture and gesture.label == POINT):
            earlier.append((stamp, body))
            return []
        frames = [earlier.popleft() for _ in range(len(earlier))]
        rays = ((time, rays_of(body.person, one.positions, one.face, gesture)) for time, one in frames)
        return [(time, ray) for time, own in rays for ray in own if ray.kind == POINT and time >= gesture.start]

    def renamed(self, person: int) -> "_Person":
        """Under an id that they had before, with what they are in the middle of."""
        for label in self.labels.values():
            label.rename(person)
        self.summary.rename(person)
        return self

    def report(self) -> tuple[Action, dict[str, Action]]:
        return self.summary.of({tier: label.action() for tier, label in self.labels.items()})


class _Stage:
    def __init__(self, polls: dict[str, Poll], settings: Settings) -> None:
        self._polls, self._steadiness = polls, settings.actions.steadiness
        self._people: dict[int, _Person] = {}

    def reset(self) -> None:
        """Forget everybody, as when a bag starts again."""
        self._people.clear()

    def _forget_the_absent(self, stamp: float) -> None:
        self._people = {key: person for key, person in self._people.items() if abs(stamp - person.stamp) <= LONGEST_GAP}

    def _add(self, person: int, view: str, stamp: float, seen: np.ndarray) -> None:
        if np.isnan(seen).all():
            return
        if person not in self._people:
            self._people[person] = _Person(person, stamp, self._polls, self._steadiness)
        own = self._people[person]
        own.stamp = max(own.stamp, stamp)
        for label in own.labels.values():
            label.add(view, stamp, seen)


class Actions2D(_Stage):
    """Stage 2. Somebody whom no view has looked at in this frame keeps their last action."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self._site = SiteForests.from_arrays(model.appearance) if uses_appearance(model, settings) else None
        if self._site:
            poll = Poll.on_appearance(self._site)
        else:
            tier = next(iter(tiers_from_arrays(model.actions_2d).values()))
            poll = Poll.on_poses(tier, settings.actions.strangeness, flat=True)
        super().__init__({"": poll}, settings)

    def step(self, observations: Observations) -> Actions:
        self._forget_the_absent(observations.stamp)
        for view in observations.views:
            for person, seen in _layers(view, self._site) if self._site else _flat_poses(view):
                self._add(person, view.camera.name, observations.stamp, seen)
        return Actions(observations.stamp, tuple(person.labels[""].action() for person in self._people.values()))


def uses_appearance(model: Model, settings: Settings) -> bool:
    """Whether stage 2 votes on appearance layers, so that stage 1 must make them."""
    return bool(model.appearance) and settings.cues.kind == "silhouettes"


def _flat_poses(view: View) -> list[tuple[int, np.ndarray]]:
    return [(one.person, flat_pose(one, view.camera)) for one in view.sightings if one.person is not None]


def _layers(view: View, site: SiteForests) -> list[tuple[int, np.ndarray]]:
    site.check(view.camera)
    found = [(one.person, one.values) for one in view.layers if one.name == APPEARANCE and one.person is not None]
    if any((values.shape, values.dtype) != (APPEARANCE_SHAPE, np.uint8) for _, values in found):
        raise InputError(f"camera {view.camera.name} has an appearance layer that is not uint8 {APPEARANCE_SHAPE}")
    return found


class Actions3D(_Stage):
    """Stage 4. Somebody none of whose joints is seen gets a posture from the trunk, and no gesture."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self.tiers = tiers_from_arrays(model.actions_3d)
        self._trusts_trunk = all(tier.base.subject != BODY_ON_FLOOR for tier in self.tiers.values())
        strangeness = settings.actions.strangeness
        super().__init__({name: Poll.on_poses(tier, strangeness) for name, tier in self.tiers.items()}, settings)

    def step(self, people: People) -> Actions:
        for young, old in people.merged.items():
            if young in self._people:
                self._people[old] = self._people.pop(young).renamed(old)
        bodies = [Body(one.person, one.positions, one.seen, head_forward(one.orientations)) for one in people.skeletons]
        return self.step_bodies(people.stamp, bodies)

    def step_bodies(self, stamp: float, bodies: Sequence[Body]) -> Actions:
        self._forget_the_absent(stamp)
        for body in bodies:
            self._add(body.person, "", stamp, self.evidence(body.positions, body.seen))
        known = {body.person: self._people[body.person].report() for body in bodies if body.person in self._people}
        late_rays = []
        for body in (body for body in bodies if body.person in known):
            gesture = known[body.person][1].get(GESTURE)
            late_rays += self._people[body.person].late_rays(stamp, body, gesture)
        return replace(gather(stamp, bodies, known), late_rays=tuple(late_rays))

    def evidence(self, positions: np.ndarray, seen: np.ndarray | None) -> np.ndarray:
        """The joints that the recognisers may look at. Models of format 1 pass over somebody wholly hidden."""
        return visible(positions, seen, self._trusts_trunk)


def gather(stamp: float, bodies: Sequence[Body], known: dict[int, tuple[Action, dict[str, Action]]]) -> Actions:
    """The record of one instant, from each person's summary and tiers."""
    tiers: dict[str, tuple[Action, ...]] = {}
    for _, labels in known.values():
        for tier, action in labels.items():
            tiers[tier] = (*tiers.get(tier, ()), action)
    gestures = {action.person: action for action in tiers.get(GESTURE, ())}
    rays: list[Ray] = []
    for body in bodies:
        rays += rays_of(body.person, body.positions, body.face, gestures.get(body.person))
    return Actions(stamp, tuple(summary for summary, _ in known.values()), tiers, tuple(rays))
