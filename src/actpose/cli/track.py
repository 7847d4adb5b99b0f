"""`actpose track`."""

from pathlib import Path
from typing import Any

import click

from actpose.cli import options
from actpose.errors import InputError


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="RECORDING...")
@click.option("-o", "--out", required=True, type=options.PATH, metavar="OUT", help="Folder for the take.")
@click.option("--preview", is_flag=True, help="Also write preview.mp4, with overlays and a 3D view.")
@click.option("--show", is_flag=True, help="Show that preview in a browser while tracking.")
@click.option("--record", is_flag=True, help="Keep the video of a webcam or stream, in OUT/recording.")
@click.option("--cluster", metavar="ADDRESS", help="Spread the recordings over the Dask cluster with this scheduler.")
@options.calibration
@options.cameras
@options.model
@options.smooth
@options.overwrite
@options.settings
def command(sources: tuple[str, ...], cluster: str | None, **choices: Any) -> None:
    """Estimate the poses and actions of everybody in RECORDING, and write them to OUT as a take.

    A recording is a video, a bag, or a folder of videos. Several recordings share the cores, and each gets a folder of
    its name in OUT. Those whose take is already whole are passed over.

    It may also be a webcam (0, /dev/video2) or a stream (rtsp://..., http://...), until Ctrl-C. Several of those are
    the cameras of one room.
    """
    from actpose.cli.batch import run_batch
    from actpose.cli.job import Job
    from actpose.formats.recording.addresses import is_live

    job, live = Job(sources, **choices), [is_live(source) for source in sources]
    if any(live) and (cluster or not all(live)):
        raise InputError("webcams and streams are tracked here and by themselves: leave files and --cluster out")
    if job.record and not any(live):
        raise InputError("--record keeps the video of a webcam or stream, and a file needs none: leave it out")
    if any(live) or (len(sources) == 1 and not cluster):
        click.echo(job.run())
    elif job.show:
        raise InputError("--show shows one recording: use --preview for several")
    else:
        run_batch(job, [Path(source) for source in sources], cluster)
