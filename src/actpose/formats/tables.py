"""CSV tables as spreadsheets save them and people type them."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from actpose.errors import InputError

_SEPARATORS = ",;\t|"
_TITLE_LINES = 50
_FORMULA_SIGNS = ("=", "+", "-", "@", "'")


class NoHeader(InputError):
    """No line names the required columns."""


@dataclass(frozen=True)
class Table:
    path: Path
    columns: dict[str, int]
    """Position of each column, by its name in lower case with underscores and without a unit."""
    rows: Iterator[tuple[int, list[str]]]
    """Line number and cells of each row that is not empty. Rows are as long as the header."""

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {cause}")

    def numbers(self, line: int, cells: list[str], names: Iterable[str]) -> list[float]:
        """The values of the named columns in one row."""
        values = []
        for name in names:
            cell = cells[self.columns[name]]
            try:
                values.append(number(cell))
            except ValueError as error:
                raise self.error(line, f"{name} is '{cell}': write a number, or leave the cell empty") from error
        return values


def read_table(path: Path, required: Sequence[str]) -> Table:
    """The table below the first line that names all the `required` columns."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text: save it as 'CSV UTF-8'") from error
    for number, line in enumerate(lines[:_TITLE_LINES], start=1):
        for separator in _SEPARATORS:
            names = [_column_name(cell) for cell in _header_cells(line, separator)]
            if set(required) <= set(names):
                if repeated := [name for name in names if name and names.count(name) > 1]:
                    raise InputError(f"{path}, line {number}: two columns are named {repeated[0]}: remove one")
                columns = {name: index for index, name in enumerate(names)}
                return Table(path, columns, _rows(path, lines, number, separator, names))
    raise NoHeader(f"{path} has no header: its first row must name the columns {','.join(required)}")


def _header_cells(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # Such a line is no header.
        return []


def _column_name(cell: str) -> str:
    without_unit = re.sub(r"[(\[](s|sec|seconds|m|metres|meters)[)\]]", "", cell.lower())
    return re.sub(r"[\s_-]+", "_", without_unit.strip().strip('"#').strip())


def _rows(path: Path, lines: list[str], header: int, separator: str, names: list[str]) -> Iterator[tuple[int, list]]:
    reader = csv.reader(
        (f"{line}\n" for line in lines[header:]), delimiter=separator, skipinitialspace=True, strict=True
    )
    repeated_header = _header_cells(lines[header - 1], separator)
    try:
        for row in reader:
            cells = [" ".join(cell.split()) for cell in row]
            if any(cells[len(names) :]):
                raise csv.Error("more cells than the header has; put quotes around a value with a comma")
            if any(cells) and not cells[0].startswith("# ") and row != repeated_header:
                yield header + reader.line_num, cells + [""] * (len(names) - len(cells))
    except csv.Error as error:
        raise InputError(f"{path}, line {header + reader.line_num}: {error}") from error


def number(cell: str) -> float:
    """With a decimal point or comma. An empty cell is NaN."""
    return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-") or "nan")


def text_cell(text: str) -> str:
    """A cell that a spreadsheet shows as text, and never runs as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_SIGNS) else text


def cell_text(cell: str) -> str:
    """The inverse of `text_cell`."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_SIGNS) else cell


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])
