"""`actpose train`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from actpose.cli import options
from actpose.cli.output import check_is_free, echo_table
from actpose.settings import Settings

if TYPE_CHECKING:
    from actpose.training.model import Training


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=options.PATH)
@click.option("-o", "--out", required=True, type=options.PATH, metavar="MODEL", help="The model file to write.")
@click.option("--extend", is_flag=True, help="Keep the shipped classes, and add these to them.")
@click.option("--model", type=options.PATH, metavar="MODEL", help="Extend this model, not the shipped one.")
@options.overwrite
@options.settings
def command(
    inputs: tuple[Path, ...], out: Path, extend: bool, model: Path | None, overwrite: bool, settings: Settings
) -> None:
    """Learn the actions in INPUTS: takes with an actions.csv, or recordings with truth/."""
    from tqdm import tqdm

    from actpose.formats.model import load_model, save_model
    from actpose.formats.truth import read_labelled
    from actpose.training.model import STEPS, train_model

    check_is_free([out], overwrite)
    base = load_model(model) if extend or model else None
    takes = [read_labelled(path, settings) for path in inputs]
    with tqdm(desc="Training", total=STEPS, disable=None, leave=False) as bar:
        training = train_model(takes, settings, base, bar.update)
    save_model(out, training.model)
    _report(training)
    click.echo(f"Wrote {out}. Use it with --model.")


def _report(training: "Training") -> None:
    recalls = training.scores.recalls() if training.scores else {}
    rows = [["class", "examples", "sides", "held-out accuracy"]]
    for action, count in sorted(training.examples.items()):
        accuracy = f"{recalls[action]:.2f}" if action in recalls else "-"
        rows.append([action, str(count), "as shown" if action in training.handed else "either", accuracy])
    echo_table(rows)
    if training.scores:
        figures = [f"{name} {x:.3f}" for name, x in training.scores.figures().items() if name.startswith("action")]
        click.echo(f"Accuracy on {training.held_out} held-out of {training.people} people: {', '.join(figures)}")
    else:
        click.echo("Nobody could be held out, so the accuracy is not known: record each class with a second person.")
