"""Is a rig's world the room: metres, z up, the floor at z = 0? The people are the yardstick."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from actpose.body.joints import KEYPOINTS
from actpose.body.vectors import unit
from actpose.calibration.bundle import travel_of
from actpose.calibration.findings import Correction, Fault
from actpose.calibration.ground import ANKLE_HEIGHT, CLEAR_GAIN, Clues, Contacts, Ground, Levels, Z
from actpose.calibration.rooms import room_levels, rooms_of
from actpose.calibration.stances import BODY_SIZES, LEAST_STANDING, Stances
from actpose.calibration.tracklets import PAIRS, USUAL_STATURE, bone_lengths, median, middle
from actpose.calibration.watching import Watch
from actpose.cameras.camera import Camera
from actpose.formats.space import METRES, Z_UP_FROM, rigid

_UNITS = METRES | {"dm": 0.1, "feet": 0.3048, "10 m": 10.0, "100 m": 100.0, "km": 1000.0}
_LEAN, _TRUNK_LEAN = np.radians([4, 15])
_FOOT_ERROR = 0.025
_LEAST_TILT = 3.0
"""Degrees. People are no truer than this."""
_OFF_FLOOR, _ABOVE_IN_PLACE = 0.15, 0.6
"""Metres by which feet may be off the floor. Somebody who stays in one place may be on a treadmill or a step."""
_SEATED_NECK, _STANDING_NECK = 1.05, 1.37
_GETS_ABOUT = 0.5
"""Metres of travel from which somebody whose legs are hidden is taken to stand."""
_ADULT = 1.70
"""Metres: the mean of women and men."""
_STIR, _SMALLEST_PICTURE = 0.08, 0.12
"""Metres from one instant to the next that are no jitter; and the size of a figure, as a share of the usual."""
_EYES = [KEYPOINTS.index("left_eye"), KEYPOINTS.index("right_eye")]
_ANKLE_TO_EYE = 0.89
"""As a share of the stature."""
_FIX = ", or use --fix"


@dataclass(frozen=True, eq=False)
class World:
    correction: Correction
    faults: list[Fault]
    has_feet: bool
    """Whether anybody stood in full view, without which the floor is a guess."""

    def points(self, points: np.ndarray) -> np.ndarray:
        motion = self.correction.world
        return self.correction.scale * points @ motion[:3, :3].T + motion[:3, 3]


def find_world(
    points: np.ndarray,
    people: np.ndarray,
    cameras: Sequence[Camera],
    watches: Sequence[Watch],
    stature: float = 0.0,
    keeps_scale: bool = True,
    keeps_floor: bool = True,
) -> World:
    """From the keypoints (n, 17, 3) of the numbered `people`. What is kept is changed only where clearly wrong."""
    faults: list[Fault] = []
    size = median(bone_lengths(points))
    if not np.isfinite(size):
        return World(Correction(), faults, False)
    bodies = Stances(np.tile(np.eye(4), (len(points), 1, 1)), points / size, people)
    standing, up = _standing(bodies, cameras)
    is_alive = _moves(bodies)
    if keeps_scale:
        scale = _scale(size, faults) if is_alive or not _SMALLEST_PICTURE < size < 1 else 1.0
    else:
        is_measured = bodies.tracklet == np.bincount(bodies.tracklet).argmax() if stature else slice(None)
        scale = (stature or _ADULT) / _stature(bodies[is_measured], up) / size
    clues = _clues(replace(bodies, points=scale * points), standing.points * size * scale, up)

    ground = clues.as_given()
    if not keeps_floor or _is_tilted(clues, clues.best_world(up, 30)):
        for camera, watch in zip(cameras, watches):
            poses = [camera.world_from_camera] * len(watch.edges)
            rooms = rooms_of(watch, camera.lens, True, [up @ camera.rotation] * len(poses))
            clues = clues.with_levels(replace(room_levels(rooms, poses, up), voices=2))
        best = clues.best_world(up, 30)
        ground = best if not keeps_floor else _turned(clues, best, faults) if _is_tilted(clues, best) else ground

    floor = float(np.nan_to_num(ground.floor))
    above = _OFF_FLOOR if len(bodies.walking()) else _ABOVE_IN_PLACE if is_alive else np.inf
    is_level = keeps_floor and ground.degrees < _LEAST_TILT
    if keeps_floor and (
        -_OFF_FLOOR < floor < above if clues.contacts.stand else is_level or abs(floor) < _ABOVE_IN_PLACE
    ):
        floor = 0.0
    elif is_level:
        faults.append(Fault(f"the floor is at a height of {floor:+.2f} m, not 0", "move the world's origin" + _FIX))
    return World(Correction(rigid(ground.turn, -floor * Z), scale=scale), faults, clues.contacts.stand)


def _standing(bodies: Stances, cameras: Sequence[Camera]) -> tuple[Stances, np.ndarray]:
    """Those who stand, and about where up is. Somebody who lies is straight too, but does not walk."""
    if len(walking := bodies.walking()) >= LEAST_STANDING:
        up = unit(np.median(walking.axes, axis=0))
    else:
        up = -np.mean([camera.rotation[:, 1] for camera in cameras], axis=0)
        trunks = bodies.trunks[bodies.trunks @ up > 0.5]
        up = unit(np.median(trunks, axis=0)) if len(trunks) else Z
    return bodies[bodies.is_straight & (bodies.axes @ up > np.cos(np.radians(35)))], up


def _moves(bodies: Stances) -> bool:
    """A figure that never does may be a picture, of any size and at any height."""
    own = bodies.points[bodies.tracklet == np.bincount(bodies.tracklet, minlength=1).argmax()]
    return bool(np.count_nonzero(np.linalg.norm(own[1:] - own[:-1], axis=-1) > _STIR) > 0.03 * own[..., 0].size)


def _stature(bodies: Stances, up: np.ndarray) -> float:
    """By the bones, and by the eyes of those who walk. People are seldom at their full height."""
    walking = bodies.walking().points
    heights = (walking[:, _EYES].mean(axis=1) - middle(walking, "ankle")) @ up / _ANKLE_TO_EYE
    by_bones = USUAL_STATURE * median(bone_lengths(bodies.points))
    return float(by_bones + np.nanpercentile(heights, 75)) / 2 if np.isfinite(heights).any() else by_bones


def _clues(bodies: Stances, standing: np.ndarray, up: np.ndarray) -> Clues:
    """Of `standing` keypoints if there are enough; else of trunks, as round a desk."""
    if stand := len(standing) >= LEAST_STANDING:
        axes, lean = unit(middle(standing, "shoulder") - middle(standing, "ankle")), _LEAN
        points, clearance, error = standing[:, PAIRS["ankle"]], ANKLE_HEIGHT, _FOOT_ERROR
    else:
        axes, lean, error = bodies[bodies.trunks @ up > 0.5].trunks, _TRUNK_LEAN, 0.3
        points, clearance = bodies.points[:, PAIRS["ankle"]], ANKLE_HEIGHT
        if np.isfinite(points).all(axis=2).any(axis=1).mean() < 0.3:
            points = middle(bodies.points, "shoulder")[:, None]
            clearance = _STANDING_NECK if travel_of(bodies.points) > _GETS_ABOUT else _SEATED_NECK
        points = points[np.isfinite(points).all(axis=2).any(axis=1)]
    poses, ones = np.tile(np.eye(4), (max(len(points), len(axes)), 1, 1)), np.ones(len(points))
    contacts = Contacts(poses[: len(points)], points, clearance * ones, np.nan * points[:, 0], error * ones, stand)
    return Clues([Levels.across(poses[: len(axes)], axes, np.full(len(axes), lean), 2)], contacts)


def _is_tilted(clues: Clues, best: Ground) -> bool:
    return clues.as_given().cost - best.cost > CLEAR_GAIN and best.degrees > _LEAST_TILT


def _turned(clues: Clues, best: Ground, faults: list[Fault]) -> Ground:
    """Another axis of the given world, if one is up."""
    for axis, turn in Z_UP_FROM.items():
        if turn[2] @ best.turn[2] > np.cos(np.radians(_LEAST_TILT)):
            faults.append(Fault(f"wrong up axis: people stand along {axis}", f"add `--set recording.up={axis}`{_FIX}"))
            return clues.as_given(turn)
    faults.append(Fault(f"wrong up axis: people stand {best.degrees:.0f} degrees off z", "lay the board flat" + _FIX))
    return best


def _scale(size: float, faults: list[Fault]) -> float:
    if BODY_SIZES[0] < size < BODY_SIZES[1]:
        return 1.0
    name = min(_UNITS, key=lambda name: abs(np.log(size * _UNITS[name])))
    is_known = 0.8 < size * _UNITS[name] < 1.2
    cause = f"lengths seem to be in {name}" if is_known else "the size of the calibration board may have been mistyped"
    what = f"wrong units: people come out {USUAL_STATURE * size:.3g} m tall, so {cause}"
    faults.append(Fault(what, "correct every camera's translation or recording.unit" + _FIX))
    return _UNITS[name] if is_known else 1 / size
