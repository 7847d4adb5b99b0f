"""Options that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from actpose.errors import InputError
from actpose.settings import PRESETS, load_settings

PATH = click.Path(path_type=Path)


def _names(_context: click.Context, _option: click.Parameter, text: str | None) -> list[str] | None:
    return [name.strip() for name in text.split(",") if name.strip()] if text else None


calibration = click.option("--calibration", type=PATH, metavar="FILE", help="Calibration, if not the recording's own.")
cameras = click.option("--cameras", callback=_names, metavar="A,B", help="Names of the cameras to use.")
model = click.option("--model", type=PATH, metavar="MODEL", help="A model from `actpose train`, not the shipped one.")
smooth = click.option("--smooth", is_flag=True, help="Use later frames too. More accurate than a live run can be.")
overwrite = click.option("--overwrite", is_flag=True, help="Replace an earlier result.")


def settings(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--preset`, `--config` and `--set`, and hand the command their result as `settings`."""

    @click.option("--preset", default="default", metavar="NAME", help=f"One of: {', '.join(PRESETS)}.")
    @click.option("--config", type=PATH, metavar="FILE", help="Settings in YAML or TOML.")
    @click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="One setting; see `actpose settings`.")
    @functools.wraps(command)
    def with_settings(preset: str, config: Path | None, changes: tuple[str, ...], **others: Any) -> None:
        pairs = [change.partition("=") for change in changes]
        for key, equals, _ in pairs:
            if not equals:
                raise InputError(f"--set {key} has no value: write --set {key}=VALUE")
        command(settings=load_settings(preset, config, {key.strip(): text.strip() for key, _, text in pairs}), **others)

    return with_settings
