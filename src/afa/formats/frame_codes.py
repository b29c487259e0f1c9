"""Action units frame by frame, and their reader for our per-frame CSV and OpenFace's."""

import csv
import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from afa.arrays import FloatArray, IntArray
from afa.errors import InputError
from afa.facs.notation import UNSEEN, Action
from afa.formats.openface import GRADED, PRESENT
from afa.formats.tables import column_name

MAX_FRAMES = 2_000_000  # over four hours at 120 frames/s
_HEAD_BYTES = 200_000  # OpenFace's header and rows are about 7,000 each
_STILL = ["face", "confidence"]  # how OpenFace's file for one picture starts
_UNIT_COLUMN = re.compile(r"(?:(l)eft_|(r)ight_)?au(\d\d?)_([rc])")


@dataclass(frozen=True)
class FrameCodes:
    """One face's coding. A unit's array is (frames, 2): presence and intensity, NaN where not given."""

    source: Path
    frames: IntArray  # consecutive
    times_s: FloatArray | None
    units: dict[Action, FloatArray]
    start_s: float | None = None  # a player's time at its first frame, if that is known

    @property
    def is_openface(self) -> bool:
        """By its units."""
        return {action.unit for action in self.units} in ({*GRADED}, {*PRESENT})


def graded(intensity: FloatArray) -> FloatArray:
    """Presence and intensity, for a coding in which a unit is present from 1, a trace."""
    return np.column_stack([np.where(np.isnan(intensity), np.nan, intensity >= 1), intensity])


def chosen_face(source: Path, faces: Collection[int], face: int | None) -> int:
    ids = ", ".join(map(str, sorted(faces)))
    if face is None and len(faces) > 1:
        raise InputError(f"{source}: it has the faces {ids}; name one with --face-a or --face-b")
    if face is not None and faces and face not in faces:
        raise InputError(f"{source}: there is no face {face}; its faces are {ids}")
    return next(iter(faces), 0) if face is None else face


class _Header(NamedTuple):
    names: list[str]
    lines_above: int
    separator: str
    decimal: str
    encoding: str


def _header(path: Path) -> _Header | None:
    """Only the file's start is read: an hour of OpenFace's output is 600 MB."""
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    encoding = json.detect_encoding(head)  # by its byte-order mark
    lines = re.split(r"\r\n?|\n", head.decode(encoding, "replace"))
    for at, line in enumerate(lines[:50]):
        separator = max(",;\t|", key=line.count)
        if not re.search("frame|face", line, re.IGNORECASE) or len(line) > csv.field_size_limit():
            continue
        names = list(map(column_name, next(csv.reader([line], delimiter=separator, skipinitialspace=True))))
        is_table = "frame" in names or names[:2] == _STILL
        if is_table and any(name == "success" or _UNIT_COLUMN.fullmatch(name) for name in names):
            commas = separator != "," and re.search(r"\d,\d", "\n".join(lines[at + 1 :]))
            return _Header(names, at, separator, "," if commas else ".", encoding)
    return None


def is_frame_table(path: Path) -> bool:
    return _header(path) is not None


def read_frame_codes(path: Path, face: int | None = None) -> FrameCodes:
    return frame_codes(path, _read_columns(path), face)


def _is_wanted(name: str) -> bool:
    return name in ("frame", "face", "face_id", "timestamp", "success") or bool(_UNIT_COLUMN.fullmatch(name))


