"""Labelled motion from wherever a user points: a take, a recording that has one, or motion capture."""

from pathlib import Path

from actpose.errors import InputError
from actpose.formats import recording
from actpose.formats.labels import read_segments
from actpose.formats.mocap import READERS, read_motion_capture
from actpose.formats.takes import ACTIONS_FILE, JOINTS_FILE, read_take
from actpose.records import Take
from actpose.settings import Settings


def read_truth(path: Path, settings: Settings) -> Take:
    """A folder with labels alone gives a take without motions."""
    for folder in (path, path / "truth"):
        if (folder / JOINTS_FILE).exists():
            return read_take(folder)
        if (folder / ACTIONS_FILE).exists():
            return Take({}, read_segments(folder / ACTIONS_FILE))
    if take := recording.read_truth(path, settings):
        return take
    if path.suffix.lower() in READERS:
        return read_motion_capture(path, settings.recording)
    raise InputError(f"{path} is not a take: give a folder with {JOINTS_FILE} and {ACTIONS_FILE}, or one with truth/")


def is_footage(path: Path) -> bool:
    """Whether it may have pictures, as a take or motion capture has not."""
    tables = (path / JOINTS_FILE).exists() or (path / ACTIONS_FILE).exists()
    return not tables and path.suffix.lower() not in READERS


def read_labelled(path: Path, settings: Settings) -> Take:
    """A take that can be trained on."""
    take = read_truth(path, settings)
    if not take.motions:
        raise InputError(f"{path} has no poses: a take needs {JOINTS_FILE}, as `actpose track` writes it")
    if not take.segments:
        raise InputError(f"{path} has no labels: add rows of person,start,end,action to its {ACTIONS_FILE}")
    return take
