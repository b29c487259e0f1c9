"""A table of labelled spans of time: trials, conditions, speech, or a coder's action units."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import product
from typing import NamedTuple

from afa.errors import InputError
from afa.formats.tables import Row, Table, read_table
from afa.typed import narrowed

PER_SECOND = {"": 1, "_s": 1, "_(s)": 1, "_sec": 1, "_time": 1, "_ms": 1000, "_(ms)": 1000}  # by suffix
RECORDINGS = ("recording", "video", "file", "filename", "file_name", "clip")  # what that column may be called
OF_EVENTS = {"face_id", "unit", "side", "onset", "offset", "peak"}  # the columns that show a table is ours
_LIMITS = [("start", "end"), ("onset", "offset"), ("begin", "end"), ("start", "stop")]
_LIMITS += [("start", "duration"), ("onset", "duration")]
_TIMES = {(start + unit, end + unit): PER_SECOND[unit] for (start, end), unit in product(_LIMITS, PER_SECOND)}
_LABELS = ["label", "facs", "au", "unit", "code", "annotation", "behavior", "condition", "trial_type"]
_LABELS += ["phase", "trial"]
_TIME = re.compile(
    r"(?:(?:(\d{1,3}):)?(\d{1,4}):(?=[0-5]\d(?!\d)))?((?:\d{1,9}(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d\d?)?) ?s?",
    re.ASCII,
)
_GROUPED = re.compile(r"\d{1,3}([,.\s])\d{3}(?!\1)[.,]\d+")  # 1,200.5 or 1.200,5: the later mark is decimal

type Columns = Mapping[str, str]  # a user's own cells, by their headings


class Interval(NamedTuple):
    """It holds the frames from `start_s` up to, and not at, `end_s`."""

    start_s: float
    end_s: float
    label: str
    recording: str = ""  # empty if it applies to all
    tier: str = ""
    side: str = ""
    intensity: str = ""
    face: str = ""
    columns: Columns = frozendict()

    def applies_to(self, face: int | None) -> bool:
        return not self.face or int(self.face) == face


def parse_time(text: str) -> float:
    """Seconds from `62.5`, `62,5`, `1:02.5` or `0:01:02.5`."""
    number = narrowed(text).strip()
    if grouped := _GROUPED.fullmatch(number):
        number = number.replace(grouped[1], "")
    if not (match := _TIME.fullmatch(number.replace(",", "."))):
        raise InputError(f"{text!r} is not a time such as 62.5 or 1:02.5")
    hours, minutes, seconds = (float(part or 0) for part in match.groups())
    return 3600 * hours + 60 * minutes + seconds


def parse_face(row: Row) -> int | None:
    if not re.fullmatch(
        r"[0-9]{0,6}", face := re.sub(r"[.,]0+$", "", narrowed(row.cells.get("face_id", "")))
    ):
        raise InputError(f"the face_id {face!r} is not a whole number")
    return int(face) if face else None


def filled(rows: Iterable[Row], names: Iterable[str]) -> str:
    """The first of these columns in which any row has a cell; empty if there is none."""
    used = {name for row in rows for name in row.cells}
    return next((name for name in names if name in used), "")


def parsed[Item](
    path: Table, rows: list[Row], parse: Callable[[Row], Item], times: Collection[str] = ()
) -> list[Item]:
    """Each row, with its number in any fault. The columns of `times` are checked for doubtful commas."""
    # 1,250 may be a thousand and more, unless another time shows that the comma is the decimal mark.
    cells = ((row, narrowed(row.cells.get(name, ""))) for row in rows for name in times)
    commas = [(row, cell) for row, cell in cells if "," in cell]
    items = []
    try:
        if commas and all(re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell) for _, cell in commas):
            row, cell = commas[0]
            raise InputError(
                f"{cell} could be {cell.replace(',', '.')} or {cell.replace(',', '')}; "
                "write it in one of these ways"
            )
        for row in rows:
            if row.unnamed:
                raise InputError(
                    "it has more cells than the header; put quotes around a cell that holds a comma"
                )
            items.append(parse(row))
    except InputError as error:
        raise InputError(f"{path}: row {row.number}: {error}") from None
    return items


def read_intervals(path: Table) -> list[Interval]:
    """The rows of a table with the columns start, end and label, and perhaps recording."""
    rows = read_table(path, *((*times, label) for times in _TIMES for label in _LABELS))
    if rows and rows[0].headings.keys() >= OF_EVENTS:  # what they carry from a design may have any name
        kept = OF_EVENTS | {"recording"}
        rows = [
            row._replace(cells={name: row.cells[name] for name in kept & row.cells.keys()}) for row in rows
        ]
    used = {name for row in rows for name in row.cells}
    start, end = next((times for times in _TIMES if used >= set(times)), ("start", "end"))
    label, recording = filled(rows, _LABELS) or "label", filled(rows, RECORDINGS)

    def interval(row: Row) -> Interval:
        cells = row.cells
        if missing := [name for name in (start, end, label) if name not in cells]:
            raise InputError(f"it has no {' and no '.join(missing)}")
        start_s, end_s = (parse_time(cells[name]) / _TIMES[start, end] for name in (start, end))
        if end.startswith("duration"):
            end_s += start_s
        if end_s < start_s:
            raise InputError(f"it ends at {cells[end]}, before its start at {cells[start]}")
        face = "" if (number := parse_face(row)) is None else str(number)
        source, tier, side, grade = (cells.get(name, "") for name in (recording, "tier", "side", "intensity"))
        columns = row.others({start, end, recording, "recording", "label", "face_id"})
        return Interval(start_s, end_s, cells[label], source, tier, side, grade, face, columns)

    return parsed(path, rows, interval, (start, end))
