"""The geometry of any set of cameras, from what they were given and what they saw."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from actpose.body.joints import FACE_KEYPOINTS
from actpose.calibration.findings import CameraEstimate, Correction, Estimate, Fault
from actpose.calibration.lone_camera import place_lone_camera, review_lone_camera
from actpose.calibration.matching import triangulate
from actpose.calibration.review import suspects
from actpose.calibration.rig import calibrate_rig, review_rig
from actpose.calibration.tracklets import Tracklets, median, middle
from actpose.calibration.views import View
from actpose.calibration.watching import Watch
from actpose.calibration.world import find_world
from actpose.cameras.camera import Camera
from actpose.cameras.lens import is_centred

_LEAST_SIGHTINGS = 8
_FAINT = 0.6
"""The mean confidence of the limbs."""
_STILL = 0.1
"""Metres from their usual place."""


@dataclass(frozen=True, eq=False)
class Given:
    """What is known of the cameras beforehand."""

    cameras: tuple[Camera, ...]
    has_poses: bool = True
    has_floor: bool = True
    """False where the reader of the calibration had to guess it."""
    guessed_lenses: frozenset[str] = frozenset()
    moving: frozenset[str] = frozenset()
    stature: float = 0.0
    """Metres, of the person who is seen most; 0 if it is not known."""


def estimate(given: Given, watches: Mapping[str, Watch]) -> Estimate:
    """Raises InputError where cameras without poses cannot be placed."""
    cameras = given.cameras
    if not given.has_poses and len(cameras) == 1:
        return place_lone_camera(watches[cameras[0].name], cameras[0], not given.guessed_lenses, given.stature)
    if not given.has_poses:
        return calibrate_rig(cameras, [watches[camera.name] for camera in cameras], given.guessed_lenses, given.stature)

    seeing, fixed = _seeing(given, watches)
    found, shared = Estimate({}), Correction()
    if len(fixed) > 1:
        found = review_rig(fixed, [watches[camera.name] for camera in fixed], given.has_floor)
        shared = found.world
    elif seeing:
        camera = max(seeing, key=lambda camera: watches[camera.name].seconds)
        has_lens, moves = camera.name not in given.guessed_lenses, camera.name in given.moving
        found = review_lone_camera(watches[camera.name], camera, has_lens, moves, given.stature, given.has_floor)
        shared = Correction(found.cameras[camera.name].correction.world)
    estimates = {own.name: found.cameras.get(own.name) or CameraEstimate(own, shared) for own in cameras}
    return replace(found, cameras=estimates, world=shared)


def is_doubtful(given: Given, watches: Mapping[str, Watch]) -> bool:
    """Whether the sightings speak against the given geometry. It is quick, and corrects nothing."""
    fixed = _seeing(given, watches)[1]
    if len(fixed) < 2:
        return bool(estimate(given, watches).faults)
    views = [View.of(watches[camera.name], camera) for camera in fixed]
    doubted, matches = suspects(views)
    return bool(doubted or find_world(triangulate(views, matches), matches.people(views), fixed, ()).faults)


def _seeing(given: Given, watches: Mapping[str, Watch]) -> tuple[list[Camera], list[Camera]]:
    """The cameras that saw enough to be judged, and those of them that are fixed."""
    seen = {camera: Tracklets.of(watches[camera.name]) for camera in given.cameras}
    seeing = [camera for camera, own in seen.items() if len(own.times) >= _LEAST_SIGHTINGS]
    if all(_is_faint_and_still(seen[camera]) for camera in seeing):
        return [], []
    return seeing, [camera for camera in seeing if camera.name not in given.moving]


def _is_faint_and_still(seen: Tracklets) -> bool:
    """As of somebody in bed. Each camera then repeats one misreading, which would pass for a fault of the rig."""
    lanes = [(middle(seen.pixels[lane], "shoulder"), seen.scales[lane]) for lane in seen.lanes]
    steps = [np.linalg.norm(necks - [median(axis) for axis in necks.T], axis=1) / scales for necks, scales in lanes]
    confidence = seen.confidence[:, FACE_KEYPOINTS:].mean(axis=1)
    return bool(np.median(confidence) < _FAINT and not median(np.concatenate(steps)) > _STILL)


def unchecked(given: Given, watches: Mapping[str, Watch]) -> list[Fault]:
    """What `check` tells beyond that."""
    faults, seeing = [], _seeing(given, watches)[0]
    for camera in given.cameras:
        (width, height), centre = camera.lens.size, camera.lens.matrix[:2, 2]
        if not is_centred(camera.lens.matrix, camera.lens.size):
            size = f"{2 * centre[0]:.0f}x{2 * centre[1]:.0f}"
            what = f"has pictures of {width}x{height}, but a lens for an image size of about {size}"
            faults.append(Fault(what, "calibrate it at the size that it records", camera.name, is_corrected=False))
        if camera not in seeing:
            remedy = "walk through its view, with all of the body in it"
            faults.append(Fault("saw nobody, so it could not be checked", remedy, camera.name, is_corrected=False))
    return faults
