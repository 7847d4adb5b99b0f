"""Writing results so that no earlier one is lost."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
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
