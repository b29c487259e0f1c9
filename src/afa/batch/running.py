"""Doing one job for each of many recordings, on every core, so that no failure stops the rest."""

import errno
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from contextvars import copy_context
from typing import NamedTuple

from afa.batch.recordings import Recording
from afa.errors import InputError, SetupError
from afa.media.video import decoding_threads
from afa.workers import Progress, Workers, board, new_board


class Outcome(NamedTuple):
    fault: str = ""  # why the outputs are missing or incomplete
    note: str = ""  # what the user should know of complete ones, a line each
    name: str = ""  # of the outputs, if there are any
    skipped: bool = False  # they were there already
    is_empty: bool = False  # they have no units for the main face


Job = Callable[[Recording, Progress], Outcome]


def run_batch(
    job: Job, recordings: Sequence[Recording], cores: int, progress: Progress
) -> Generator[Outcome]:
    """Each recording's outcome as it finishes. `progress` is told how many are done, with fractions."""
    if min(cores, len(recordings)) > 1:
        yield from _in_processes(job, recordings, cores, progress)
        return
    alone = copy_context()
    alone.run(decoding_threads.set, cores)  # the other cores would be idle
    for at, recording in enumerate(recordings):
        yield alone.run(_attempt, job, recording, lambda share, at=at: progress(at + share))  # type: ignore[misc]
        progress(at + 1)


def _attempt(job: Job, recording: Recording, progress: Progress) -> Outcome:
    try:
        return job(recording, progress)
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
    job: Job, recordings: Sequence[Recording], cores: int, progress: Progress
) -> Iterator[Outcome]:
    # The share of each recording that is done, and after them a flag that asks the workers to stop.
    shared = new_board(len(recordings) + 1)
    # The largest first, or one core would end the batch alone.
    waiting = deque(enumerate(recordings := sorted(recordings, key=_size, reverse=True)))
    # Each worker is a pool of its own, so a crash costs one recording.
    idle = [Workers(1, shared) for _ in range(min(cores, len(recordings)))]
    running: dict[Future[Outcome], tuple[int, Workers]] = {}
    try:
        while waiting or running:
            while waiting and idle:
                (at, recording), worker = waiting.popleft(), idle.pop()
                running[worker.submit(_work, job, recording, at)] = at, worker
            for future in wait(running, timeout=0.2, return_when=FIRST_COMPLETED).done:
                at, worker = running.pop(future)
                crashed = isinstance(future.exception(), BrokenProcessPool)
                idle.append(Workers(1, shared) if crashed else worker)
                shared[at] = 1
                yield (
                    Outcome(f"{recordings[at].files[0]}: the process that coded it died")
                    if crashed
                    else future.result()
                )
            progress(sum(shared))
    finally:
        shared[-1] = 1
        for worker in [*idle, *(worker for _, worker in running.values())]:
            worker.shutdown()


def _size(recording: Recording) -> int:
    with suppress(OSError):  # coding it will name the cause
        return recording.files[0].stat().st_size * len(recording.files)
    return 0


def _work(job: Job, recording: Recording, at: int) -> Outcome:
    def progress(share: float) -> None:
        board()[at] = share
        if board()[-1]:
            raise KeyboardInterrupt

    return _attempt(job, recording, progress)
