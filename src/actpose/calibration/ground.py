"""Up and the floor, from everything that tells of them: people, a room's edges, and depth.

Each clue is in the frame of the camera that saw it, so that a wrong world and a wrong mount can be told apart.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from actpose.body.vectors import unit
from actpose.formats.space import levelling

Z = np.array([0.0, 0, 1])
ANKLE_HEIGHT = 0.1
NECK_HEIGHT = 1.37
"""Metres above the floor of the shoulders' middle, in somebody of usual size who stands or walks."""

CLEAR_GAIN = 9.0
"""The fall in cost from which given geometry counts as wrong: 99% of chi-squared with two degrees of freedom."""

_GRID = np.stack(np.meshgrid(*2 * [np.linspace(-1, 1, 17)]), axis=-1).reshape(-1, 2)
_ZOOMS = (1.0, 0.14, 0.02)
_OUTLIER = 3.0
"""Standard deviations from which a clue loses its say."""


@dataclass(frozen=True, eq=False)
class Levels:
    """Directions that are horizontal."""

    poses: np.ndarray
    """(n, 4, 4): world from the frame of each."""
    directions: np.ndarray
    spreads: np.ndarray
    """(n,) radians."""
    voices: float
    """They err alike, so however many there are, they count as no more than this."""

    @classmethod
    def across(cls, poses: np.ndarray, ups: np.ndarray, spreads: np.ndarray, voices: float) -> "Levels":
        """From directions (n, 3) that are vertical."""
        directions = np.reshape([levelling(up)[:2] for up in ups], (-1, 3))
        return cls(np.repeat(poses, 2, axis=0), directions, np.repeat(spreads, 2), 2 * voices)

    def cost(self, ups: np.ndarray) -> np.ndarray:
        return _pooled((ups * self.directions).sum(axis=-1) / self.spreads, self.voices)


@dataclass(frozen=True, eq=False)
class Contacts:
    """Bodies whose lowest point is on the floor."""

    poses: np.ndarray
    points: np.ndarray
    """(n, points, 3); NaN where unseen."""
    clearances: np.ndarray
    """(n,) metres by which the lowest of them is above the floor."""
    necks: np.ndarray
    """(n, 3) for those who stand in one camera's view, else NaN. Their first point is the one of that clearance."""
    spreads: np.ndarray
    stand: bool
    """If they do not, some may be on furniture."""

    def drops(self, ups: np.ndarray) -> np.ndarray:
        """(guesses, n): metres from the origin of each frame down to the floor."""
        lowest = np.fmin.reduce(np.einsum("gni,npi->gnp", ups, self.points), axis=-1)
        # For somebody upright, the elevations of two points tell the distance better than a 3D pose from one view.
        low, high = (_slope(ups, own) for own in (self.points[:, 0], self.necks))
        upright = low * (NECK_HEIGHT - self.clearances) / np.maximum(high - low, 1e-3)
        return self.clearances - np.where(np.isfinite(upright), upright, lowest)


@dataclass(frozen=True, eq=False)
class Ground:
    """A correction of cameras' poses, and how well the clues fit it."""

    turn: np.ndarray
    """(3, 3): of the world."""
    mount: np.ndarray
    """(3, 3): of each camera, in its own frame."""
    floor: float
    """Its height in the turned world; NaN where nothing touches it."""
    cost: float
    """Twice the negative log likelihood."""

    @property
    def degrees(self) -> float:
        return float(np.degrees(Rotation.from_matrix([self.turn, self.mount]).magnitude().sum()))


@dataclass(frozen=True, eq=False)
class Clues:
    levels: Sequence[Levels]
    contacts: Contacts

    def as_given(self, turn: np.ndarray | None = None, mount: np.ndarray | None = None) -> Ground:
        turn, mount = (np.eye(3) if own is None else own for own in (turn, mount))
        costs, floors = self._judge(turn[None], mount[None])
        return Ground(turn, mount, float(floors[0]), float(costs[0]))

    def with_levels(self, *more: Levels) -> "Clues":
        return Clues([*self.levels, *more], self.contacts)

    def doubt(self, ground: Ground) -> float:
        """Degrees, by how the cost rises around its minimum."""
        nudges = Rotation.from_rotvec([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)], degrees=True).as_matrix()
        rises = self._judge(nudges @ ground.turn, ground.mount[None])[0].reshape(2, 2).mean(axis=1) - ground.cost
        return float(max(rises.min(), 1e-3) ** -0.5)

    def best_world(self, up: np.ndarray, degrees: float) -> Ground:
        """With up within so many `degrees` of this direction."""
        found = self._search(lambda turns: (turns @ levelling(up), np.eye(3)[None]), degrees, [0, 1])
        return self.as_given(levelling(found[0][2]))

    def best_mount(self, degrees: float) -> Ground:
        """With the camera pitched and rolled by up to so many `degrees`."""
        return self.as_given(*self._search(lambda turns: (np.eye(3)[None], turns), degrees, [0, 2]))

    def _search(self, corrections: Callable, degrees: float, axes: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """On ever finer grids, since the cost has several minima."""
        best = np.zeros(3)
        for zoom in _ZOOMS:
            vectors = np.tile(best, (len(_GRID), 1))
            vectors[:, axes] += zoom * np.radians(degrees) * _GRID
            costs = self._judge(*corrections(Rotation.from_rotvec(vectors).as_matrix()))[0]
            best = vectors[(costs + 1e-3 * (vectors**2).sum(axis=1)).argmin()]
        turns, mounts = corrections(Rotation.from_rotvec([best]).as_matrix())
        return turns[0], mounts[0]

    def _judge(self, turns: np.ndarray, mounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        def ups(poses: np.ndarray) -> np.ndarray:
            return (turns[:, 2] @ poses[:, :3, :3]).swapaxes(0, 1) @ mounts

        count = max(len(turns), len(mounts))
        costs = sum((own.cost(ups(own.poses)) for own in self.levels), np.zeros(count))
        contacts = self.contacts
        if not len(contacts.poses):
            return costs, np.full(count, np.nan)
        floors = turns[:, 2] @ contacts.poses[:, :3, 3].T - contacts.drops(ups(contacts.poses))
        percentile, voices = (50, 6) if contacts.stand else (40, 1)
        floor = np.percentile(floors, percentile, axis=1)
        return costs + _pooled((floors - floor[:, None]) / contacts.spreads, voices), floor


def _slope(ups: np.ndarray, points: np.ndarray) -> np.ndarray:
    sines = (ups * unit(points)).sum(axis=-1)
    return sines / np.sqrt(np.maximum(1 - sines**2, 1e-6))


def _pooled(errors: np.ndarray, voices: float) -> np.ndarray:
    """A robust sum of squares over the last axis."""
    return _OUTLIER**2 * np.log1p((errors / _OUTLIER) ** 2).sum(axis=-1) * min(voices / max(errors.shape[-1], 1), 1)
