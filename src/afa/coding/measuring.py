"""The first pass over a whole recording."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from afa.arrays import FloatArray
from afa.coding.first_pass import BLOCK_FRAMES, FirstPass, rows_of
from afa.coding.parts import Part, measure_part
from afa.coding.people import with_final_ids
from afa.errors import InputError
from afa.formats.spool import Spool
from afa.formats.tracks import ROW, Measurements, Rows
from afa.media.cuts import cuts_in
from afa.media.frames import Footage, Frame, HeldFrames, name_of, read_frames
from afa.media.pictures import is_picture
from afa.tracking.face_tracker import FaceTracker
from afa.tracking.starting import start_on
from afa.tracking.still import Still
from afa.tracking.tracker import Tracker
from afa.workers import Progress
lazy from afa.coding.relay import parts_of


def measure_recording(
    files: Footage,
    progress: Progress = lambda _: None,
    first: FaceTracker | None = None,
    keeping: Path | None = None,
) -> Measurements:
    """Of a video or a series of pictures. One that breaks off gives its good frames, and names its fault.

    The face of `first` has the id 0. With a folder for `keeping` its parts, a long video is measured on all
    the cores that it has been given, and goes on after an interruption.
    """
    is_video = not isinstance(files, HeldFrames) and not is_picture(files[0])
    count = len(files.pictures if isinstance(files, HeldFrames) else files)
    if not (is_video or first) and count == 1:
        rows = rows_of(map(FirstPass(still := Still()).measure, read_frames(files)))
        return Measurements(name_of(files), still.references, [rows])
    if not isinstance(files, HeldFrames) and is_video and not first and (cuts := cuts_in(files[0])):
        with closing(parts_of(files[0], cuts, keeping, progress)) as parts:
            return _joined(parts)
    part = measure_part(
        name_of(files), read_frames(files), Tracker(first), lambda own: progress(own.progress)
    )
    return with_final_ids(part.measurements, part.joined, part.rough_until, 0 if first else None)


def _joined(parts: Iterable[Part]) -> Measurements:
    spool, blocks, waiting = Spool(), list[ArrayLike](), np.empty(0, ROW)
    start_s, damaged, joined, rough_until = 0.0, 0, dict[int, int](), dict[int, int]()
    for part in parts:
        for rows in part.measurements.rows():
            waiting = np.concatenate([waiting, _later(rows, start_s)])
            while waiting["frame"][-1] > (last := BLOCK_FRAMES * (len(blocks) + 1)):
                blocks.append(spool.keep(waiting[waiting["frame"] <= last]))
                waiting = waiting[waiting["frame"] > last]
        start_s, damaged = start_s + part.length_s, damaged + part.measurements.damaged
        joined |= part.joined
        rough_until |= part.rough_until
    whole = replace(part.measurements, blocks=[*blocks, waiting], damaged=damaged)
    return with_final_ids(whole, joined, rough_until)


def _later(rows: Rows, by_s: float) -> Rows:
    rows = rows.copy()
    rows["time_s"] += by_s
    return rows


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
