"""Tables as people save them: CSV with any usual separator, or a workbook."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from afa.atomic import write_text
from afa.errors import InputError
from afa.formats.text import read_text
from afa.typed import PLAIN_SPACES
lazy from afa.formats.workbook import sheets  # slow to import, and most tables are CSV

MAX_MEGABYTES = 50
MAX_ROWS = 200_000
_HEADER_WITHIN = 50  # rows of titles and notes that may stand above it
_FORMULA = re.compile(r"(?![-+](\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?\Z)[-=+@\t\r]")  # a number is none


class NoHeaderError(InputError):
    """The file has no row with the needed columns, so it may be a table of another kind."""


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: dict[str, str]  # by column name; empty cells are left out
    unnamed: list[str]  # cells under no column name
    headings: Mapping[str, str]  # each column's name, and how it was written
    verbatim: Mapping[str, str]  # `cells` with any unusual spaces, which a file's name may have

    def others(self, used: Collection[str]) -> frozendict[str, str]:
        """The cells of all further columns, empty ones too, by their headings."""
        named = self.headings.items()
        return frozendict({heading: self.cells.get(name, "") for name, heading in named if name not in used})


@dataclass(frozen=True)
class HeldTable:
    """A table that is in memory, with its header as its first row."""

    name: str  # for messages
    rows: Sequence[list[str]]

    def __str__(self) -> str:
        return self.name


type Table = Path | HeldTable


def column_name(heading: str) -> str:
    """`First Frame` and `first-frame` are both `first_frame`."""
    return re.sub(r"[\s-]+", "_", heading.strip().lower())


def read_table(path: Table, *needed: Collection[str]) -> list[Row]:
    """The rows under the first header that has all the columns of one of `needed`."""
    nearest: tuple[int, list[str]] = (0, list(needed[0]))
    for grid in _grids(path):
        for number, cells in enumerate(islice(grid, _HEADER_WITHIN), 1):
            names = [column_name(cell) for cell in cells]
            if any(set(columns) <= set(names) for columns in needed):
                return _rows(path, cells, enumerate(grid, number + 1))
            missing = [column for column in needed[0] if column not in names]
            nearest = max(nearest, (len(needed[0]) - len(missing), missing))
    raise NoHeaderError(f"{path}: no header row was found; it lacks the column {', '.join(nearest[1])}")


def _grids(path: Table) -> Iterable[Iterator[list[str]]]:
    if isinstance(path, HeldTable):
        return [iter(path.rows)]
    return sheets(path, MAX_MEGABYTES) if path.suffix.lower() in (".xlsx", ".xlsm") else _readings(path)


def _rows(path: Table, header: list[str], grid: Iterable[tuple[int, list[str]]]) -> list[Row]:
    names = list(map(column_name, header))
    headings = {name: heading.strip() for name, heading in zip(names, header, strict=True) if name}
    if twice := sorted({name for name in names if name and names.count(name) > 1}):
        raise InputError(f"{path}: more than one column is named {', '.join(twice)}")
    rows = []
    for number, raw in grid:
        if not any(raw):
            continue
        cells = [cell.translate(PLAIN_SPACES).strip() for cell in raw]
        repeats_header = [column_name(cell) for cell in cells] == names
        if not any(cells) or repeats_header or (cells[0].startswith("#") and not any(cells[1:])):
            continue
        named = {name: cell for name, cell in zip(names, cells, strict=False) if name and cell}
        last_named = max(at for at, name in enumerate(names) if name)
        verbatim = named | {
            name: cell.strip() for name, cell in zip(names, raw, strict=False) if name in named
        }
        unnamed = [cell for cell in cells[last_named + 1 :] if cell]
        rows.append(Row(number, named, unnamed, headings, named if verbatim == named else verbatim))
        if len(rows) > MAX_ROWS:
            raise InputError(f"{path}: more than the limit of {MAX_ROWS} rows")
    return rows


def _readings(path: Path) -> Iterator[Iterator[list[str]]]:
    """The file split by each separator in turn; the header shows which is right."""
    text = read_text(path, max_megabytes=MAX_MEGABYTES)

    def split(separator: str) -> Iterator[list[str]]:
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
        try:
            yield from reader
        except csv.Error as error:
            raise InputError(f"{path}: line {reader.line_num}: {error}") from None

    return map(split, ",;\t|")


def as_text(value: Any) -> Any:
    """A cell that no spreadsheet takes for a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def from_text(cell: str) -> str:
    """The reverse of `as_text`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def table_text(columns: Iterable[str], rows: Iterable[Mapping[str, Any]]) -> str:
    """A CSV file's content; what a row lacks is empty."""
    names = list(columns)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(as_text, names))
    writer.writerows([as_text(row.get(name)) for name in names] for row in rows)
    return text.getvalue()


def write_table(path: Path, columns: Iterable[str], rows: Iterable[Mapping[str, Any]]) -> None:
    write_text(path, table_text(columns, rows))
