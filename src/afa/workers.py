"""Helper processes that leave Ctrl-C to the command that started them, and never outlive it."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, MutableSequence
from concurrent.futures import Future, ProcessPoolExecutor
from typing import Any

Progress = Callable[[float], None]  # is told the share that is done, and may raise to stop the work

_SPAWNING = multiprocessing.get_context("spawn")  # as on Windows and macOS
_board: MutableSequence[float] = []


def available_cores() -> int:
    return os.process_cpu_count() or 1  # it knows a cluster's allotment


def spare_the_allocators() -> None:
    """For a process of our own, and never a caller's."""
    gc.set_threshold(200_000)  # numba loads many objects and no garbage; collecting adds a tenth to that
    bytes(30 * 2**20)  # once so large a block is freed, glibc reuses each frame's arrays and maps none anew


def new_board(size: int) -> Any:
    """Numbers that a process and its workers can all read and write, such as progress."""
    return _SPAWNING.RawArray("d", size)


def board() -> MutableSequence[float]:
    """In a worker, the one that its pool was given."""
    return _board


class Workers(ProcessPoolExecutor):
    """They end at once on Ctrl-C; or, if they have a `board`, go on until it tells them to stop."""

    def __init__(self, count: int, board: MutableSequence[float] | None = None, *, niceness: int = 0) -> None:
        super().__init__(count, _SPAWNING, _start_worker, (board, niceness))

    def submit[Result](
        self, work: Callable[..., Result], /, *arguments: Any, **options: Any
    ) -> Future[Result]:
        _hold_interrupts(True)  # a worker starts here, and would answer Ctrl-C with a traceback meanwhile
        try:
            return super().submit(work, *arguments, **options)
        finally:
            _hold_interrupts(False)


def _hold_interrupts(held: bool) -> None:
    if hasattr(signal, "pthread_sigmask"):  # not on Windows
        signal.pthread_sigmask(signal.SIG_BLOCK if held else signal.SIG_UNBLOCK, {signal.SIGINT})


def _start_worker(board: MutableSequence[float] | None, niceness: int) -> None:
    global _board
    _board = board or []
    signal.signal(signal.SIGINT, signal.SIG_IGN if board else signal.SIG_DFL)
    _hold_interrupts(False)
    spare_the_allocators()
    if hasattr(os, "nice"):
        os.nice(niceness)
    if parent := multiprocessing.parent_process():
        end_after(parent.join)  # or it would write into the folder beside the next run


def end_after(waiting: Callable[[], object]) -> None:
    """End this process at once when `waiting` returns."""

    def watch() -> None:
        waiting()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
