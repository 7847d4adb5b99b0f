"""`actpose train`"""

from pathlib import Path

import click

from actpose.cli import options
from actpose.cli.tables import echo_table
from actpose.files import check_is_free, check_spares_inputs
from actpose.settings import Settings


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
    """Learn the actions in INPUTS: takes with label files, or recordings with truth/.

    With --preset silhouette, also learn how they look to the recordings' cameras. A recording then needs no truth/.
    """
    from tqdm import tqdm

    from actpose.formats.label_files import only_edited
    from actpose.formats.model import load_model, save_model
    from actpose.formats.recording import open_recording
    from actpose.formats.take_folder import take_files
    from actpose.formats.truth import is_footage, read_labelled
    from actpose.training.model import STEPS, train_model
    from actpose.training.report import class_table, remarks
    from actpose.training.site import Footage

    check_spares_inputs([out], [file for path in inputs for file in (path, *take_files(path))])
    check_is_free([out], overwrite)
    base = load_model(model) if extend or model else None
    filmed = [path for path in inputs if settings.cues.kind == "silhouettes" and is_footage(path)]
    recordings = {path: open_recording(path, settings, calibration, cameras) for path in filmed}
    footage = Footage(recordings)
    labelled = [path for path in inputs if path not in recordings or recordings[path].truth()]
    takes = [only_edited(read_labelled(path, settings), path) for path in labelled]
    steps = STEPS * bool(takes) + len(recordings) + bool(recordings)
    with tqdm(desc="Training", total=steps, disable=None, leave=False) as bar:
        training = train_model(takes, settings, base, bar.update) if takes else None
        learned = training.model if training else base or load_model()
        if recordings:
            learned, seconds = footage.teach(learned, dict(zip(labelled, takes)), settings, bar.update)
    save_model(out, learned)
    if training:
        echo_table(class_table(training))
        click.echo("\n".join(remarks(training)))
    if unlabelled := [str(path) for path in recordings if path not in labelled]:
        click.echo(f"Model-labelled, for want of truth/: {', '.join(unlabelled)}")
    if recordings:
        shown = ", ".join(f"{action} {time:.1f} s" for action, time in seconds.items())
        click.echo(f"Appearance for cameras {', '.join(footage.places)}: {shown}")
    elif base and base.appearance:
        click.echo("The appearance forests are not kept: to learn them again, add recordings and --preset silhouette.")
    click.echo(f"Wrote {out}. Use it with --model{' and --preset silhouette' if recordings else ''}.")
