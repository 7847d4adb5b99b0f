"""`actpose demo`."""

from pathlib import Path

import click

from actpose.cli import options
from actpose.files import unused_name
from actpose.settings import Settings

SAMPLE = Path(__file__).parents[1] / "data" / "sample"
_FOLDER = Path("actpose-demo")


@click.command()
@click.option("-o", "--out", type=options.PATH, metavar="OUT", help="Folder for the result; by default a new one here.")
@options.cameras
@options.model
@options.smooth
@options.overwrite
@options.settings
def command(
    out: Path | None, cameras: list[str] | None, model: Path | None, smooth: bool, overwrite: bool, settings: Settings
) -> None:
    """Track the bundled sample, 18 rendered seconds from four cameras, and write a preview video."""
    from actpose.cli.job import Job
    from actpose.formats.take_folder import PREVIEW_FILE

    out = out or (_FOLDER if overwrite else unused_name(_FOLDER))
    job = Job((str(SAMPLE),), out, settings, model, cameras=cameras, preview=True, smooth=smooth, overwrite=overwrite)
    click.echo(job.run())
    click.echo(f"Watch {out / PREVIEW_FILE}")
