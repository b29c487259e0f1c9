"""The first pass over a recording: decode it once, and follow every face."""

import tempfile
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from afa.arrays import FloatArray
from afa.formats.tracks import NO_FACE, ROW, Measurements, Rows
from afa.media.frames import Frame, read_frames
from afa.media.video import TruncatedError
from afa.tracking.face_tracker import Sighting
from afa.tracking.sequence import begin
from afa.tracking.tracker import PROBATION_FRAMES, Tracker
from afa.units.appearance import appearance_of
from afa.workers import Progress

BLOCK_FRAMES = 512

# A frame's number and time, and each face's measurements.
_Seen = tuple[int, float, dict[int, tuple[FloatArray, FloatArray, FloatArray]]]


@dataclass(frozen=True)
class _Spooled:
    """A block of rows that waits in a file until NumPy asks for it."""

    file: IO[bytes]
    start: int
    size: int

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Rows:
        self.file.seek(self.start)
        return np.frombuffer(self.file.read(self.size), ROW)


@contextmanager
def measure(
    files: Sequence[Path],
    *,
    marks: FloatArray | None = None,
    marked_frame: int = 1,
    corrections: Mapping[int, FloatArray] | None = None,
    progress: Progress | None = None,
) -> Iterator[Measurements]:
    """The measurements of a video or a series of pictures. They can be read until the block ends.

    A video that breaks off gives its good frames, and names its fault.
    """
    marked = None
    if marks is not None:
        with closing(read_frames(files, marked_frame)) as frames:
            marked = begin(next(frames), marks)
    scene, fault = Tracker(marked, corrections=corrections), ""
    waiting = deque[_Seen]()  # a newcomer's rows may yet be retracted
    with tempfile.TemporaryFile() as spool:
        blocks = []

        def spool_oldest(count: int) -> None:
            rows = rows_of([waiting.popleft() for _ in range(count)])
            blocks.append(_Spooled(spool, spool.tell(), spool.write(rows.tobytes())))

        try:
            for frame in read_frames(files):
                sightings = scene.advance(frame)
                for face in scene.retracted:
                    for _, _, faces in waiting:
                        faces.pop(face, None)
                waiting.append(measured(frame, sightings))
                if len(waiting) == BLOCK_FRAMES + PROBATION_FRAMES:
                    spool_oldest(BLOCK_FRAMES)
                if progress:
                    progress(frame.progress)
        except TruncatedError as error:
            fault = str(error)
        spool_oldest(len(waiting))
        yield Measurements(str(files[0]), scene.references, blocks, fault)


def measured(frame: Frame, sightings: dict[int, Sighting]) -> _Seen:
    """What is kept of a frame and its faces."""
    faces = {face: (seen.confidence, seen.nodes, appearance_of(seen.fit)) for face, seen in sightings.items()}
    return frame.number, frame.time_s, faces


def rows_of(frames: list[_Seen]) -> Rows:
    nobody = {NO_FACE: (np.float32(0), np.float32("nan"), np.float32("nan"))}
    rows = [
        (number, face, time_s, *(faces or nobody)[face])
        for number, time_s, faces in frames
        for face in sorted(faces or nobody)
    ]
    return np.array(rows, ROW)
