"""`actpose train`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from actpose.cli import options
from actpose.cli.tables import echo_table
from actpose.files import check_is_free
from actpose.settings import Settings

if TYPE_CHECKING:
    from actpose.training.model import Training


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=options.PATH)
@click.option("-o", "--out", required=True, type=options.PATH, metavar="MODEL", help="The model file to write.")
@click.option("--extend", is_flag=True, help="Keep the shipped classes, and add these to them.")
@click.option("--model", type=options.PATH, metavar="MODEL", help="Extend this model, not the shipped one.")
@options.calibration
@options.cameras
@options.overwrite
@options.settings
def command(
    inputs: tuple[Path, ...],
    out: Path,
    extend: bool,
    model: Path | None,
    calibration: Path | None,
    cameras: list[str] | None,
    overwrite: bool,
    settings: Settings,
) -> None:
    """Learn the actions in INPUTS: takes with an actions.csv, or recordings with truth/.

    With --preset silhouette, also learn how they look to the recordings' cameras. A recording then needs no truth/.
    """
    from tqdm import tqdm

    from actpose.formats.model import load_model, save_model
    from actpose.formats.recording import open_recording
    from actpose.formats.truth import is_footage, read_labelled
    from actpose.training.model import STEPS, train_model
    from actpose.training.site import Footage

    check_is_free([out], overwrite)
    base = load_model(model) if extend or model else None
    filmed = [path for path in inputs if settings.cues.kind == "silhouettes" and is_footage(path)]
    recordings = {path: open_recording(path, settings, calibration, cameras) for path in filmed}
    footage = Footage(recordings)
    labelled = [path for path in inputs if path not in recordings or recordings[path].truth()]
    takes = [read_labelled(path, settings) for path in labelled]
    steps = STEPS * bool(takes) + len(recordings) + bool(recordings)
    with tqdm(desc="Training", total=steps, disable=None, leave=False) as bar:
        training = train_model(takes, settings, base, bar.update) if takes else None
        learned = training.model if training else base or load_model()
        if recordings:
            learned, seconds = footage.teach(learned, dict(zip(labelled, takes)), settings, bar.update)
    save_model(out, learned)
    if training:
        _report(training)
    if unlabelled := [str(path) for path in recordings if path not in labelled]:
        click.echo(f"Model-labelled, for want of truth/: {', '.join(unlabelled)}")
    if recordings:
        shown = ", ".join(f"{action} {time:.1f} s" for action, time in seconds.items())
        click.echo(f"Appearance for cameras {', '.join(footage.places)}: {shown}")
    elif base and base.appearance:
        click.echo("The appearance forests are not kept: to learn them again, add recordings and --preset silhouette.")
    click.echo(f"Wrote {out}. Use it with --model{' and --preset silhouette' if recordings else ''}.")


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
