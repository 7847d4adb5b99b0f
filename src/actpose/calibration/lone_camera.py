"""A camera with no other to compare it with: its tilt and height, from the people, the room's edges and depth."""

from dataclasses import dataclass, replace

import numpy as np

from actpose.body.vectors import unit
from actpose.calibration.findings import CameraEstimate, Correction, Doubt, Estimate, Fault
from actpose.calibration.ground import CLEAR_GAIN, Clues, Ground, Levels, Z
from actpose.calibration.lines import lens_from, tilted
from actpose.calibration.rooms import depth_floor, room_levels, rooms_of
from actpose.calibration.stances import BODY_SIZES, PICTURE_UP, Stances
from actpose.calibration.tracklets import USUAL_STATURE, Tracklets, median
from actpose.calibration.watching import Watch
from actpose.cameras.camera import Camera
from actpose.cameras.lens import Lens
from actpose.formats.space import BODY_FROM_OPTICAL, levelling, rigid

USUAL_HEIGHT = 1.3
"""Metres, of a camera whose people tell nothing."""

_USUAL_PITCH, _PITCH_SPREAD, _ROLL_SPREAD = np.radians([10, 15, 4])
_LEVEL_HEIGHT = 1.15
_LOWEST_CAMERA = 0.05
_KNOWN_SIZES = (0.9, 1.1)
"""What is believed of somebody whose height was given, as shares of it."""
_HIGHEST_BED = 1.3
_LEAST_TILT, _MOST_TILT = 1.5, 15.0
"""Degrees. Less is not worth a correction; with more, the world is simply another."""
_SAME_FLOOR, _DEPTH_ERROR = 0.3, 0.05
"""Metres within which a plane of the depth image is the floor that the feet show, and agrees with a given one."""
_AS_BODY = rigid(BODY_FROM_OPTICAL, np.zeros(3))
_SIZE_DOUBT = 0.06
_GIVE_WORLD = "mend the camera's pose or the world's up and floor, or use --fix"


@dataclass(frozen=True, eq=False)
class _Fit:
    """The ground for one reading of the camera's poses."""

    clues: Clues
    ground: Ground
    lens: Lens
    depth_drops: np.ndarray
    depth_poses: np.ndarray

    @property
    def depth_floor(self) -> float:
        return median(self.depth_poses[:, :3, 3] @ self.ground.turn[2] - self.depth_drops)


def camera_pose(pitch: float = 0.0, height: float = USUAL_HEIGHT) -> np.ndarray:
    """World from camera, for one above the origin that looks along +x, and down by `pitch`."""
    return rigid(facing_x(tilted(PICTURE_UP, np.array(pitch), np.array(0.0)), np.eye(3)), height * Z)


def place_lone_camera(watch: Watch, camera: Camera, has_lens: bool, stature: float = 0.0) -> Estimate:
    """For a camera whose pose is the identity, or tells only how it has turned since."""
    seen = Tracklets.of(watch)
    stances = Stances.of(watch, seen, camera.lens)
    side = stances.picture_up()
    fit = _from_nothing(watch, seen, camera, has_lens, side)
    height, source = _height(fit, 0.0, stature)
    if source == "habit":  # Whoever aims a camera down has hung it high.
        height = float(np.clip(_LEVEL_HEIGHT - 2.5 * fit.ground.turn[2] @ camera.rotation[:, 2], 1.0, 3.0))
    world = rigid(facing_x(fit.ground.turn[2], camera.rotation), height * Z)
    doubt = Doubt(fit.clues.doubt(fit.ground), _DEPTH_ERROR / 2 if source == "depth" else 2 * _SIZE_DOUBT * height)
    own = CameraEstimate(camera, Correction(world, lens=fit.lens), doubt)
    turned = "" if side @ PICTURE_UP > 0 else " upside down," if side @ PICTURE_UP < 0 else " on its side,"
    summary = (
        f"{describe(own.corrected, source, turned)} (to {100 * doubt.metres:.0f} cm and {doubt.degrees:.1f} degrees)"
    )
    shortfall = "" if source != "habit" else "nobody was seen whole: walk through the camera's view, feet and all"
    return Estimate({camera.name: own}, summary=summary, shortfall=shortfall)


