"""Labelled motion from wherever a user points: a take, or a recording that has one."""

from pathlib import Path

from actpose.errors import InputError
from actpose.formats.labels import read_segments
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
    remedy = f"give a folder with {JOINTS_FILE} and {ACTIONS_FILE}, or a recording with truth/"
    if not path.exists() or path.suffix.lower() == ".csv":
        raise InputError(f"{path} is not a take: {remedy}")

    from actpose.formats.recording import open_recording

    if (take := open_recording(path, settings).truth()) is None:
        raise InputError(f"{path} has no truth: {remedy}")
    return take
