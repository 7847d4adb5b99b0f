"""Is a rig right? A person who walks about is the calibration object."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from actpose.calibration.agreement import UNEXPLAINED, Agreement, find_agreement, has_walked
from actpose.calibration.views import median
from actpose.calibration.watching import HIPS, Watch
from actpose.calibration.world import find_world, is_body_size, size_on_floor
from actpose.cameras.camera import Camera
from actpose.cameras.lens import is_centred
from actpose.formats.calibration import Calibration, write_calibration
from actpose.formats.recording import Recording
from actpose.formats.space import rigid

logger = logging.getLogger(__name__)

_LEAST_SIGHTINGS = 10


@dataclass(frozen=True, eq=False)
class CameraReport:
    given: Camera
    fixed: Camera
    error_px: float = np.nan
    """Median distance between its keypoints and the joints that all cameras see together."""
    fixed_error_px: float = np.nan
    offset: float = np.nan
    """Seconds by which its clock is ahead."""
    fixed_offset: float = 0.0
    faults: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class RigReport:
    cameras: list[CameraReport]
    world_faults: list[str]
    path: np.ndarray
    """(n, 3): where the person's hips were, in the world as it was given."""

    @property
    def faults(self) -> list[str]:
        return self.world_faults + [f"camera {own.given.name} {fault}" for own in self.cameras for fault in own.faults]


def check_rig(recording: Recording, watches: Mapping[str, Watch]) -> RigReport:
    """Fixed cameras are checked against each other. One that moves, or is alone, only against the floor."""
    reports = {camera.name: CameraReport(camera, camera) for camera in recording.cameras}
    seeing = [camera for camera in recording.cameras if sum(map(any, watches[camera.name].lanes)) >= _LEAST_SIGHTINGS]
    fixed = [camera for camera in seeing if camera.name not in recording.moving]
    world_faults, path = list(recording.guesses.values()), np.zeros((0, 3))
    if len(fixed) > 1:
        agreement = find_agreement([watches[camera.name] for camera in fixed], fixed)
        world = find_world(agreement.after.points, level_anyway="floor" in recording.guesses)
        for index, camera in enumerate(fixed):
            report = _report(agreement, fixed, index, world.scale)
            pose = rigid(world.turn @ report.fixed.rotation, world.points(report.fixed.centre))
            reports[camera.name] = replace(report, fixed=replace(report.fixed, world_from_camera=pose))
        if (agreement.after.view_errors() < UNEXPLAINED).sum() > 1:  # Else the person's size and place mean nothing.
            world_faults += world.faults
        if not has_walked(agreement.after):
            logger.warning("The person stays in one place, so only gross faults show. Walk about for a sharper check.")
        path = agreement.after.points[:, HIPS].mean(axis=1)
    for camera in recording.cameras:
        faults = reports[camera.name].faults
        faults += _lens_faults(camera)
        if camera not in seeing:
            faults.append("saw nobody, so it could not be checked: walk through its view, with all of the body in it")
        elif (len(fixed) < 2 or camera not in fixed) and not is_body_size(size := size_on_floor(watches[camera.name])):
            faults.append(
                f"makes a person on its floor {1.72 * size:.3g} m tall: correct its height, its tilt, the units or the "
                "up axis"
            )
    return RigReport(list(reports.values()), world_faults, path[np.isfinite(path).all(axis=1)])


def write_fix(path: Path, report: RigReport, given: Calibration | None) -> None:
    """Offsets and the frame rate that the `given` calibration has are carried over."""
    offsets = {own.given.name: own.fixed_offset for own in report.cameras}
    if given:
        offsets = {name: offsets[name] + own.time_offset for name, own in given.match(list(offsets)).items()}
    write_calibration(path, [own.fixed for own in report.cameras], offsets, given.fps if given else None)


def _lens_faults(camera: Camera) -> list[str]:
    (width, height), centre = camera.lens.size, camera.lens.matrix[:2, 2]
    if is_centred(camera.lens.matrix, camera.lens.size):
        return []
    return [
        f"has pictures of {width}x{height}, but a lens for an image size of about {2 * centre[0]:.0f}x"
        f"{2 * centre[1]:.0f}: calibrate it at the size that it records"
    ]


def _report(agreement: Agreement, cameras: list[Camera], index: int, metres: float) -> CameraReport:
    view, source = agreement.views[index], cameras[agreement.sources[index]]
    either = f" (or else {cameras[0].name}: two cameras cannot tell)" if len(cameras) == 2 else ""
    faults = []
    if source is not cameras[index]:
        faults.append(f"has the pictures of {source.name}: the streams are swapped. Rename them, or use --fix")
    if index in agreement.moved:
        degrees = np.degrees(np.linalg.norm(cv2.Rodrigues(view.camera.rotation @ source.rotation.T)[0]))
        centimetres = 100 * metres * np.linalg.norm(view.camera.centre - source.centre)
        faults.append(
            f"has moved by {degrees:.1f} degrees and {centimetres:.0f} cm{either}: calibrate again, or use --fix"
        )
    if index in agreement.timed:
        faults.append(
            f"has a clock offset of {view.offset:+.3f} s{either}: add `--set cameras.offsets={view.camera.name}="
            f"{view.offset:.3f}`, or use --fix"
        )
    if not agreement.after.view_errors()[index] < UNEXPLAINED:
        faults.append(
            "disagrees with the others, and no move, swap or clock offset explains it: check its lens, that it is not "
            "mirrored, and that it filmed the same scene"
        )
    before, after = (median(fit.errors()[index] / fit.distances[index]) for fit in (agreement.before, agreement.after))
    offset = round(view.offset, 3) if index in agreement.timed else 0.0
    focal = view.camera.lens.focal
    return CameraReport(
        cameras[index], view.camera, focal * before, focal * after, agreement.offsets[index], offset, faults
    )
