"""Stored tracks that stay on disk: an hour of them is over 100 MB."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile

from afa.formats.tracks import Measurements, Rows
from afa.motion.template.reference import Reference


@dataclass(frozen=True)
class _Block:
    archive: NpzFile
    name: str

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Rows:
        return self.archive[self.name]


@contextmanager
def open_measurements(path: Path, source: str) -> Iterator[Measurements]:
    """As `load_measurements`, for a file that is known to be intact and written by this very code."""
    with np.load(path, allow_pickle=False) as archive:
        meta = json.loads(archive["meta"].tobytes())
        references = map(Reference, archive["reference_frames"].tolist(), archive["shapes"], archive["marks"])
        blocks = [_Block(archive, f"rows_{at}") for at in range(meta["blocks"])]
        yield Measurements(
            source, dict(zip(archive["faces"].tolist(), references, strict=True)), blocks, meta["fault"]
        )
