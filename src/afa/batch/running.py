"""Doing the same work for each of many recordings, on every core, so that no failure stops the rest."""

import errno
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, suppress
from typing import NamedTuple

from afa.batch.recordings import Recording
from afa.errors import InputError, SetupError
from afa.media.video import cores_for_one
from afa.workers import Progress, Task, WorkerPool, report_progress


class Outcome(NamedTuple):
    fault: str = ""  # why the outputs are missing or incomplete
    note: str = ""  # what the user should know of complete ones, a line each
    name: str = ""  # of the outputs, if there are any
    skipped: bool = False  # they were there already
    is_empty: bool = False  # they have no units for the main face


type Work = Callable[[Recording, Progress], Outcome]


def run_batch(
    work: Work, recordings: Sequence[Recording], cores: int, progress: Progress
) -> Generator[Outcome]:
    """Each recording's outcome as it finishes. `progress` is told how many are done, with fractions."""
    if min(cores, len(recordings)) > 1:
        yield from _in_processes(work, recordings, cores, progress)
        return
    for at, recording in enumerate(recordings):
        yield attempt(work, recording, lambda share, at=at: progress(at + share), cores)  # type: ignore[misc]
        progress(at + 1)


def attempt(work: Work, recording: Recording, progress: Progress, cores: int) -> Outcome:
    try:
        with cores_for_one.set(cores):
            return work(recording, progress)
    except SetupError:
        raise
    except InputError as error:
        source = str(recording.files[0])
        return Outcome(str(error) if source in str(error) else f"{source}: {error}")
    except Exception as error:  # a fault of the system's or of ours: name it, and never call it "no face"
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise SetupError(
                f"{error.strerror} while coding {recording.files[0]}; make room, and the same command goes on"
            ) from None
        return Outcome(f"{recording.files[0]}: {type(error).__name__}: {error}")


def _in_processes(
    work: Work, recordings: Sequence[Recording], cores: int, progress: Progress
) -> Iterator[Outcome]:
    with closing(WorkerPool(min(cores, len(recordings)))) as pool:
        # The largest first, or one core would end the batch alone.
        waiting = deque(sorted(recordings, key=size_of, reverse=True))
        running: dict[Future[Outcome], tuple[Recording, Task[Outcome]]] = {}
        while waiting or running:
            while waiting and len(running) < 2 * cores:
                recording, own_cores = waiting.popleft(), max(cores // len(recordings), 1)
                task = pool.submit(attempt, work, recording, report_progress, own_cores)
                running[task.future] = recording, task
            for future in wait(running, timeout=0.2, return_when=FIRST_COMPLETED).done:
                recording, _ = running.pop(future)
                try:
                    yield future.result()
                except BrokenProcessPool:
                    yield Outcome(f"{recording.files[0]}: the process that coded it died")
            progress(len(recordings) - len(waiting) - sum(1 - task.share for _, task in running.values()))


def size_of(recording: Recording) -> int:
    with suppress(OSError):  # coding it will name the cause
        return recording.files[0].stat().st_size * len(recording.files)
    return 0