def describe(camera: Camera, source: str = "the people", turned: str = "") -> str:
    pitch = np.degrees(np.arcsin(-camera.rotation[2, 2]))
    opening = "" if source == "depth" else "there is no calibration, so the scale is approximate. "
    return (
        f"{opening}{'Going' if opening else 'going'} by {source}, the camera is{turned} {camera.centre[2]:.2f} m above "
        f"the floor and looks {abs(pitch):.1f} degrees {'down' if pitch >= 0 else 'up'}"
    )


def review_lone_camera(
    watch: Watch, camera: Camera, has_lens: bool, moves: bool, stature: float = 0.0, has_floor: bool = True
) -> Estimate:
    """For a camera whose poses are given. They stay as they are unless the clues clearly say otherwise."""
    seen = Tracklets.of(watch)
    stances = Stances.of(watch, seen, camera.lens)
    faults: list[Fault] = []
    body = np.eye(4)
    if not _stands_upright(stances) and _has_body_frame(watch, seen, has_lens, moves, has_floor):
        watch, body = _mounted(watch, _AS_BODY), _AS_BODY
        stances = Stances.of(watch, seen, camera.lens)
        faults.append(Fault.body_frame(camera.name))

    is_level = has_floor and _stands_upright(stances)
    if is_level:
        fit = _refined(watch, seen, camera.lens, has_lens, moves)
    else:
        fit = _from_nothing(watch, seen, watch.cameras[0], has_lens, stances.picture_up())
        is_level = has_floor and fit.ground.degrees < _MOST_TILT
    if has_floor and not is_level:
        faults.append(Fault(f"wrong up axis: people stand {fit.ground.degrees:.0f} degrees off z", _GIVE_WORLD))
    elif has_floor and fit.ground.degrees > _LEAST_TILT:
        faults.append(
            Fault(f"is tilted by {fit.ground.degrees:.1f} degrees against its pose", _GIVE_WORLD, camera.name)
        )

    # A slight turn is about the camera, whose height above the floor is the better known.
    centre = np.mean([own.centre for own in watch.cameras or [camera]], axis=0)
    level = float(fit.ground.turn[2] @ centre)
    height, source = _height(fit, level, stature, centre[2] if is_level else np.nan)
    if is_level and _bears_out(centre[2], height, source, stances, stature):
        height = centre[2]
    elif is_level:
        faults.append(Fault(f"the floor is at a height of {centre[2] - height:+.2f} m, not 0", _GIVE_WORLD))
    shift = centre * (1, 1, 0) + height * Z - fit.ground.turn @ centre
    correction = Correction(rigid(fit.ground.turn, shift), body @ rigid(fit.ground.mount, np.zeros(3)))
    doubt = Doubt(fit.clues.doubt(fit.ground))
    return Estimate(
        {camera.name: CameraEstimate(camera, correction if faults or not has_floor else Correction(), doubt)}, faults
    )


def _from_nothing(watch: Watch, seen: Tracklets, first: Camera, has_lens: bool, side: np.ndarray) -> _Fit:
    usual = tilted(side, np.array(_USUAL_PITCH), np.array(0.0))
    across = unit(np.cross(usual, Z))
    directions, spreads = np.array([across, np.cross(usual, across)]), np.array([_ROLL_SPREAD, _PITCH_SPREAD])
    habit = Levels(np.array(2 * [first.world_from_camera]), directions, spreads, 2)
    up, lens = first.rotation @ usual, first.lens
    people = Stances.of(watch, seen, lens).clues(up).with_levels(habit)
    up = people.best_world(up, 45).turn[2]
    fit = _with_room(watch, seen, lens, has_lens, up)
    clues = fit.clues.with_levels(habit)
    return replace(fit, clues=clues, ground=clues.best_world(up, 35))


def _with_room(watch: Watch, seen: Tracklets, lens: Lens, has_lens: bool, up: np.ndarray) -> _Fit:
    poses = [camera.world_from_camera for camera, _ in watch.edges]
    rooms = rooms_of(watch, lens, has_lens, [up @ pose[:3, :3] for pose in poses])
    lens = lens_from(list(rooms.values()))[0] if rooms and not has_lens else lens
    planes, drops = depth_floor(watch, [camera.world_from_camera for camera, _ in watch.planes], up)
    clues = Stances.of(watch, seen, lens).clues(up).with_levels(planes, room_levels(rooms, poses, up))
    return _Fit(clues, clues.as_given(), lens, drops, planes.poses[::2])


