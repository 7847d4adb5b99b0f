"""`actpose check`"""

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from actpose.cli import options
from actpose.cli.tables import echo_table
from actpose.errors import InputError
from actpose.files import check_is_free, staged
from actpose.settings import Settings

if TYPE_CHECKING:
    from actpose.calibration.findings import Estimate


@click.command()
@click.argument("path", type=options.PATH, metavar="RECORDING")
@click.option("--fix", type=options.PATH, metavar="FILE", help="Write a mended calibration, as TOML.")
@click.option("-o", "--out", type=options.PATH, metavar="PICTURE", help="Also draw the rig as .png, .svg or .pdf.")
@options.calibration
@options.cameras
@options.overwrite
@options.settings
def command(
    path: Path,
    fix: Path | None,
    out: Path | None,
    calibration: Path | None,
    cameras: list[str] | None,
    overwrite: bool,
    settings: Settings,
) -> None:
    """Tell whether the rig of RECORDING is right, from 10 to 20 seconds of somebody walking about.

    The exit status is 1 if it is not, also with --fix.
    """
    import cv2

    from actpose.calibration.estimate import estimate, unchecked
    from actpose.calibration.plan import plan_text, save_plan
    from actpose.calibration.recordings import corrected, given_by, watch, write_geometry
    from actpose.cli.progress import seconds_bar
    from actpose.formats.recording import open_recording

    cv2.setNumThreads(1)
    check_suffixes(fix, ".toml")
    check_suffixes(out, ".png", ".svg", ".pdf")
    check_is_free(filter(None, (fix, out)), overwrite)
    recording = open_recording(path, settings, calibration, cameras)
    if not recording.calibrated:
        raise InputError(
            f"{path} does not tell where its cameras are, so there is no rig to check: give --calibration, or run "
            "`actpose calibrate`"
        )
    if fix and recording.moving:
        raise InputError(f"--fix mends fixed cameras, and {min(recording.moving)} moves: leave it out with --cameras")
    with seconds_bar(path.name, recording.start, recording.duration, True) as on_frame:
        watches = watch(recording, settings, on_frame)
    given = given_by(recording, settings)
    found = estimate(given, watches)
    found = replace(found, faults=found.faults + unchecked(given, watches))
    faults = [*recording.guesses.values(), *(f"{fault}: {fault.remedy}" for fault in found.faults)]

    _echo_cameras(found)
    click.echo(plan_text(found) + "\n")
    _echo_verdict(found, faults)
    if out:
        with staged(out) as place:
            save_plan(found, place)
    if fix:
        with staged(fix) as place:
            offsets = {name: own.correction.offset for name, own in found.cameras.items()}
            write_geometry(place, corrected(recording, found, settings), offsets)
        errors = ", ".join(f"{name} {figure(own.corrected_error_px, '.1f')}" for name, own in found.cameras.items())
        click.echo(f"Wrote {fix}; use it with --calibration. Reprojection errors with it, in pixels: {errors}.")
    raise SystemExit(1 if faults else 0)


def check_suffixes(file: Path | None, *suffixes: str) -> None:
    if file and file.suffix.lower() not in suffixes:
        raise InputError(f"{file} must end in {' or '.join(suffixes)}")


def figure(value: float, layout: str) -> str:
    return format(value, layout) if math.isfinite(value) else "-"


def _echo_cameras(found: "Estimate") -> None:
    at_fault = {fault.camera for fault in found.faults}
    rows = [["camera", "x (m)", "y (m)", "z (m)", "reprojection error (px)", "time offset (s)", ""]]
    for name, own in found.cameras.items():
        figures = [figure(own.error_px, ".1f"), figure(own.offset, "+.3f"), "FAULT" if name in at_fault else "ok"]
        rows.append([name, *(f"{value:.3f}" for value in own.given.centre), *figures])
    echo_table(rows)


def _echo_verdict(found: "Estimate", faults: list[str]) -> None:
    if found.shortfall:
        click.echo(f"Note: {found.shortfall}. Walk about for a sharper check.")
    for fault in faults:
        click.echo(f"Fault: {fault}.")
    if not faults and any(math.isfinite(own.error_px) for own in found.cameras.values()):
        click.echo("The rig is right.")
    elif not faults:
        click.echo("No fault found. A camera alone is checked only against the floor.")
