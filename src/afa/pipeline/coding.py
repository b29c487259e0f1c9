"""The second pass over a recording: refer its measurements to the resting face, without the video."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from afa.arrays import FloatArray
from afa.errors import InputError
from afa.formats.frame_table import COLUMNS, MOVEMENTS, PLACES, POSE, columns_from
from afa.formats.tracks import NO_FACE, Measurements, Rows
from afa.motion.template.track import Rest
from afa.pipeline.batch import Progress
from afa.pipeline.measuring import measure
from afa.pipeline.recordings import files_of
from afa.pipeline.resting import Moment, choose_rests, parse_moment

if TYPE_CHECKING:
    import pandas as pd

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Coder:
    """Turns a recording's measurements into the rows of its per-frame table."""

    measurements: Measurements
    rests: dict[int, Rest]
    face: int | None = None  # the only one to report

    def blocks(self) -> Iterator[FloatArray]:
        """The table, a block at a time: shape (rows, columns), with NaN for what was not measured."""
        return (self._table(self._chosen(rows)) for rows in self.measurements.rows())

    def _chosen(self, rows: Rows) -> Rows:
        if self.face is None:
            return rows
        frames, firsts = np.unique(rows["frame"], return_index=True)
        chosen, own = rows[firsts], rows[rows["face"] == self.face]
        chosen["face"] = NO_FACE
        chosen[np.searchsorted(frames, own["frame"])] = own
        return chosen

    def _table(self, rows: Rows) -> FloatArray:
        table = np.full((len(rows), len(COLUMNS)), np.nan)
        seen = rows["face"] != NO_FACE
        face_ids, confidence = np.where(seen, rows["face"], np.nan), seen * rows["confidence"].mean(axis=1)
        table[:, columns_from("frame", 5)] = np.column_stack(
            [rows["frame"], face_ids, rows["time_s"], confidence, seen]
        )
        for face, track in self.measurements.tracks_in(rows).items():
            own = rows["face"] == face
            table[own, POSE] = track.pose
            table[own, PLACES] = track.points.reshape(own.sum(), -1)
            if rest := self.rests.get(face):
                table[own, MOVEMENTS] = track.point_movement(rest).reshape(own.sum(), -1)
                table[own, columns_from("neutral_frame")] = rest.frame
        return table


@contextmanager
def coding(
    files: Sequence[Path],
    *,
    neutral: Moment | None = None,
    marks: Path | None = None,
    face: int | None = None,
    progress: Progress | None = None,
) -> Iterator[Coder]:
    """Measure a recording and choose its resting faces. The coder works until the block ends."""
    points, marked_frame = None, 1
    if marks is not None:
        from afa.formats.marks import read_marks  # pydantic is slow to import

        marked = read_marks(marks)
        points, marked_frame = marked.points, marked.frame
    with (
        _one_thread(),
        measure(files, marks=points, marked_frame=marked_frame, progress=progress) as measured,
    ):
        if face is not None and face not in measured.references:
            ids = ", ".join(map(str, measured.references)) or "none"
            raise InputError(f"{files[0]}: there is no face {face}; the faces found are: {ids}")
        yield Coder(measured, choose_rests(measured, neutral), face)


@contextmanager
def _one_thread() -> Iterator[None]:
    """The arrays are so small that the libraries' threads would only wait for each other."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(threads)


@dataclass(frozen=True)
class Coding:
    """What `afa.code` returns."""

    frames: "pd.DataFrame"  # the columns of STEM.csv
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
    import pandas as pd  # slow to import, and the command does without it

    paths = [Path(source)] if isinstance(source, str | os.PathLike) else [Path(path) for path in source]
    moment = None if neutral is None else parse_moment(neutral)
    with coding(files_of(paths), neutral=moment, marks=Path(marks) if marks else None, face=face) as coder:
        frames = pd.DataFrame(np.vstack(list(coder.blocks())), columns=list(COLUMNS))
        measurements = replace(coder.measurements, blocks=list(coder.measurements.rows()))
    if measurements.fault:
        warnings.warn(measurements.fault, stacklevel=2)
    whole = {name: "Int64" for name, decimals in COLUMNS.items() if not decimals}
    return Coding(frames.astype(whole | {"frame": int, "success": int}), coder.rests, measurements)