def frame_codes(path: Path, table: pd.DataFrame, face: int | None = None) -> FrameCodes:
    """A row with `success` 0, an empty cell and a missing row are all "not coded"."""
    table = table.rename(columns=lambda name: column_name(str(name)))
    table = table.drop(columns="face", errors="ignore") if "frame" in table else table
    table = table[list(filter(_is_wanted, table))].astype(float).dropna(how="all")
    if "face" in table:
        table = table.rename(columns={"face": "face_id"}).assign(frame=1.0)
    for name in table.filter(regex="_r$"):
        # OpenFace's estimate can fall a little below 0, while a whole -1 or -9 is a code for "missing".
        table[name] = table[name].mask((table[name] < 0) & (table[name] % 1 == 0)).clip(lower=0)
    rows = table
    if table.empty:
        raise InputError(f"{path}: it has no rows")
    for name in table:
        _check(path, table, name)
    if "face_id" in table:
        seen = table[table["success"] != 0] if "success" in table else table
        faces = {int(face) for face in seen["face_id"].dropna().unique()}
        rows = seen[seen["face_id"] == chosen_face(path, faces, face)] if faces else seen
    elif "success" in table:
        rows = table[table["success"] != 0]
    if (twice := rows["frame"].duplicated()).any():
        raise InputError(f"{path}: frame {rows['frame'][twice].iloc[0]:.0f} has more than one row for a face")

    frames = np.arange(int(table["frame"].min()), int(table["frame"].max()) + 1)
    rows = rows.set_index("frame").reindex(frames)
    columns: dict[Action, dict[str, FloatArray]] = {}
    for name in rows:
        if match := _UNIT_COLUMN.fullmatch(name):
            unit = Action(int(match[3]), (match[1] or match[2] or "").upper())
            columns.setdefault(unit, {})[match[4]] = rows[name].to_numpy()
    units = {unit: graded(given.get("r", np.full(len(frames), np.nan))) for unit, given in columns.items()}
    for unit, given in columns.items():
        # OpenFace's two models can disagree, and this one is made for presence.
        if "c" in given and np.isfinite(given["c"]).any():
            units[unit][:, 0] = given["c"]
    for code in [action for action in units if action.unit in UNSEEN]:
        is_unseen = units.pop(code)[:, 0] == 1
        for action, own in units.items():
            if action.unit in UNSEEN[code.unit] - UNSEEN.keys():
                own[is_unseen & (own[:, 0] != 1)] = np.nan
    return FrameCodes(path, frames, _times(path, table, frames), units)


def _read_columns(path: Path) -> pd.DataFrame:
    header = _header(path)
    if header is None or not any(map(_UNIT_COLUMN.fullmatch, header.names)):
        raise InputError(f"{path}: it has no column of action units, such as AU12_c or AU12_r")
    unused = "face" if "frame" in header.names else ""
    wanted = {at: name for at, name in enumerate(header.names) if _is_wanted(name) and name != unused}
    if len(set(wanted.values())) < len(wanted):
        raise InputError(f"{path}: two columns have the same name")
    try:
        table = pd.read_csv(
            path,
            sep=header.separator,
            decimal=header.decimal,
            encoding=header.encoding,
            encoding_errors="replace",
            skiprows=header.lines_above,
            usecols=list(wanted),
            index_col=False,
            skipinitialspace=True,
            dtype=float,
            nrows=MAX_FRAMES + 1,
        )
    except ValueError as error:
        raise InputError(f"{path}: its rows are not all numbers under the header: {error}") from None
    if len(table) > MAX_FRAMES:
        raise InputError(f"{path}: more than the limit of {MAX_FRAMES} rows")
    return table.set_axis(list(wanted.values()), axis=1)


def _check(path: Path, table: pd.DataFrame, name: str) -> None:
    most = 5 if name.endswith("_r") else 1 if name.endswith(("_c", "success")) else MAX_FRAMES
    whole = name != "timestamp" and not name.endswith("_r")
    values = table[name].to_numpy()
    bad = (values < 0) | (values > most) | (whole & (values > np.floor(values)))
    if (bad := bad | (np.isnan(values) & (name == "frame"))).any():
        raise InputError(
            f"{path}: row {table.index[bad][0] + 1} under the header: {name} is {values[bad][0]:g}, "
            f"and must be a {'whole ' * whole}number from 0 to {most}"
        )


def _times(path: Path, table: pd.DataFrame, frames: IntArray) -> FloatArray | None:
    """None if the rows have no times of their own: OpenFace gives every picture of a folder the time 0."""
    if len(frames) == 1:
        return np.nan_to_num(table["timestamp"].to_numpy()[:1]) if "timestamp" in table else np.zeros(1)
    if "timestamp" not in table:
        return None
    known = table.groupby("frame")["timestamp"].first().dropna()
    if known.nunique() < 2:
        return None
    if (known.index[0], known.index[-1]) != (frames[0], frames[-1]):  # those between can be interpolated
        raise InputError(f"{path}: its first or its last frame has no timestamp")
    if (back := known.diff() < 0).any():
        raise InputError(f"{path}: the timestamp goes back at frame {known.index[back][0]:.0f}")
    return np.interp(frames, known.index, known)
