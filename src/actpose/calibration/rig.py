"""Two or more fixed cameras: calibrated from nothing, or compared with the calibration that they have."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from actpose.calibration.bundle import mask, normals, prior_precision, travel_of
from actpose.calibration.findings import CameraEstimate, Correction, Doubt, Estimate, Fault
from actpose.calibration.lines import FOCAL_SPREAD, lens_from, tilted
from actpose.calibration.matching import AGREES, LOOSELY, Matches, instants, match, reprojection_errors, triangulate
from actpose.calibration.placing import all_free, placed, settled, support
from actpose.calibration.review import Review, is_overlooked, review, unmatched
from actpose.calibration.rooms import rooms_of
from actpose.calibration.stances import Stances
from actpose.calibration.tracklets import Tracklets, median, middle
from actpose.calibration.views import CLOCK, SHIFT, TURN, View
from actpose.calibration.watching import Watch
from actpose.calibration.world import World, find_world
from actpose.cameras.camera import Camera
from actpose.errors import InputError
from actpose.formats.names import listed
from actpose.formats.space import rigid

WHAT_TO_RECORD = "record 10 to 20 seconds of one person who walks all over the room, whole in every view"

_OR_GIVE = ", give --calibration, or choose cameras with --cameras. Videos of separate scenes are named one by one"
_UNRELATED = "which shows no motion that the others show"
_LEAST_SIGHTINGS = 8
_ENOUGH_SECONDS, _ENOUGH_TRAVEL = 4.0, 0.3
_TOO_UNSURE = Doubt(degrees=6.0, seconds=0.05)


def view_of(watch: Watch, camera: Camera, has_lens: bool) -> View | None:
    """None if it saw too little. A lens that was not given starts as the room's edges show it."""
    view = View.of(watch, camera, 0.0 if has_lens else FOCAL_SPREAD)
    if len(view.seen.times) < _LEAST_SIGHTINGS:
        return None
    if not has_lens:
        side = Stances.of(watch, Tracklets.of(watch), camera.lens).picture_up()
        up = tilted(side, np.radians(np.array(15.0)), np.array(0.0))
        if rooms := rooms_of(watch, camera.lens, False, [up] * len(watch.edges)):
            lens, doubt = lens_from(list(rooms.values()))
            return View.of(watch, replace(camera, lens=lens), doubt)
    return view


def calibrate_rig(
    cameras: Sequence[Camera], watches: Sequence[Watch], guessed_lenses: Collection[str], stature: float = 0.0
) -> Estimate:
    """Raises InputError unless every camera can be placed."""
    candidates = [view_of(watch, camera, camera.name not in guessed_lenses) for watch, camera in zip(watches, cameras)]
    if blind := [camera.name for camera, view in zip(cameras, candidates) if view is None]:
        raise InputError(f"{_cannot(blind)}, which saw nobody for long enough: {WHAT_TO_RECORD}{_OR_GIVE}")
    joined = placed([view for view in candidates if view])
    if lost := [camera.name for index, camera in enumerate(cameras) if index not in joined]:
        raise InputError(f"{_cannot(lost)}, {_UNRELATED}: {WHAT_TO_RECORD}{_OR_GIVE}")
    views = [replace(view, offset=view.offset - joined[0].offset) for view in joined.values()]
    views, matches = settled(views, all_free(views))
    points = triangulate(views, matches)
    found = [view.camera for view in views]
    world = find_world(points, matches.people(views), found, watches, stature, keeps_scale=False, keeps_floor=False)
    world = _centred(world, points, found[0])

    doubts = _doubts(views, matches, all_free(views), world.correction.scale)
    agreements = support(views)[1]
    for camera, doubt, agreement in zip(cameras, doubts, agreements):
        if agreement < AGREES:
            raise InputError(f"{_cannot([camera.name])}, {_UNRELATED}: {WHAT_TO_RECORD}{_OR_GIVE}")
        if doubt.degrees > _TOO_UNSURE.degrees or doubt.seconds > _TOO_UNSURE.seconds:
            raise InputError(f"{_cannot([camera.name])}, since they move too little: {WHAT_TO_RECORD}{_OR_GIVE}")
    errors = _errors_px(views, matches)
    estimates = {
        camera.name: CameraEstimate(
            camera,
            Correction.between(camera, world.correction.applied(view.camera), round(view.offset, 4)),
            doubt,
            corrected_error_px=error,
            offset=view.offset,
        )
        for camera, view, doubt, error in zip(cameras, views, doubts, errors)
    }
    degrees, metres, seconds = np.nanmax([(own.degrees, own.metres, own.seconds) for own in doubts], axis=0)
    scale = f"a height of {stature:g} m" if stature else "an adult of 1.70 m"
    summary = (
        f"the cameras were calibrated from the people, to about {degrees:.1f} degrees, {100 * metres:.0f} cm and "
        f"{1000 * seconds:.0f} ms. The scale is that of {scale}"
    )
    return Estimate(estimates, [], Correction(), summary, _shortfall(watches, points, world), _path(points, world))


