"""`actpose check`"""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import click

from actpose.cli import options
from actpose.cli.tables import echo_table
from actpose.errors import InputError
from actpose.files import check_is_free, staged
from actpose.settings import Settings

if TYPE_CHECKING:
    from actpose.calibration.check import RigReport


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

    from actpose.calibration.check import check_rig, write_fix
    from actpose.calibration.plan import plan_text, save_plan
    from actpose.calibration.watching import SECONDS, watch
    from actpose.cli.progress import seconds_bar
    from actpose.formats.recording import open_recording

    cv2.setNumThreads(1)
    for file, suffixes in ((fix, (".toml",)), (out, (".png", ".svg", ".pdf"))):
        if file and file.suffix.lower() not in suffixes:
            raise InputError(f"{file} must end in {' or '.join(suffixes)}")
    check_is_free(filter(None, (fix, out)), overwrite)
    recording = open_recording(path, settings, calibration, cameras)
    if not recording.calibrated:
        raise InputError(f"{path} does not tell where its camera is, so there is no rig to check: give --calibration")
    if fix and recording.moving:
        raise InputError(f"--fix mends fixed cameras, and {min(recording.moving)} moves: leave it out with --cameras")
    with seconds_bar(path.name, recording.start, min(recording.duration or SECONDS, SECONDS), True) as on_frame:
        report = check_rig(recording, watch(recording, settings, on_frame))

    _echo_report(report, plan_text(report))
    if out:
        with staged(out) as place:
            save_plan(report, place)
    if fix:
        with staged(fix) as place:
            write_fix(place, report, recording.calibration)
        errors = ", ".join(f"{own.given.name} {_figure(own.fixed_error_px, '.1f')}" for own in report.cameras)
        click.echo(f"Wrote {fix}; use it with --calibration. Reprojection errors with it, in pixels: {errors}.")
    raise SystemExit(1 if report.faults else 0)


def _figure(value: float, layout: str) -> str:
    return format(value, layout) if math.isfinite(value) else "-"


def _echo_report(report: "RigReport", plan: str) -> None:
    rows = [["camera", "x (m)", "y (m)", "z (m)", "reprojection error (px)", "time offset (s)", ""]]
    for own in report.cameras:
        figures = [_figure(own.error_px, ".1f"), _figure(own.offset, "+.3f"), "FAULT" if own.faults else "ok"]
        rows.append([own.given.name, *(f"{value:.3f}" for value in own.given.centre), *figures])
    echo_table(rows)
    click.echo(plan + "\n")
    for fault in report.faults:
        click.echo(f"Fault: {fault}.")
    if not report.faults:
        compared = any(math.isfinite(own.error_px) for own in report.cameras)
        click.echo(
            "The rig is right." if compared else "No fault found. A camera alone is checked only against the floor."
        )
