"""`afa.load`."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from afa.batch.names import SUMMARY, output_names
from afa.batch.reading import finished_records, source_of
from afa.errors import InputError
from afa.formats.record import read_records
from afa.formats.tables import from_text
from afa.interface.coding import Coding
from afa.interface.data_frames import EVENT_TYPES, FRAME_TYPES, SUMMARY_TYPES, PathLike


def load(folder: PathLike) -> Coding:
    """Read what `afa code` wrote. The recordings themselves are not needed.

    Parameters
    ----------
    folder : path
        The folder that was given as `--out`.

    Returns
    -------
    Coding
        As from `afa.code` on a folder, so each table starts with the column `recording`.

    Examples
    --------
    >>> coding = afa.load("coded")
    >>> coding.summary[["recording", "AU12_per_min"]]
    """
    out = Path(folder)
    records = finished_records(out)
    names = {record.name: output_names(record.name, record.files) for record in records}
    summary = _typed(_read(out / SUMMARY, SUMMARY_TYPES), SUMMARY_TYPES)
    return Coding(
        _joined({name: out / own.table for name, own in names.items()}, FRAME_TYPES),
        _joined({name: out / own.events for name, own in names.items()}, EVENT_TYPES),
        summary[summary["recording"].isin(names)].reset_index(drop=True),
        [note for record in records for note in record.notes],
        sorted(record.fault for record in read_records(out) if record.fault),
        [source_of(out, record) for record in records],
    )


def _read(path: Path, kinds: Mapping[str, Any]) -> pd.DataFrame:
    """Our numbers as such, and all else as the text that it was, such as 007 or NA."""
    numbers = defaultdict[str, Any](
        lambda: str, {name: float for name, kind in kinds.items() if kind is not object}
    )
    try:
        return pd.read_csv(
            path, dtype=numbers, keep_default_na=False, na_values=[""], encoding_errors="replace"
        )
    except (ValueError, FileNotFoundError) as error:
        raise InputError(f"{path}: no longer as `afa code` wrote it: {error}") from None


def _joined(paths: Mapping[str, Path], kinds: Mapping[str, Any]) -> pd.DataFrame:
    tables = [_read(path, kinds) for path in paths.values()]
    table = _typed(pd.concat(tables, ignore_index=True), kinds)
    return pd.concat(
        [
            pd.Series(list(paths), name="recording").repeat(list(map(len, tables))).reset_index(drop=True),
            table,
        ],
        axis=1,
    )


def _typed(table: pd.DataFrame, kinds: Mapping[str, Any]) -> pd.DataFrame:
    """What an earlier release did not write is empty."""
    table = table.rename(columns=from_text)
    table = table.reindex(columns=list(dict.fromkeys([*kinds, *table])))
    texts = {
        name: table[name].map(from_text, "ignore") for name in table if kinds.get(name, object) is object
    }
    whole = {name: table[name].astype(kind) for name, kind in kinds.items() if kind == "Int64"}
    whole |= {name: table[name].fillna(0).astype(int) for name, kind in kinds.items() if kind is int}
    whole |= {name: table[name].fillna("0").astype(int) for name in table.filter(regex=r"^AU\d\d_checked$")}
    return pd.DataFrame(dict(table.items()) | texts | whole)
