"""`actpose convert`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from actpose.cli import options
from actpose.errors import InputError
from actpose.files import check_spares_inputs
from actpose.settings import Settings

if TYPE_CHECKING:
    from actpose.formats.export.destination import Destination

_IMAGES, _TABLES = click.Choice(["jpeg", "png", "raw"]), click.Choice(["angles", "keypoints", "projected"])


@click.command()
@click.argument("source", type=options.PATH, metavar="INPUT")
@click.argument("target", type=options.PATH, metavar="OUTPUT")
@click.option("--action", metavar="NAME", help="Label all of the motion capture as this action.")
@click.option("--images", type=_IMAGES, default="jpeg", show_default=True, help="In a bag.")
@click.option("--table", type=_TABLES, help="In .csv or .json: joint angles, 2D keypoints, or the joints in pixels.")
@options.calibration
@options.cameras
@options.overwrite
@options.settings
def command(
    source: Path,
    target: Path,
    action: str | None,
    images: str,
    table: str | None,
    calibration: Path | None,
    cameras: list[str] | None,
    overwrite: bool,
    settings: Settings,
) -> None:
    """Convert INPUT. What it is, and the suffix of OUTPUT, tell what is written.

    \b
    a recording              to a bag: a folder for ROS 2, .mcap, or .bag for ROS 1
    a take                   to .trc for OpenSim, .bvh for Blender, .eaf for ELAN,
                             .csv of joint angles, .json of 2D keypoints, or a bag
    .eaf, .txt, .tsv, .csv   from ELAN or BORIS, to the labels in a take's folder
    .bvh, .amc, .c3d, .trc   to a take's folder, or as a take
    any calibration          to .toml, in metres with z up
    """
    from actpose.cli.progress import seconds_bar
    from actpose.formats import mocap
    from actpose.formats.annotations.takes import ANNOTATION_SUFFIXES
    from actpose.formats.calibration import load_calibration
    from actpose.formats.export.destination import Destination
    from actpose.formats.label_files import has_labels
    from actpose.formats.recording import bag_parts, open_recording
    from actpose.formats.takes import JOINTS_FILE

    source = source.parent if source.name in (JOINTS_FILE, "metadata.yaml") else source
    check_spares_inputs([target, *bag_parts(target)], [source, calibration, *bag_parts(source)])
    is_capture = source.suffix.lower() in (*mocap.READERS, ".asf")
    is_take = (source / JOINTS_FILE).exists() or (has_labels(source) and target.suffix.lower() == ".eaf")
    destination = Destination(target, overwrite)
    if action and not is_capture:
        raise InputError("--action labels motion capture, and the input is none: leave it out")
    if table and (destination.suffix not in (".csv", ".json") or not (is_take or table == "angles")):
        raise InputError(f"--table {table} needs a take, and a .csv or .json to write")
    if destination.suffix == ".toml":
        loaded = load_calibration(source, settings)
        check_spares_inputs([target], [loaded.path])
        destination.write_calibration(loaded)
    elif is_capture:
        destination.write_motion_capture(mocap.read_motion_capture(source, settings.recording, action))
    elif is_take:
        _convert_take(source, destination, table)
    elif source.suffix.lower() in ANNOTATION_SUFFIXES and not source.is_dir():
        destination.write_annotations(source)
    else:
        recording = open_recording(source, settings, calibration, cameras)
        with seconds_bar(source.name, recording.start, recording.duration, True) as on_frame:
            destination.write_recording(recording, images, on_frame)
    for path in destination.written:
        click.echo(f"Wrote {path}")


def _convert_take(folder: Path, destination: "Destination", table: str | None) -> None:
    from actpose.formats.annotations.takes import current_tiers
    from actpose.formats.replay import first_video
    from actpose.formats.run import check_is_whole
    from actpose.formats.take_folder import take_files
    from actpose.formats.truth import read_folder

    check_is_whole(folder)
    check_spares_inputs([destination.path], take_files(folder))
    if table in ("keypoints", "projected") or (destination.suffix == ".json" and not table):
        destination.write_pixels(folder, projected=table == "projected")
    elif destination.suffix == ".eaf":
        take = read_folder(folder)
        destination.write_elan(current_tiers(take, folder), list(take.motions), first_video(folder))
    else:
        destination.write_take(read_folder(folder))
