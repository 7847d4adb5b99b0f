"""The tables that ELAN and BORIS export."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from actpose.errors import InputError
from actpose.formats.annotations.tiers import Annotation
from actpose.formats.labels import COLUMNS, seconds_in
from actpose.formats.names import listed
from actpose.formats.tables import NoHeader, Table, cell_text, read_table

_ELAN_UNITS = {"ss.msec": 1.0, "hh:mm:ss.ms": 1.0, "msec": 0.001}
"""Its ways to write a time, and the seconds that each counts in."""
_ELAN_TIMES = (re.compile(r"\d+:\d\d:\d\d[.,]\d+"), re.compile(r"\d+[.,]\d+"), re.compile(r"\d+"))
_ELAN_OTHER_COLUMNS = re.compile(r"(begin_time|end_time|duration)_.*|file(_path)?|")
_NO_SUBJECT = "no focal subject"


def read_annotation_table(path: Path) -> list[Annotation]:
    """Which layout it has is told by its header; ELAN's usual one has none."""
    readers: dict[tuple[str, ...], Callable[[Table], Iterator[Annotation]]] = {
        ("behavior", "start", "stop"): _boris_aggregated,
        ("behavior", "time"): _boris_events,
        **{(f"begin_time_{unit}", f"end_time_{unit}"): _elan_columns for unit in _ELAN_UNITS},
        COLUMNS: _our_own,
    }
    for required, read in readers.items():
        with suppress(NoHeader):
            return list(read(read_table(path, required)))
    return list(_elan_rows(path))


def _named_rows(table: Table) -> Iterator[tuple[int, dict[str, str]]]:
    observations = set()
    for line, cells in table.rows:
        row = {name: cells[index] for name, index in table.columns.items()}
        observations.add(row.get("observation_id") or row.get("file", ""))
        if len(observations) > 1:
            raise table.error(line, f"a second recording begins ({listed(sorted(observations))}): export each alone")
        yield line, row


def _our_own(table: Table) -> Iterator[Annotation]:
    for line, row in _named_rows(table):
        start, end = (seconds_in(table, line, row[name]) for name in ("start", "end"))
        yield Annotation(row["person"], "", start, end, cell_text(row["action"]))


def _boris_annotation(row: dict[str, str], start: float, end: float) -> Annotation:
    """A behavioural category is a tier, and a modifier may tell the side."""
    subject = "" if row.get("subject", "").lower() == _NO_SUBJECT else row.get("subject", "")
    modifiers = [cell.lower() for name, cell in row.items() if name.startswith("modifier")]
    side = "".join(f" ({cell})" for cell in modifiers if cell in ("left", "right", "both"))
    return Annotation(subject, row.get("behavioral_category", ""), start, end, row["behavior"] + side)


def _boris_aggregated(table: Table) -> Iterator[Annotation]:
    for line, row in _named_rows(table):
        start = seconds_in(table, line, row["start"])
        is_point = row.get("behavior_type", "").upper() == "POINT"
        yield _boris_annotation(row, start, start if is_point else seconds_in(table, line, row["stop"]))


def _boris_events(table: Table) -> Iterator[Annotation]:
    begun: dict[Annotation, tuple[int, float]] = {}
    for line, row in _named_rows(table):
        time, key = seconds_in(table, line, row["time"]), _boris_annotation(row, 0, 0)
        status = (row.get("status") or row.get("behavior_type", "")).upper()
        if status == "POINT":
            yield _boris_annotation(row, time, time)
        elif status == "START" and key not in begun:
            begun[key] = line, time
        elif status == "STOP" and key in begun:
            yield _boris_annotation(row, begun.pop(key)[1], time)
        else:
            raise table.error(line, f"'{key.text}' cannot have the status '{status}' here: pair the events in BORIS")
    for key, (line, _) in begun.items():
        raise table.error(line, f"'{key.text}' starts but never stops: pair the events in BORIS")


def _elan_columns(table: Table) -> Iterator[Annotation]:
    """With a column for each tier."""
    unit = next(unit for unit in _ELAN_UNITS if {f"begin_time_{unit}", f"end_time_{unit}"} <= table.columns.keys())
    tiers = [name for name in table.columns if not _ELAN_OTHER_COLUMNS.fullmatch(name)]
    for line, row in _named_rows(table):
        start, end = (_ELAN_UNITS[unit] * seconds_in(table, line, row[f"{at}_time_{unit}"]) for at in ("begin", "end"))
        yield from (Annotation("", tier, start, end, row[tier]) for tier in tiers if row[tier])


def _elan_rows(path: Path) -> Iterator[Annotation]:
    """Tier, participant, begin, end, duration and text. Each time may be there in up to three ways."""
    text = path.read_text(encoding="utf-8-sig")
    separator = next((mark for mark in "\t;," if mark in text), "\t")
    for number, line in enumerate(text.split("\n"), 1):
        if separator not in line.strip(f'{separator}" ') or re.match('"?#', line):  # A title or a comment.
            continue
        try:
            yield _elan_row([cell.strip() for cell in next(csv.reader([line], delimiter=separator))])
        except (ValueError, IndexError, csv.Error):
            raise InputError(
                f"{path}, line {number} is no row of labels from ELAN or BORIS: export them as tab-delimited text, "
                "with begin and end times"
            ) from None


def _elan_row(cells: list[str]) -> Annotation:
    ways = [next((way for way in _ELAN_TIMES if way.fullmatch(cell)), None) for cell in cells]
    begin = 1 if ways[1] in _ELAN_TIMES[:2] else 2  # The participant's column may be left out.
    way = ways[begin]
    if way is None:
        raise ValueError
    step = ways.index(way, begin + 1) - begin

    def seconds(column: int) -> float:
        parts = [float(part) for part in cells[column].replace(",", ".").split(":")]
        return sum(part * 60**place for place, part in enumerate(reversed(parts))) / (
            1000 if way is _ELAN_TIMES[2] else 1
        )

    start, end, after = seconds(begin), seconds(begin + step), begin + 2 * step
    has_duration = ways[after : after + 1] == [way] and abs(seconds(after) - (end - start)) < 0.002
    text = "".join(cells[after + step * has_duration :][:1])
    return Annotation(cells[1] if begin == 2 else "", cells[0], start, end, text)
