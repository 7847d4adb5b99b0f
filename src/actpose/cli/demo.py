"""`actpose demo`."""

from itertools import count
from pathlib import Path

import click

from actpose.cli import options
from actpose.cli.track import Job
from actpose.settings import Settings

SAMPLE = Path(__file__).parents[1] / "data" / "sample"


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
    from actpose.tracking import PREVIEW_FILE, Output

    fresh = (Path("actpose-demo" if number == 1 else f"actpose-demo-{number}") for number in count(1))
    out = out or next(folder for folder in fresh if overwrite or not folder.exists())
    click.echo(Job(SAMPLE, Output(out, True, smooth, overwrite), settings, model, cameras=cameras).run())
    click.echo(f"Watch {out / PREVIEW_FILE}")
