"""Folders with a file for each frame: images, or the keypoints of the user's own detector."""

import functools
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path

from actpose.errors import InputError
from actpose.formats.openpose import find_layout, read_sightings
from actpose.formats.pictures import encoded_picture
from actpose.formats.reading import entries, words
from actpose.formats.recording.streams import Content, FilePicture, Stream
from actpose.records import Picture

IMAGE_SUFFIXES = frozenset((".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".webp"))
_NANOSECONDS_SINCE_1970 = range(10**17, 10**19)
_LONGEST_MEAN_STEP = 100


def frame_files(folder: Path) -> list[Path]:
    """The numbered images in a folder, or else its numbered JSON files."""
    numbered = [path for path in entries(folder) if any(letter.isdigit() for letter in path.stem)]
    images = [path for path in numbered if path.suffix.lower() in IMAGE_SUFFIXES]
    return images or [path for path in numbered if path.suffix.lower() == ".json"]


def frame_numbers(files: list[Path]) -> list[int]:
    """The last number in each name; where those do not count frames, the place in the list."""
    numbers = [[word for word in words(path.stem) if isinstance(word, int)][-1:] or [0] for path in files]
    last = [number for (number,) in numbers]
    rising = all(earlier < later for earlier, later in itertools.pairwise(last))
    counts = last[-1] - last[0] < _LONGEST_MEAN_STEP * len(last) or last[0] in _NANOSECONDS_SINCE_1970
    return last if rising and counts else list(range(len(files)))


def open_sequences(folders: list[Path], rate: float | None, layout: str = "auto") -> list[Stream]:
    """Equal numbers are the same instant in all folders, so a missing file shifts nothing."""
    files = [frame_files(folder) for folder in folders]
    numbers = [frame_numbers(own) for own in files]
    overlap = max(own[0] for own in numbers) <= min(own[-1] for own in numbers) if folders else False
    streams = []
    for folder, own_files, own_numbers in zip(folders, files, numbers):
        first = min(own[0] for own in numbers) if overlap else own_numbers[0]
        per_second = 1e9 if first in _NANOSECONDS_SINCE_1970 else rate
        if not per_second:
            raise InputError(
                f"{folder} does not tell its frame rate: add `--set recording.fps=30`, or `fps = 30` under [metadata] "
                "in calibration.toml"
            )
        times = [(number - first) / per_second for number in own_numbers]
        streams.append(sequence(folder, own_files, times, layout))
    return streams


def sequence(folder: Path, files: list[Path], times: list[float], layout: str = "auto") -> Stream:
    pictures = files[0].suffix.lower() != ".json"
    size = image_file(files[0]).luma().shape[::-1] if pictures else None
    load: Callable[[Path], Content] = functools.partial(image_file, size=size)
    if not pictures:
        load = functools.partial(read_sightings, layout=find_layout(files) if layout == "auto" else layout)
    duration = times[-1] + (times[-1] - times[0]) / max(len(times) - 1, 1)
    return Stream(folder, size, duration, functools.partial(_read, folder, files, times, load))


def image_file(path: Path, size: tuple[int, int] | None = None) -> Picture:
    return encoded_picture(path.read_bytes, str(path), size)


def _read(
    folder: Path, files: list[Path], times: list[float], load: Callable[[Path], Content], start: float
) -> Iterator[tuple[float, Content]]:
    for index, (time, path) in enumerate(zip(times, files)):
        if time >= start:
            content = load(path)
            if not isinstance(content, tuple):
                content = FilePicture(content.rgb, content.luma, folder, time, functools.partial(int, index))
            yield time, content
