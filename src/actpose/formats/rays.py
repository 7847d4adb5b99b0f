"""`rays.csv`: where each person faces, and where they point."""

from collections import defaultdict
from pathlib import Path
from typing import TextIO

import numpy as np

from actpose.formats.labels import person_id
from actpose.formats.tables import read_table
from actpose.records import FACE, POINT, Actions, RayTrace

RAYS_FILE = "rays.csv"
_NUMBERS = ("x", "y", "z", "dx", "dy", "dz")
_COLUMNS = ("time", "person", "kind", *_NUMBERS)
_ROW = "%.4f,%d,%s" + ",%.4f" * len(_NUMBERS) + "\n"


class RayWriter:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        file.write(",".join(_COLUMNS) + "\n")

    def add(self, actions: Actions) -> None:
        for stamp, ray in (*actions.late_rays, *((actions.stamp, ray) for ray in actions.rays)):
            numbers = (*ray.origin.tolist(), *ray.direction.tolist())
            self._file.write(_ROW % (stamp, ray.person, ray.kind, *numbers))


def write_rays(folder: Path, rays: dict[tuple[str, int], RayTrace]) -> None:
    rows = [
        (time, person, kind, *numbers)
        for (kind, person), own in rays.items()
        for time, *numbers in np.column_stack([own.times, own.origins, own.directions]).tolist()
    ]
    lines = [",".join(_COLUMNS) + "\n", *(_ROW % row for row in sorted(rows))]
    (folder / RAYS_FILE).write_text("".join(lines), encoding="utf-8")


def read_rays(folder: Path) -> dict[tuple[str, int], RayTrace]:
    """By kind and person. A take may have none. Rows of other kinds or with empty cells are passed over."""
    if not (folder / RAYS_FILE).is_file():
        return {}
    table = read_table(folder / RAYS_FILE, _COLUMNS)
    rows = defaultdict(list)
    for line, cells in table.rows:
        person = person_id(table, line, cells[table.columns["person"]])
        numbers = table.numbers(line, cells, ("time", *_NUMBERS))
        kind = cells[table.columns["kind"]].lower()
        if kind in (FACE, POINT) and np.isfinite(numbers).all() and any(numbers[4:]):
            rows[kind, person].append(numbers)
    return {key: _trace(np.array(sorted(own))) for key, own in rows.items()}


def _trace(rows: np.ndarray) -> RayTrace:
    directions = rows[:, 4:]
    return RayTrace(rows[:, 0], rows[:, 1:4], directions / np.linalg.norm(directions, axis=1, keepdims=True))
