"""The geometry of live cameras, which settles as they see people. Solving is done on a thread of its own."""

import logging
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from actpose.calibration.estimate import Given, estimate, is_doubtful
from actpose.calibration.findings import CameraEstimate, Correction, Estimate
from actpose.calibration.ground import Z
from actpose.calibration.lone_camera import camera_pose, facing_x
from actpose.calibration.recordings import retimed_frame
from actpose.calibration.rig import WHAT_TO_RECORD
from actpose.calibration.turning import Turning
from actpose.calibration.watching import Watch, Watcher, Witness
from actpose.cameras.camera import Camera
from actpose.cameras.synchronizer import jumped
from actpose.errors import InputError
from actpose.files import staged
from actpose.formats.calibration import write_calibration
from actpose.formats.depth import with_camera
from actpose.formats.space import rigid
from actpose.records import Frame, FrameSet, Observations
from actpose.settings import Settings

logger = logging.getLogger(__name__)

_FIRST_ROUND, _ROUND = 1.25, 10.0
"""Seconds of people by which the geometry is judged. They double, so that a gross fault does not last."""
_LEAST_CLOSE_ROUND = 4.0
_LONE_DUES, _RIG_DUES = (0, 0.5, 1, 2, 4, 8, 16, 32), (10, 20, 40, 80)
"""Seconds of people after which cameras without poses are placed, and placed again."""
_SURE_DEGREES = 0.5
"""The doubt with which a rig need not be refined any more."""
_LONGEST_REST = 600.0
"""Seconds for which a doubt is let rest, at most, after looking into it has changed nothing."""


