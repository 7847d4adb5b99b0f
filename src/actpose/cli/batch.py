"""Several recordings at once: on this computer's cores, or on a Dask cluster."""

import multiprocessing
import os
import signal
from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from actpose.cli.job import Job
from actpose.errors import InputError
from actpose.interrupts import interrupt_on

_Outcomes = Generator[tuple[Job, Any], None, None]
"""Each job with its future, as it ends."""


def run_batch(template: Job, recordings: Sequence[Path], scheduler: str | None) -> None:
    """Each gets a folder of its name in the template's."""
    from tqdm import tqdm

    jobs = []
    for recording, name in zip(recordings, _distinct_names(recordings)):
        job = _resumed(replace(template, sources=(str(recording),), out=template.out / name))
        if job:
            jobs.append(job)
        else:
            click.echo(f"{template.out / name} is already whole")
    if not jobs:
        return
    failures = 0
    with closing(_on_cluster(jobs, scheduler) if scheduler else _on_cores(jobs)) as outcomes:
        for job, future in tqdm(outcomes, total=len(jobs), unit="recording", disable=None, leave=False):
            error = future.exception()
            failures += error is not None
            with tqdm.external_write_mode():
                click.echo(f"Error: {job.sources[0]}: {error}" if error else future.result(), err=bool(error))
    if failures:
        raise InputError(f"{failures} of {len(recordings)} recordings failed; the others' results are complete")


def _resumed(job: Job) -> Job | None:
    """None if its take is there, whole, and made in the same way. A partial take of its recording is replaced."""
    import msgspec

    from actpose.formats.run import stored_run
    from actpose.formats.take_folder import PREVIEW_FILE

    run = stored_run(job.out)
    if job.overwrite or run.get("recording") != job.output().recording_from_take():
        return job
    if not run.get("complete"):
        return replace(job, overwrite=True)
    settings = msgspec.json.decode(msgspec.json.encode(job.settings))
    wanted = {"settings": settings, "smooth": job.smooth, "options": job.options()}
    has_all = (job.out / PREVIEW_FILE).exists() or not job.preview
    return None if has_all and all(run.get(key) == value for key, value in wanted.items()) else job


def _distinct_names(recordings: Sequence[Path]) -> list[Path]:
    """Their own names; where those clash, their paths below the folder that they share."""
    paths = [Path(os.path.abspath(path)) for path in recordings]  # noqa: PTH100 (links keep their names)
    shared = os.path.commonpath([path.parent for path in paths])
    own = [Path(path.stem if path.is_file() else path.name) for path in paths]
    for names in (own, [path.relative_to(shared) for path in paths]):
        if len(set(names)) == len(names):
            return names
    raise InputError(f"{Counter(paths).most_common(1)[0][0]} is given twice: name each recording once")


def _on_cores(jobs: list[Job]) -> _Outcomes:
    from concurrent.futures import ProcessPoolExecutor, as_completed

    from joblib import cpu_count

    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(min(cpu_count(), len(jobs)), context, signal.signal, (signal.SIGINT, signal.SIG_IGN))
    try:
        running = {pool.submit(_run_in_worker, job): job for job in jobs}
        yield from ((running[future], future) for future in as_completed(running))
    except (KeyboardInterrupt, GeneratorExit):
        for worker in multiprocessing.active_children():
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _run_in_worker(job: Job) -> str:
    """The parent passes Ctrl-C on as SIGTERM, upon which the results are closed and no further job begins."""
    interrupt_on(signal.SIGTERM)
    try:
        return job.run(with_bar=False)
    except KeyboardInterrupt:
        os._exit(1)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _on_cluster(jobs: list[Job], scheduler: str) -> _Outcomes:
    """The workers need actpose, and the recordings and results under the same paths."""
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError("--cluster needs Dask: pip install 'actpose[cluster]'") from None

    from actpose.formats.reading import blaming

    with blaming(f"--cluster {scheduler}", "give a running scheduler's address, such as tcp://host:8786", OSError):
        client = Client(scheduler, timeout=10)
    with client:
        running = {client.submit(_run_on_cluster, job.with_absolute_paths(), pure=False): job for job in jobs}
        yield from ((running[future], future) for future in as_completed(running))


def _run_on_cluster(job: Job) -> str:
    """A worker may have died in the middle of this job."""
    resumed = _resumed(job)
    return resumed.run(with_bar=False) if resumed else f"{job.out} is already whole"
