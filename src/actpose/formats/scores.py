"""`action_scores.csv`: what was reported at each moment, with every class's confidence."""

import csv
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np

from actpose.formats.labels import person_id, spelling_key
from actpose.formats.tables import cell_text, read_table, text_cell
from actpose.records import Action, Actions

SCORES_FILE = "action_scores.csv"
_COLUMNS = ("time", "person", "action")
_PREFIX = "score_"


@dataclass(frozen=True, eq=False)
class ScoreTrace:
    """One person's reports."""

    times: np.ndarray
    labels: np.ndarray
    scores: dict[str, np.ndarray]


class ScoreWriter:
    """A row for each report that is news. The header waits for the first, which names the classes."""

    def __init__(self, file: TextIO) -> None:
        self._writer = csv.writer(file, lineterminator="\n")
        self._latest: tuple[Action, ...] = ()
        self._has_header = False

    def add(self, actions: Actions) -> None:
        for action in actions.actions:
            if not self._has_header:
                self._has_header = True
                self._writer.writerow([*_COLUMNS, *(_PREFIX + name for name in action.scores)])
            if action not in self._latest:
                scores = (f"{score:.2f}" for score in action.scores.values())
                self._writer.writerow([f"{actions.stamp:.4f}", action.person, text_cell(action.label), *scores])
        self._latest = actions.actions


def read_scores(path: Path, known: Iterable[str] = ()) -> dict[int, ScoreTrace]:
    """By person, with classes spelled as in `known`."""
    if not path.stat().st_size:
        return {}
    table = read_table(path, _COLUMNS)
    spelling = {spelling_key(name): name for name in known}
    columns = [name for name in table.columns if name.startswith(_PREFIX)]
    classes = [spelling.get(key, key) for key in (name.removeprefix(_PREFIX) for name in columns)]
    rows = defaultdict(list)
    for line, cells in table.rows:
        label = cell_text(cells[table.columns["action"]])
        time, *scores = table.numbers(line, cells, ["time", *columns])
        person = person_id(table, line, cells[table.columns["person"]])
        rows[person].append((time, spelling.get(spelling_key(label), label), scores))
    arrays = {person: [np.array(column) for column in zip(*sorted(own))] for person, own in rows.items()}
    return {person: ScoreTrace(t, labels, dict(zip(classes, s.T))) for person, (t, labels, s) in arrays.items()}
