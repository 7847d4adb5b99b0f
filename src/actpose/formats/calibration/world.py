"""From a calibration's own unit and axes to ours: metres, z up, the floor at z = 0."""

import logging
from dataclasses import replace

import numpy as np

from actpose.cameras.triangulation import nearest_points
from actpose.errors import InputError
from actpose.formats.calibration.cameras import Calibration
from actpose.formats.space import METRES, Z_UP_FROM, levelling, rigid
from actpose.settings.recording import RecordingSettings

logger = logging.getLogger(__name__)

_ROOM = (1.2, 20.0)
"""Metres between the farthest cameras of a rig for people."""
_LARGEST_HALL = 60.0
_UNIT_NAMES = {"cm": "centimetres", "mm": "millimetres"}
_LOWEST_CAMERA = 0.1
_UPRIGHT = 0.7
"""Least mean cosine between an axis and the pictures' up, for that axis to be taken as up in place of z."""
_AIM_HEIGHT = 0.9
_USUAL_CAMERA_HEIGHT = 1.3


def in_our_world(calibration: Calibration, settings: RecordingSettings) -> Calibration:
    """What neither the settings nor the format tell is guessed from the rig, and each guess is logged."""
    poses = np.array(
        [camera.world_from_camera for camera in calibration.cameras if camera.world_from_camera is not None]
    )
    if not len(poses):
        return calibration
    guesses: dict[str, str] = {}
    unit = settings.unit if settings.unit != "auto" else calibration.unit or _guess_unit(calibration, poses, guesses)
    poses[:, :3, 3] *= METRES[unit]
    up = settings.up if settings.up != "auto" else calibration.up
    ours_from_theirs = rigid(Z_UP_FROM[up], np.zeros(3)) if up else _guess_floor(poses, guesses)
    for guess in guesses.values():
        logger.warning("%s: %s", calibration.path, guess)
    moved = iter(ours_from_theirs @ poses)
    cameras = [
        camera if camera.world_from_camera is None else replace(camera, world_from_camera=next(moved))
        for camera in calibration.cameras
    ]
    return replace(calibration, cameras=cameras, unit="m", up="z", guesses=guesses)


def _guess_unit(calibration: Calibration, poses: np.ndarray, guesses: dict[str, str]) -> str:
    centres = poses[:, :3, 3]
    if len(poses) > 1:
        size = max(float(np.linalg.norm(centres - centre, axis=1).max()) for centre in centres)
    else:  # A room is some three times as wide as a camera is high.
        size = 3 * abs(float(centres[0] @ Z_UP_FROM[max(Z_UP_FROM, key=lambda up: _uprightness(poses, up))][2]))
    if size <= _LARGEST_HALL:
        return "m"
    fitting = [unit for unit in _UNIT_NAMES if _ROOM[0] <= size * METRES[unit] <= _ROOM[1]]
    if len(fitting) != 1:
        raise InputError(
            f"{calibration.path} does not tell its length unit, and a rig that is {size:.4g} units across does not "
            "settle it: add `--set recording.unit=mm`, or cm, m or inch"
        )
    (unit,) = fitting
    guesses["unit"] = (
        f"the units are not metres: lengths are taken as {_UNIT_NAMES[unit]}, which makes the rig "
        f"{size * METRES[unit]:.1f} m across. Confirm it with `--set recording.unit={unit}`"
    )
    return unit


def _uprightness(poses: np.ndarray, up: str) -> float:
    return float(-poses[:, :3, 1].mean(axis=0) @ Z_UP_FROM[up][2])


def _guess_floor(poses: np.ndarray, guesses: dict[str, str]) -> np.ndarray:
    """Cameras stand above the floor, and most are upright."""
    above = [up for up, turn in Z_UP_FROM.items() if (poses[:, :3, 3] @ turn[2] > _LOWEST_CAMERA).all()]
    best = max(above, key=lambda up: _uprightness(poses, up), default=None)
    # One camera on its side looks like an upright one in a world with another up axis; several hardly do.
    clearly_other = best and _uprightness(poses, best) > _UPRIGHT and _uprightness(poses, "z") < 0.3 and len(poses) > 1
    if "z" in above and not clearly_other:
        return np.eye(4)
    if best and _uprightness(poses, best) > _UPRIGHT / 2:
        guesses["up"] = (
            f"the up axis is not z: going by the cameras, it is taken as {best}. "
            f"Confirm it with `--set recording.up={best}`"
        )
        return rigid(Z_UP_FROM[best], np.zeros(3))
    if _uprightness(poses, "z") > _UPRIGHT and np.median(poses[:, 2, 3]) > _LOWEST_CAMERA:
        return np.eye(4)  # Only some cameras are at the floor or under it.
    guesses["floor"] = (
        "no axis has the cameras upright above a floor, so up and the floor are estimated from how they point. "
        "`actpose check --fix FILE` finds both from a person; `--set recording.up=z` keeps the file's world"
    )
    return _levelled(poses)


def _levelled(poses: np.ndarray) -> np.ndarray:
    """Cameras are rarely rolled, so up is across their x axes. Where they converge, they aim at people's hips."""
    sideways, upward = poses[:, :3, 0], -poses[:, :3, 1].mean(axis=0)
    # The small term decides where all x axes are parallel.
    up = np.linalg.eigh(sideways.T @ sideways - 0.02 * len(poses) * np.outer(upward, upward))[1][:, 0]
    turn = levelling(up if up @ upward >= 0 else -up)
    centres, forward = poses[:, :3, 3] @ turn.T, poses[:, :3, 2] @ turn.T
    floor = centres[:, 2].mean() - _USUAL_CAMERA_HEIGHT
    if np.linalg.eigvalsh(forward.T @ forward / len(poses))[-1] < 0.95:
        floor = nearest_points(centres, forward, np.ones(len(poses)))[2] - _AIM_HEIGHT
    return rigid(turn, np.array([0, 0, -floor]))
