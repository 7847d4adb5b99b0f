"""C3D and TRC, which hold the paths of markers or joint centres."""

import csv
import logging
import warnings
from pathlib import Path

import numpy as np

from actpose.formats.mocap.hierarchy import Capture
from actpose.formats.reading import blaming, read_text
from actpose.formats.space import METRES
from actpose.formats.tables import number

logger = logging.getLogger(__name__)

_HEADER_LINES = 20


def read_c3d(path: Path) -> Capture:
    import c3d

    # The library warns of every harmless oddity, and fails on damage with whatever error comes first.
    with path.open("rb") as file, blaming(path, "it is damaged or no C3D: export it again", Exception):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            reader = c3d.Reader(file)
            if not reader.point_used:
                raise ValueError("it has no points")
            frames = np.array([points for _, points, _ in reader.read_frames()], dtype=float)
        _mention_early_end(path, len(frames), reader.frame_count)
        unit = reader.get("POINT:UNITS")
        metres = METRES.get(unit.string_value.strip().lower()) if unit else None
        positions = np.where(frames[..., 3:4] < 0, np.nan, frames[..., :3])
        return _capture(np.arange(len(frames)) / float(reader.point_rate), reader.point_labels, positions, "z", metres)


def read_trc(path: Path) -> Capture:
    text = read_text(path)
    lines = [line for line in text.splitlines() if line.strip('\t;," ')]
    start = next(
        (i for i, line in enumerate(lines[:_HEADER_LINES]) if line.lower().lstrip('" ').startswith("frame#")), 0
    )
    if start < 2:
        raise ValueError("it has no header whose fourth line starts with `Frame#`")
    separator = next((mark for mark in "\t;," if mark in lines[start]), " ")
    try:
        table = csv.reader(lines[start - 2 :], delimiter=separator, skipinitialspace=True)
        keys, values, names, *rows = ([cell.strip() for cell in row] for row in table)
    except csv.Error as error:
        raise ValueError(str(error)) from error
    header = dict(zip(map(str.lower, keys), values))
    names = [name for name in names[2:] if name]
    rows, width = rows[1:], 2 + 3 * len(names)
    if not rows or any(any(row[width:]) for row in rows):
        raise ValueError(f"its rows do not have a frame, a time and {len(names)} markers")
    if len(rows) < number(header.get("numframes", "")):
        rows = rows if text.endswith("\n") else rows[:-1]
        _mention_early_end(path, len(rows), number(header["numframes"]))
    cells = np.array([[number(cell) for cell in (row + [""] * width)[1:width]] for row in rows])
    positions = cells[:, 1:].reshape(len(rows), len(names), 3)
    return _capture(cells[:, 0], names, positions, "y", METRES.get(header.get("units", "").lower()))


def _mention_early_end(path: Path, count: int, declared: float) -> None:
    if not count:
        raise ValueError("it ends before its first frame")
    if count < declared:
        logger.warning("%s ends after %d of %d frames: going on with those", path, count, declared)


def _capture(times: np.ndarray, names: list[str], positions: np.ndarray, up: str, metres: float | None) -> Capture:
    if not (np.isfinite(times).all() and (np.diff(times) > 0).all()):
        raise ValueError("its times do not rise")
    positions[~positions.any(axis=2)] = np.nan  # Vicon writes a missing marker as (0, 0, 0).
    subjects = {name.rpartition(":")[0] for name in names if name.strip().upper().endswith((":LKNE", ":RKNE"))}
    if len(subjects) > 1:
        raise ValueError(f"it holds several subjects ({', '.join(sorted(subjects))}), and one is read at a time")
    return Capture(times, {name.strip(): path for name, path in zip(names, positions.swapaxes(0, 1))}, up, metres)
