"""`actpose calibrate`"""

from dataclasses import replace
from pathlib import Path

import click

from actpose.cli import options
from actpose.cli.check import check_suffixes, figure
from actpose.cli.tables import echo_table
from actpose.errors import InputError
from actpose.files import check_is_free, check_spares_inputs, staged
from actpose.settings import Settings


@click.command()
@click.argument("path", type=options.PATH, metavar="RECORDING")
@click.option("-o", "--out", required=True, type=options.PATH, metavar="FILE", help="The calibration, as TOML.")
@click.option("--height", type=float, metavar="METRES", help="How tall the person is. It gives the scale.")
@options.calibration
@options.cameras
@options.overwrite
@options.settings
def command(
    path: Path,
    out: Path,
    height: float | None,
    calibration: Path | None,
    cameras: list[str] | None,
    overwrite: bool,
    settings: Settings,
) -> None:
    """Find the lenses, poses, clocks and floor of the fixed cameras of RECORDING, from the people in it.

    Record 10 to 20 seconds of somebody who walks all over the room. Of a calibration that is there already, only the
    lenses are used.
    """
    import cv2

    from actpose.calibration.estimate import estimate
    from actpose.calibration.plan import plan_text
    from actpose.calibration.recordings import corrected, given_by, offsets_of, watch, without_poses, write_geometry
    from actpose.cli.progress import seconds_bar
    from actpose.formats.recording import open_recording

    cv2.setNumThreads(1)
    check_suffixes(out, ".toml")
    check_is_free([out], overwrite)
    if height is not None and not 0.5 <= height <= 2.5:
        raise InputError(f"--height cannot be {height:g}: give it in metres, such as 1.75")
    recording = without_poses(open_recording(path, settings, calibration, cameras))
    check_spares_inputs([out], [recording.calibration.path] if recording.calibration else [])
    given = given_by(recording, settings)
    with seconds_bar(path.name, recording.start, recording.duration, True) as on_frame:
        watches = watch(recording, settings, on_frame)
    if not any(own.times for own in watches.values()):
        raise InputError(f"{path} shows nobody: record somebody who walks all over the room")
    found = estimate(replace(given, stature=height or given.stature), watches)
    offsets = offsets_of(found)
    with staged(out) as place:
        write_geometry(place, corrected(recording, found, settings), offsets)

    rows = [["camera", "x (m)", "y (m)", "z (m)", "focal length (px)", "time offset (s)", "reprojection error (px)"]]
    for name, own in found.cameras.items():
        figures = [f"{own.corrected.lens.focal:.0f}", f"{offsets[name]:+.3f}", figure(own.corrected_error_px, ".1f")]
        rows.append([name, *(f"{value:.3f}" for value in own.corrected.centre), *figures])
    echo_table(rows)
    click.echo(plan_text(found) + "\n")
    click.echo(f"Wrote {out}: {found.summary}.")
    if found.shortfall:
        click.echo(f"Warning: {found.shortfall}.")
