"""Laying a person's marks and corrections over the automatic pass, which they never change.

So ids, other faces, earlier frames and the other parts of the face stay just as they were.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace

import numpy as np

from afa.arrays import FloatArray
from afa.coding.first_pass import new_readers, row_of
from afa.coding.measuring import measure_recording
from afa.errors import InputError
from afa.face.points import NAMES, canthus_distance
from afa.formats.spool import Spool
from afa.formats.tracks import NO_FACE, ROW, Bends, Measurements, Rows
from afa.media.frames import Footage, Frame, read_frames
from afa.media.video import TruncatedError
from afa.tracking.correction import bent, reach
from afa.tracking.face_tracker import FaceTracker
from afa.tracking.reference import Reference
from afa.tracking.starting import is_unmoved, start_on, tracker_of
from afa.tracking.topology import PART_OF_NODE
from afa.tracking.track import PART_OF_POINT, ROUGH
from afa.workers import Progress
lazy from afa.formats.marks import Marks
lazy from afa.media.seeking import chosen_frames

# With so many marks moved by this share of the distance between the canthi, the automatic fit was wrong.
_MANY, _FAR = 10, 0.1
_REJOINED_PX, _REJOINED_FRAMES = 0.3, 30  # a correction is over once the tracker has found its own way back


def face_under(measurements: Measurements, frame: int, points: FloatArray, within_px: float) -> int | None:
    """The face whose points lie nearest to these (40, 2) on a frame. Some may be NaN."""
    rows = next((own for rows in measurements.rows() if len(own := rows[rows["frame"] == frame])), None)
    misses = {}
    for face, evidence in measurements.faces_in(rows).items() if rows is not None else ():
        own = evidence.track.reference.points(evidence.track.fitted[0])
        misses[face] = np.nanmedian(np.linalg.norm(own - points, axis=1))
    return min((face for face in misses if misses[face] < within_px), key=misses.__getitem__, default=None)


def marked_face(measurements: Measurements, marks: Marks) -> int | None:
    return face_under(measurements, marks.frame, marks.points, canthus_distance(marks.points))


def corrected(
    measurements: Measurements, files: Footage, marks: Marks, progress: Progress = lambda _: None
) -> Measurements:
    for own in marks.faces:
        measurements, face = _marked(measurements, files, own, progress)
        if own.corrections:
            measurements = _Follower(measurements, face, files).follow(own.corrections, progress)
    return measurements


def _marked(
    measurements: Measurements, files: Footage, marks: Marks, progress: Progress
) -> tuple[Measurements, int]:
    """A few moved marks only say where on the skin their points hang. Others make a new template."""
    face, references = marked_face(measurements, marks), measurements.references
    if face is not None and (reference := references[face]).frame == marks.frame:
        moved = np.linalg.norm(marks.points - reference.marks, axis=1) / canthus_distance(marks.points)
        if is_unmoved(marks.points, reference.marks):
            return measurements, face
        if np.count_nonzero(moved > _FAR) < _MANY:
            points = np.where(np.abs(marks.points - reference.marks) < 0.001, reference.marks, marks.points)
            return replace(
                measurements, references=references | {face: replace(reference, marks=points)}
            ), face
    with closing(read_frames(files, marks.frame)) as frames:
        anew = measure_recording(files, progress, start_on(next(frames), marks.points))
    face = len(references) if face is None else face
    own = (rows[rows["face"] == 0] for rows in anew.rows())
    return _with_rows(measurements, face, own, anew.references[0]), face


def _with_rows(
    measurements: Measurements, face: int, new: Iterator[Rows], reference: Reference | None = None
) -> Measurements:
    """`new` has some rows of the face for each block. With a new `reference`, its other rows become rough."""
    spool, blocks = Spool(), []
    for rows, own in zip(measurements.rows(), new, strict=True):
        own["face"] = face
        others = rows[~(np.isin(rows["frame"], own["frame"]) & np.isin(rows["face"], (face, NO_FACE)))]
        if reference:
            earlier = others["face"] == face
            others["confidence"][earlier] = np.minimum(others["confidence"][earlier], ROUGH)
        joined = np.concatenate([others, own])
        blocks.append(spool.keep(joined[np.lexsort([joined["face"], joined["frame"]])]))
    references = measurements.references | ({face: reference} if reference else {})
    return replace(measurements, references=references, blocks=blocks)


class _Follower:
    """Goes on from each correction with the skin that its points were put on, until the face is lost."""

    def __init__(self, measurements: Measurements, face: int, files: Footage) -> None:
        self._measurements, self._face, self._files = measurements, face, files
        self._reference = measurements.references[face]
        self._tracker: FaceTracker | None = None
        self._given = np.zeros(len(NAMES), bool)  # the points that a person has put
        self._bends: dict[int, FloatArray] = {}
        self._readers, self._quiet = new_readers(), 0

    def follow(self, corrections: Mapping[int, FloatArray], progress: Progress) -> Measurements:
        with closing(read_frames(self._files, min(corrections))) as frames:
            found = self._rows(frames, corrections, progress)
            measurements = _with_rows(self._measurements, self._face, found)
        if not self._bends:
            return measurements
        bends = Bends(np.array(list(self._bends)), np.array(list(self._bends.values())))
        return replace(measurements, bends={**measurements.bends, self._face: bends})

    def _rows(
        self, frames: Iterator[Frame], corrections: Mapping[int, FloatArray], progress: Progress
    ) -> Iterator[Rows]:
        """For each block, the rows that the automatic pass lacks or had with a part missing."""
        first, last, final = min(corrections), max(corrections), 0
        for rows in self._measurements.rows():
            found, final = [np.empty(0, ROW)], int(rows["frame"][-1])
            for number in range(max(int(rows["frame"][0]), first), final + 1):
                if not self._tracker and number > last:
                    break
                with suppress(TruncatedError):
                    progress((frame := next(frames)).progress)
                    found += self._step(frame, rows[rows["frame"] == number], corrections.get(number))
            yield np.concatenate(found)
        if last > final:
            raise InputError(
                f"{self._measurements.source}: frame {last} is corrected, but there are only {final}"
            )

    def _step(self, frame: Frame, rows: Rows, points: FloatArray | None) -> Sequence[Rows]:
        own = rows[rows["face"] == self._face]
        if frame.damaged:
            return []
        if self._tracker:
            self._tracker.advance(frame)
            # A face that was taken up by hand is the automatic pass's again once that has it.
            if not self._tracker.sighting or (len(own) and not self._given.any()):
                self._stop()
        if points is not None and np.isfinite(points).any():
            self._correct(frame, own, points)
        if not (self._tracker and (seen := self._tracker.sighting)):
            return []
        if not len(own):
            row = row_of(self._tracker, self._readers)
            row["frame"], row["time_s"] = frame.number, rows["time_s"][0]
            return [row] if row["confidence"].any() else []
        # A part that the automatic pass had lost is the follower's alone.
        lost = np.isin(np.arange(len(seen.confidence)), PART_OF_POINT[self._given])
        lost &= (own["confidence"][0] <= 0) & (seen.confidence > 0)
        own["nodes"][0, lost[PART_OF_NODE]], own["confidence"][0, lost] = (
            seen.nodes[lost[PART_OF_NODE]],
            seen.confidence[lost],
        )
        self._bends[frame.number] = bend = self._bend(own["nodes"][0], seen.nodes).astype(np.float16)
        self._quiet = (
            self._quiet + 1
            if np.abs(bend).max() * seen.fit.crop.zoom < _REJOINED_PX and not lost.any()
            else 0
        )
        if self._quiet >= _REJOINED_FRAMES:
            self._stop()
        return [own] if lost.any() else []

    def _stop(self) -> None:
        self._tracker, self._given[:] = None, False

    def _bend(self, automatic: FloatArray, followed: FloatArray) -> FloatArray:
        """What takes the given points, and no others, from the automatic nodes to the followed."""
        points = np.where(self._given[:, None], self._reference.points(followed), np.nan)
        return bent(self._reference, automatic, points, reach(self._reference, self._given)) - automatic

    def _correct(self, frame: Frame, own: Rows, points: FloatArray) -> None:
        if not self._tracker:
            count = int(np.asarray(self._measurements.blocks[-1])["frame"][-1])
            (start,) = chosen_frames(self._files, count, [self._reference.frame])
            self._tracker = tracker_of(start, self._reference)
        if len(own):
            seen = self._tracker.sighting
            bend = self._bend(own["nodes"][0], seen.nodes) if seen else 0
            self._tracker.put(frame, (own["nodes"][0] + bend).astype(np.float32))
            self._given |= np.isfinite(points).all(axis=1)
        self._tracker.correct(frame, points)
        self._quiet = 0
