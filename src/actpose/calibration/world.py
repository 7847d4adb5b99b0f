"""Is the calibration's world the room: metres, z up, the floor at z = 0? The person is the yardstick."""

from dataclasses import dataclass

import numpy as np

from actpose.calibration.views import View, bone_lengths, median
from actpose.calibration.watching import Watch
from actpose.formats.space import METRES, Z_UP_FROM, levelling

_BODY_SIZES = (0.6, 1.3)
"""From a child to a very tall adult, as shares of the usual."""
_UNITS = METRES | {"dm": 0.1, "feet": 0.3048, "10 m": 10.0, "100 m": 100.0, "km": 1000.0}
_MOST_TILT = np.radians(12)
_ANKLE_HEIGHT = 0.09
_MOST_FLOOR_ERROR = 0.15
_LEAST_POSES = 8


@dataclass(frozen=True, eq=False)
class World:
    """The room is `turn @ (scale * point) - (0, 0, floor)`."""

    faults: list[str]
    scale: float
    turn: np.ndarray
    floor: float

    def points(self, points: np.ndarray) -> np.ndarray:
        return self.scale * points @ self.turn.T - (0, 0, self.floor)


def find_world(points: np.ndarray, level_anyway: bool) -> World:
    """From a person's limb joints (times, 12, 3). Only what is clearly wrong is changed, unless `level_anyway`."""
    faults: list[str] = []
    scale = _scale(median(bone_lengths(points)), faults)
    shoulders, _, _, hips, _, ankles = (scale * points).reshape(len(points), 6, 2, 3).swapaxes(0, 1)
    body, trunk = (shoulders - ankles).mean(axis=1), (shoulders - hips).mean(axis=1)
    straight = np.linalg.norm(body, axis=1) > 2.4 * np.linalg.norm(trunk, axis=1)
    if straight.sum() < _LEAST_POSES:
        return World(faults, scale, np.eye(3), 0.0)
    up = np.median(body[straight], axis=0)
    turn = _turn(up / np.linalg.norm(up), ankles[straight], faults, level_anyway)
    floor = float(np.percentile((ankles[straight] @ turn[2]).min(axis=1), 35)) - _ANKLE_HEIGHT
    if abs(floor) > _MOST_FLOOR_ERROR:
        faults.append(f"the floor is at a height of {floor:+.2f} m, not 0: move the world's origin, or use --fix")
    return World(faults, scale, turn, floor if level_anyway or abs(floor) > _MOST_FLOOR_ERROR else 0.0)


def _scale(size: float, faults: list[str]) -> float:
    if is_body_size(size):
        return 1.0
    unit = min(_UNITS, key=lambda unit: abs(np.log(size * _UNITS[unit])))
    known = 0.8 < size * _UNITS[unit] < 1.2
    cause = f"lengths seem to be in {unit}" if known else "the size of the calibration board may have been mistyped"
    faults.append(
        f"wrong units: the person comes out {1.72 * size:.3g} m tall, so {cause}: correct every camera's translation "
        "or recording.unit, or use --fix"
    )
    return _UNITS[unit] if known else 1 / size


def _turn(up: np.ndarray, ankles: np.ndarray, faults: list[str], level_anyway: bool) -> np.ndarray:
    axis = max(Z_UP_FROM, key=lambda axis: up @ Z_UP_FROM[axis][2])
    if np.arccos(min(up @ Z_UP_FROM[axis][2], 1.0)) > _MOST_TILT:
        tilt = np.degrees(np.arccos(up[2]))
        faults.append(f"wrong up axis: the person leans {tilt:.0f} degrees from z: lay the board flat, or use --fix")
    elif not level_anyway:
        if axis != "z":
            faults.append(
                f"wrong up axis: the person stands along {axis}: add `--set recording.up={axis}`, or use --fix"
            )
        return Z_UP_FROM[axis]
    # People lean as they walk. The plane of their feet tells better, as far as they have walked about.
    turn = levelling(up)
    feet = ankles @ turn.T
    feet = feet[np.arange(len(feet)), feet[..., 2].argmin(axis=1)]
    feet -= feet.mean(axis=0)
    slope = np.linalg.solve(feet[:, :2].T @ feet[:, :2] + 0.1 * len(feet) * np.eye(2), feet[:, :2].T @ feet[:, 2])
    return levelling(np.array([*-slope, 1.0])) @ turn


def size_on_floor(watch: Watch) -> float:
    """For a camera on its own: the size, as a share of the usual, of a person who stands on its floor."""
    view = View.of(watch, watch.cameras[0])
    heights = np.array([camera.centre[2] for camera in watch.cameras]) - _ANKLE_HEIGHT
    descents = np.einsum("trki,ti->trk", view.rays[:, :, -2:], [-camera.rotation[2] for camera in watch.cameras])
    return median(heights[:, None] / np.maximum(descents.max(axis=-1), 1e-3) / view.distances)


def is_body_size(size: float) -> bool:
    """An unknown size, NaN, is no fault."""
    return not (size < _BODY_SIZES[0] or size > _BODY_SIZES[1])
