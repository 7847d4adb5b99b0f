"""A take: a folder with `joints.csv` and `actions.csv`."""

import csv
from collections import defaultdict
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path
from typing import TextIO

import numpy as np

from actpose.actions.segments import SegmentLog
from actpose.body.joints import JOINTS
from actpose.errors import InputError
from actpose.formats import labels
from actpose.formats.scores import SCORES_FILE, ScoreWriter
from actpose.formats.tables import Table, read_table
from actpose.records import Actions, Motion, People, Take

JOINTS_FILE = "joints.csv"
ACTIONS_FILE = "actions.csv"
ACTIONS_2D_FILE = "actions_2d.csv"

_POSITIONS = [f"{joint}_{axis}" for joint in JOINTS for axis in "xyz"]
_EXTRAS = {"confidence": "%.2f", "seen": "%d"}
"""A joint's further columns, named as the fields of `Motion`, and their formats."""
_WIDEST_BODY = 10.0
"""Metres. Anything wider is in another unit."""


def read_take(folder: Path) -> Take:
    """A take without `actions.csv` has no segments."""
    motions = read_motions(folder)
    labelled = (folder / ACTIONS_FILE).exists()
    return Take(motions, labels.read_segments(folder / ACTIONS_FILE, motions) if labelled else [])


def read_motions(folder: Path) -> dict[int, Motion]:
    """The joints of a take by person. Columns may come in any order, and joints that have none are NaN."""
    if not (folder / JOINTS_FILE).is_file():
        raise InputError(f"{folder} is not a take: give a folder that holds {JOINTS_FILE}, as `actpose track` writes")
    table = read_table(folder / JOINTS_FILE, ("time", "person"))
    _check_joint_columns(table)
    extras = [f"{joint}_{extra}" for extra in _EXTRAS for joint in JOINTS]
    names = [name for name in ("time", *_POSITIONS, *extras) if name in table.columns]
    rows = defaultdict(list)
    for line, cells in table.rows:
        person = labels.person_id(table, line, cells[table.columns["person"]])
        rows[person].append(np.array([line, *table.numbers(line, cells, names)]))
    return {person: _motion(table, np.array(own), ["line", *names]) for person, own in sorted(rows.items())}


def _check_joint_columns(table: Table) -> None:
    given = [joint for joint in JOINTS if any(f"{joint}_{axis}" in table.columns for axis in "xyz")]
    if not given:
        raise InputError(f"{table.path} has no joints: name columns such as pelvis_x, for any of {', '.join(JOINTS)}")
    if missing := [name for name in _POSITIONS if name[:-2] in given and name not in table.columns]:
        raise InputError(f"{table.path} has no column {missing[0]}: a joint needs x, y and z")


def _motion(table: Table, rows: np.ndarray, names: list[str]) -> Motion:
    rows = rows[np.argsort(rows[:, 1], kind="stable")]
    columns = defaultdict(lambda: np.full(len(rows), np.nan), zip(names, rows.T))
    times = columns["time"]
    if (untimed := ~(np.abs(times) < labels.LATEST) | (np.diff(times, prepend=-np.inf) == 0)).any():
        raise table.error(
            int(columns["line"][untimed][0]), "the time is missing, not in seconds, or this person has it twice"
        )
    positions = np.column_stack([columns[name] for name in _POSITIONS]).reshape(-1, len(JOINTS), 3)
    positions[~np.isfinite(positions).all(axis=2)] = np.nan
    widths = (np.fmax.reduce(positions, axis=1) - np.fmin.reduce(positions, axis=1)).max(axis=1)
    if (widths > _WIDEST_BODY).mean() > 0.5:
        raise InputError(f"{table.path} has a body {np.nanmedian(widths):.0f} m across: give positions in metres")
    given = [extra for extra in _EXTRAS if any(name.endswith(extra) for name in names)]
    extras = {extra: np.column_stack([columns[f"{joint}_{extra}"] for joint in JOINTS]) for extra in given}
    return Motion(times, positions, extras["seen"] != 0 if "seen" in extras else None, extras.get("confidence"))


def write_take(folder: Path, take: Take) -> None:
    """Write `joints.csv`, and `actions.csv` if there are segments."""
    motions = take.motions.values()
    extras = [extra for extra in _EXTRAS if any(getattr(motion, extra) is not None for motion in motions)]
    header, layout = _layout(extras)
    rows = []
    for person, motion in take.motions.items():
        given = np.isfinite(motion.positions[..., 0])
        columns = [given if getattr(motion, extra) is None else getattr(motion, extra) for extra in extras]
        values = np.hstack([motion.positions.reshape(-1, len(_POSITIONS)), *columns])
        rows += [(time, person, row) for time, row in zip(motion.times.tolist(), values)]
    rows.sort(key=lambda row: row[:2])
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / JOINTS_FILE).open("w", encoding="utf-8") as file:
        file.write(header)
        file.writelines((layout % (time, person, *row.tolist())).replace("nan", "") for time, person, row in rows)
    if take.segments:
        labels.write_segments(folder / ACTIONS_FILE, take.segments)


def _layout(extras: Collection[str]) -> tuple[str, str]:
    """The header line of `joints.csv`, and the format of a row."""
    names = ["time", "person", *_POSITIONS, *(f"{joint}_{extra}" for extra in extras for joint in JOINTS)]
    cells = ["%.4f", "%d", *["%.4f"] * len(_POSITIONS), *(_EXTRAS[extra] for extra in extras for _ in JOINTS)]
    return ",".join(names) + "\n", ",".join(cells) + "\n"


class TakeWriter(ExitStack):
    """Writes a take as it is tracked, whole lines at a time, so that an interrupted run keeps what it has.

    Use it in a `with` block, whose end writes the actions that are still going on.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__()
        folder.mkdir(parents=True, exist_ok=True)
        header, self._row = _layout(_EXTRAS)
        self._joints = self._open(folder / JOINTS_FILE)
        self._joints.write(header)
        self._actions = self._segment_log(folder / ACTIONS_FILE)
        self._actions_2d = self._segment_log(folder / ACTIONS_2D_FILE)
        self._scores = ScoreWriter(self._open(folder / SCORES_FILE))

    def add_people(self, people: People) -> None:
        for skeleton in people.skeletons:
            values = np.concatenate([skeleton.positions.ravel(), skeleton.confidence, skeleton.seen]).tolist()
            self._joints.write(self._row % (people.stamp, skeleton.person, *values))

    def add_actions(self, actions: Actions) -> None:
        self._actions.add(actions)
        self._scores.add(actions)

    def add_actions_2d(self, actions: Actions) -> None:
        self._actions_2d.add(actions)

    def _open(self, path: Path) -> TextIO:
        return self.enter_context(path.open("w", buffering=1, encoding="utf-8"))

    def _segment_log(self, path: Path) -> SegmentLog:
        writer = csv.writer(self._open(path), lineterminator="\n")
        writer.writerow(labels.COLUMNS)
        log = SegmentLog(lambda segment: writer.writerow(labels.segment_row(segment)))
        self.callback(log.close)
        return log
