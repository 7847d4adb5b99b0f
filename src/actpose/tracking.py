"""The loop on a whole recording: no frame is dropped, and every run gives the same result."""

import json
import platform
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from importlib.metadata import version
from itertools import chain, islice
from pathlib import Path

import msgspec

from actpose.actions.first_pass import FirstPass
from actpose.actions.takes import recognize
from actpose.calibration.lone_camera import describe_guess, with_floor
from actpose.files import check_is_free, staged
from actpose.formats.door import DOOR_FILE, DoorWriter
from actpose.formats.frame_sets import synchronize
from actpose.formats.labels import write_segments
from actpose.formats.recording import Recording
from actpose.formats.scores import SCORES_FILE
from actpose.formats.takes import ACTIONS_2D_FILE, ACTIONS_FILE, JOINTS_FILE, TakeWriter, read_motions, write_take
from actpose.pipeline import Pipeline, Step
from actpose.pose.method import Hindsight
from actpose.pose.rig.health import complaints
from actpose.pose.smoothing import smoothed, smoothed_motions
from actpose.records import FrameSet, Model, Take
from actpose.settings import Settings

PREVIEW_FILE = "preview.mp4"
_RUN_FILE = "run.json"
_RESULT_FILES = (JOINTS_FILE, ACTIONS_FILE, ACTIONS_2D_FILE, SCORES_FILE, DOOR_FILE, _RUN_FILE, PREVIEW_FILE)
_LIBRARIES = ("actpose", "numpy", "numba", "ai-edge-litert", "av")


@dataclass(frozen=True)
class Output:
    folder: Path
    preview: bool = False
    smooth: bool = False
    overwrite: bool = False

    def check_is_free(self) -> None:
        check_is_free([self.folder / name for name in _RESULT_FILES], self.overwrite)


class Run(msgspec.Struct):
    """What `run.json` holds."""

    settings: Settings
    smooth: bool
    versions: dict[str, str]
    complete: bool = False
    frames: int = 0
    people: set[int] = set()
    notes: list[str] = []
    timings: dict[str, float] = {}


def track(recording: Recording, pipeline: Pipeline, settings: Settings) -> Iterator[tuple[FrameSet, Step]]:
    """Each set of frames, with what the stages made of it."""
    for frames in synchronize(recording.frames(), [camera.name for camera in recording.cameras], settings):
        yield frames, pipeline.step(frames)


def track_to_folder(
    recording: Recording, model: Model, settings: Settings, output: Output, on_frame: Callable[[float], object] = float
) -> Run:
    """Write a take. `on_frame` is told each frame's stamp. Whatever ends the run, the results so far are kept."""
    output.check_is_free()
    began = time.perf_counter(), time.process_time()
    run = Run(
        settings, output.smooth, {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
    )
    if not recording.calibrated:
        recording = with_floor(recording, settings)
        run.notes.append(describe_guess(recording.cameras[0]))
    pipeline = Pipeline(model, settings, recording.site)
    if settings.pose.second_pass:
        earlier = track(recording, Pipeline(model, settings, recording.site), settings)
        pipeline.known_actions = FirstPass(
            smoothed_motions(step.people for _, step in earlier), model, settings
        ).actions_of
    run.notes += recording.guesses.values()
    hindsight = pipeline.estimator.method if isinstance(pipeline.estimator.method, Hindsight) else None
    if hindsight and output.smooth:
        hindsight.keep_history()
    steps = track(recording, pipeline, settings)
    # Most faults show in the first frame, and must not cost an earlier result.
    first = list(islice(steps, 1))
    for name in _RESULT_FILES:
        (output.folder / name).unlink(missing_ok=True)

    with ExitStack() as files:
        take = files.enter_context(TakeWriter(output.folder))
        door = files.enter_context(closing(DoorWriter(output.folder)))
        files.callback(_write_run, output.folder / _RUN_FILE, run, began)
        if output.preview:
            from actpose.drawing.preview import Preview

            preview = files.enter_context(closing(Preview(output.folder / PREVIEW_FILE, recording.cameras)))
        for frames, step in chain(first, steps):
            take.add_people(step.people)
            take.add_actions(step.actions)
            take.add_actions_2d(step.actions_2d)
            door.add(step.observations)
            if output.preview:
                preview.add(frames, step)
            run.frames += 1
            run.people.update(skeleton.person for skeleton in step.people.skeletons)
            on_frame(frames.stamp)
        run.notes += complaints(pipeline.estimator.view_health)
        if output.smooth and run.people:
            take.close()
            _smooth_take(output.folder, model, settings, hindsight)
        run.complete = True
    return run


def _smooth_take(folder: Path, model: Model, settings: Settings, hindsight: Hindsight | None) -> None:
    motions = {
        person: smoothed(hindsight.revised(person, motion) if hindsight else motion)
        for person, motion in read_motions(folder).items()
    }
    segments = recognize(motions, model, settings, smooth=True)
    # The live result stays whole until the smoothed one is.
    with staged(folder) as place:
        write_take(place, Take(motions))
        write_segments(place / ACTIONS_FILE, segments)


def _write_run(path: Path, run: Run, began: tuple[float, float]) -> None:
    wall, cpu = time.perf_counter() - began[0], time.process_time() - began[1]
    run.timings = {"wall_seconds": round(wall, 3), "cpu_seconds": round(cpu, 3)}
    path.write_text(json.dumps(msgspec.to_builtins(run), indent=2) + "\n")
