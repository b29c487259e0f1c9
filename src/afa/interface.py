"""The Python interface: what `afa code` writes, as data frames."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from afa.formats.frame_table import COLUMNS
from afa.formats.tracks import Measurements
from afa.motion.template.track import Rest
from afa.pipeline.coding import coding
from afa.pipeline.recordings import files_of
from afa.pipeline.resting import parse_moment

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Coding:
    """What `afa.code` returns."""

    frames: pd.DataFrame  # the columns of STEM.csv
    rests: dict[int, Rest]  # by face id
    measurements: Measurements

    @property
    def complete(self) -> bool:
        """False of a video that breaks off."""
        return not self.measurements.fault


def code(
    source: PathLike | Sequence[PathLike],
    *,
    neutral: int | str | None = None,
    marks: PathLike | None = None,
    face: int | None = None,
) -> Coding:
    """Follow every face in one recording: a video, a picture, a folder of frames or a list of pictures.

    `neutral` is the resting frame's number, or its time as in "1.5s". `marks` is a file of marks for one
    face, and `face` is the id of the only face to report. A video that breaks off gives a warning.
    """
    paths = [Path(source)] if isinstance(source, str | os.PathLike) else [Path(path) for path in source]
    moment = None if neutral is None else parse_moment(neutral)
    with coding(files_of(paths), neutral=moment, marks=Path(marks) if marks else None, face=face) as coder:
        frames = pd.DataFrame(np.vstack(list(coder.blocks())), columns=list(COLUMNS))
        measurements = replace(coder.measurements, blocks=list(coder.measurements.rows()))
    if measurements.fault:
        warnings.warn(measurements.fault, stacklevel=2)
    whole = {name: "Int64" for name, decimals in COLUMNS.items() if not decimals}
    return Coding(frames.astype(whole | {"frame": int, "success": int}), coder.rests, measurements)
