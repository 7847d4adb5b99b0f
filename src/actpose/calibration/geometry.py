"""The geometry with which a recording is tracked: what was given where the people bear it out, else what they show.

Given geometry is judged by the sightings that tracking makes anyway, so that a right one costs next to nothing.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from actpose.calibration.estimate import estimate, is_doubtful
from actpose.calibration.findings import Estimate
from actpose.calibration.live import LiveGeometry
from actpose.calibration.recordings import corrected, given_by, has_seen_enough, offsets_of, watch, write_geometry
from actpose.calibration.turning import turned
from actpose.calibration.watching import MOST_PEOPLE, Witness
from actpose.errors import InputError
from actpose.formats.names import listed
from actpose.formats.recording import Recording
from actpose.pipeline import Step
from actpose.records import FrameSet
from actpose.settings import Settings

Result = TypeVar("Result")

_VERDICTS = (5.0, 20.0)
"""Seconds with somebody in view after which the geometry is judged: for gross faults, and for slight ones."""


class GeometryChanged(Exception):
    """The people have shown the geometry to be wrong, so what was tracked with it is void."""


class Geometry:
    def __init__(self, recording: Recording, settings: Settings) -> None:
        self.recording = recording
        """With the cameras and clocks to use."""
        self.notes = list(recording.guesses.values())
        """What was estimated or changed."""
        self._settings = settings
        self._offsets: dict[str, float] = {}
        self._is_settled = not settings.cameras.correct or settings.cues.kind != "keypoints"
        if not recording.calibrated or ("floor" in recording.guesses and not self._is_settled):
            self._estimate()

    def checked(self, steps: Iterable[tuple[FrameSet, Step]]) -> Iterator[tuple[FrameSet, Step]]:
        """Pass the steps on, and judge the geometry by them. May raise `GeometryChanged`, also after the last."""
        witness = Witness([camera.name for camera in self.recording.cameras], self.recording.moving)
        due = list(_VERDICTS)
        for frames, step in steps:
            # The cameras have agreed on all these people, and a second look could not tell so many apart.
            self._is_settled |= len(step.people.skeletons) > MOST_PEOPLE
            if due and not self._is_settled:
                witness.add(frames, step.observations)
                if has_seen_enough(witness.watches, due[0]):
                    due.pop(0)
                    self._judge(witness)
            yield frames, step
        if due and not self._is_settled:
            self._judge(witness)

    def write(self, path: Path) -> None:
        write_geometry(path, self.recording, self._offsets)

    def _judge(self, witness: Witness) -> None:
        """Tracking looks only where the geometry says, so its sightings raise the doubt and others settle it."""
        if is_doubtful(given_by(self.recording, self._settings), witness.watches) and self._estimate():
            raise GeometryChanged

    def _estimate(self) -> bool:
        """Whether that changed anything."""
        self._is_settled, recording = True, self.recording
        found = self._from_foreground() if self._settings.cues.kind != "keypoints" else None
        if not found:
            recording, found = _estimate_of(recording, self._settings)
        self._refuse_contradiction(found)
        is_guess = not recording.calibrated or "floor" in recording.guesses
        mended = [str(fault) for fault in found.faults if fault.is_corrected]
        if not (is_guess or mended):
            return False
        self.recording, self._offsets = corrected(recording, found, self._settings), offsets_of(found)
        self.notes += filter(None, (found.summary, "" if recording.calibrated else found.shortfall))
        if mended:
            self.notes.append(f"the people show the geometry to be wrong, so it was corrected: {'; '.join(mended)}")
        return True

    def _from_foreground(self) -> Estimate:
        """The papers' presets have no network."""
        from actpose.calibration.foreground_floor import place_by_foreground

        if len(self.recording.cameras) > 1:
            raise InputError("there is no calibration, and this preset cannot make one: run `actpose calibrate` first")
        return place_by_foreground(self.recording)

    def _refuse_contradiction(self, found: Estimate) -> None:
        """Where two cameras agree, the tracker can do without the others."""
        open_faults = [fault for fault in found.faults if not fault.is_corrected]
        if len(open_faults) > len(found.cameras) - 2 and open_faults:
            raise InputError(
                f"cameras {listed([fault.camera for fault in open_faults])} contradict each other, and no move, swap "
                f"or clock offset explains it: {open_faults[0].remedy}. If they are right, add "
                "`--set cameras.correct=false`"
            )


class _LiveGeometry(Geometry):
    """For frames that can be read only once, the estimate settles as they come."""

    def __init__(self, recording: Recording, settings: Settings) -> None:
        self.live = live = LiveGeometry([camera.name for camera in recording.cameras], settings)
        for camera in recording.cameras:
            live.declare(camera.name, has_lens=not camera.lens.is_guess, has_pose=recording.calibrated)
        sets = (FrameSet(frame.stamp, (frame,)) for frame in recording.frames())
        cameras = tuple(live.corrected_camera(camera) for camera in recording.cameras)
        frames = (frame for own in sets for frame in live.corrected(own).frames)
        self.recording = replace(recording, cameras=cameras, frames=lambda: frames, calibrated=True)

    @property
    def notes(self) -> list[str]:  # type: ignore[override]
        return self.live.notes

    def checked(self, steps: Iterable[tuple[FrameSet, Step]]) -> Iterator[tuple[FrameSet, Step]]:
        for frames, step in steps:
            self.live.observe(step.observations)
            yield frames, step

    def write(self, path: Path) -> None:
        write_geometry(path, replace(self.recording, cameras=tuple(self.live.cameras())), self.live.offsets)


def _estimate_of(recording: Recording, settings: Settings) -> tuple[Recording, Estimate]:
    """The estimate, and the recording to which it applies: a lone camera without a pose gets its rotations."""
    if recording.calibrated or len(recording.cameras) > 1:
        return recording, estimate(given_by(recording, settings), watch(recording, settings))
    [camera] = recording.cameras
    watches = watch(turned(recording, camera), settings)
    found = estimate(given_by(recording, settings), watches)
    has_turned = any(own is not camera for own in watches[camera.name].cameras)
    with_lens = replace(camera, lens=found.cameras[camera.name].corrected.lens)
    return replace(turned(recording, with_lens), moving=frozenset(watches if has_turned else ())), found


@contextmanager
def geometry_of(recording: Recording, settings: Settings) -> Iterator[Geometry]:
    if recording.live:
        unrepeatable = _LiveGeometry(recording, settings)
        with closing(unrepeatable.live):
            yield unrepeatable
    else:
        yield Geometry(recording, settings)


def with_geometry(recording: Recording, settings: Settings, work: Callable[[Geometry], Result]) -> Result:
    """Do the `work`, and once more from its start if the geometry had to be corrected."""
    with geometry_of(recording, settings) as geometry:
        try:
            return work(geometry)
        except GeometryChanged:
            return work(geometry)
