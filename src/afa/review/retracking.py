"""Tracking again, in another process, so that the page stays quick. The newest request stops the others."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from afa.arrays import FloatArray
from afa.formats.marks import Marks
from afa.media.frames import Frame
from afa.media.seeking import open_film
from afa.review.tracked import Layer, Tracked
from afa.workers import Progress, Workers, board, new_board
lazy from afa.tracking.sequence import track_sequence  # numba, which the server does not need

PREVIEW_FRAMES = 150
Task = Callable[[Progress], Tracked]

_WANTED, _RUNNING, _SHARE = range(3)  # the places on the board: two jobs' numbers, and a progress


@dataclass(frozen=True)
class Retracking:
    number: int
    whole: Future[Tracked]
    preview: Future[Tracked] | None


class Worker:
    def __init__(self) -> None:
        self._shared = new_board(3)
        self._lock = threading.Lock()
        self._pool = self._new_pool()
        self._count = 0

    def start(self, whole: Task, preview: Task | None) -> Retracking:
        with self._lock:
            self._count += 1
            self._shared[_WANTED] = self._count
            try:
                return self._submit(whole, preview)
            except BrokenProcessPool:  # the last job crashed it, and has said so
                self._pool = self._new_pool()
                return self._submit(whole, preview)

    def progress(self, job: Retracking) -> float:
        return self._shared[_SHARE] if self._shared[_RUNNING] == job.number else 0

    def stop(self, job: Retracking) -> None:
        with self._lock:
            if self._shared[_WANTED] == job.number:
                self._shared[_WANTED] = 0

    def close(self) -> None:
        self._shared[_WANTED] = 0
        self._pool.shutdown(cancel_futures=True)

    def _new_pool(self) -> Workers:
        return Workers(1, self._shared, niceness=10)  # the page comes first

    def _submit(self, whole: Task, preview: Task | None) -> Retracking:
        first = self._pool.submit(_work, self._count, preview) if preview else None
        return Retracking(self._count, self._pool.submit(_work, self._count, whole), first)


def _work(number: int, task: Task) -> Tracked:
    def progress(share: float) -> None:
        if board()[_WANTED] != number:
            raise CancelledError
        board()[_SHARE], board()[_RUNNING] = share, number

    progress(0)
    return task(progress)


def preview(
    files: tuple[Path, ...], marks: Marks, start: int, points: FloatArray, progress: Progress
) -> Tracked:
    """The frames that follow a correction, tracked from the `points` on it without those before it."""

    def frames() -> Iterator[Frame]:
        with closing(open_film(files)) as film:
            for number in (marks.frame, *range(start, min(start + PREVIEW_FRAMES, film.count + 1))):
                progress(0)
                yield film.frame(number)

    track = track_sequence(frames(), marks.points, corrections=marks.corrections | {start: points})
    layer = Layer("Preview", track.frames[1:], track.points[1:], track.confidence[1:])
    return Tracked(start, np.full(len(layer.frames), np.nan), [layer])
