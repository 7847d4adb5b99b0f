"""`actpose evaluate`"""

import json
from pathlib import Path

import click

from actpose.cli import options
from actpose.cli.tables import echo_table
from actpose.files import check_is_free
from actpose.settings import Settings

_FIGURES, _JOINTS, _CONFUSION = "figures.json", "joint_errors.csv", "confusion.csv"


@click.command()
@click.argument("result", type=options.PATH)
@click.argument("truth", type=options.PATH)
@click.option("-o", "--out", type=options.PATH, metavar="FOLDER", help="For tables and plots; else RESULT/evaluation.")
@click.option("--json", "as_json", is_flag=True, help="Only print the figures, as JSON.")
@options.overwrite
@options.settings
def command(result: Path, truth: Path, out: Path | None, as_json: bool, overwrite: bool, settings: Settings) -> None:
    """Compare RESULT, a folder from `track` or `recognize`, with TRUTH: a take, or a recording that has one."""
    from actpose.evaluation.comparison import compare
    from actpose.evaluation.plots import PLOT_FILES, plots
    from actpose.formats.run import check_is_whole
    from actpose.formats.tables import text_cell, write_table
    from actpose.formats.truth import read_truth

    check_is_whole(result)
    comparison = compare(result, read_truth(truth, settings))
    if as_json:
        click.echo(json.dumps(comparison.figures()))
        return
    tables = {_JOINTS: comparison.joint_table(), _CONFUSION: comparison.confusion_table()}
    for rows in ([[name, str(value)] for name, value in comparison.figures().items()], *tables.values()):
        echo_table(rows)

    out = out or result / "evaluation"
    files = [out / name for name in (_FIGURES, *tables, *PLOT_FILES)]
    check_is_free(files, overwrite)
    out.mkdir(parents=True, exist_ok=True)
    for file in files:
        file.unlink(missing_ok=True)
    (out / _FIGURES).write_text(json.dumps(comparison.figures(), indent=2) + "\n")
    for name, rows in tables.items():
        if rows:
            header, *body = ([text_cell(cell) for cell in row] for row in rows)
            write_table(out / name, header, body)
    for name, figure in plots(comparison):
        figure.savefig(out / name, dpi=110)
    click.echo(f"Tables and plots are in {out}.")
