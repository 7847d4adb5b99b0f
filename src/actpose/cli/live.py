"""`actpose live`."""

import sys
from pathlib import Path

import click
import msgspec

from actpose.cli import options
from actpose.settings import Settings

ROS_ARGUMENTS = "actpose.ros_arguments"


class RosCommand(click.Command):
    """Leaves everything from `--ros-args` on in the context's `meta`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        split = args.index("--ros-args") if "--ros-args" in args else len(args)
        ctx.meta[ROS_ARGUMENTS] = ["actpose", *args[split:]]
        return super().parse_args(ctx, args[:split])


@click.command(cls=RosCommand)
@options.cameras
@options.calibration
@options.model
@options.settings
def command(cameras: list[str] | None, calibration: Path | None, model: Path | None, settings: Settings) -> None:
    """Run the four nodes in one process, until Ctrl-C.

    Each camera is read from <camera>/image_raw or the like. Its lens comes from <camera>/camera_info and its pose
    from TF, unless a calibration tells them; what is missing is estimated. Anything after --ros-args goes to ROS.
    """
    from actpose.ros.run import NODES, run_nodes

    given = {"cameras": tuple(cameras or ()), "calibration": str(calibration or ""), "model": str(model or "")}
    ros = msgspec.structs.replace(settings.ros, **{key: value for key, value in given.items() if value})
    arguments = click.get_current_context().meta[ROS_ARGUMENTS]
    sys.exit(run_nodes(list(NODES), arguments, msgspec.structs.replace(settings, ros=ros)))
