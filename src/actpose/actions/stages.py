"""Stages 2 and 4: the same voting and decoding, on each view's keypoints and on the 3D skeletons."""

import numpy as np

from actpose.actions.decoding import LiveDecoder
from actpose.actions.poses import flat_pose, visible
from actpose.actions.recogniser import Recogniser
from actpose.actions.ticks import LONGEST_GAP, RATE, tick_at
from actpose.actions.voting import LIVE_TRUST, Voter
from actpose.records import Action, Actions, Model, Observations, People
from actpose.settings import Settings


def action_of(person: int, classes: tuple[str, ...], label: int, confidences: np.ndarray, start: float) -> Action:
    beliefs = confidences + 1e-6
    scores = dict(zip(classes, (beliefs / beliefs.sum()).tolist()))
    return Action(person, classes[label], scores[classes[label]], scores, start)


class _Person:
    """The votes of every source that sees one person, and the label that they lead to."""

    def __init__(self, person: int, stamp: float, recogniser: Recogniser, settings: Settings, flat: bool) -> None:
        self._person, self._recogniser, self._flat = person, recogniser, flat
        self._strangeness = settings.actions.strangeness
        self._voters: dict[str, Voter] = {}
        self._decoder = LiveDecoder(len(recogniser.classes), tick_at(stamp), settings.actions.steadiness)
        self._action: Action | None = None
        self._arrival = self.stamp = stamp

    def add(self, source: str, stamp: float, pose: np.ndarray) -> None:
        self.stamp = max(self.stamp, stamp)
        self._voters = {name: voter for name, voter in self._voters.items() if stamp - voter.stamp <= LONGEST_GAP}
        if source not in self._voters:
            self._voters[source] = Voter(self._recogniser, self._strangeness, LIVE_TRUST, self._flat)
        if self._voters[source].add(np.array([stamp]), pose[None]):
            self._action = None

    def action(self) -> Action:
        if self._action is None:
            ticks = self._decoder.first_open, tick_at(self.stamp)
            fused = np.maximum.reduce([voter.confidences(*ticks) for voter in self._voters.values()])  # The max rule.
            self._decoder.update(fused)
            start = min(max(self._decoder.start / RATE, self._arrival), self.stamp)
            self._action = action_of(self._person, self._recogniser.classes, self._decoder.action, fused[-1], start)
        return self._action


class _Stage:
    def __init__(self, arrays: dict[str, np.ndarray], settings: Settings, flat: bool) -> None:
        self._recogniser, self._settings, self._flat = Recogniser.from_arrays(arrays), settings, flat
        self._people: dict[int, _Person] = {}

    def reset(self) -> None:
        """Forget everybody, as when a bag starts again."""
        self._people.clear()

    def _forget_the_absent(self, stamp: float) -> None:
        self._people = {key: person for key, person in self._people.items() if abs(stamp - person.stamp) <= LONGEST_GAP}

    def _add(self, person: int, source: str, stamp: float, pose: np.ndarray) -> None:
        if np.isnan(pose).all():
            return
        if person not in self._people:
            self._people[person] = _Person(person, stamp, self._recogniser, self._settings, self._flat)
        self._people[person].add(source, stamp, pose)


class Actions2D(_Stage):
    """Stage 2. Somebody whom no view has looked at in this frame keeps their last action."""

    def __init__(self, model: Model, settings: Settings) -> None:
        super().__init__(model.actions_2d, settings, flat=True)

    def step(self, observations: Observations) -> Actions:
        self._forget_the_absent(observations.stamp)
        for view in observations.views:
            for sighting in view.sightings:
                if sighting.person is not None:
                    self._add(sighting.person, view.camera.name, observations.stamp, flat_pose(sighting, view.camera))
        return Actions(observations.stamp, tuple(person.action() for person in self._people.values()))


class Actions3D(_Stage):
    """Stage 4. Somebody who is wholly hidden keeps their last action for a second."""

    def __init__(self, model: Model, settings: Settings) -> None:
        super().__init__(model.actions_3d, settings, flat=False)

    def step(self, people: People) -> Actions:
        poses = {skeleton.person: visible(skeleton.positions, skeleton.seen) for skeleton in people.skeletons}
        return self.step_poses(people.stamp, poses)

    def step_poses(self, stamp: float, poses: dict[int, np.ndarray]) -> Actions:
        """The same from each person's positions (15, 3) alone, with NaN for hidden joints."""
        self._forget_the_absent(stamp)
        for person, pose in poses.items():
            self._add(person, "", stamp, pose)
        return Actions(stamp, tuple(self._people[person].action() for person in poses if person in self._people))
