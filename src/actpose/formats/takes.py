"""A take: a folder with `joints.csv` and `actions.csv`."""

import csv
from collections import defaultdict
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
_SEEN = [f"{joint}_seen" for joint in JOINTS]
_CONFIDENCES = [f"{joint}_confidence" for joint in JOINTS]
_POSE_HEADER = ",".join(["time", "person", *_POSITIONS])
_POSE_ROW = "%.4f,%d" + ",%.4f" * len(_POSITIONS)
_SEEN_CELLS = ",%d" * len(JOINTS)
_CONFIDENCE_CELLS = ",%.2f" * len(JOINTS)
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
    names = [name for name in ("time", *_POSITIONS, *_SEEN) if name in table.columns]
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
    if (untimed := ~np.isfinite(times) | (np.diff(times, prepend=-np.inf) == 0)).any():
        raise table.error(int(columns["line"][untimed][0]), "the time is missing, or this person has it twice")
    positions = np.column_stack([columns[name] for name in _POSITIONS]).reshape(-1, len(JOINTS), 3)
    positions[~np.isfinite(positions).all(axis=2)] = np.nan
    widths = (np.fmax.reduce(positions, axis=1) - np.fmin.reduce(positions, axis=1)).max(axis=1)
    if (widths > _WIDEST_BODY).mean() > 0.5:
        raise InputError(f"{table.path} has a body {np.nanmedian(widths):.0f} m across: give positions in metres")
    seen = np.column_stack([columns[name] for name in _SEEN]) != 0 if set(_SEEN) & set(names) else None
    return Motion(times, positions, seen)


def write_take(folder: Path, take: Take) -> None:
    """Write `joints.csv`, and `actions.csv` if there are segments."""
    with_seen = any(motion.seen is not None for motion in take.motions.values())
    rows = []
    for person, motion in take.motions.items():
        seen = np.isfinite(motion.positions[..., 0]) if motion.seen is None else motion.seen
        for time, positions, flags in zip(motion.times, motion.positions, seen):
            row = _pose_row(time, person, positions).replace("nan", "")
            rows.append((time, person, row + _SEEN_CELLS % tuple(flags.tolist()) if with_seen else row))
    header = ",".join([_POSE_HEADER, *_SEEN]) if with_seen else _POSE_HEADER
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / JOINTS_FILE).open("w", encoding="utf-8") as file:
        file.writelines(f"{row}\n" for row in [header, *(row for _, _, row in sorted(rows))])
    if take.segments:
        labels.write_segments(folder / ACTIONS_FILE, take.segments)


def _pose_row(time: float, person: int, positions: np.ndarray) -> str:
    return _POSE_ROW % (time, person, *positions.ravel().tolist())


class TakeWriter(ExitStack):
    """Writes a take as it is tracked, whole lines at a time, so that an interrupted run keeps what it has.

    Use it in a `with` block, whose end writes the actions that are still going on.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__()
        folder.mkdir(parents=True, exist_ok=True)
        self._joints = self._open(folder / JOINTS_FILE, ",".join([_POSE_HEADER, *_CONFIDENCES, *_SEEN]))
        self._actions = self._segment_log(folder / ACTIONS_FILE)
        self._actions_2d = self._segment_log(folder / ACTIONS_2D_FILE)
        self._scores = ScoreWriter(self.enter_context((folder / SCORES_FILE).open("w", buffering=1, encoding="utf-8")))

    def add_people(self, people: People) -> None:
        for skeleton in people.skeletons:
            confidences = _CONFIDENCE_CELLS % tuple(skeleton.confidence.tolist())
            seen = _SEEN_CELLS % tuple(skeleton.seen.tolist())
            self._joints.write(f"{_pose_row(people.stamp, skeleton.person, skeleton.positions)}{confidences}{seen}\n")

    def add_actions(self, actions: Actions) -> None:
        self._actions.add(actions)
        self._scores.add(actions)

    def add_actions_2d(self, actions: Actions) -> None:
        self._actions_2d.add(actions)

    def _open(self, path: Path, header: str) -> TextIO:
        file = self.enter_context(path.open("w", buffering=1, encoding="utf-8"))
        file.write(f"{header}\n")
        return file

    def _segment_log(self, path: Path) -> SegmentLog:
        writer = csv.writer(self._open(path, ",".join(labels.COLUMNS)), lineterminator="\n")
        log = SegmentLog(lambda segment: writer.writerow(labels.segment_row(segment)))
        self.callback(log.close)
        return log
