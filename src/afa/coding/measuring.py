"""The first pass: track every face, a frame at a time, and keep its measurements.

The command, the study, the review page and live frames all go through `FirstPass`.
"""

import math
import os
import tempfile
import weakref
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from afa.arrays import FloatArray
from afa.coding.people import with_final_ids
from afa.errors import InputError
from afa.formats.tracks import NO_FACE, ROW, Measurements, Rows
from afa.media.frames import Footage, Frame, name_of, read_frames
from afa.media.video import TruncatedError
from afa.tracking.face_tracker import FaceTracker, Sighting
from afa.tracking.starting import start_on
from afa.tracking.tracker import Tracker
from afa.units.evidence import CHANNELS, Reader
from afa.workers import Progress

BLOCK_FRAMES = 512
_NOBODY = {NO_FACE: (0, np.nan, *[np.nan] * len(CHANNELS))}


class Measured(NamedTuple):
    """One frame."""

    number: int
    time_s: float
    size: tuple[int, int]
    faces: dict[int, tuple[Any, ...]]  # by id: the confidence, the nodes and each channel


def rows_of(frames: Iterable[Measured]) -> Rows:
    rows = [
        (number, face, time_s, size, *values)
        for number, time_s, size, faces in frames
        for face, values in sorted((faces or _NOBODY).items())
    ]
    return np.array(rows, ROW)


def row_of(tracker: FaceTracker, readers: list[Reader] | None = None) -> Rows:
    """A face as its tracker last saw it. `readers` are those of its earlier frames."""
    seen = tracker.sighting
    faces = {0: _values(seen, readers or new_readers())} if seen else {}
    return rows_of([Measured(1, np.nan, seen.fit.crop.picture_size if seen else (0, 0), faces)])


def new_readers(unread: Collection[str] = ()) -> list[Reader]:
    return [
        (lambda _: np.array(np.nan)) if name in unread else channel.reader()
        for name, channel in CHANNELS.items()
    ]


def _values(seen: Sighting, readers: list[Reader]) -> tuple[FloatArray, ...]:
    return seen.confidence, seen.nodes, *(read(seen) for read in readers)


class FirstPass:
    def __init__(self, tracker: Tracker, unread: Collection[str] = ()) -> None:
        """The channels that are `unread` stay NaN."""
        self.tracker = tracker
        self._readers = defaultdict[int, list[Reader]](partial(new_readers, unread))

    def measure(self, frame: Frame) -> Measured:
        sightings = {} if frame.damaged else self.tracker.advance(frame)
        if math.isnan(frame.time_s):  # photographs may lie far apart, so nothing is carried between them
            self._readers.clear()
        faces = {face: _values(seen, self._readers[face]) for face, seen in sightings.items()}
        return Measured(frame.number, frame.time_s, frame.size, faces)

    def blocks(self, frames: Iterable[Frame]) -> Iterator[Rows]:
        """The rows of all frames. If these break off, the good ones come first."""
        waiting: list[Measured] = []
        try:
            for frame in frames:
                if len(waiting) == BLOCK_FRAMES:
                    yield rows_of(waiting)
                    waiting = []
                waiting.append(self.measure(frame))
        except TruncatedError:
            yield rows_of(waiting)
            raise
        yield rows_of(waiting)


def measure_recording(
    files: Footage, progress: Progress | None = None, first: FaceTracker | None = None
) -> Measurements:
    """Of a video or a series of pictures. One that breaks off gives its good frames, and names its fault.

    The face of `first` has the id 0.
    """
    tracker = Tracker(first)

    start_s, damaged = 0.0, 0

    def reported() -> Iterator[Frame]:
        nonlocal start_s, damaged
        for frame in read_frames(files):
            start_s, damaged = frame.start_s, damaged + frame.damaged
            yield frame
            if progress:
                progress(frame.progress)

    spool, blocks, fault = Spool(), list[ArrayLike](), ""
    try:
        for rows in FirstPass(tracker).blocks(reported()):
            blocks.append(spool.keep(rows) if blocks else rows)
    except TruncatedError as error:
        fault = str(error)
    found = Measurements(name_of(files), tracker.references, blocks, fault, start_s=start_s, damaged=damaged)
    return with_final_ids(found, tracker)


def measure_person(
    frames: Iterable[Frame],
    marks: FloatArray | None = None,
    corrections: Mapping[int, FloatArray] | None = None,
    unread: Collection[str] = (),
) -> Measurements:
    """Of frames that show one person and nobody else, numbered anew from 1. `marks` belong to the first.

    Frames may lie far apart, as a neutral and a smiling photograph do.
    """
    if (first := next(frames := iter(frames), None)) is None:
        raise InputError("the sequence has no frames")
    tracker = Tracker(start_on(first, marks), corrections=corrections, alone=True)
    rows = np.concatenate(list(FirstPass(tracker, unread).blocks(chain([first], frames))))
    rows["frame"] = 1 + np.arange(len(rows))
    return Measurements("the sequence", {0: replace(tracker.references[0], frame=1)}, [rows])


class Spool:
    """A temporary file for blocks of rows, so that a recording's length costs no memory."""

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
