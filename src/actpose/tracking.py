"""The loop on a whole recording. Of files, no frame is dropped, and every run gives the same result."""

import logging
import math
import platform
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, nullcontext, suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from actpose.actions.first_pass import FirstPass
from actpose.calibration.geometry import Geometry, GeometryChanged, geometry_of, with_geometry
from actpose.errors import InputError
from actpose.files import check_is_free, check_spares_inputs, claimed, flush_to_disk, staged
from actpose.formats.door import DoorWriter
from actpose.formats.frame_sets import synchronize
from actpose.formats.labelling import label_take
from actpose.formats.merged_ids import MergedIds
from actpose.formats.model import load_model
from actpose.formats.read_ahead import read_ahead
from actpose.formats.recording import Recording, open_recording
from actpose.formats.run import Run, write_run
from actpose.formats.take_folder import PREVIEW_FILE, checksum, geometry_file, replacing, take_files
from actpose.formats.takes import TakeWriter, read_motions, write_take
from actpose.formats.views import ViewWriter
from actpose.pipeline import Pipeline, Step
from actpose.pose.rig.health import complaints
from actpose.pose.smoothing import smoothed, smoothed_motions
from actpose.pose.tracks.history import History
from actpose.records import FrameSet, Model, Take, View
from actpose.settings import Settings, load_settings

if TYPE_CHECKING:
    from actpose.drawing.screen import Screen

logger = logging.getLogger(__name__)

_LIBRARIES = ("actpose", "numpy", "numba", "ai-edge-litert", "av")
_TROUBLED_FRAMES = 20
"""More than a camera takes to set its exposure."""


@dataclass(frozen=True)
class Output:
    folder: Path
    preview: bool = False
    smooth: bool = False
    overwrite: bool = False
    recording: Path | None = None
    """Where the pictures can be found again."""
    inputs: tuple[Path, ...] = ()
    """Further files that the run reads."""
    options: dict[str, str] = field(default_factory=dict)
    """What `run.json` is to tell of the command line."""
    screen: "Screen | None" = None
    on_end: Callable[[], object] = int
    """Called when the last frame is in, so that live cameras and their recording stop before any smoothing."""

    def check_is_free(self) -> None:
        if self.recording and self.folder.resolve() in (self.recording.resolve(), self.recording.resolve() / "truth"):
            raise InputError(f"{self.folder} belongs to the recording: choose another folder for the take")
        check_spares_inputs(take_files(self.folder), [self.recording])
        check_is_free(take_files(self.folder), self.overwrite)

    def recording_from_take(self) -> str:
        if self.recording is None:
            return ""
        path, folder = self.recording.absolute(), self.folder.absolute()
        return str(path.relative_to(folder) if folder in path.parents else path)


def track(
    recording: Recording | Path | str, pipeline: Pipeline | None = None, settings: Settings | None = None
) -> Iterator[tuple[FrameSet, Step]]:
    """Each set of frames, with what the stages made of it. A `str` may also name a webcam or a stream.

    Missing geometry is estimated. Given geometry is checked too, unless the caller has opened the recording.
    """
    settings = settings or (pipeline.settings if pipeline else load_settings())
    is_opened = isinstance(recording, Recording)
    if not isinstance(recording, Recording):
        recording = open_recording(recording, settings)
    pipeline = pipeline or Pipeline(load_model(), settings, recording.site)
    if is_opened and recording.calibrated:
        yield from _steps(recording, pipeline, settings)
        return
    with geometry_of(recording, settings) as geometry:
        reached = -math.inf
        try:
            for frames, step in geometry.checked(_steps(geometry.recording, pipeline, settings)):
                reached = frames.stamp
                yield frames, step
        except GeometryChanged:
            logger.warning("From %.1f s on, %s", reached, geometry.notes[-1])
            pipeline.forget_people()
            yield from _steps(geometry.recording, pipeline, settings, after=reached)


def _steps(
    recording: Recording, pipeline: Pipeline, settings: Settings, after: float = -math.inf
) -> Iterator[tuple[FrameSet, Step]]:
    frames = recording.frames() if recording.live else read_ahead(recording.frames())
    for frame_set in synchronize(frames, [camera.name for camera in recording.cameras], settings):
        if frame_set.stamp > after:
            yield frame_set, pipeline.step(frame_set)


def track_to_folder(
    recording: Recording, model: Model, settings: Settings, output: Output, on_frame: Callable[[float], object] = float
) -> Run:
    """Write a take. `on_frame` is told each frame's stamp.

    A run that fails leaves an earlier take as it was. If there is none, its own results so far are kept.
    """
    if recording.live and settings.pose.second_pass:
        raise InputError("pose.second_pass reads the pictures twice: use --record, and then track the recording")
    began = time.perf_counter(), time.process_time()
    output.check_is_free()
    with claimed(output.folder):
        output.check_is_free()
        geometry_name = geometry_file(output.folder, list(output.inputs))
        given = {path.resolve() for path in output.inputs}
        earlier = [path for path in take_files(output.folder) if path.exists() and path.resolve() not in given]
        with replacing(output.folder, earlier) if earlier else nullcontext(output.folder) as folder:

            def attempt(geometry: Geometry) -> Run:
                run = _new_run(geometry.recording, settings, output, geometry_name)
                try:
                    _TakeMaker(folder, geometry, model, output, run, began).make(on_frame)
                except GeometryChanged:
                    for path in (*take_files(folder), folder / geometry_name):
                        path.unlink(missing_ok=True)
                    raise
                return run

            return with_geometry(recording, settings, attempt)


