"""`actpose view`"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from actpose.cli import options
from actpose.errors import InputError
from actpose.files import check_is_free, check_spares_inputs, staged

if TYPE_CHECKING:
    from actpose.records import Take

_VIDEO, _TIMELINE = "view.mp4", "timeline.png"
_SUFFIXES = (".mp4", ".png", ".pdf", ".svg")


@click.command()
@click.argument("take", type=options.PATH)
@click.option("-o", "--out", type=options.PATH, metavar="OUT", help="One .mp4, .png, .pdf or .svg, or a folder.")
@click.option("--recording", type=options.PATH, metavar="RECORDING", help="The take's recording, if it has moved.")
@options.overwrite
def command(take: Path, out: Path | None, recording: Path | None, overwrite: bool) -> None:
    """Draw TAKE with its labels as they are now: view.mp4, over its recording if that is there, and timeline.png.

    Both go into TAKE, unless OUT is given.
    """
    from actpose.drawing.timeline import timeline
    from actpose.formats.annotations.takes import current_tiers
    from actpose.formats.label_files import has_labels, read_labels
    from actpose.formats.replay import first_video
    from actpose.formats.run import is_partial
    from actpose.formats.takes import JOINTS_FILE, read_take

    out = out or take
    if out.suffix and out.suffix.lower() not in _SUFFIXES and not (out == take or out.is_dir()):
        raise InputError(f"{out} cannot be written: choose from a folder, {', '.join(_SUFFIXES)}")
    stored = read_labels(take) if has_labels(take) and not (take / JOINTS_FILE).exists() else read_take(take)
    is_file = out.suffix.lower() in _SUFFIXES and not out.is_dir()
    files = [out] if is_file else [out / _TIMELINE, *[out / _VIDEO] * bool(stored.motions)]
    check_spares_inputs(files, [recording, first_video(take)])
    check_is_free(files, overwrite)
    if is_partial(take):
        click.echo(f"Note: {take} is incomplete, since the run that wrote it did not finish", err=True)
    tiers = current_tiers(stored, take)
    for file in files:
        with staged(file) as place:
            if file.suffix.lower() == ".mp4":
                _write_video(place, take, replace(stored, tiers=tiers), recording)
            else:
                timeline(tiers, stored.motions).savefig(place, dpi=130)
        click.echo(f"Wrote {file}")


def _write_video(path: Path, folder: Path, take: "Take", given: Path | None) -> None:
    from actpose.cli.progress import seconds_bar
    from actpose.drawing.take_video import write_take_video
    from actpose.formats.replay import Replay, recording_path
    from actpose.formats.views import TakeCameras

    if not take.motions:
        raise InputError(f"{folder} has nobody in it, so there is no video to draw")
    cameras, recording, replay = TakeCameras(folder), given or recording_path(folder), None
    if recording and (given or recording.exists()):
        replay = Replay(folder, recording, cameras)
    elif recording:
        click.echo(f"Note: {recording} is gone, so there is only the 3D view. --recording tells where it is", err=True)
    end = max(motion.times[-1] for motion in take.motions.values())
    with seconds_bar(path.name, 0.0, end, True) as on_frame:
        write_take_video(path, take, cameras, replay, on_frame)
    if not path.exists():
        raise InputError(f"{folder} has no pose with both hips and both shoulders, so there is no video to draw")
