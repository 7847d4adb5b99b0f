"""How a tier's votes are gathered: from its recognisers, and for gestures from each arm."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from actpose.actions.cuboids import CuboidVoter, SiteForests
from actpose.actions.model import Tier
from actpose.actions.poses import about_the_shoulders
from actpose.actions.recogniser import ARM
from actpose.actions.relations import mirror
from actpose.actions.voting import LIVE_TRUST, Voter

_FLOOR_FOR_NONE = 0.1
"""What a class that is barred from an arm leaves to `none` at least, so that no far runner-up inherits its votes."""
_BOTH = 0.5
"""Both arms make a gesture if the weaker has this share of the other's votes."""


class Source(Protocol):
    """The votes from one view of one person."""

    @property
    def stamp(self) -> float: ...

    def add(self, times: np.ndarray, inputs: np.ndarray, /) -> bool: ...

    def confidences(self, first: int, last: int) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class Poll:
    classes: tuple[str, ...]
    changes: np.ndarray
    events: list[int]
    new_source: Callable[[str], Source]
    """From the name of a view."""
    fuse: Callable[[list[np.ndarray]], np.ndarray] = np.maximum.reduce
    """The max rule, on each source's confidences (ticks, classes)."""

    @classmethod
    def on_poses(cls, tier: Tier, strangeness: float, trust: np.ndarray = LIVE_TRUST, flat: bool = False) -> "Poll":
        def new_source(_: str) -> Source:
            if tier.base.subject == ARM:
                return ArmsVoter(tier, strangeness, trust)
            return TierVoter(tier, strangeness, trust, flat)

        return cls(tier.classes, tier.changes, [tier.classes.index(name) for name in tier.base.events], new_source)

    @classmethod
    def on_appearance(cls, site: SiteForests) -> "Poll":
        changes = np.ones((len(site.classes) + 1, len(site.classes)))
        return cls(site.classes, changes, [], lambda name: CuboidVoter(site.forests[name], LIVE_TRUST), most_confident)


def most_confident(views: list[np.ndarray]) -> np.ndarray:
    """At each tick, the row that has the max rule's winner. It keeps its lead, which other views would narrow."""
    rows = np.array(views)
    return rows[rows.max(axis=2).argmax(axis=0), np.arange(rows.shape[1])]


class TierVoter:
    """The taught classes get their votes, and the others share what is left."""

    def __init__(self, tier: Tier, strangeness: float, trust: np.ndarray, flat: bool = False) -> None:
        self._tier = tier
        self._base = Voter(tier.base, strangeness, trust, flat)
        self._taught = Voter(tier.taught, strangeness, trust, flat) if tier.taught else None

    @property
    def stamp(self) -> float:
        return self._base.stamp

    def add(self, times: np.ndarray, poses: np.ndarray) -> bool:
        if self._taught:
            self._taught.add(times, poses)
        return self._base.add(times, poses)

    def confidences(self, first: int, last: int) -> np.ndarray:
        base = self._base.confidences(first, last)
        if not (self._taught and self._tier.taught):
            return base
        taught = self._taught.confidences(first, last)[:, :-1]
        confidences = np.zeros((len(base), len(self._tier.classes)))
        confidences[:, self._tier.columns(self._tier.base)] = base * (1 - taught.sum(axis=1, keepdims=True))
        confidences[:, self._tier.columns(self._tier.taught)[:-1]] += taught
        return confidences


class ArmsVoter:
    """The forests know right arms, and see the left one in a mirror. A gesture counts if either arm makes it."""

    def __init__(self, tier: Tier, strangeness: float, trust: np.ndarray) -> None:
        self._left, self._right = TierVoter(tier, strangeness, trust), TierVoter(tier, strangeness, trust)
        self._allowed = np.ones((2, 1, len(tier.classes)), bool)
        for recogniser in filter(None, (tier.taught, tier.base)):
            self._allowed[:, 0, tier.columns(recogniser)] = recogniser.arms
        self._by_arm = np.empty((2, 0, len(tier.classes)))

    @property
    def stamp(self) -> float:
        return self._right.stamp

    def add(self, times: np.ndarray, poses: np.ndarray) -> bool:
        poses = about_the_shoulders(poses)
        self._left.add(times, mirror(poses))
        return self._right.add(times, poses)

    def confidences(self, first: int, last: int) -> np.ndarray:
        by_arm = np.array([self._left.confidences(first, last), self._right.confidences(first, last)])
        if not self._allowed.all():
            barred = (by_arm * ~self._allowed).sum(axis=2)
            by_arm *= self._allowed
            by_arm[..., -1] += _FLOOR_FOR_NONE * barred
            by_arm *= (1 + (1 - _FLOOR_FOR_NONE) * barred / (by_arm.sum(axis=2) + 1e-9))[..., None]
        self._by_arm = by_arm
        confidences = by_arm.max(axis=0)
        confidences[:, -1] = by_arm[..., -1].min(axis=0)
        return confidences

    def arm_votes(self, rows: slice, action: int) -> np.ndarray:
        """The left and the right arm's votes for a class, in these rows of the latest `confidences`."""
        is_gesture = action < self._by_arm.shape[2] - 1
        return self._by_arm[:, rows, action].sum(axis=1) * is_gesture


def side_of(arm_votes: np.ndarray) -> str:
    left, right = arm_votes.tolist()
    if not left + right:
        return ""
    return "both" if min(left, right) > _BOTH * max(left, right) else "left" if left > right else "right"
