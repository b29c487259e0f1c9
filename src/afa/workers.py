"""The pool of worker processes, for batches, the study, the review page and training.

Its workers leave Ctrl-C to the command that started them, and never outlive it.
"""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, MutableSequence
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import cache
from typing import Any

lazy import cv2
lazy from threadpoolctl import ThreadpoolController

type Progress = Callable[[float], None]  # is told the share that is done, and may raise to stop the work

_SPAWNING = multiprocessing.get_context("spawn")  # as on Windows and macOS
_SHARE, _STOP = range(2)  # the numbers that a worker shares with its pool
_shared: MutableSequence[float] = [0, 0]


class Stopped(BaseException):
    """Ends a task that is no longer wanted. Like Ctrl-C, it is no failure of the input."""


def report_progress(share: float) -> None:
    """The `Progress` to hand to a task."""
    _shared[_SHARE] = share
    if _shared[_STOP]:
        raise Stopped


class Task[Result]:
    """If its process dies, `future` raises `BrokenProcessPool`, and no other task is harmed."""

    future: Future[Result]

    def __init__(self) -> None:
        self.shared: MutableSequence[float] = [0, 0]
        self.lock = threading.Lock()

    @property
    def share(self) -> float:
        return self.shared[_SHARE]

    def stop(self) -> None:
        """It ends when it next reports its progress, or as soon as it has begun."""
        with self.lock:
            self.shared[_STOP] = 1

    def move_to(self, shared: MutableSequence[float]) -> None:
        with self.lock:
            shared[:], self.shared = self.shared[:], shared


class WorkerPool:
    """Processes that stay, each fed by a thread. With `interruptible`, Ctrl-C ends them at once."""

    def __init__(self, count: int, *, interruptible: bool = False, niceness: int = 0) -> None:
        self._settings = interruptible, niceness
        self._threads = ThreadPoolExecutor(count)
        self._workers: dict[int, tuple[ProcessPoolExecutor, MutableSequence[float]]] = {}  # by thread
        self._unfinished: set[Task[Any]] = set()

    def submit[Result](self, work: Callable[..., Result], *arguments: Any) -> Task[Result]:
        task = Task[Result]()
        self._unfinished.add(task)
        task.future = self._threads.submit(self._run, task, work, arguments)
        return task

    def close(self) -> None:
        """Stop all tasks, and wait for the workers to end."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        for task in self._unfinished.copy():
            task.stop()
        self._threads.shutdown()
        for worker, _ in self._workers.values():
            worker.shutdown()

    def _run[Result](self, task: Task[Result], work: Callable[..., Result], arguments: Any) -> Result:
        if (thread := threading.get_ident()) not in self._workers:
            numbers: Any = _SPAWNING.RawArray("d", 2)
            starting = ProcessPoolExecutor(1, _SPAWNING, _start_worker, (numbers, *self._settings))
            self._workers[thread] = starting, numbers
        worker, shared = self._workers[thread]
        task.move_to(shared)
        try:
            if shared[_STOP]:
                raise Stopped
            _hold_interrupts(True)  # a worker starts here, and would answer Ctrl-C with a traceback meanwhile
            return worker.submit(work, *arguments).result()
        except BrokenProcessPool:
            del self._workers[thread]
            raise
        finally:
            task.move_to([0, 0])
            self._unfinished.remove(task)


def _hold_interrupts(held: bool) -> None:
    if hasattr(signal, "pthread_sigmask"):  # not on Windows
        signal.pthread_sigmask(signal.SIG_BLOCK if held else signal.SIG_UNBLOCK, {signal.SIGINT})


def _start_worker(shared: MutableSequence[float], interruptible: bool, niceness: int) -> None:
    global _shared
    _shared = shared
    signal.signal(signal.SIGINT, signal.SIG_DFL if interruptible else signal.SIG_IGN)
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


def available_cores() -> int:
    return os.process_cpu_count() or 1  # it knows a cluster's allotment


def spare_the_allocators() -> None:
    """For a process of our own, and never a caller's."""
    gc.set_threshold(200_000)  # numba loads many objects and no garbage; collecting adds a tenth to that
    bytes(30 * 2**20)  # once so large a block is freed, glibc reuses each frame's arrays and maps none anew


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()  # finding them takes longer than a frame


@contextmanager
def one_thread() -> Iterator[None]:
    """The arrays are so small that the libraries' threads would only wait for each other."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with _libraries().limit(limits=1):
            yield
    finally:
        cv2.setNumThreads(threads)
