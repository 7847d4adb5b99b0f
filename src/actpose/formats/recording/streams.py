"""One camera's part of a recording on disk."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from actpose.formats.reading import words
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
    """The same video as it is stored, where a tag turns it on its side or stretches it."""


@dataclass(frozen=True, eq=False)
class FilePicture:
    """A picture that knows its place in its video or folder, by which its depth image is found."""

    rgb: Callable[[], np.ndarray]
    luma: Callable[[], np.ndarray]
    source: Path
    time: float
    index: Callable[[], int]


def name_words(path: Path) -> tuple[str | int, ...]:
    return words(path.name if path.is_dir() else path.stem)


def is_depth(path: Path) -> bool:
    """Whether a video or folder is named `<camera>_depth` or `depth`, and so is no camera itself."""
    return name_words(path)[-1:] == ("depth",)
