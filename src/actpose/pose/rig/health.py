"""The cameras as stage 3 knows them. One that was knocked, or whose clock is off, loses its weight."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import fmean, median

import numpy as np

from actpose.cameras.camera import Camera
from actpose.pose.rig.strays import ASTRAY, Strays
from actpose.records import Observations

_SILENCE = 1.0
_SECONDS = 1.5
_TOLERATED = 1.8
"""Times the error that is left among the other cameras."""
_DEPTH_TRUST = 0.02
"""Apparent size tells distance only roughly. But nothing else decides between two cameras that face each other."""
_TOLERATED_LAG, _NOTABLE_LAG = 0.03, 0.05
"""Seconds. Cameras that run freely at 30 Hz are up to half as far apart."""
_LAG_MEMORY = 30.0
"""In squared speeds of joints: about a second of walking."""


@dataclass
class Discord:
    """How far one camera is from what the others see: running root mean squares, in metres at the person."""

    usual: float
    notable: float
    own: float = 0.0
    others: float = 0.0
    """Among the other cameras, with this one left out."""
    blame: float = 0.0
    """The mean square of `own` over all comparisons, also those that lacked this camera. So cameras can be ranked."""
    weight: float = 1.0

    def add(self, own_square: float, others_square: float, share: float) -> None:
        self.own = math.sqrt((1 - share) * self.own**2 + share * own_square)
        self.others = math.sqrt((1 - share) * self.others**2 + share * others_square)

    @property
    def is_notable(self) -> bool:
        return self.weight < 0.5 and self.own > self.notable


@dataclass
class ViewHealth:
    place: Discord = field(default_factory=lambda: Discord(usual=0.008, notable=0.035))
    """On where people are. A camera that was knocked errs in this alone, and still tells how they are posed."""
    limbs: Discord = field(default_factory=lambda: Discord(usual=0.012, notable=0.05))
    """On where their hands and feet are, beyond that. A wrong clock shows here too."""
    lag: float = 0.0
    """Seconds by which it sees moving joints behind the fit. Too small where the fit follows it."""
    odd_lag: float = 0.0
    """By how much its lag differs from the usual one, if no other camera's differs more."""
    strays: float = 0.0
    error_px: float = 0.0
    looks: int = 0
    stamp: float = 0.0

    def time(self, behind: float, squared_speed: float) -> None:
        """Take a look's sums over the joints: of offset times velocity, and of the velocity's square."""
        self.lag += (behind - self.lag * squared_speed) / (squared_speed + _LAG_MEMORY)

    @property
    def is_astray(self) -> bool:
        """So far out of line that it cannot even be compared."""
        return self.strays > ASTRAY

    @property
    def trust(self) -> float:
        """Of its rays, once they are realigned."""
        return 0.0 if self.is_astray else min(self.limbs.weight, max(self.odd_lag / _TOLERATED_LAG, 1.0) ** -6)

    @property
    def weight(self) -> float:
        return min(self.place.weight, self.trust)

    @property
    def disagrees(self) -> bool:
        """By so much that the user should hear of it."""
        return self.is_astray or self.odd_lag > _NOTABLE_LAG or self.place.is_notable or self.limbs.is_notable

    @property
    def complaint(self) -> str:
        return "disagrees with the others " + ("altogether" if self.is_astray else f"by {self.error_px:.0f} px")


