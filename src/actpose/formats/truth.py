"""Labelled motion from wherever a user points: a take, a recording that has one, or motion capture."""

from pathlib import Path

from actpose.errors import InputError
from actpose.formats import recording
from actpose.formats.label_files import has_labels, read_labels
from actpose.formats.mocap import READERS, read_motion_capture
from actpose.formats.run import check_is_whole
from actpose.formats.takes import ACTIONS_FILE, JOINTS_FILE, read_take
from actpose.records import Take
from actpose.settings import Settings


def read_truth(path: Path, settings: Settings) -> Take:
    """A folder with labels alone gives a take without motions. A recording's truth comes before a take beside it."""
    if _is_take(path / "truth"):
        return read_folder(path / "truth")
    if take := recording.read_truth(path, settings):
        return take
    if _is_take(path):
        return read_folder(path)
    if path.suffix.lower() in READERS:
        return read_motion_capture(path, settings.recording)
    raise InputError(f"{path} is not a take: give a folder with {JOINTS_FILE} and {ACTIONS_FILE}, or one with truth/")


def _is_take(folder: Path) -> bool:
    return (folder / JOINTS_FILE).exists() or has_labels(folder)


def read_folder(folder: Path) -> Take:
    """A whole take, or labels alone."""
    check_is_whole(folder)
    return read_take(folder) if (folder / JOINTS_FILE).exists() else read_labels(folder)


def is_footage(path: Path) -> bool:
    """Whether it may have pictures, as a take or motion capture has not."""
    return (path / "truth").is_dir() or not (_is_take(path) or path.suffix.lower() in READERS)


def read_labelled(path: Path, settings: Settings) -> Take:
    """A take that can be trained on."""
    take = read_truth(path, settings)
    if not take.motions:
        raise InputError(f"{path} has no poses: a take needs {JOINTS_FILE}, as `actpose track` writes it")
    if not (take.segments or take.tiers):
        raise InputError(f"{path} has no labels: add rows of person,start,end,action to its {ACTIONS_FILE}")
    return take