def _new_run(recording: Recording, settings: Settings, output: Output, geometry_name: str) -> Run:
    return Run(
        recording=output.recording_from_take(),
        cameras=[camera.name for camera in recording.cameras],
        geometry_file=geometry_name,
        settings=settings,
        smooth=output.smooth,
        options=output.options,
        versions={"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES},
    )


@dataclass
class _TakeMaker:
    folder: Path
    geometry: Geometry
    model: Model
    output: Output
    run: Run
    began: tuple[float, float]
    """Wall and CPU seconds."""
    troubles: Counter[str] = field(default_factory=Counter)

    def make(self, on_frame: Callable[[float], object]) -> None:
        settings, pipeline = self.run.settings, self._pipeline()
        history = pipeline.estimator.history = History() if self.output.smooth else None
        steps = self._steps(pipeline)
        # Most faults show in the first frame, and then leave no files behind.
        first = list(islice(steps, 1))
        self._write_run()
        try:
            self._write_steps(chain(first, steps), on_frame)
            self.output.on_end()
            self.run.notes += complaints(pipeline.estimator.view_health)
            if history and self.run.people:
                _smooth_take(self.folder, self.model, settings, history)
            flush_to_disk(path for path in take_files(self.folder) if path.exists())
            self.run.complete = True
        finally:
            self.run.notes[:0] = self.geometry.notes
            self._write_run()

    def _pipeline(self) -> Pipeline:
        settings, site = self.run.settings, self.geometry.recording.site
        pipeline = Pipeline(self.model, settings, site)
        if settings.pose.second_pass:
            earlier = self._steps(Pipeline(self.model, settings, site))
            motions = smoothed_motions(step.people for _, step in earlier)
            pipeline.known_actions = FirstPass(motions, self.model, settings).actions_of
        return pipeline

    def _steps(self, pipeline: Pipeline) -> Iterator[tuple[FrameSet, Step]]:
        return self.geometry.checked(_steps(self.geometry.recording, pipeline, self.run.settings))

    def _write_steps(self, steps: Iterable[tuple[FrameSet, Step]], on_frame: Callable[[float], object]) -> None:
        recording, merged = self.geometry.recording, MergedIds()
        with ExitStack() as files:
            take = files.enter_context(TakeWriter(self.folder))
            views = files.enter_context(ViewWriter(self.folder))
            door = files.enter_context(closing(DoorWriter(self.folder)))
            preview = None
            if self.output.preview or self.output.screen:
                from actpose.drawing.preview import Preview

                path = self.folder / PREVIEW_FILE if self.output.preview else None
                preview = files.enter_context(closing(Preview(recording.cameras, path, self.output.screen)))
            if recording.live:  # Ctrl-C is how it ends.
                files.enter_context(suppress(KeyboardInterrupt))
            for frames, step in steps:
                take.add_people(step.people)
                merged.add(step.people)
                take.add_actions(step.actions)
                take.add_actions_2d(step.actions_2d)
                views.add(step.observations)
                door.add(step.observations)
                self._note_troubles(step.observations.views)
                self.run.frames += 1
                self.run.people.update(skeleton.person for skeleton in step.people.skeletons)
                if preview:
                    preview.add(frames.frames, step.observations.views, step.people, step.actions)
                on_frame(frames.stamp)
        merged.rewrite(self.folder)
        self.run.people -= merged.old_ids.keys()

    def _note_troubles(self, views: Iterable[View]) -> None:
        for note in (f"camera {view.camera.name} shows nobody, and {view.trouble}" for view in views if view.trouble):
            self.troubles[note] += 1
            if self.troubles[note] == _TROUBLED_FRAMES:
                self.run.notes.append(note)
                if self.geometry.recording.live:  # It may be long until the notes are shown.
                    logger.warning("%s", note)

    def _write_run(self) -> None:
        """With the geometry, which may change while tracking."""
        with staged(self.folder / self.run.geometry_file) as place:
            self.geometry.write(place)
            self.run.geometry_sha256 = checksum(place)
        wall, cpu = time.perf_counter() - self.began[0], time.process_time() - self.began[1]
        self.run.timings = {"wall_seconds": round(wall, 3), "cpu_seconds": round(cpu, 3)}
        write_run(self.folder, self.run)


def _smooth_take(folder: Path, model: Model, settings: Settings, history: History) -> None:
    motions = {person: smoothed(history.revised(person, motion)) for person, motion in read_motions(folder).items()}
    # The live result stays whole until the smoothed one is.
    with staged(folder) as place:
        write_take(place, Take(motions))
        label_take(folder, place, motions, model, settings, smooth=True)
