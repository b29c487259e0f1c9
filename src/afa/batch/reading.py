"""Reading a folder of outputs back."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

import pandas as pd
from natsort import natsorted

from afa.analysis.epochs import Source
from afa.batch.names import SUMMARY, is_whole, output_names
from afa.errors import InputError
from afa.formats.record import Record, read_records


def finished_records(out: Path) -> list[Record]:
    """Of the recordings that the folder's summary has, in its order."""
    if not (records := read_records(out)):
        raise InputError(f"{out}: not a folder of outputs of `afa code`")
    whole = [record for record in records if is_whole(out, record)]
    if not whole or not (out / SUMMARY).exists():
        raise InputError(f"{out}: its coding has not finished; run `afa code` again")
    return natsorted(whole, key=lambda record: record.name)


def source_of(out: Path, record: Record) -> Source:
    read = partial(_columns, out / output_names(record.name, record.files).table)
    return Source(record.name, Path(record.source), record.faces, record.settings.intervals, read)


def _columns(path: Path, names: Collection[str]) -> pd.DataFrame:
    """Those that an earlier release did not write are empty."""
    try:
        table = pd.read_csv(path, usecols=set(names).__contains__, dtype=float, encoding_errors="replace")
    except ValueError as error:
        raise InputError(f"{path}: no longer as `afa code` wrote it: {error}") from None
    return table.reindex(columns=list(names))
