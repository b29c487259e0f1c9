"""Blocks of rows in a temporary file, so that a recording's length costs no memory."""

import os
import tempfile
import weakref
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any

import numpy as np

from afa.formats.tracks import ROW, Rows


class Spool:
    @cached_property
    def file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the blocks
        weakref.finalize(self, file.close)
        return file

    def keep(self, rows: Rows) -> _Spooled:
        return _Spooled(self, self.file.seek(0, os.SEEK_END), self.file.write(rows.tobytes()))


@dataclass(frozen=True)
class _Spooled:
    spool: Spool
    start: int
    size: int

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Rows:
        self.spool.file.seek(self.start)
        return np.frombuffer(self.spool.file.read(self.size), ROW)
