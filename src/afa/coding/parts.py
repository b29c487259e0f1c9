"""Measuring one part of a video, between two of its cuts. A short recording is a single part.

A part goes on one frame past its end, and so knows who is where on the first frame of the next.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from afa.atomic import version_of
from afa.coding.first_pass import FirstPass
from afa.face.detection import Square
from afa.formats.spool import Spool
from afa.formats.tracks import Measurements
from afa.media.frames import Frame
from afa.media.video import Cut, TruncatedError, VideoFrame, read_video
from afa.tracking.face_tracker import FaceTracker
from afa.tracking.reference import Reference
from afa.tracking.starting import tracker_of
from afa.tracking.tracker import Tracker, matched
from afa.workers import Progress, one_thread
lazy from afa.media.seeking import open_film

_rebuilt: dict[Any, FaceTracker] = {}  # of the last video: a reference frame is dear to seek


class Seam(NamedTuple):
    """All that a part needs of those before it."""

    frame: int  # its first
    references: Mapping[int, Reference]  # of every id so far
    remembered: Mapping[int, bool]  # the faces that may still return, and whether each is provisional
    places: Mapping[int, Square] | None  # of those on that frame; None if they are to be guessed

    @property
    def key(self) -> list[object]:
        """All but the places."""
        faces = [[face, self.references[face].frame, own] for face, own in self.remembered.items()]
        return [self.frame, len(self.references), faces]


class Start(NamedTuple):
    """How a part began."""

    key: list[object]
    found: list[Square]  # the faces on its first frame
    taken: Mapping[int, int | None]  # which of those each id went on with

    def fits(self, seam: Seam) -> bool:
        """Whether it is just what it would have been, had the seam been known."""
        return self.key == seam.key and self.taken == matched(seam.places or {}, self.found)


@dataclass(frozen=True)
class Part:
    measurements: Measurements  # with times from its own first frame
    joined: Mapping[int, int]
    rough_until: Mapping[int, int]
    length_s: float = 0
    start: Start | None = None
    end: Seam | None = None  # None if it is the last


def measure_part(
    source: str,
    frames: Iterable[Frame],
    tracker: Tracker,
    report: Callable[[Frame], None],
    is_next: Callable[[Frame], bool] = lambda _: False,
) -> Part:
    """Up to the frame that `is_next` part's."""
    start_s, length_s, damaged, end = 0.0, 0.0, 0, None

    def own() -> Iterator[Frame]:
        nonlocal start_s, length_s, damaged, end
        for frame in frames:
            if is_next(frame):
                if not frame.damaged:
                    tracker.advance(frame)
                length_s, end = frame.time_s, seam_of(tracker, frame.number)
                return
            start_s, damaged = frame.start_s, damaged + frame.damaged
            yield frame
            report(frame)

    spool, blocks, fault = Spool(), list[ArrayLike](), ""
    try:
        for rows in FirstPass(tracker).blocks(own()):
            blocks.append(spool.keep(rows) if blocks else rows)
    except TruncatedError as error:
        fault = str(error)
    measurements = Measurements(source, tracker.references, blocks, fault, start_s=start_s, damaged=damaged)
    return Part(measurements, tracker.joined, tracker.rough_until, length_s, end=end)


def seam_of(tracker: Tracker, frame: int) -> Seam:
    faces = tracker.remembered()
    places = {face: own.square for face, own in faces.items() if own.sighting}
    return Seam(
        frame, dict(tracker.references), {face: own.provisional for face, own in faces.items()}, places
    )


def measure_between(
    path: Path, cut: Cut | None, following: Cut | None, seam: Seam, progress: Progress
) -> Part:
    """From the start or a cut, to the following cut or the end."""
    tracker, start = Tracker(), None

    def taken_up(frames: Iterable[VideoFrame]) -> Iterator[Frame]:
        nonlocal start
        for frame in frames:
            if cut and not (start or frame.damaged):
                start = Start(seam.key, *tracker.take_up(frame, seam.places))
            yield frame

    def is_next(frame: Frame) -> bool:
        assert isinstance(frame, VideoFrame)
        return (
            following is not None and frame.number > seam.frame and (frame.coded.pts or 0) >= following.stamp
        )

    def report(frame: Frame) -> None:
        progress(
            min((frame.number - seam.frame) / (following.frame - (cut.frame if cut else 1)), 1)
            if following
            else 0
        )

    with one_thread(), closing(read_video(path, cut and cut._replace(frame=seam.frame))) as frames:
        tracker.remember(seam.references, _trackers(path, seam))
        part = measure_part(str(path), taken_up(frames), tracker, report, is_next)
    return replace(part, start=start or Start(seam.key, [], matched(seam.places or {}, [])))


def _trackers(path: Path, seam: Seam) -> dict[int, FaceTracker]:
    """Made anew from their reference frames, so that they are the same however a part was come to."""
    keys = {face: (path, version_of(path), seam.references[face].shape.tobytes()) for face in seam.remembered}
    found = {key: own for key in keys.values() if (own := _rebuilt.get(key))}
    if lacking := [face for face, key in keys.items() if key not in found]:
        with closing(open_film([path], browsed=False)) as film:
            for face in lacking:
                reference = seam.references[face]
                found[keys[face]] = tracker_of(film.frame(reference.frame), reference, seam.remembered[face])
    _rebuilt.clear()
    _rebuilt.update(found)
    return {face: deepcopy(found[key]) for face, key in keys.items()}
