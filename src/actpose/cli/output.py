"""What the commands that write results and print tables share."""

from collections.abc import Iterable
from pathlib import Path

import click

from actpose.errors import InputError


def check_is_free(files: Iterable[Path], overwrite: bool) -> None:
    for file in files:
        if file.is_dir():
            raise InputError(f"{file} is a folder: the result needs a file")
        if file.parent.is_file():
            raise InputError(f"{file.parent} is a file: the result needs a folder")
        if file.exists() and not overwrite:
            raise InputError(f"{file} exists: choose another place for the result, or add --overwrite")


def echo_table(rows: list[list[str]]) -> None:
    """Names to the left, figures to the right, and an empty line below."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    for name, *cells in rows:
        click.echo("  ".join([name.ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(cells, widths[1:]))]))
    if rows:
        click.echo()
