"""Tracking again, in another process, so that the page stays quick. The newest request stops the others."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from afa.arrays import FloatArray
from afa.formats.marks import Marks
from afa.media.frames import Frame
from afa.media.seeking import open_film
from afa.review.tracked import Layer, Tracked
from afa.workers import Progress, Task, WorkerPool, report_progress
lazy from afa.coding.measuring import measure_person  # numba, which the server does not need

PREVIEW_FRAMES = 150
type Tracking = Callable[[Progress], Tracked]


class Retracking(NamedTuple):
    number: int
    whole: Task[Tracked]
    preview: Task[Tracked] | None

    def stop(self) -> None:
        for task in filter(None, (self.preview, self.whole)):
            task.stop()


class Retracker:
    def __init__(self) -> None:
        self._pool = WorkerPool(1, niceness=10)  # the page comes first
        self._lock = threading.Lock()
        self._latest: Retracking | None = None

    def start(self, whole: Tracking, preview: Tracking | None) -> Retracking:
        with self._lock:
            if self._latest:
                self._latest.stop()
            first = self._pool.submit(preview, report_progress) if preview else None
            number = self._latest.number + 1 if self._latest else 1
            self._latest = Retracking(number, self._pool.submit(whole, report_progress), first)
            return self._latest

    def close(self) -> None:
        self._pool.close()


def preview(
    files: tuple[Path, ...], marks: Marks, start: int, points: FloatArray, progress: Progress
) -> Tracked:
    """The frames that follow a correction, tracked from the `points` on it without those before it."""

    def frames() -> Iterator[Frame]:
        with closing(open_film(files)) as film:
            for number in (marks.frame, *range(start, min(start + PREVIEW_FRAMES, film.count + 1))):
                progress(0)
                yield film.frame(number)

    track = measure_person(frames(), marks.points, marks.corrections | {start: points}).whole.track
    layer = Layer("Preview", track.frames[1:] + start - 2, track.points[1:], track.confidence[1:])
    return Tracked(start, np.full(len(layer.frames), np.nan), [layer])
