"""The second pass over a recording: refer its measurements to the resting face, without the video."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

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
from afa.pipeline.resting import Moment, choose_rests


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
