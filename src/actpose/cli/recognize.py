"""`actpose recognize`"""

from pathlib import Path

import click

from actpose.cli import options
from actpose.errors import InputError
from actpose.files import check_is_free
from actpose.settings import Settings


@click.command()
@click.argument("take", type=options.PATH)
@click.option("-o", "--out", required=True, type=options.PATH, metavar="OUT", help="The folder for actions.csv.")
@options.model
@options.smooth
@options.overwrite
@options.settings
def command(take: Path, out: Path, model: Path | None, smooth: bool, overwrite: bool, settings: Settings) -> None:
    """Name the actions in TAKE, a folder with a joints.csv. People keep their ids."""
    from actpose.actions.takes import recognize
    from actpose.formats.labels import write_segments
    from actpose.formats.model import load_model
    from actpose.formats.scores import SCORES_FILE, ScoreWriter
    from actpose.formats.takes import ACTIONS_FILE, read_motions
    from actpose.records import Actions

    check_is_free([out / ACTIONS_FILE, out / SCORES_FILE], overwrite)
    motions, loaded = read_motions(take), load_model(model)
    reports: list[Actions] = []
    try:
        segments = recognize(motions, loaded, settings, smooth, reports.append)
    except InputError as error:
        raise InputError(f"{take}: {error}") from error
    out.mkdir(parents=True, exist_ok=True)
    write_segments(out / ACTIONS_FILE, segments)
    with (out / SCORES_FILE).open("w", encoding="utf-8") as file:
        writer = ScoreWriter(file)
        for report in reports:
            writer.add(report)
    click.echo(f"Wrote {out / ACTIONS_FILE}: {len(segments)} actions, {len(motions)} people.")
