"""`actpose play`."""

import itertools
from pathlib import Path

import click

from actpose.cli import options
from actpose.cli.live import ROS_ARGUMENTS, RosCommand
from actpose.settings import Settings


@click.command(cls=RosCommand)
@click.argument("recording", type=options.PATH)
@click.option("--loop", is_flag=True, help="Play again and again, until Ctrl-C.")
@click.option("--passes", type=click.IntRange(min=1), default=1, metavar="N", help="Play so many times.")
@click.option(
    "--rate", type=click.FloatRange(0.001, 1000), default=1.0, metavar="FACTOR", help="Speed; 1 is real time."
)
@click.option("--clock", is_flag=True, help="Publish /clock, and rewind the stamps on each pass, as a bag does.")
@options.calibration
@options.cameras
@options.settings
def command(
    recording: Path,
    loop: bool,
    passes: int,
    rate: float,
    clock: bool,
    calibration: Path | None,
    cameras: list[str] | None,
    settings: Settings,
) -> None:
    """Publish RECORDING as its cameras would: <camera>/image_raw, <camera>/camera_info, depth and TF.

    OpenPose folders come as <camera>/sightings. Anything after --ros-args goes to ROS.
    """
    from actpose.ros.run import ros_session

    with ros_session(click.get_current_context().meta[ROS_ARGUMENTS], sends_images=True) as stop:
        from actpose.formats.recording import open_recording
        from actpose.ros.player import Player

        opened = open_recording(recording, settings, calibration, cameras)
        if not opened.calibrated:
            click.echo(f"{recording} does not tell where its cameras are, so no TF is published", err=True)
        player = Player(opened, settings.ros.world_frame or "world", clock)
        click.echo(f"Playing the cameras {','.join(camera.name for camera in opened.cameras)}", err=True)
        stop.patient = True
        try:
            player.play(itertools.count() if loop else range(passes), rate, stop)
        finally:
            player.destroy_node()
