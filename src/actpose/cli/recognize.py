"""`actpose recognize`"""

from pathlib import Path

import click

from actpose.cli import options
from actpose.errors import InputError
from actpose.files import check_is_free, claimed
from actpose.settings import Settings


@click.command()
@click.argument("take", type=options.PATH)
@click.option("-o", "--out", required=True, type=options.PATH, metavar="OUT", help="The folder for the labels.")
@options.model
@options.smooth
@options.overwrite
@options.settings
def command(take: Path, out: Path, model: Path | None, smooth: bool, overwrite: bool, settings: Settings) -> None:
    """Name the actions in TAKE, a folder with a joints.csv. People keep their ids."""
    from actpose.formats.label_files import ACTIONS_FILE, label_files
    from actpose.formats.labelling import label_take
    from actpose.formats.model import load_model
    from actpose.formats.run import check_is_whole
    from actpose.formats.take_folder import replacing
    from actpose.formats.takes import read_motions

    check_is_free(label_files(out), overwrite)
    check_is_whole(take)
    motions, loaded = read_motions(take), load_model(model)
    with claimed(out), replacing(out, label_files(out)) as place:
        check_is_free(label_files(out), overwrite)
        try:
            count = label_take(take, place, motions, loaded, settings, smooth)
        except InputError as error:
            raise InputError(f"{take}: {error}") from error
    click.echo(f"Wrote {out / ACTIONS_FILE}: {count} actions, {len(motions)} people.")
