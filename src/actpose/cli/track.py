"""`actpose track`."""

import multiprocessing
import os
import signal
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from actpose.cli import options
from actpose.errors import InputError
from actpose.interrupts import interrupt_on
from actpose.settings import Settings

if TYPE_CHECKING:
    from actpose.tracking import Output


@dataclass(frozen=True)
class Job:
    recording: Path
    output: "Output"
    settings: Settings
    model: Path | None = None
    calibration: Path | None = None
    cameras: list[str] | None = None

    def run(self, with_bar: bool = True) -> str:
        """Returns what there is to say about the result."""
        import cv2

        from actpose.cli.progress import seconds_bar
        from actpose.formats.model import load_model
        from actpose.formats.recording import open_recording
        from actpose.tracking import track_to_folder

        cv2.setNumThreads(1)  # On pictures as small as ours, its threads cost more than they gain.
        self.output.check_is_free()
        recording = open_recording(self.recording, self.settings, self.calibration, self.cameras)
        with seconds_bar(self.recording.name, recording.start, recording.duration, with_bar) as on_frame:
            run = track_to_folder(recording, load_model(self.model), self.settings, self.output, on_frame)
        people = {0: "nobody", 1: "1 person"}.get(len(run.people), f"{len(run.people)} people")
        summary = (
            f"{self.output.folder}: {people} in {run.frames} frames, tracked in {run.timings['wall_seconds']:.1f} s"
        )
        return "\n".join([summary, *(f"Note: {note}" for note in run.notes)])


@click.command()
@click.argument("recordings", nargs=-1, required=True, type=options.PATH, metavar="RECORDING...")
@click.option("-o", "--out", required=True, type=options.PATH, metavar="OUT", help="Folder for the take.")
@click.option("--preview", is_flag=True, help="Also write preview.mp4, with overlays and a 3D view.")
@options.calibration
@options.cameras
@options.model
@options.smooth
@options.overwrite
@options.settings
def command(
    recordings: tuple[Path, ...],
    out: Path,
    preview: bool,
    calibration: Path | None,
    cameras: list[str] | None,
    model: Path | None,
    smooth: bool,
    overwrite: bool,
    settings: Settings,
) -> None:
    """Estimate the poses and actions of everybody in RECORDING, and write them to OUT as a take.

    A recording is a video, a bag, or a folder of videos with a calibration. Several recordings share the cores, and
    each gets a folder of its name in OUT.
    """
    from actpose.tracking import Output

    job = Job(recordings[0], Output(out, preview, smooth, overwrite), settings, model, calibration, cameras)
    if len(recordings) == 1:
        click.echo(job.run())
    else:
        folders = [out / name for name in _distinct_names(recordings)]
        _run_all(
            [replace(job, recording=one, output=replace(job.output, folder=to)) for one, to in zip(recordings, folders)]
        )


def _distinct_names(recordings: tuple[Path, ...]) -> list[Path]:
    """Their own names; where those clash, their paths below the folder that they share."""
    paths = [Path(os.path.abspath(path)) for path in recordings]  # noqa: PTH100 (links keep their names)
    shared = os.path.commonpath([path.parent for path in paths])
    for names in (
        [Path(path.stem if path.is_file() else path.name) for path in paths],
        [p.relative_to(shared) for p in paths],
    ):
        if len(set(names)) == len(names):
            return names
    raise InputError(f"{Counter(paths).most_common(1)[0][0]} is given twice: name each recording once")


def _run_in_worker(job: Job) -> str:
    """The parent passes Ctrl-C on as SIGTERM, upon which the results are closed and no further job begins."""
    interrupt_on(signal.SIGTERM)
    try:
        return job.run(with_bar=False)
    except KeyboardInterrupt:
        os._exit(1)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _run_all(jobs: list[Job]) -> None:
    from concurrent.futures import ProcessPoolExecutor, as_completed

    from joblib import cpu_count
    from tqdm import tqdm

    failures = 0
    pool = ProcessPoolExecutor(
        min(cpu_count(), len(jobs)),
        multiprocessing.get_context("spawn"),
        signal.signal,
        (signal.SIGINT, signal.SIG_IGN),
    )
    try:
        running = {pool.submit(_run_in_worker, job): job for job in jobs}
        for future in tqdm(as_completed(running), total=len(jobs), unit="recording", disable=None, leave=False):
            error = future.exception()
            failures += error is not None
            with tqdm.external_write_mode():
                click.echo(
                    f"Error: {running[future].recording}: {error}" if error else future.result(), err=bool(error)
                )
    except KeyboardInterrupt:
        for worker in multiprocessing.active_children():
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
    if failures:
        raise InputError(f"{failures} of {len(jobs)} recordings failed; the others' results are complete")
