"""The first pass: track every face, a frame at a time, and keep its measurements.

The command, the study, the review page and live frames all go through `FirstPass`.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from afa.arrays import FloatArray
from afa.formats.tracks import NO_FACE, ROW, Rows
from afa.media.frames import Frame
from afa.media.video import TruncatedError
from afa.tracking.face_tracker import FaceTracker, Sighting
from afa.tracking.still import Still
from afa.tracking.tracker import Tracker
from afa.units.evidence import CHANNELS, Reader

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
    def __init__(self, tracker: Tracker | Still, unread: Collection[str] = ()) -> None:
        """The channels that are `unread` stay NaN."""
        self._tracker = tracker
        self._readers = defaultdict[int, list[Reader]](partial(new_readers, unread))

    def measure(self, frame: Frame) -> Measured:
        sightings = {} if frame.damaged else self._tracker.advance(frame)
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
