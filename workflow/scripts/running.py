"""Running steps from Snakemake's threads.

A sequence takes tens of milliseconds, far less than starting a process. So on several cores the jobs go to
a few workers that stay; as threads they would queue for the interpreter's lock.
"""

import importlib
import itertools
import os
import sys
import threading
from collections.abc import Iterator
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager

import cv2
from filelock import FileLock, Timeout
from snakemake_interface_common.exceptions import WorkflowError
from threadpoolctl import threadpool_limits

from afa.errors import AfaError
from afa.face import networks
from afa.study.folder import FAILURE, LOCK, TETHERED, claim
from afa.study.jobs import Job, Study
from afa.workers import WorkerPool, end_after

_importing = threading.Lock()  # SciPy's circular imports fail if two threads meet in them
_finished = itertools.count(1)
_lock: FileLock | None = None
_workers: WorkerPool | None = None


@contextmanager
def plain_errors(study: Study | None = None) -> Iterator[None]:
    """Show a failure that the user can mend without a traceback, and leave it for `afa study` to print."""
    try:
        yield
    except (AfaError, OSError) as error:
        message = str(error)
        if study:
            if isinstance(error, OSError) and not error.filename:  # as when the disk is full
                message = f"{study.folder.resolve()}: {error.strerror or error}; the same command goes on"
            (study.folder / FAILURE).write_text(message, encoding="utf-8")
        raise WorkflowError(message) from None


def begin(study: Study, cores: int) -> None:
    """On the submitting host, before any job. `cores` are those on which jobs will run here."""
    global _lock, _workers
    claim(study.folder)
    (study.folder / LOCK).parent.mkdir(exist_ok=True)
    _lock = FileLock(study.folder / LOCK, timeout=0, thread_local=False)
    try:
        _lock.acquire()
    except Timeout:
        raise AfaError(f"another study is running in {study.folder.resolve()}") from None
    if TETHERED in os.environ:
        end_after(lambda: os.read(0, 1))
    if study.needs_networks:
        networks.fetch()
    if cores > 1:
        _workers = WorkerPool(cores, interruptible=True)


def run(study: Study, job: Job) -> None:
    with plain_errors(study):
        if _workers is None or job.rule == "shard":
            _step(study, job)
        else:
            try:
                _workers.submit(_step, study.of(job), job).future.result()
            except BrokenProcessPool:
                raise AfaError(f"a process was stopped, or ran out of memory, during {job.output}") from None
    if (done := next(_finished)) % 100 == 0:  # for when Snakemake's five lines a job are turned off
        print(f"{done} jobs done", file=sys.stderr)


def _step(study: Study, job: Job) -> None:
    name = f"{__package__}.{job.rule}"
    with _importing:
        if name not in sys.modules:
            importlib.import_module(name)
            # Jobs fill the cores. One thread each also makes sums the same for any --cores.
            threadpool_limits(1)
            cv2.setNumThreads(1)
    sys.modules[name].run(job, study)