def _refined(watch: Watch, seen: Tracklets, lens: Lens, has_lens: bool, moves: bool) -> _Fit:
    """The given ground, or a clearly better one. The people alone must not speak against that."""
    fit = _with_room(watch, seen, lens, has_lens, Z)
    others = [fit.clues.best_world(Z, _MOST_TILT), *([fit.clues.best_mount(_MOST_TILT)] if moves else [])]
    best = min(others, key=lambda ground: ground.cost)
    people = Clues(fit.clues.levels[:-2], fit.clues.contacts)
    objection = people.as_given(best.turn, best.mount).cost - people.as_given().cost
    is_clear = fit.ground.cost - best.cost > CLEAR_GAIN and objection < CLEAR_GAIN / 4 and best.degrees > _LEAST_TILT
    return replace(fit, ground=best) if is_clear else fit


def _height(fit: _Fit, level: float, stature: float, given: float = np.nan) -> tuple[float, str]:
    """Of a camera that is at `level` in the turned world, above the floor; and what tells it."""
    by_people = (level - fit.ground.floor) * (stature / USUAL_STATURE or 1.0)
    by_depth = level - fit.depth_floor
    # A table is level too, but people are not below the floor.
    if by_depth > np.nan_to_num(np.fmin(by_people, given), nan=USUAL_HEIGHT) - _SAME_FLOOR:
        return by_depth, "depth"
    return (max(by_people, _LOWEST_CAMERA), "the people") if np.isfinite(by_people) else (USUAL_HEIGHT, "habit")


def _bears_out(given: float, found: float, source: str, stances: Stances, stature: float) -> bool:
    """Whether a camera's `given` height is right. Without depth, a small person looks like a high floor."""
    if source == "depth":
        return abs(given - found) < _DEPTH_ERROR
    if source == "habit" or not len(stances.walking()):
        # A figure that goes nowhere may be on a bed, a step or a poster.
        return source == "habit" or given > _LOWEST_CAMERA
    least, most = _KNOWN_SIZES if stature else BODY_SIZES
    return least * found - _DEPTH_ERROR < given < most * found + _DEPTH_ERROR


def _stands_upright(stances: Stances) -> bool:
    """False only for people who clearly do not: those who walk, or else whoever is upright in the picture and aloft."""
    if len(walking := stances.walking()):
        return median(walking.in_world(walking.axes)[:, 2]) > np.cos(np.radians(25))
    trunks = stances[stances.trunks @ PICTURE_UP > 0.7]
    return not (median(trunks.in_world(trunks.trunks)[:, 2]) < 0.7 and not _is_grounded(stances))


def _is_grounded(stances: Stances) -> bool:
    """Whether bodies of some likely size would be on the floor or on furniture."""
    drops = -np.fmin.reduce((stances.points * stances.ups(Z)[:, None]).sum(axis=-1), axis=-1)
    heights = stances.poses[:, 2, 3]
    return not (median(heights - drops) > _HIGHEST_BED or median(heights - BODY_SIZES[0] * drops) < -_SAME_FLOOR)


def _has_body_frame(watch: Watch, seen: Tracklets, has_lens: bool, moves: bool, has_floor: bool) -> bool:
    """Rather than an optical frame in a world with another up. Only a camera's motion tells the two apart for sure."""
    other = _mounted(watch, _AS_BODY)
    stances = Stances.of(other, seen, watch.cameras[0].lens)
    is_likely = has_floor and _stands_upright(stances)
    if not moves:
        return is_likely and _is_grounded(stances)
    costs = [_from_nothing(own, seen, own.cameras[0], has_lens, PICTURE_UP).ground.cost for own in (other, watch)]
    return costs[0] < costs[1] + (1 if is_likely else -1) * CLEAR_GAIN / 2


def _mounted(watch: Watch, mount: np.ndarray) -> Watch:
    applied = Correction(mount=mount).applied
    edges, planes = ([(applied(camera), own) for camera, own in rows] for rows in (watch.edges, watch.planes))
    return replace(watch, cameras=list(map(applied, watch.cameras)), edges=edges, planes=planes)


def facing_x(up: np.ndarray, rotation: np.ndarray) -> np.ndarray:
    """The turn of the world that makes `up` z, and lets a camera of this `rotation` look along x."""
    turn = levelling(up)
    x, y, _ = turn @ rotation[:, 2]
    heading = np.arctan2(y, x)
    return np.array([[np.cos(heading), np.sin(heading), 0], [-np.sin(heading), np.cos(heading), 0], Z]) @ turn
