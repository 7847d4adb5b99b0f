"""`actpose convert`"""

from pathlib import Path

import click

from actpose.cli import options
from actpose.errors import InputError
from actpose.settings import Settings


@click.command()
@click.argument("source", type=options.PATH, metavar="INPUT")
@click.argument("target", type=options.PATH, metavar="OUTPUT")
@click.option("--action", metavar="NAME", help="Label all of the motion capture as this action.")
@click.option(
    "--images", type=click.Choice(["jpeg", "png", "raw"]), default="jpeg", show_default=True, help="In a bag."
)
@options.calibration
@options.cameras
@options.overwrite
@options.settings
def command(
    source: Path,
    target: Path,
    action: str | None,
    images: str,
    calibration: Path | None,
    cameras: list[str] | None,
    overwrite: bool,
    settings: Settings,
) -> None:
    """Convert INPUT. What it is, and the suffix of OUTPUT, tell what is written.

    \b
    a recording              to a bag: a folder for ROS 2, .mcap, or .bag for ROS 1
    a take                   to .trc for OpenSim, .bvh for Blender, or a bag
    .bvh, .amc, .c3d, .trc   to a take's folder, or as a take
    any calibration          to .toml, in metres with z up
    """
    from actpose.cli.progress import seconds_bar
    from actpose.formats import mocap
    from actpose.formats.calibration import load_calibration
    from actpose.formats.export.destination import Destination
    from actpose.formats.recording import open_recording
    from actpose.formats.takes import JOINTS_FILE, read_take

    source = source.parent if source.name in (JOINTS_FILE, "metadata.yaml") else source
    if target.resolve() in (source.resolve(), source.resolve().parent if source.suffix in (".mcap", ".db3") else None):
        raise InputError(f"{target} is the input itself: choose another place for the result")
    is_capture = source.suffix.lower() in (*mocap.READERS, ".asf")
    if action and not is_capture:
        raise InputError(f"--action labels motion capture, and {source} is none: leave it out")
    destination = Destination(target, overwrite)
    if destination.suffix == ".toml":
        destination.write_calibration(load_calibration(source, settings))
    elif is_capture:
        destination.write_motion_capture(mocap.read_motion_capture(source, settings.recording, action))
    elif (source / JOINTS_FILE).exists():
        destination.write_take(read_take(source))
    else:
        recording = open_recording(source, settings, calibration, cameras)
        with seconds_bar(source.name, recording.start, recording.duration, True) as on_frame:
            destination.write_recording(recording, images, on_frame)
    for path in destination.written:
        click.echo(f"Wrote {path}")
