"""What arms do: gestures, and everyday uses that are none. Each can be laid over any steady posture.

A move gives the directions (n, 2, 3) of a right upper arm and forearm: forward, outward and up. Angles are in degrees.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from actpose.body.joints import SIDES
from actpose.body.vectors import unit
from actpose.records import NO_GESTURE, POINT, Segment
from actpose.training.shipped.dice import Dice, ease
from actpose.training.shipped.labelling import FPS, segments_of
from actpose.training.shipped.puppet import ARMS, Puppet

_UPPER_ARM, _FOREARM = 0.28, 0.25
_STEADY = ("stand", "sit", "walk", "lie", "crouch")
_ON_THE_WAY = np.array([(0.6, 0.25, -0.75), (0.9, 0.1, 0.4)])
"""An arm rises in front of the body, with the elbow bent."""
_SHOWN = 0.75, 0.9
"""How far the arm has risen when it may be making its gesture, and when it surely is."""


def _towards(azimuth: np.ndarray | float, elevation: np.ndarray | float) -> np.ndarray:
    """Outward of straight ahead, and above the level."""
    azimuth, elevation = np.broadcast_arrays(np.radians(azimuth), np.radians(elevation))
    return np.stack([np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation), np.sin(elevation)], -1)


def _reaching(wrists: np.ndarray, elbow_towards: tuple[float, float, float] | np.ndarray) -> np.ndarray:
    """The arm that puts the wrist so many metres (n, 3) from the shoulder."""
    reach = np.clip(np.linalg.norm(wrists, axis=1, keepdims=True), 0.1, 0.995 * (_UPPER_ARM + _FOREARM))
    along = unit(wrists)
    across = unit(elbow_towards - along * (along @ elbow_towards)[:, None])
    ahead = (_UPPER_ARM**2 - _FOREARM**2 + reach**2) / (2 * reach)
    elbows = ahead * along + np.sqrt(np.maximum(_UPPER_ARM**2 - ahead**2, 0)) * across
    return unit(np.stack([elbows, reach * along - elbows], axis=1))


@dataclass(frozen=True)
class Move:
    make: Callable[[int], np.ndarray]
    """From a number of frames."""
    label: str = NO_GESTURE
    weight: float = 1.0
    both: float = 0.0
    """The chance that both arms do it."""
    seconds: tuple[float, float] = (0.9, 2.4)


def _segments(move: Move, share: np.ndarray, person: int, side: str) -> list[Segment]:
    """An arm on its way up or down makes no gesture yet."""
    labels = np.where(share > 0.1, NO_GESTURE, "").astype(object)
    if move.label != NO_GESTURE:
        labels[share > _SHOWN[0]] = ""
        labels[share > _SHOWN[1]] = move.label
    return [replace(segment, side=side) for segment in segments_of(labels, person, shortest=2)]


class Arms:
    def __init__(self, dice: Dice, points_down: bool = False) -> None:
        """With `points_down`, people also point at things on the floor nearby."""
        self._dice, self._uniform, self._points_down = dice, dice.uniform, points_down
        out, down = (0, 1, -0.3), (0.2, 0.4, -1)
        self._moves = [
            Move(self._wave, "wave", 7, 0.15),
            Move(self._raise_hand, "raise_hand", 6, 0.15, (0.7, 2.0)),
            Move(self._point, "point", 8, 0, (0.8, 2.0)),
            Move(self._clap, "clap", 2.5, 1),
            Move(self._at((0.17, -0.13, 0.06), 0.04, (0.5, 0.6, -1)), weight=2),  # Drinking.
            Move(self._at((0.07, -0.05, 0.1), 0.03, (0.6, 0.4, -1)), weight=2),  # Phoning.
            Move(self._at((0.0, -0.03, 0.25), 0.04, out, 0.012), weight=4, both=0.6),  # Hands on the head.
            Move(self._at((0.12, -0.11, 0.14), 0.04, down, 0.025), weight=1.5, both=0.3),  # At the face or the hair.
            Move(self._at((0.16, -0.28, -0.2), 0.035, (0.4, 0.5, -1)), both=1),  # Crossed.
            Move(self._at((0.02, 0.03, -0.36), 0.03, (-0.4, 1, 0)), weight=0.6, both=0.7),  # On the hips.
            Move(self._at((-0.15, -0.1, -0.42), 0.03, (-1, 0.6, 0)), weight=0.4, both=1),  # Behind the back.
            Move(self._at((0.26, -0.12, -0.14), 0.05, down, 0.012), weight=2.5, both=0.8),  # Holding something.
            Move(self._at((0.28, -0.04, -0.24), 0.06, down, 0.05), weight=2.5, both=0.6),  # At work, or talking.
            Move(self._at((0.28, -0.14, -0.06), 0.025, down, 0.006), weight=1.5, both=1),  # Clasped.
            Move(self._at((0.31, -0.09, 0.02), 0.045, down), weight=2.5),  # Holding a cup or a phone before the face.
            Move(self._eat, weight=1.5),
            Move(self._point, weight=0.8, both=1),  # Carrying, pushing or balancing.
            Move(self._reach, weight=3, both=0.15, seconds=(0.02, 0.25)),
            Move(self._reach_down, weight=2, both=0.3),
        ]

    def overlaid(self, poses: np.ndarray, postures: list[Segment]) -> tuple[np.ndarray, list[Segment]]:
        """The poses with moves in their steady postures, and a segment for each move that says on which side."""
        body, shown = Puppet.of(poses), []
        weights = np.array([move.weight for move in self._moves])
        for posture in postures:
            start = posture.start + self._uniform(-0.3, 0.8) * (posture.start > 0 or self._dice.chance(0.7))
            while posture.action in _STEADY and self._dice.chance(0.9):
                move = self._moves[self._dice.choice(len(weights), p=weights / weights.sum())]
                if posture.action == "lie" and self._dice.chance(0.3):
                    move = Move(self._sprawl, both=0.5)
                rise = self._uniform(0.35, 0.8)
                end = min(start + 2 * rise + self._uniform(*move.seconds), posture.end + 0.3)
                if end - start < 2 * rise + move.seconds[0]:
                    break
                if posture.action == "lie" and move.label != NO_GESTURE and body.trunk[round(start * FPS), 2, 0] < 0.4:
                    break  # Nobody gestures with their face to the ground.
                side = "both" if self._dice.chance(move.both) else self._dice.pick(SIDES)
                times = np.arange(len(poses)) / FPS
                share = ease((times - start) / rise) * ease((end - times) / rise)
                body = self._posed(body, move, side, share, posture.action == "lie")
                shown += _segments(move, share, posture.person, side)
                start = end + self._uniform(0, 0.8)
        return body.poses(), shown

    def _posed(self, body: Puppet, move: Move, side: str, share: np.ndarray, is_lying: bool) -> Puppet:
        directions = move.make(len(share))
        if is_lying and move.label == POINT:  # An arm out to the side would only be lying on the ground.
            directions = unit(directions + np.array([0.6, 0, 0]))
        for index in (index for index, name in enumerate(SIDES) if side in (name, "both")):
            bones = ARMS[2 * index : 2 * index + 2]
            own = directions + self._dice.normal(0, 0.04, (2, 3))
            if is_lying and move.label in ("wave", "raise_hand"):  # Up is where the chest faces.
                own = own[..., ::-1] * (1, 1, -1)
            mirror, t = (1, 1 - 2 * index, 1), share[:, None, None]
            path = (
                (1 - t) ** 2 * unit(body.bones[:, bones]) + 2 * t * (1 - t) * _ON_THE_WAY * mirror + t**2 * own * mirror
            )
            body = body.posed(bones, path)
        return body

    def _beat(self, frames: int, slowest: float, quickest: float) -> np.ndarray:
        """An uneven oscillation, between these many a second."""
        rates = self._uniform(slowest, quickest) * (1 + self._dice.wander(frames, 0.1))
        return np.sin(2 * np.pi * (np.cumsum(rates) / FPS + self._dice.random())) * (
            1 + self._dice.wander(frames, 0.15)
        )

    def _wave(self, frames: int) -> np.ndarray:
        """The forearm swings about the elbow, or the whole arm about the shoulder."""
        upper = _towards(self._uniform(10, 95), self._uniform(-75, 65))
        whole = self._dice.random() ** 2 * (upper[2] > -0.2)
        swing = np.tan(np.radians(self._uniform(11, 40)) * self._beat(frames, 0.8, 3 - 1.4 * whole))
        across = swing[:, None] * _towards(self._dice.normal(90, 30), 0)
        forearm = unit(_towards(self._uniform(-20, 110), self._uniform(48, 90)) + across)
        return np.stack([unit(upper + whole * across), forearm], axis=1)

    def _raise_hand(self, frames: int) -> np.ndarray:
        upper = _towards(self._uniform(0, 95), self._dice.pick([self._uniform(10, 85), self._uniform(50, 85)]))
        forearm = _towards(self._uniform(0, 110), self._uniform(62, 90))
        return unit(np.array([upper, forearm]) + self._dice.wander((frames, 2, 3), 0.025, 0.6))

    def _point(self, frames: int) -> np.ndarray:
        azimuth, elevation = self._uniform(-35, 100), np.clip(self._dice.normal(0, 19), -35, 35)
        if self._points_down and self._dice.chance(0.33):
            elevation = self._uniform(-50, -25)
        wrists = self._uniform(0.485, 0.53) * _towards(azimuth + self._dice.wander(frames, 3, 0.8), elevation)
        return _reaching(wrists, (0, 0.4, -1))

    def _clap(self, frames: int) -> np.ndarray:
        apart = self._uniform(0.06, 0.16) * (1 + self._beat(frames, 1.5, 3.2)).clip(0)
        middle = np.array([self._uniform(0.22, 0.36), -0.135, self._uniform(-0.2, 0.1)])
        return _reaching(middle + np.outer(apart, (0, 1, 0)), (0, 0.5, -1))

    def _at(
        self, place: tuple[float, float, float], spread: float, elbow: tuple[float, float, float], fidget: float = 0.006
    ) -> Callable[[int], np.ndarray]:
        """The hand stays about a place. `spread` is between people, and `fidget` over time, both in metres."""

        def make(frames: int) -> np.ndarray:
            restless = self._dice.wander((frames, 3), fidget * self._uniform(0.3, 1.5), self._uniform(0.12, 0.4))
            return _reaching(self._dice.normal(place, spread) + restless, self._dice.normal(elbow, 0.25))

        return make

    def _eat(self, frames: int) -> np.ndarray:
        plate, mouth = self._dice.normal([(0.3, -0.1, -0.24), (0.18, -0.14, 0.07)], 0.03)
        share = (0.5 + 0.7 * self._beat(frames, 0.3, 0.8)).clip(0, 1)[:, None]
        return _reaching(plate + share * (mouth - plate), (0.2, 0.6, -1))

    def _reach(self, frames: int) -> np.ndarray:
        """Out to a shelf or a handle, and straight back."""
        wrist = self._uniform(0.4, 0.53) * _towards(self._uniform(-30, 90), self._uniform(-40, 60))
        return _reaching(wrist + self._dice.wander((frames, 3), 0.03, 0.3), (0, 0.4, -1))

    def _sprawl(self, frames: int) -> np.ndarray:
        """Flat on the ground, for somebody who lies."""
        elevation = self._uniform(-60, 85)
        directions = _towards(self._dice.uniform(80, 105, 2), np.array([elevation, elevation + self._uniform(0, 50)]))
        return np.tile(directions, (frames, 1, 1))

    def _reach_down(self, frames: int) -> np.ndarray:
        """A straight arm that rests on a knee, a table or a stick."""
        wrist = self._uniform(0.44, 0.53) * _towards(
            self._uniform(-20, 100), self._uniform(-72, -57 if self._points_down else -43)
        )
        return _reaching(wrist + self._dice.wander((frames, 3), 0.015), (-0.5, 0.5, -0.5))