class Rig:
    def __init__(self) -> None:
        self.health: dict[str, ViewHealth] = defaultdict(ViewHealth)
        self._heard: dict[str, tuple[Camera, float]] = {}
        self._strays = Strays()
        self._stamp = self._compared = 0.0

    @property
    def cameras(self) -> list[Camera]:
        """Those that are delivering."""
        return [camera for camera, heard in self._heard.values() if self._stamp - heard < _SILENCE]

    def hear(self, observations: Observations) -> None:
        self._stamp = observations.stamp
        for name, count in self._strays.count(observations).items():
            self.health[name].strays = count
        self._heard |= {view.camera.name: (view.camera, self._stamp) for view in observations.views}
        judged = [view for camera in self.cameras if (view := self.health[camera.name]).looks]
        _reweigh([view.place for view in judged])
        _reweigh([view.limbs for view in judged])
        usual = median([view.lag for view in judged] or [0.0])
        for rank, view in enumerate(sorted(judged, key=lambda view: -abs(view.lag - usual))):
            view.odd_lag = abs(view.lag - usual) if rank < len(judged) // 3 else 0.0

    def compare(self, place: np.ndarray, offsets: Mapping[Camera, np.ndarray]) -> dict[str, np.ndarray]:
        """Take how far a fitted body is from where each camera sees it: as a whole, and limb by limb (1 + limbs, 3).

        The verdict does not depend on that fit, which a bad camera may have dragged along. Returns, for each camera,
        how far off the fit is by the others.
        """
        if len(offsets) < min(3, len(self.cameras)) or len(offsets) < 2:
            return {}
        sights = place - np.array([camera.centre for camera in offsets])
        distances = np.linalg.norm(sights, axis=1)
        stacked = np.array(list(offsets.values())).swapaxes(1, 2)
        owns, others, shifts = _left_out(sights / distances[:, None], stacked)
        self._blame({camera.name: own for camera, own in zip(offsets, owns.tolist())})
        for camera, distance, own, other in zip(offsets, distances, owns.tolist(), others.tolist()):
            view = self.health[camera.name]
            view.looks += 1
            share = max(1 / view.looks, min(max(self._stamp - view.stamp, 0.01), 0.1) / _SECONDS)
            view.place.add(own[0], other[0], share)
            # A wrong clock shows only while somebody moves, so calm moments say little in a camera's favour.
            calm = view.looks > 1 / share and view.limbs.weight < 1 and fmean(own[1:]) < view.limbs.own**2 / 4
            view.limbs.add(fmean(own[1:]), fmean(other[1:]), share / 8 if calm else share)
            view.error_px = float(max(view.place.own, view.limbs.own) * camera.lens.focal / distance)
            view.stamp = self._stamp
        return {camera.name: shift[:, 0] for camera, shift in zip(offsets, shifts)}

    def _blame(self, owns: Mapping[str, list[float]]) -> None:
        """A camera is cleared by discord that goes on without it."""
        share = min(max(self._stamp - self._compared, 0.01), 0.1) / _SECONDS
        self._compared = self._stamp
        for name in self._heard:
            view, (place, *limbs) = self.health[name], owns.get(name, [0.0, 0.0])
            view.place.blame += share * (place - view.place.blame)
            view.limbs.blame += share * (fmean(limbs) - view.limbs.blame)


def _reweigh(discords: list[Discord]) -> None:
    """A camera and the one opposite contradict each other alike. Blame the one without which the rest agree best."""
    for rank, discord in enumerate(sorted(discords, key=lambda discord: -discord.blame)):
        excess = discord.own / (_TOLERATED * max(discord.others, discord.usual))
        discord.weight = max(excess, 1.0) ** -6 if rank < len(discords) // 3 else 1.0


def _left_out(sights: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For offsets (views, 3, points) and each view: the squared disagreement that goes with it, the mean of the rest,
    and the offset on which the others agree."""
    across = np.eye(3) - (1 - _DEPTH_TRUST) * sights[:, :, None] * sights[:, None, :]
    pulls = across @ offsets

    def sums(values: np.ndarray) -> np.ndarray:
        """Row 0 has all views, and each further row lacks one."""
        return values.sum(axis=0) - np.concatenate([0 * values[:1], values])

    # A shift of the body explains what the views have in common.
    shifts = np.linalg.solve(sums(across), pull := sums(pulls))
    rest = np.maximum((sums(pulls * offsets) - pull * shifts).sum(axis=1), 0)
    return np.maximum(rest[0] - rest[1:], 0), rest[1:] / max(len(sights) - 2.5, 0.5), shifts[1:]


def complaints(views: dict[str, ViewHealth]) -> list[str]:
    return [
        f"camera {name} {view.complaint}, so it counted less: `actpose check` tells whether it has moved or its clock "
        "is off"
        for name, view in views.items()
        if view.disagrees
    ]
