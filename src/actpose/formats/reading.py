"""What the readers share."""

import functools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from actpose.errors import InputError


def read_text(path: Path) -> str:
    """Names and comments may be in any 8-bit encoding; the syntax of every format that we read is ASCII."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8")
    return text


@contextmanager
def blaming(source: object, remedy: str, *others: type[Exception]) -> Iterator[None]:
    """Turn a `ValueError`, or one of `others`, into one line that names the source, the cause and the remedy."""
    caught: tuple[type[Exception], ...] = (ValueError, *others)
    try:
        yield
    except caught as error:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise InputError(f"{source}: {' '.join(cause.split())[:300].rstrip('.')}; {remedy}") from error


@functools.lru_cache(maxsize=4096)
def words(name: str) -> tuple[str | int, ...]:
    """A name without its case, punctuation and leading zeros: `Cam_01` is ("cam", 1)."""
    return tuple(
        int(digits) if digits else letters for digits, letters in re.findall(r"(\d{1,30})|([^\W\d_]+)", name.lower())
    )


def natural_order(path: Path) -> list[tuple[bool, str | int]]:
    """A sort key that puts `frame9` before `frame10`."""
    return [(isinstance(word, str), word) for word in words(path.stem)]


def entries(folder: Path) -> list[Path]:
    """What a folder holds, in natural order and without hidden files such as macOS's `._cam1.mp4`."""
    found = sorted(folder.iterdir()) if folder.is_dir() else []
    return sorted((path for path in found if not path.name.startswith(".")), key=natural_order)
