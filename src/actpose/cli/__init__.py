"""The `actpose` command. Each subcommand is `command` in the module of its name, imported only when it runs."""

import atexit
import gc
import importlib
import logging
import os
import signal
from typing import Any

import click

from actpose.errors import InputError
from actpose.interrupts import interrupt_on

COMMANDS = {
    "track": "Estimate poses and actions in a recording.",
    "demo": "Track the bundled sample, with a preview video.",
    "view": "Draw a take: a video and a timeline.",
    "recognize": "Name the actions in a take, from its joints alone.",
    "train": "Learn a model from labelled takes.",
    "evaluate": "Compare a result with the truth.",
    "calibrate": "Find lenses, poses, clocks and the floor from the people in a recording.",
    "check": "Tell whether a camera rig is right.",
    "convert": "Convert recordings, motion capture, takes and labels.",
    "play": "Publish a recording as cameras would (ROS 2).",
    "live": "Run the four nodes in one process (ROS 2).",
    "settings": "List every setting.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return importlib.import_module(f"actpose.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this one.
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="actpose")
def main() -> None:
    """3D poses and actions of people, from ordinary cameras and a small CPU."""
    # Our matrices are small, so BLAS threads would only spin. This must be said before numpy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(gc.freeze)  # Else Python spends a third of a second on collecting numba's objects as it ends.
    interrupt_on(signal.SIGINT, signal.SIGTERM)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("actpose").setLevel(logging.INFO)
