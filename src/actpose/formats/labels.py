"""A file of segments, such as `actions.csv`: who did what, and when."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from actpose.formats.tables import Table, cell_text, number, read_table, text_cell, write_table
from actpose.records import Motion, Segment

COLUMNS = ("person", "start", "end", "action")
_SIDES = {"left": "left", "l": "left", "right": "right", "r": "right", "both": "both"}
"""Anything else gives no side, and training then tells it from the motion."""
LATEST = 1e11
"""Seconds. Any later time is in another unit."""
_ROUNDING = 0.02
"""Seconds by which rows may overlap because their times were rounded."""


def read_segments(path: Path, motions: Mapping[int, Motion] | None = None) -> list[Segment]:
    """Sorted by person and time. With `motions`, each row must name somebody who is there at its time."""
    table = read_table(path, COLUMNS)
    rows = [(_segment(table, line, cells), line) for line, cells in table.rows]
    rows.sort(key=lambda row: (row[0].person, row[0].start))
    for (earlier, earlier_line), (later, line) in pairwise(rows):
        if later.person == earlier.person and later.start < earlier.end - _ROUNDING:
            raise table.error(
                line,
                f"'{later.action}' from {later.start:g} s overlaps '{earlier.action}' on line {earlier_line}, which "
                f"lasts until {earlier.end:g} s: a person does one thing at a time, so shorten one of them",
            )
    if motions is not None:
        for segment, line in rows:
            if cause := _absence(segment, motions):
                raise table.error(line, cause)
    return with_one_spelling(segment for segment, _ in rows)


def write_segments(path: Path, segments: Iterable[Segment], sided: bool = False) -> None:
    write_table(path, columns(sided), (segment_row(segment, sided) for segment in segments))


def columns(sided: bool) -> tuple[str, ...]:
    return (*COLUMNS, "side") if sided else COLUMNS


def segment_row(segment: Segment, sided: bool = False) -> tuple[object, ...]:
    row = segment.person, f"{segment.start:.4f}", f"{segment.end:.4f}", text_cell(segment.action)
    return (*row, segment.side) if sided else row


def spelling_key(action: str) -> str:
    """Spreadsheets capitalise what is typed, so `Sit down` and `sit_down` are one class."""
    return "_".join(action.casefold().replace("_", " ").replace("-", " ").split())


def with_one_spelling(segments: Iterable[Segment], known: Iterable[str] = ()) -> list[Segment]:
    """Spell each class as `known` does, or else as its first segment does."""
    names = {spelling_key(name): name for name in reversed(list(known))}
    return [replace(s, action=names.setdefault(spelling_key(s.action), s.action)) for s in segments]


def person_id(table: Table, line: int, cell: str) -> int:
    try:
        if (person := number(cell)).is_integer():
            return int(person)
    except ValueError:
        pass
    raise table.error(line, f"'{cell}' is not a person: write a whole number, such as 0")


def _segment(table: Table, line: int, cells: list[str]) -> Segment:
    person, start, end, action = (cells[table.columns[name]] for name in COLUMNS)
    side = cells[table.columns["side"]] if "side" in table.columns else ""
    times = seconds_in(table, line, start), seconds_in(table, line, end)
    segment = Segment(person_id(table, line, person), *times, cell_text(action), _SIDES.get(side.lower(), ""))
    if not action:
        raise table.error(line, "the action is empty: name it, or remove the row")
    if any(character < " " for character in action):
        raise table.error(line, f"the action {action!r} holds a control character: type it again")
    if segment.end <= segment.start:
        raise table.error(line, f"the end, {end}, is not after the start, {start}")
    return segment


def seconds_in(table: Table, line: int, cell: str) -> float:
    """Seconds, or minutes and seconds as a video player shows them."""
    try:
        parts = [number(part) for part in cell.removesuffix("s").split(":")]
    except ValueError:
        parts = [math.nan]
    seconds = sum(part * 60**place for place, part in enumerate(reversed(parts)))
    if not abs(seconds) < LATEST or len(parts) > 3:
        raise table.error(line, f"'{cell}' is not a time: write seconds, such as 75.5, or 1:15.5")
    return seconds


def _absence(segment: Segment, motions: Mapping[int, Motion]) -> str | None:
    if segment.person not in motions:
        present = ", ".join(map(str, sorted(motions)[:20])) or "nobody"
        return f"there is no person {segment.person} in joints.csv, which has {present}"
    first, last = motions[segment.person].times[[0, -1]]
    if segment.end < first or segment.start > last + _ROUNDING:
        return f"person {segment.person} is absent at {segment.start:g} s: joints.csv has {first:g} to {last:g} s"
    return None
