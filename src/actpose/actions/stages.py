"""Stages 2 and 4: the same voting and decoding, on each view's keypoints and on the 3D skeletons."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from actpose.actions.cuboids import CuboidVoter, SiteForests
from actpose.actions.poses import flat_pose, visible
from actpose.actions.rays import head_forward, rays_of
from actpose.actions.recogniser import Recogniser
from actpose.actions.ticks import LONGEST_GAP, RATE, tick_at
from actpose.actions.tiers import OneLabelTiers
from actpose.actions.viterbi import OnlineViterbi
from actpose.actions.voting import LIVE_TRUST, Voter
from actpose.errors import InputError
from actpose.records import (
    APPEARANCE,
    APPEARANCE_SHAPE,
    GESTURE,
    POSTURE,
    Action,
    Actions,
    Model,
    Observations,
    Part,
    People,
    View,
)
from actpose.settings import Settings


@dataclass(frozen=True)
class _Poll:
    """How a stage gathers its votes."""

    classes: tuple[str, ...]
    new_voter: Callable[[str], Voter | CuboidVoter]
    """From the name of a source."""
    fuse: Callable[[list[np.ndarray]], np.ndarray] = np.maximum.reduce
    """The max rule, on each source's confidences (ticks, classes)."""


def most_confident(views: list[np.ndarray]) -> np.ndarray:
    """At each tick, the row that has the max rule's winner. It keeps its lead, which other views would narrow."""
    rows = np.array(views)
    return rows[rows.max(axis=2).argmax(axis=0), np.arange(rows.shape[1])]


def action_of(person: int, classes: tuple[str, ...], label: int, confidences: np.ndarray, start: float) -> Action:
    beliefs = confidences + 1e-6
    scores = dict(zip(classes, (beliefs / beliefs.sum()).tolist()))
    return Action(person, classes[label], scores[classes[label]], scores, start)


class _Person:
    """The votes of every source that sees one person, and the label that they lead to."""

    def __init__(self, person: int, stamp: float, poll: _Poll, cost: float) -> None:
        self._person, self._poll = person, poll
        self._voters: dict[str, Voter | CuboidVoter] = {}
        self._decoder = OnlineViterbi(len(poll.classes), tick_at(stamp), cost)
        self._action: Action | None = None
        self.tiers = OneLabelTiers()
        self._arrival = self.stamp = stamp

    def add(self, source: str, stamp: float, seen: np.ndarray) -> None:
        self.stamp = max(self.stamp, stamp)
        self._voters = {name: voter for name, voter in self._voters.items() if stamp - voter.stamp <= LONGEST_GAP}
        if source not in self._voters:
            self._voters[source] = self._poll.new_voter(source)
        if self._voters[source].add(np.array([stamp]), seen[None]):
            self._action = None

    def action(self) -> Action:
        if self._action is None:
            ticks = self._decoder.first_open, tick_at(self.stamp)
            fused = self._poll.fuse([voter.confidences(*ticks) for voter in self._voters.values()])
            self._decoder.update(fused)
            start = min(max(self._decoder.start / RATE, self._arrival), self.stamp)
            self._action = action_of(self._person, self._poll.classes, self._decoder.action, fused[-1], start)
        return self._action


def _on_poses(arrays: Part, settings: Settings, flat: bool) -> _Poll:
    recogniser = Recogniser.from_arrays(arrays)
    return _Poll(recogniser.classes, lambda _: Voter(recogniser, settings.actions.strangeness, LIVE_TRUST, flat))


def _on_layers(site: SiteForests) -> _Poll:
    return _Poll(site.classes, lambda camera: CuboidVoter(site.forests[camera], LIVE_TRUST), most_confident)


class _Stage:
    def __init__(self, poll: _Poll, settings: Settings) -> None:
        self._poll, self._cost = poll, settings.actions.steadiness
        self._people: dict[int, _Person] = {}

    def reset(self) -> None:
        """Forget everybody, as when a bag starts again."""
        self._people.clear()

    def _forget_the_absent(self, stamp: float) -> None:
        self._people = {key: person for key, person in self._people.items() if abs(stamp - person.stamp) <= LONGEST_GAP}

    def _add(self, person: int, source: str, stamp: float, seen: np.ndarray) -> None:
        """`seen` is a pose, or the values of an appearance layer."""
        if np.isnan(seen).all():
            return
        if person not in self._people:
            self._people[person] = _Person(person, stamp, self._poll, self._cost)
        self._people[person].add(source, stamp, seen)


class Actions2D(_Stage):
    """Stage 2. Somebody whom no view has looked at in this frame keeps their last action."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self._site = site = SiteForests.from_arrays(model.appearance) if uses_appearance(model, settings) else None
        super().__init__(_on_layers(site) if site else _on_poses(model.actions_2d, settings, flat=True), settings)

    def step(self, observations: Observations) -> Actions:
        self._forget_the_absent(observations.stamp)
        for view in observations.views:
            for person, seen in _layers(view, self._site) if self._site else _flat_poses(view):
                self._add(person, view.camera.name, observations.stamp, seen)
        return Actions(observations.stamp, tuple(person.action() for person in self._people.values()))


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
    """Stage 4. Somebody who is wholly hidden keeps their last action for a second."""

    def __init__(self, model: Model, settings: Settings) -> None:
        super().__init__(_on_poses(model.actions_3d, settings, flat=False), settings)

    def step(self, people: People) -> Actions:
        self._forget_the_absent(people.stamp)
        for one in people.skeletons:
            self._add(one.person, "", people.stamp, visible(one.positions, one.seen))
        bodies = [(one.person, one.positions, head_forward(one.orientations)) for one in people.skeletons]
        return self._report(people.stamp, bodies)

    def step_pose(
        self, stamp: float, person: int, pose: np.ndarray, seen: np.ndarray | None, face: np.ndarray | None
    ) -> Actions:
        """The same for one person of a take."""
        self._forget_the_absent(stamp)
        self._add(person, "", stamp, visible(pose, seen))
        return self._report(stamp, [(person, pose, face)])

    def _report(self, stamp: float, bodies: Sequence[tuple[int, np.ndarray, np.ndarray | None]]) -> Actions:
        known = {person: self._people[person] for person, _, _ in bodies if person in self._people}
        labels = {person: own.tiers.split(own.action()) for person, own in known.items()}
        tiers = {tier: tuple(own[tier] for own in labels.values()) for tier in (POSTURE, GESTURE)}
        rays = [
            ray
            for person, pose, face in bodies
            for ray in rays_of(person, pose, face, labels.get(person, {}).get(GESTURE))
        ]
        return Actions(stamp, tuple(own.action() for own in known.values()), tiers, tuple(rays))
