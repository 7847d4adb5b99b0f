"""One camera's part of a recording on disk."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from actpose.records import Picture, Sighting

Content = Picture | tuple[Sighting, ...]


@dataclass(frozen=True, eq=False)
class Stream:
    path: Path
    size: tuple[int, int] | None
    """Width and height; None where there are no pictures."""
    duration: float | None
    read: Callable[[float], Iterator[tuple[float, Content]]]
    """Yields seconds since the first frame, and the content. It may skip what lies before the given second."""
    untagged: "Stream | None" = None
    """The same video as it is stored, where a tag turns it on its side."""
