"""The times to which epochs are locked: a table of one's own, BIDS's events.tsv, or the events of a face."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from natsort import natsorted

from afa.errors import InputError
from afa.formats.intervals import (
    OF_EVENTS,
    PER_SECOND,
    RECORDINGS,
    Columns,
    filled,
    parse_face,
    parse_time,
    parsed,
)
from afa.formats.tables import Row, Table, column_name, from_text, read_table
from afa.media.frames import is_hidden
from afa.typed import signed

EVENTS_SUFFIX, BIDS_SUFFIX = ".events.csv", "_events.tsv"
_ONSETS = {name + unit: per_s for name in ("onset", "start", "time") for unit, per_s in PER_SECOND.items()}
_NOT_APPLICABLE = "n/a"  # BIDS's empty cell
_OF_SOURCE = ("unit", "side", "peak", "duration")  # the columns of an event that its epochs carry


class Onset(NamedTuple):
    time_s: float
    recording: str = ""  # empty if it applies to all
    face: int | None = None  # the only one that it applies to
    columns: Columns = frozendict()
    source_face: int | None = None  # whose event it is; it then applies to the other faces
    entities: frozenset[str] = frozenset()  # of a BIDS file's name, which a recording's must have too


def read_onsets(path: Table, where: Mapping[str, str] = frozendict()) -> list[Onset]:
    """Of a table, or of all files of events in a folder. Only rows with the cells of `where` are taken."""
    tables: list[Table] = [path]
    if isinstance(path, Path) and path.is_dir():
        found = [*path.glob(f"*{EVENTS_SUFFIX}")] or [*path.rglob(f"*{BIDS_SUFFIX}")]
        tables = [file for file in natsorted(found) if not is_hidden(file)]
    onsets = [onset for table in tables for onset in _onsets_in(table, where)]
    if not onsets:
        wanted = " and ".join(map("=".join, where.items()))
        raise InputError(f"{path}: it has no onsets" + f" with {wanted}" * bool(where))
    return onsets


def _onsets_in(path: Table, where: Mapping[str, str]) -> Iterator[Onset]:
    rows = read_table(path, *([name] for name in _ONSETS))
    for name, wanted in where.items():
        if rows and column_name(name) not in rows[0].headings:
            raise InputError(f"{path}: it has no column {name}, only {', '.join(rows[0].headings.values())}")
        rows = [row for row in rows if row.cells.get(column_name(name), "").casefold() == wanted.casefold()]
    rows = [
        row._replace(cells={name: cell for name, cell in row.cells.items() if cell != _NOT_APPLICABLE})
        for row in rows
    ]
    name = path.name if isinstance(path, Path) else ""
    time, recording = filled(rows, _ONSETS) or "onset", filled(rows, RECORDINGS)
    is_bids = name.endswith(BIDS_SUFFIX)
    entities = frozenset(part for part in name.split("_") if "-" in part and is_bids)

    def time_s(row: Row) -> float:
        if not (cell := signed(row.cells.get(time, ""))):
            raise InputError(f"it has no {time}")
        return (-1 if cell.startswith("-") else 1) * parse_time(cell.removeprefix("-")) / _ONSETS[time]

    def onset(row: Row) -> Onset:
        named = "" if is_bids and recording != "recording" else recording  # BIDS's `video` is a stimulus
        if named and named not in row.cells:  # as under a merged cell, which does not mean every recording
            raise InputError("it names no recording, though other rows do")
        columns = row.others({time, named, "recording", "face_id"})
        return Onset(time_s(row), row.cells.get(named, ""), parse_face(row), columns, entities=entities)

    def event(row: Row) -> Onset:
        own = name.removesuffix(EVENTS_SUFFIX) if name.endswith(EVENTS_SUFFIX) else ""
        columns = frozendict({f"source_{key}": row.cells.get(key, "") for key in ("face_id", *_OF_SOURCE)})
        return Onset(time_s(row), from_text(row.cells.get("recording", own)), None, columns, parse_face(row))

    if rows and rows[0].headings.keys() >= OF_EVENTS:
        # An event has no speed if the frame before it was not measured, so that its onset was not seen.
        yield from parsed(
            path, [row for row in rows if "speed" in row.cells or "speed" not in row.headings], event
        )
    else:
        yield from parsed(path, rows, onset, [time])
