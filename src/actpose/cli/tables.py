"""Tables in the terminal."""

import click


def echo_table(rows: list[list[str]]) -> None:
    """Names to the left, figures to the right, and an empty line below."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    for name, *cells in rows:
        click.echo("  ".join([name.ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(cells, widths[1:]))]))
    if rows:
        click.echo()