class LiveGeometry:
    def __init__(self, names: Sequence[str], settings: Settings) -> None:
        self.offsets = dict.fromkeys(names, 0.0)
        """Seconds by which each camera's stamps were found to be ahead. The caller takes them off."""
        self.revision = 0
        """Rises with every change of the estimate."""
        self.world = np.eye(4)
        """Ours, with z up and the floor at 0, from the one in which the poses are given."""
        self.notes: list[str] = []
        self._names, self._settings = list(names), settings
        self._guessed_lenses: set[str] = set()
        self._unplaced: set[str] = set()
        self._worker = ThreadPoolExecutor(1, "geometry")
        self._start_again()

    def _start_again(self) -> None:
        self._given: dict[str, Camera] = {}
        self._moving: set[str] = set()
        self._estimates: dict[str, CameraEstimate] = {}
        self._verdicts: dict[str, tuple[bool, str]] = {}
        self._turning = Turning()
        self._frames = FrameSet(0.0, ())
        self._stamp = self._rests_until = -np.inf
        self._rest, self._round = _ROUND, _FIRST_ROUND
        self._is_calibrating = bool(self._unplaced)
        self.world = np.eye(4)
        self.revision += 1
        self._begin_round(closely=self._is_calibrating)

    def _begin_round(self, closely: bool) -> None:
        """A close round follows people in each camera alone. The others only listen to the tracker."""
        self._job: Future | None = None
        self._witness = Witness(self._names, self._moving)
        uses_network = self._settings.cues.kind == "keypoints"
        self._watcher = Watcher(self._names, self._settings, self._moving) if closely and uses_network else None
        dues = _RIG_DUES if len(self._names) > 1 else _LONE_DUES
        self._dues: list[float] = list(dues) if self._is_calibrating else [max(self._round, _LEAST_CLOSE_ROUND)]

    def declare(self, name: str, has_lens: bool = True, has_pose: bool = True) -> None:
        """Whether a camera's frames come with a true lens and pose, or with a usual lens and the identity."""
        if (has_lens, has_pose) != (name not in self._guessed_lenses, name not in self._unplaced):
            (self._guessed_lenses.discard if has_lens else self._guessed_lenses.add)(name)
            (self._unplaced.discard if has_pose else self._unplaced.add)(name)
            self._start_again()

    def corrected(self, frames: FrameSet) -> FrameSet:
        """With the cameras as they are estimated, and without those that have no place yet."""
        if jumped(self._stamp, frames.stamp):
            self._begin_round(closely=self._watcher is not None)
        self._stamp = frames.stamp
        self._collect()
        own = [self._as_given(frame) for frame in frames.frames]
        placed = [with_camera(frame, self.corrected_camera(frame.camera)) for frame in own if self._is_placed(frame)]
        if self._watcher and not self._job:
            # A calibration that is refined goes on with the clocks with which it began.
            as_stamped = (retimed_frame(frame, -self.offsets[frame.camera.name]) for frame in own)
            for frame in as_stamped if self._is_calibrating else placed:
                self._watcher.add(frame)
        self._frames = FrameSet(frames.stamp, tuple(placed))
        return self._frames

    def corrected_camera(self, camera: Camera) -> Camera:
        if camera.name not in self._estimates and camera.name in self._unplaced:
            self._estimates[camera.name] = CameraEstimate(camera, Correction(camera_pose()))
        own = self._estimates.get(camera.name)
        return own.correction.applied(camera) if own else camera

    def observe(self, observations: Observations) -> None:
        """What stage 1 made of the last `corrected` frames."""
        if self._job or len(self._given) < len(self._names) * bool(self._unplaced):
            return
        if self._watcher:
            self._solve_when_due(self._watcher.watches)
        elif self._settings.cameras.correct and self._stamp >= self._rests_until:
            self._witness.add(self._frames, observations)
            if max(watch.seconds for watch in self._witness.watches.values()) >= self._round:
                # What a lone camera sees does not depend on its pose, so it needs no close round.
                judge = is_doubtful if len(self._names) > 1 else estimate
                self._job = self._worker.submit(judge, self._as_estimated(), self._witness.watches)
                self._round = min(2 * self._round, _ROUND)

    def cameras(self) -> list[Camera]:
        frames = (Frame(camera, 0.0) for camera in self._given.values())
        return [self.corrected_camera(frame.camera) for frame in frames if self._is_placed(frame)]

    def status(self, name: str) -> tuple[bool, str, dict[str, float]]:
        """Whether all is well with a camera's geometry, in words, and in figures."""
        cameras = {camera.name: camera for camera in self.cameras()}
        values = {"offset_s": self.offsets[name]}
        if camera := cameras.get(name):
            values |= {"height_m": camera.centre[2], "pitch_deg": np.degrees(np.arcsin(-camera.rotation[2, 2]))}
        if own := self._estimates.get(name):
            values |= {"doubt_deg": own.doubt.degrees, "doubt_m": own.doubt.metres, "doubt_s": own.doubt.seconds}
        values = {key: float(value) for key, value in values.items() if np.isfinite(value)}
        is_well, message = self._verdicts.get(name, (True, "as given"))
        if name in self._unplaced and name not in self._verdicts:
            is_well, message = False, "no pose was given: walk about, whole in every view, and it will be found"
        elif self._watcher and not self._is_calibrating:
            is_well, message = False, "the people seem to contradict the cameras' poses or clocks: being checked"
        return is_well, message, values

    def save(self, path: Path) -> None:
        if self._unplaced - self._verdicts.keys() or len(cameras := self.cameras()) < len(self._names):
            raise InputError(f"the cameras are not calibrated yet: {WHAT_TO_RECORD}")
        given = self._settings.cameras.offset_of(self._names)
        with staged(path) as place:
            offsets = {name: own + given.get(name, 0.0) for name, own in self.offsets.items()}
            write_calibration(place, cameras, offsets, moving=self._moving - self._unplaced)

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    def _as_given(self, frame: Frame) -> Frame:
        name = frame.camera.name
        frame = self._turning.turned(frame) if self._unplaced and len(self._names) == 1 else frame
        before = self._given.get(name, frame.camera)
        if before is not frame.camera and not np.allclose(before.world_from_camera, frame.camera.world_from_camera):
            self._moving.add(name)
        self._given[name] = frame.camera
        return frame

    def _is_placed(self, frame: Frame) -> bool:
        """Until the cameras have calibrated themselves, those with poses are used; or else the first alone."""
        name = frame.camera.name
        is_stand_in = name == self._names[0] and len(self._unplaced) == len(self._names)
        return name not in self._unplaced or name in self._verdicts or is_stand_in

    def _as_estimated(self) -> Given:
        return Given(
            tuple(self.cameras()),
            guessed_lenses=frozenset(self._guessed_lenses),
            moving=frozenset(self._moving),
            stature=self._settings.cameras.person_height,
        )

    def _solve_when_due(self, watches: dict[str, Watch]) -> None:
        seconds = sorted(watch.seconds for watch in watches.values())
        if seconds[0] >= self._dues[0] or seconds[-1] >= 2 * self._dues[0]:
            given = self._as_estimated()
            if self._is_calibrating:
                first = (next(iter(watches[name].cameras), self._given[name]) for name in self._names)
                given = replace(given, cameras=tuple(first), has_poses=False)
            self._job = self._worker.submit(estimate, given, watches)

    def _collect(self) -> None:
        if not (job := self._job) or not job.done():
            return
        self._job = None
        try:
            found = job.result()
        except InputError as error:
            found = Estimate({}, shortfall=str(error))
        if isinstance(found, bool):
            self._begin_round(closely=found)
        elif self._is_calibrating:
            self._calibrated(found)
        else:
            self._reviewed(found)

    def _calibrated(self, found: Estimate) -> None:
        is_lone = len(self._names) == 1
        self._dues.pop(0)
        is_usable = bool(found.cameras) and (is_lone or not found.shortfall or len(self._dues) < len(_RIG_DUES) - 1)
        is_sure = not is_lone and not any(own.doubt.degrees > _SURE_DEGREES for own in found.cameras.values())
        if is_usable:
            self._is_calibrating = bool(self._dues) and not (is_sure and not found.shortfall)
            self._estimates = self._in_steady_world(found)
            self._verdicts = dict.fromkeys(self._names, (not found.shortfall, found.shortfall or found.summary))
            self.notes = [found.summary]
            self.offsets = {name: own.correction.offset for name, own in found.cameras.items()}
            self._publish(is_news=not self._is_calibrating)
        if not self._is_calibrating or not self._dues:
            self._begin_round(closely=self._is_calibrating)

    def _in_steady_world(self, found: Estimate) -> dict[str, CameraEstimate]:
        """Around a camera that has a pose; or else the first is above the origin, and looks along x."""
        if anchors := [own for name, own in found.cameras.items() if name not in self._unplaced]:
            back = np.linalg.inv(anchors[0].correction.world)
        else:
            first = found.cameras[self._names[0]].corrected
            turn = facing_x(Z, first.rotation)
            back = rigid(turn, -turn @ (first.centre * (1, 1, 0)))
        return {
            name: replace(own, correction=replace(own.correction, world=back @ own.correction.world))
            for name, own in found.cameras.items()
        }

    def _reviewed(self, found: Estimate) -> None:
        mended = [fault for fault in found.faults if fault.is_corrected]
        self._verdicts = {name: own for name, own in self._verdicts.items() if own[0] or name in self._unplaced}
        for fault in found.faults:
            verdict = (
                (True, f"corrected: {fault.what}") if fault.is_corrected else (False, f"{fault.what}: {fault.remedy}")
            )
            self._verdicts |= dict.fromkeys([fault.camera] if fault.camera else self._names, verdict)
        if mended:
            for name, own in found.cameras.items():
                earlier = self._estimates[name].correction if name in self._estimates else Correction()
                self._estimates[name] = replace(own, correction=earlier.then(own.correction))
                self.offsets[name] += own.correction.offset
            self.world = self.world if self._unplaced else found.world.world @ self.world
            self.notes.append(f"the geometry was corrected: {'; '.join(map(str, mended))}")
            self._publish(is_news=True)
        if self._watcher and not mended and self._dues[0] >= _ROUND:
            self._rest = min(2 * self._rest, _LONGEST_REST)
            self._rests_until = self._stamp + self._rest
        self._begin_round(closely=False)

    def _publish(self, is_news: bool) -> None:
        self.revision += 1
        if is_news:
            logger.info("%s", self.notes[-1])
        if path := self._settings.cameras.save_to:
            try:
                self.save(Path(path).expanduser())
            except (InputError, OSError) as error:
                logger.warning("the calibration was not saved to %s: %s", path, error)
