"""`actpose convert`"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from actpose.cli import options
from actpose.cli.output import check_is_free
from actpose.errors import InputError
from actpose.formats import calibration as calibrations
from actpose.formats import mocap
from actpose.formats.export.bag import new_bag, write_recording, write_results
from actpose.formats.export.bvh import write_bvh
from actpose.formats.export.trc import write_trc
from actpose.formats.recording import bag_parts, open_recording
from actpose.formats.takes import ACTIONS_FILE, JOINTS_FILE, read_take, write_take
from actpose.records import Segment, Take
from actpose.settings import Settings

_SKELETON_FILES = (".trc", ".bvh")
_BAG_FILES = (".mcap", ".bag")
_NOT_WRITTEN = (".c3d", ".amc", ".asf", ".csv", ".json", ".yaml", ".yml", ".toml", ".mp4", ".avi", ".fbx", ".db3")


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
    if source.resolve() == target.resolve():
        raise InputError(f"{target} is the input itself: choose another place for the result")
    source = source.parent if source.name == JOINTS_FILE else source
    suffix = target.suffix.lower()
    if suffix == ".toml":
        _convert_calibration(source, target, overwrite, settings)
    elif source.suffix.lower() in mocap.READERS:
        take = _labelled(mocap.read_motion_capture(source, settings.recording), action)
        _write(take, target, overwrite, as_take=suffix not in (*_SKELETON_FILES, *_BAG_FILES, *_NOT_WRITTEN))
    elif (source / JOINTS_FILE).exists():
        _write(read_take(source), target, overwrite)
    elif source.suffix.lower() == ".asf":
        raise InputError(f"{source} is only a skeleton: convert one of the .amc files that go with it")
    else:
        from actpose.cli.progress import seconds_bar

        recording = open_recording(source, settings, calibration, cameras)
        if suffix in _SKELETON_FILES:
            raise InputError(f"{source} has no joints yet: run `actpose track` on it, and convert the result")
        with (
            _bag_place(target, overwrite) as place,
            new_bag(place) as bag,
            seconds_bar(source.name, recording.start, recording.duration, True) as on_frame,
        ):
            write_recording(bag, recording, images, on_frame)


def _convert_calibration(source: Path, target: Path, overwrite: bool, settings: Settings) -> None:
    check_is_free([target], overwrite)
    calibration = calibrations.load_calibration(source, settings)
    offsets = {camera.name: camera.time_offset for camera in calibration.cameras}
    with _staged(target) as place:
        calibrations.write_calibration(place, calibration.placed_cameras(), offsets, calibration.fps)


def _labelled(take: Take, action: str | None) -> Take:
    times = take.motions[0].times
    if not action or len(times) < 2:
        return take
    return Take(take.motions, [Segment(0, times[0], 2 * times[-1] - times[-2], action)])


def _write(take: Take, target: Path, overwrite: bool, as_take: bool = False) -> None:
    if not take.motions:
        raise InputError(f"the take has nobody in it, so there is nothing to write to {target}")
    if as_take:
        check_is_free([target / JOINTS_FILE, *([target / ACTIONS_FILE] if take.segments else [])], overwrite)
        write_take(target, take)
        click.echo(f"Wrote {target}")
    elif target.suffix.lower() in _SKELETON_FILES:
        _write_skeletons(take, target, overwrite)
    else:
        with _bag_place(target, overwrite) as place, new_bag(place) as bag:
            write_results(bag, take)


def _write_skeletons(take: Take, target: Path, overwrite: bool) -> None:
    """These formats hold one person, so several people get a file each."""
    several = len(take.motions) > 1
    files = [target.with_stem(f"{target.stem}_person{person}") if several else target for person in take.motions]
    check_is_free(files, overwrite)
    start = min(motion.times[0] for motion in take.motions.values())
    for file, motion in zip(files, take.motions.values()):
        with _staged(file) as place:
            if target.suffix.lower() == ".trc":
                write_trc(place, motion)
            else:
                write_bvh(place, motion, start)


@contextmanager
def _bag_place(target: Path, overwrite: bool) -> Iterator[Path]:
    if target.suffix.lower() in _NOT_WRITTEN:
        raise InputError(f"{target.suffix} cannot be written: name a folder, or end it in .mcap, .bag, .trc or .bvh")
    check_is_free([target if target.suffix.lower() in _BAG_FILES else target / "metadata.yaml"], overwrite)
    if not (target / "metadata.yaml").exists() and any(target.glob("*")):
        raise InputError(f"{target} holds other files: a bag needs a folder of its own")
    with _staged(target) as place:
        yield place
        for file in target.glob("*"):
            if bag_parts(file) == [file] and file.is_file():
                file.unlink()


@contextmanager
def _staged(target: Path) -> Iterator[Path]:
    """A place to write to. It becomes `target` only when it is complete, so a failure costs no earlier result."""
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".actpose-", dir=target.parent) as scratch:
        place = Path(scratch, target.name)
        yield place
        if target.is_dir():
            for file in place.iterdir():
                file.replace(target / file.name)
        else:
            place.replace(target)
    click.echo(f"Wrote {target}")
