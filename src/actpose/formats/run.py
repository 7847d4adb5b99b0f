"""`run.json`: how a take was made, and whether it is whole."""

import json
from pathlib import Path
from typing import Any

import msgspec

from actpose.errors import InputError
from actpose.files import flush_to_disk, staged
from actpose.settings import Settings

RUN_FILE = "run.json"


class Origin(msgspec.Struct):
    """What a take was made from. Takes of earlier releases do not tell."""

    recording: str = ""
    """Its path, from the take's folder if it lies in there. Empty for live input that was not recorded."""
    cameras: list[str] = []
    geometry_file: str = ""
    """The name of the take's calibration."""
    geometry_sha256: str = ""
    """Tells the file that the tracker wrote from one that is the user's."""


class Run(Origin, kw_only=True):
    settings: Settings
    smooth: bool
    versions: dict[str, str]
    options: dict[str, str] = {}
    complete: bool = False
    frames: int = 0
    people: set[int] = set()
    notes: list[str] = []
    timings: dict[str, float] = {}


def write_run(folder: Path, run: Run) -> None:
    with staged(folder / RUN_FILE) as place:
        place.write_text(json.dumps(msgspec.to_builtins(run), indent=2) + "\n")
        flush_to_disk([place])


def stored_run(folder: Path) -> dict[str, Any]:
    """Empty if there is none. One that cannot be read was cut off, and so was its run."""
    if not (folder / RUN_FILE).is_file():
        return {}
    try:
        return dict(json.loads((folder / RUN_FILE).read_text(encoding="utf-8-sig")))
    except (ValueError, TypeError):
        return {"complete": False}


def read_origin(folder: Path) -> Origin:
    try:
        return msgspec.convert(stored_run(folder), Origin)
    except msgspec.ValidationError as error:
        raise InputError(f"{folder / RUN_FILE}: {error}; mend the file, or remove it") from error


def is_partial(folder: Path) -> bool:
    return stored_run(folder).get("complete") is False


def check_is_whole(folder: Path) -> None:
    if is_partial(folder):
        raise InputError(
            f"{folder} is incomplete, since the run that wrote it did not finish: track it again, or set "
            f'"complete" to true in its {RUN_FILE} to use the part that there is'
        )