def review_rig(cameras: Sequence[Camera], watches: Sequence[Watch], keeps_floor: bool = True) -> Estimate:
    """Cameras that are right stay exactly as they are."""
    given = [View.of(watch, camera) for watch, camera in zip(watches, cameras)]
    found = review(given, watches)
    views, matches = found.views, found.matches
    points = triangulate(views, matches)
    times = instants(views, 80)
    strangers = unmatched(views, match(views, times, LOOSELY), times)
    world = World(Correction(), [], True)
    if len(views) - len(strangers) > 1:  # Else people's size and place mean nothing.
        world = find_world(
            points, matches.people(views), [own.camera for own in views], watches, keeps_floor=keeps_floor
        )

    faults = world.faults + [fault for index in range(len(views)) for fault in _faults(found, cameras, index, world)]
    faults += [Fault(*_STRANGER, cameras[index].name, False) for index in strangers if is_overlooked(views, index)]
    before = match(given, times, 1.0) if found.timed else matches
    errors = zip(_errors_px(given, before), _errors_px(views, matches))
    doubts = _doubts(views, matches, mask(len(views), list(found.moved), list(found.timed)), world.correction.scale)
    estimates = {}
    for camera, view, doubt, (error, corrected) in zip(cameras, views, doubts, errors):
        correction = replace(world.correction, offset=round(view.offset, 3))
        if view.camera is not camera:
            correction = Correction.between(camera, world.correction.applied(view.camera), correction.offset)
        estimates[camera.name] = CameraEstimate(camera, correction, doubt, error, corrected, view.offset)
    shortfall = "" if travel_of(points) > _ENOUGH_TRAVEL else "people stay in one place, so only gross faults show"
    return Estimate(estimates, faults, world.correction, shortfall=shortfall, path=_path(points, world))


_STRANGER = (
    "disagrees with the others, and no move, swap or clock offset explains it",
    "check its lens, that it is not mirrored, and that it filmed the same scene",
)


def _cannot(names: list[str]) -> str:
    return f"there is no calibration, and the people do not tell the place of camera {listed(names)}"


def _faults(found: Review, cameras: Sequence[Camera], index: int, world: World) -> list[Fault]:
    view, source, name = found.views[index], cameras[found.sources[index]], cameras[index].name
    either = f" (or else {cameras[0].name}: two cameras cannot tell)" if len(cameras) == 2 else ""
    faults = []
    if found.is_body_frame:
        faults.append(Fault.body_frame(name))
    if source is not cameras[index]:
        what = f"has the pictures of {source.name}: the streams are swapped"
        faults.append(Fault(what, "rename them, or use --fix", name))
    if index in found.moved:
        degrees = np.degrees(Rotation.from_matrix(view.camera.rotation @ source.rotation.T).magnitude())
        centimetres = 100 * world.correction.scale * np.linalg.norm(view.camera.centre - source.centre)
        what = f"has moved by {degrees:.1f} degrees and {centimetres:.0f} cm{either}"
        faults.append(Fault(what, "calibrate again, or use --fix", name))
    if index in found.timed:
        remedy = f"add `--set cameras.offsets={name}={view.offset:.3f}`, or use --fix"
        faults.append(Fault(f"has a clock offset of {view.offset:+.3f} s{either}", remedy, name))
    return faults


def _centred(world: World, points: np.ndarray, first: Camera) -> World:
    """With the origin where people were, and the first camera on the negative x axis."""
    centre = np.median(_path(points, world), axis=0) * (1, 1, 0)
    x, y, _ = centre - world.correction.applied(first).centre
    turn = Rotation.from_euler("z", -np.arctan2(y, x)).as_matrix()
    motion = rigid(turn, -turn @ centre) @ world.correction.world
    return replace(world, correction=replace(world.correction, world=motion))


def _path(points: np.ndarray, world: World) -> np.ndarray:
    necks = world.points(middle(points, "shoulder"))
    return necks[np.isfinite(necks[:, 0])]


def _errors_px(views: Sequence[View], matches: Matches) -> list[float]:
    errors = reprojection_errors(views, matches, triangulate(views, matches)) * matches.scales(views)
    return [median(own) for own in errors]


def _doubts(views: Sequence[View], matches: Matches, free: np.ndarray, metres: float) -> list[Doubt]:
    """Of each camera against those that were held."""
    if not free.any() or not len(matches.times):
        return [Doubt()] * len(views)
    at = normals(views, matches)
    variances = np.full(free.shape, np.nan)
    variances[free] = np.diag(at.covariance(free, prior_precision(views, free, at.spreads)))
    variances *= at.spreads**2
    return [
        Doubt(np.degrees(own[TURN].sum() ** 0.5), metres * own[SHIFT].sum() ** 0.5, own[CLOCK].item() ** 0.5)
        for own in variances
    ]


def _shortfall(watches: Sequence[Watch], points: np.ndarray, world: World) -> str:
    if (seconds := min(watch.seconds for watch in watches)) < _ENOUGH_SECONDS:
        return f"{seconds:.1f} s with somebody in view is too little to be sure of the calibration: {WHAT_TO_RECORD}"
    if travel_of(points) < _ENOUGH_TRAVEL:
        return f"people who stay in one place are too little to be sure of the calibration: {WHAT_TO_RECORD}"
    return "" if world.has_feet else f"nobody stood with their feet in view, so the floor is a guess: {WHAT_TO_RECORD}"
