"""A body that moves through key postures. Angles are in degrees."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation

from actpose.body.joints import ANKLES, HEAD, KNEES, PELVIS, SHOULDERS
from actpose.training.shipped.dice import Dice
from actpose.training.shipped.labelling import FPS
from actpose.training.shipped.puppet import ARMS, LEGS, Puppet, limbs

_CLEARANCE = 0.08
_SEAT_TO_PELVIS = 0.1
_BEARING = [PELVIS, HEAD, *SHOULDERS, *KNEES, *ANKLES]
"""The joints that can rest on the ground. The hands give way."""


class Key(NamedTuple):
    pitch: float = 0.0
    """Of the trunk, forwards."""
    lean: float = 0.0
    """To the left."""
    spin: float = 0.0
    """About the spine."""
    left_hip: float = 0.0
    left_knee: float = 4.0
    right_hip: float = 0.0
    right_knee: float = 4.0
    spread: float = 4.0
    """Of the thighs."""
    shoulders: float = 0.0
    """How far the arms are swung forward of the trunk."""
    elbows: float = 15.0
    seat: float = 0.0
    """The height in metres of what the pelvis rests on."""
    planted: float = 1.0
    """1 if the feet stay where they are, 0 if the pelvis does."""


def legs(pitch: float, thigh: float, shin: float) -> dict[str, float]:
    """The fields of a `Key` for thighs and shins that point so far forward of straight down."""
    hip, knee = pitch + thigh, thigh - shin
    return {"pitch": pitch, "left_hip": hip, "right_hip": hip, "left_knee": knee, "right_knee": knee}


@dataclass
class Script:
    """Keys in time, and the label of each frame."""

    times: list[float]
    keys: list[Key]
    spans: list[tuple[str, float, float]]

    @classmethod
    def starting(cls, key: Key) -> "Script":
        return cls([0.0], [key], [])

    def move(self, key: Key, seconds: float, *labels: tuple[str, float, float]) -> "Script":
        """Each label holds between two shares of the time that the move takes."""
        start = self.times[-1]
        self.spans += [(label, start + first * seconds, start + end * seconds) for label, first, end in labels]
        self.times.append(start + seconds)
        self.keys.append(key)
        return self

    def hold(self, label: str, seconds: float) -> "Script":
        return self.move(self.keys[-1], seconds, (label, 0, 1))

    def labels(self) -> np.ndarray:
        times = np.arange(0, self.times[-1], 1 / FPS)
        labels = np.full(len(times), "", object)
        for label, start, end in self.spans:
            labels[(times >= start) & (times < end)] = label
        return labels

    def acted_by(self, stander: Puppet, dice: Dice) -> np.ndarray:
        """Poses (n, 15, 3) with the bones and the fidgets of somebody who was recorded standing."""
        frames = len(stander.bones)
        key = Key(*PchipInterpolator(self.times, np.array(self.keys))(np.arange(frames) / FPS).T)
        restless = dice.uniform(0.5, 3)
        tilt = np.column_stack([-key.lean, key.pitch, np.zeros(frames)]) + dice.wander((frames, 3), restless, 0.8)
        turn = Rotation.from_rotvec(tilt, degrees=True) * Rotation.from_rotvec(
            np.outer(key.spin, (0, 0, 1)), degrees=True
        )
        swings = np.column_stack(
            [key.left_hip, key.left_hip - key.left_knee, key.right_hip, key.right_hip - key.right_knee]
        )
        swings += (
            tilt[:, 1:2]
            - np.reshape(key.pitch, (-1, 1))
            + dice.normal(0, 3, 4)
            + dice.wander((frames, 4), restless / 2)
        )
        arms = np.outer(key.shoulders, dice.uniform(0.6, 1.2, 2).repeat(2)) + np.outer(key.elbows, (0, 1, 0, 1))
        body = Puppet(np.zeros((frames, 3)), turn.as_matrix(), stander.bones)
        body = body.posed(LEGS, limbs(swings, np.outer(key.spread, (1, -0.4, 1, -0.4))))
        elbows_out = np.tile([dice.uniform(3, 25), dice.uniform(-20, 12)], 2)
        body = body.posed(ARMS, limbs(arms + dice.normal(0, 7, 4) + dice.wander((frames, 4), 2 * restless), elbows_out))
        return _placed(body.poses(), np.asarray(key.seat), np.asarray(key.planted))


def _placed(poses: np.ndarray, seats: np.ndarray, planted: np.ndarray) -> np.ndarray:
    """Poses about the pelvis, put on the ground or their seat."""
    feet = poses[:, ANKLES, :2].mean(axis=1)
    poses[..., :2] -= (np.diff(feet, axis=0, prepend=feet[:1]) * planted[:, None]).cumsum(axis=0)[:, None]
    on_ground = _CLEARANCE - poses[:, _BEARING, 2].min(axis=1)
    poses[..., 2] += np.maximum(on_ground, seats + _SEAT_TO_PELVIS)[:, None]
    poses[..., 2] = np.maximum(poses[..., 2], _CLEARANCE / 2)
    return poses
