"""A table of labelled spans of time: trials, conditions, speech, or a coder's action units."""

import re
from itertools import product
from pathlib import Path
from typing import NamedTuple

from afa.errors import InputError
from afa.formats.tables import Row, read_table
from afa.typed import narrowed

_PER_SECOND = {"": 1, "_s": 1, "_(s)": 1, "_sec": 1, "_time": 1, "_ms": 1000, "_(ms)": 1000}
_LIMITS = [("start", "end"), ("onset", "offset"), ("begin", "end"), ("start", "stop")]
_LIMITS += [("start", "duration"), ("onset", "duration")]
_TIMES = {
    (start + unit, end + unit): _PER_SECOND[unit] for (start, end), unit in product(_LIMITS, _PER_SECOND)
}
_LABELS = ["label", "facs", "au", "unit", "code", "annotation", "behavior", "condition", "trial_type"]
_LABELS += ["phase", "trial"]
_RECORDINGS = ("recording", "video", "file", "filename", "file_name", "clip")
_TIME = re.compile(
    r"(?:(?:(\d{1,3}):)?(\d{1,4}):(?=[0-5]\d(?!\d)))?((?:\d{1,9}(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d\d?)?) ?s?",
    re.ASCII,
)
_GROUPED = re.compile(r"\d{1,3}([,.\s])\d{3}(?!\1)[.,]\d+")  # 1,200.5 or 1.200,5: the later mark is decimal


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


def parse_time(text: str) -> float:
    """Seconds from `62.5`, `62,5`, `1:02.5` or `0:01:02.5`."""
    number = narrowed(text).strip()
    if grouped := _GROUPED.fullmatch(number):
        number = number.replace(grouped[1], "")
    if not (match := _TIME.fullmatch(number.replace(",", "."))):
        raise InputError(f"{text!r} is not a time such as 62.5 or 1:02.5")
    hours, minutes, seconds = (float(part or 0) for part in match.groups())
    return 3600 * hours + 60 * minutes + seconds


def read_intervals(path: Path) -> list[Interval]:
    """The rows of a CSV file or workbook with the columns start, end and label, and perhaps recording."""
    rows = read_table(path, *((*times, label) for times in _TIMES for label in _LABELS))
    filled = {name for row in rows for name in row.cells}
    start, end = next((times for times in _TIMES if filled >= set(times)), ("start", "end"))
    label = next((name for name in _LABELS if name in filled), "label")
    recording = next((name for name in _RECORDINGS if name in filled), "")
    # 1,250 may be a thousand and more, unless another time shows that the comma is the decimal mark.
    times = ((row, narrowed(row.cells.get(name, ""))) for row in rows for name in (start, end))
    commas = [(row, cell) for row, cell in times if "," in cell]
    if commas and all(re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell) for _, cell in commas):
        row, cell = commas[0]
        raise InputError(
            f"{path}: row {row.number}: {cell} could be {cell.replace(',', '.')} or {cell.replace(',', '')}; "
            "write it in one of these ways"
        )
    intervals = []
    for row in rows:
        try:
            intervals.append(_interval(row, start, end, label, recording))
        except InputError as error:
            raise InputError(f"{path}: row {row.number}: {error}") from None
    return intervals


def _interval(row: Row, start: str, end: str, label: str, recording: str) -> Interval:
    cells = {name: cell.replace("\xa0", " ") for name, cell in row.cells.items()}
    if row.unnamed:
        raise InputError("it has more cells than the header; put quotes around a cell that holds a comma")
    if missing := [name for name in (start, end, label) if name not in cells]:
        raise InputError(f"it has no {' and no '.join(missing)}")
    start_s, end_s = (parse_time(cells[name]) / _TIMES[start, end] for name in (start, end))
    if end.startswith("duration"):
        end_s += start_s
    if end_s < start_s:
        raise InputError(f"it ends at {cells[end]}, before its start at {cells[start]}")
    if not re.fullmatch(r"[0-9]{0,6}", face := cells.get("face_id", "").removesuffix(".0")):
        raise InputError(f"the face_id {face!r} is not a whole number")
    source, tier, side, intensity = (cells.get(name, "") for name in (recording, "tier", "side", "intensity"))
    return Interval(start_s, end_s, cells[label], source, tier, side, intensity, face)
