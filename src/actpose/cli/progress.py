"""Progress bars, on standard error and only on a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click
from numba.core import event
from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm


class _CompileNotice(event.Listener):
    def __init__(self, bar: tqdm) -> None:
        self._bar, self._count = bar, 0

    def on_start(self, _event: event.Event) -> None:
        if not self._count:
            with tqdm.external_write_mode():
                click.echo("Compiling for this computer. Only the first run waits for that.", err=True)
        self._count += 1
        self._bar.set_postfix_str(f"compiling kernel {self._count}")

    def on_end(self, _event: event.Event) -> None:
        self._bar.set_postfix_str("", refresh=False)


@contextmanager
def seconds_bar(name: str, start: float, duration: float | None, shown: bool) -> Iterator[Callable[[float], object]]:
    """Yields a function to tell the stamp that has been reached."""
    layout = "{l_bar}{bar}| {n:.1f}/{total:.1f} s [{elapsed}<{remaining}{postfix}]" if duration else "{desc}: {n:.1f} s"
    with (
        tqdm(desc=name, total=duration, bar_format=layout, disable=None if shown else True, leave=False) as bar,
        logging_redirect_tqdm(),
        event.install_listener("numba:compile", _CompileNotice(bar)),
    ):
        yield lambda stamp: bar.update(min(stamp - start, duration or float("inf")) - bar.n)
