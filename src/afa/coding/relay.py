"""A long video's parts in their order, measured ahead on other cores and kept for after an interruption.

A part needs the seam that the one before it leaves. One that is measured ahead starts from a guess. It
counts only if the true seam would have started it in the same way, so no result depends on the cores.
"""

import uuid
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import wait
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from afa.coding.parts import Part, Seam, Start, measure_between, seam_of
from afa.errors import InputError
from afa.face.detection import Square
from afa.formats import stored, tracks
from afa.media.video import Cut, cores_for_one, read_video
from afa.tracking.tracker import Tracker
from afa.workers import Progress, Task, WorkerPool, report_progress

_GLIMPSE_FRAMES = 16  # from which the first guess is made


def parts_of(path: Path, cuts: Sequence[Cut], keeping: Path | None, progress: Progress) -> Generator[Part]:
    """Each can be read until the next is asked for."""
    seam: Seam | None = Seam(1, {}, {}, {})
    with closing(_Relay(path, [None, *cuts, None], keeping, progress)) as relay:
        for at in range(len(cuts) + 1):
            if seam:
                with relay.part(at, seam) as part:
                    yield part
                    seam = part.end


class _Relay:
    def __init__(
        self, path: Path, limits: list[Cut | None], keeping: Path | None, progress: Progress
    ) -> None:
        self._path, self._limits, self._keeping, self._progress = path, limits, keeping, progress
        self._count = len(limits) - 1
        self._cores = min(cores_for_one.get(), self._count) if keeping else 1
        self._pool = WorkerPool(self._cores)
        self._tasks: dict[int, tuple[Seam, Task[None]]] = {}

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def part(self, at: int, seam: Seam) -> Iterator[Part]:
        def progress(share: float) -> None:
            self._progress((at + share) / self._count)

        if not self._keeping:
            yield measure_between(self._path, self._limits[at], self._limits[at + 1], seam, progress)
            return
        with ExitStack() as held:
            # At most one that was begun from a guess, and then one from the seam itself.
            for _ in range(2):
                if part := self._kept(at, seam, held):
                    break
                self._measure(at, seam, progress)
            if not (part := part or self._kept(at, seam, held)):
                raise OSError(f"{self._keeping}: a part that was just written cannot be read")
            yield part

    def _measure(self, at: int, seam: Seam, progress: Progress) -> None:
        if self._cores == 1:
            _measure_into(*self._arguments(at, seam), progress)
            return
        task = self._begun(at, seam)
        self._guess_ahead(at, seam)
        while not wait([task.future], 0.2).done:
            progress(task.share)
        del self._tasks[at]
        task.future.result()

    def _arguments(self, at: int, seam: Seam) -> tuple[Any, ...]:
        assert self._keeping
        return self._keeping / f"{at}-{uuid.uuid4().hex}.npz", self._path, *self._limits[at : at + 2], seam

    def _begun(self, at: int, seam: Seam) -> Task[None]:
        if at in self._tasks and self._tasks[at][0].key != seam.key:
            self._tasks.pop(at)[1].stop()
        if at not in self._tasks:
            self._tasks[at] = (
                seam,
                self._pool.submit(_measure_into, *self._arguments(at, seam), report_progress),
            )
        return self._tasks[at][1]

    def _guess_ahead(self, at: int, seam: Seam) -> None:
        """That nobody new will have come."""
        own = self._limits[at]
        guess, shift = (seam, seam.frame - own.frame) if own else (self._glimpse(), 0)
        for later, cut in islice(enumerate(self._limits), at + 1, at + 1 + self._cores):
            if cut:
                self._begun(later, guess._replace(frame=cut.frame + shift, places=None))

    def _glimpse(self) -> Seam:
        tracker = Tracker()
        with closing(read_video(self._path)) as frames, suppress(InputError):
            for frame in islice(frames, _GLIMPSE_FRAMES):
                if not frame.damaged:
                    tracker.advance(frame)
        return seam_of(tracker, 1)

    def _kept(self, at: int, seam: Seam, held: ExitStack) -> Part | None:
        assert self._keeping
        for file in self._keeping.glob(f"{at}-*.npz"):
            with suppress(InputError), ExitStack() as trying:
                part = trying.enter_context(_opened(file, self._path))
                if part.start and part.start.fits(seam):
                    held.push(trying.pop_all())
                    return part
        return None


def _measure_into(file: Path, *arguments: Any) -> None:
    part = measure_between(*arguments)
    assert part.start

    def plain(square: Square) -> list[float]:
        return [*square.centre.tolist(), float(square.side), float(square.angle)]

    end = part.end and {
        "frame": part.end.frame,
        "remembered": list(part.end.remembered.items()),
        "places": [[face, *plain(square)] for face, square in (part.end.places or {}).items()],
    }
    start = [part.start.key, list(map(plain, part.start.found)), list(part.start.taken.items())]
    lists = {"joined": list(part.joined.items()), "rough_until": list(part.rough_until.items())}
    tracks.save_measurements(file, part.measurements, length_s=part.length_s, start=start, end=end, **lists)


@contextmanager
def _opened(file: Path, source: Path) -> Iterator[Part]:
    def square(x: float, y: float, side: float, angle: float) -> Square:
        return Square(np.array([x, y]), side, angle)

    with stored.opened(file, "tracks", tracks.VERSION) as (_, meta):
        (key, found, taken), end = meta["start"], meta["end"]
    with tracks.open_measurements(file, str(source)) as measurements:
        if end:
            places = {face: square(*place) for face, *place in end["places"]}
            end = Seam(end["frame"], measurements.references, dict(end["remembered"]), places)
        start = Start(key, [square(*place) for place in found], dict(taken))
        yield Part(
            measurements, dict(meta["joined"]), dict(meta["rough_until"]), meta["length_s"], start, end
        )
