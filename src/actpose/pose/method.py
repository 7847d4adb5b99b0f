"""What stage 3 asks of a preset. Who comes and goes is decided for all of them alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from actpose.pose.person import Person
from actpose.records import Motion, Observations


@dataclass(frozen=True, eq=False)
class Newcomer:
    """A body that was found with no earlier pose."""

    body: np.ndarray
    stamp: float
    seen_from: np.ndarray | None
    """The camera's centre, if only one saw it."""

    def distance(self, pelvis: np.ndarray) -> float:
        """From a tracked pelvis. One view tells depth only roughly, so there it counts half."""
        apart = pelvis - self.body[:3]
        if self.seen_from is not None:
            sight = self.body[:3] - self.seen_from
            apart -= 0.5 * sight * (apart @ sight) / (sight @ sight)
        return float(np.linalg.norm(apart))


class Method(Protocol):
    def follow(self, people: Sequence[Person], observations: Observations) -> None:
        """Bring each person's filter to this frame, and note what was seen of them."""

    def find(
        self, people: Sequence[Person], observations: Observations, is_awaited: Callable[[Newcomer], object]
    ) -> Sequence[Newcomer]:
        """Whoever is there besides `people`. Somebody who is awaited, having been lost just there, needs less proof."""

    def adopt(self, person: Person, newcomer: Any) -> None:
        """Begin to follow a person who starts, or starts again, at one of this frame's newcomers."""


@runtime_checkable
class Hindsight(Protocol):
    """A method that can do better once it has seen the later frames."""

    def keep_history(self) -> None:
        """Called before the first frame."""

    def revised(self, person: int, motion: Motion) -> Motion:
        """Called after the last, with what was reported of this person."""
