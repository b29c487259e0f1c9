"""Our tables as data frames, and a user's data frames as tables."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from afa.analysis.summary import SUMMARY_COLUMNS, Row
from afa.arrays import FloatArray
from afa.coding.events import Event
from afa.formats.frame_table import COLUMNS
from afa.formats.tables import HeldTable, Table
from afa.formats.text import cell_text

type PathLike = str | os.PathLike[str]

_SCALES = 10.0 ** np.array(list(COLUMNS.values()))
# Whole numbers that can be missing have pandas' nullable type. A column that is not listed is text.
FRAME_TYPES: dict[str, Any] = {name: float if decimals else "Int64" for name, decimals in COLUMNS.items()}
FRAME_TYPES |= {"frame": int, "success": int}
EVENT_TYPES: dict[str, Any] = {
    name: int if kind is int else float for name, kind in Event.__annotations__.items()
}
EVENT_TYPES |= dict.fromkeys(("side", "checked_by", "checked_at"), object)
SUMMARY_TYPES: dict[str, Any] = {
    name: "Int64" if name.endswith(("_events", "blinks", "nods", "shakes")) else float
    for name in SUMMARY_COLUMNS
}
SUMMARY_TYPES |= dict.fromkeys(("face_id", "neutral_frame", "duchenne_smiles", "motionless"), "Int64")
SUMMARY_TYPES |= dict.fromkeys(("complete", "frames", "measured_frames"), int)
SUMMARY_TYPES |= dict.fromkeys(("recording", "interval", "model"), object)


def as_written(table: FloatArray) -> FloatArray:
    """Rounds rows of the per-frame table in place."""
    table *= _SCALES
    return np.divide(np.rint(table, out=table), _SCALES, out=table)


def of_frames(table: FloatArray) -> pd.DataFrame:
    frames = pd.DataFrame(as_written(table), columns=list(COLUMNS), copy=False)
    for name, kind in FRAME_TYPES.items():
        if kind is not float:
            frames[name] = frames[name].astype(kind)
    return frames


def of_rows(rows: Sequence[Row], columns: Iterable[str], kinds: Mapping[str, Any]) -> pd.DataFrame:
    def column(name: str) -> Any:
        kind = kinds.get(name, object)
        return (pd.array if kind == "Int64" else np.array)([row.get(name) for row in rows], kind)

    return pd.DataFrame({name: column(name) for name in columns})


def as_table(given: PathLike | pd.DataFrame, name: str) -> Table:
    """A named index counts as columns."""
    if not isinstance(given, pd.DataFrame):
        return Path(given)
    if any(level is not None and level not in given for level in given.index.names):
        given = given.reset_index()

    def text(value: Any) -> str:
        return cell_text(value.total_seconds() if isinstance(value, timedelta) else value)

    cells = given.astype(object).where(given.notna(), None).to_numpy().tolist()
    return HeldTable(name, [list(map(text, row)) for row in (given.columns, *cells)])
