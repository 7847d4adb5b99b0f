"""Writing results so that no earlier one is lost."""

import fcntl
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory

from actpose.errors import InputError


def check_is_free(files: Iterable[Path], overwrite: bool) -> None:
    for file in files:
        if file.is_dir():
            raise InputError(f"{file} is a folder: the result needs a file")
        if file.parent.is_file():
            raise InputError(f"{file.parent} is a file: the result needs a folder")
        if file.exists() and not overwrite:
            raise InputError(f"{file} exists: choose another place for the result, or add --overwrite")


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A place for a file or folder, which is moved to `path` once it is complete. Other files in a folder stay."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".actpose-", dir=target if target.is_dir() else target.parent) as scratch:
        place = Path(scratch, target.name)
        yield place
        if target.is_dir():
            for file in place.iterdir():
                file.replace(target / file.name)
        else:
            place.replace(target)


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keep other runs from writing into `folder` meanwhile. If it was made for this and stays empty, it goes again."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise InputError(f"another run is writing into {folder}: wait for it, or choose another place") from None
    except OSError:
        pass  # NFS cannot lock a folder.
    try:
        yield
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()
        os.close(descriptor)


def check_spares_inputs(files: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    given = [path for path in inputs if path and path.exists()]
    for file in files:
        if file.exists() and any(map(file.samefile, given)):
            raise InputError(f"{file} is the input itself: choose another place for the result")


def unused_name(path: Path) -> Path:
    """`path`, or else the first of `path-2`, `path-3`, ... that does not exist."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(free for free in chain([path], numbered) if not free.exists())


def keep_aside(path: Path) -> None:
    """Make room for a new file, where the old one may hold somebody's work."""
    if path.exists():
        kept = path.rename(unused_name(path.with_stem(f"{path.stem}-earlier")))
        logging.getLogger(__name__).info("The earlier %s is kept as %s", path.name, kept)


def flush_to_disk(files: Iterable[Path]) -> None:
    """So that a power cut cannot empty them after they have been declared whole."""
    for path in files:
        with path.open("rb") as file:
            os.fsync(file.fileno())
