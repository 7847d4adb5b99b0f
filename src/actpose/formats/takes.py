"""A take: a folder with `joints.csv` and its label files."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

import numpy as np

from actpose.body.joints import JOINTS
from actpose.errors import InputError
from actpose.formats import labels
from actpose.formats.label_files import ACTIONS_FILE as ACTIONS_FILE
from actpose.formats.label_files import LabelWriter, read_labels, write_labels
from actpose.formats.tables import Table, read_table
from actpose.records import Actions, Motion, People, Take

JOINTS_FILE = "joints.csv"
ACTIONS_2D_FILE = "actions_2d.csv"

_POSITIONS = [f"{joint}_{axis}" for joint in JOINTS for axis in "xyz"]
_EXTRAS = {"confidence": "%.2f", "seen": "%d"}
"""A joint's further columns, named as the fields of `Motion`, and their formats."""
_WIDEST_BODY = 10.0
"""Metres. Anything wider is in another unit."""


def read_take(folder: Path) -> Take:
    """A take without label files has no segments."""
    return read_labels(folder, read_motions(folder))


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
    """Write `joints.csv`, and the label files that have something to hold."""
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
    write_labels(folder, take)


def _layout(extras: Collection[str]) -> tuple[str, str]:
    """The header line of `joints.csv`, and the format of a row."""
    names = ["time", "person", *_POSITIONS, *(f"{joint}_{extra}" for extra in extras for joint in JOINTS)]
    cells = ["%.4f", "%d", *["%.4f"] * len(_POSITIONS), *(_EXTRAS[extra] for extra in extras for _ in JOINTS)]
    return ",".join(names) + "\n", ",".join(cells) + "\n"


class TakeWriter(LabelWriter):
    """Writes a take as it is tracked, whole lines at a time, so that an interrupted run keeps what it has.

    Use it in a `with` block, whose end writes the actions that are still going on.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        header, self._row = _layout(_EXTRAS)
        self._joints = self._open(JOINTS_FILE)
        self._joints.write(header)
        self._actions_2d = self.segment_log(ACTIONS_2D_FILE)

    def add_people(self, people: People) -> None:
        for skeleton in people.skeletons:
            values = np.concatenate([skeleton.positions.ravel(), skeleton.confidence, skeleton.seen]).tolist()
            self._joints.write(self._row % (people.stamp, skeleton.person, *values))

    def add_actions(self, actions: Actions) -> None:
        self.add(actions)

    def add_actions_2d(self, actions: Actions) -> None:
        self._actions_2d.add(actions)
