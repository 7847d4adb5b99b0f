"""Writing into a take's folder, so that neither a whole take nor anything that a person made is lost."""

import hashlib
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from actpose.files import flush_to_disk, unused_name
from actpose.formats.door import DOOR_FILE
from actpose.formats.label_files import edited_files, label_files
from actpose.formats.run import RUN_FILE, read_origin
from actpose.formats.takes import ACTIONS_2D_FILE, JOINTS_FILE
from actpose.formats.views import CAMERA_POSES_FILE, KEYPOINTS_FILE

logger = logging.getLogger(__name__)

PREVIEW_FILE = "preview.mp4"
_GEOMETRY_FILES = ("calibration.toml", "geometry.toml")
_SCRATCH = ".unfinished"
_KEPT_LABELS = "edited-labels"


def take_files(folder: Path) -> list[Path]:
    """All that a new take replaces in `folder`, whether it is there or not."""
    names = [JOINTS_FILE, ACTIONS_2D_FILE, KEYPOINTS_FILE, CAMERA_POSES_FILE, DOOR_FILE, PREVIEW_FILE, RUN_FILE]
    return [*(folder / name for name in names), *label_files(folder), *_written_geometry(folder)]


def geometry_file(folder: Path, inputs: list[Path]) -> str:
    """The name for a new take's calibration. A file that the user made, edited or gave as input is not touched."""
    given = {path.resolve() for path in inputs}
    ours = [path for path in _written_geometry(folder) if path.resolve() not in given]
    usual, other = (folder / name for name in _GEOMETRY_FILES)
    candidates = (usual, other, *(other.with_stem(f"{other.stem}-{number}") for number in range(2, 1000)))
    return next(path.name for path in candidates if path in ours or not path.exists())


def checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _written_geometry(folder: Path) -> list[Path]:
    origin = read_origin(folder)
    path = folder / Path(origin.geometry_file).name
    return [path] if path.is_file() and checksum(path) == origin.geometry_sha256 else []


@contextmanager
def replacing(folder: Path, outdated: list[Path]) -> Iterator[Path]:
    """An empty folder, whose files take the place of the `outdated` ones once the block has ended well.

    The caller has `claimed` the folder. Labels that somebody has edited are moved aside, not deleted.
    """
    place = folder / _SCRATCH
    shutil.rmtree(place, ignore_errors=True)  # A run that was killed has left it.
    place.mkdir()
    try:
        yield place
        _move_in(place, folder, outdated)
    finally:
        shutil.rmtree(place, ignore_errors=True)


def _move_in(place: Path, folder: Path, outdated: list[Path]) -> None:
    files = sorted(place.iterdir(), key=lambda file: file.name == RUN_FILE)
    flush_to_disk(files)
    going = {*outdated, *(folder / file.name for file in files)}
    if edited := [path for path in edited_files(folder) if path in going]:
        kept = unused_name(folder / _KEPT_LABELS)
        kept.mkdir()
        for path in edited:
            path.rename(kept / path.name)
        logger.info("The earlier %s may hold your edits, and is kept in %s", ", ".join(p.name for p in edited), kept)
    if (place / RUN_FILE).exists():  # Until the new one comes, last of all, the take does not pass as whole.
        (folder / RUN_FILE).unlink(missing_ok=True)
        (folder / RUN_FILE).write_text('{"complete": false}\n')
    for file in files:
        file.replace(folder / file.name)
    for path in going - {folder / file.name for file in files}:
        path.unlink(missing_ok=True)
