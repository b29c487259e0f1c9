"""Running steps from Snakemake's threads.

A sequence takes tens of milliseconds, far less than starting a process. So on several cores the jobs go to
a few workers that stay; as threads they would queue for the interpreter's lock.
"""

import importlib
import itertools
import json
import os
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from pathlib import Path

import cv2
from filelock import FileLock, Timeout
from snakemake_interface_common.exceptions import WorkflowError
from threadpoolctl import threadpool_limits

from afa.errors import AfaError
from afa.face import networks
from afa.study.folder import FAILED, LOCK, TETHERED, TOLD, claim, is_intact
from afa.study.jobs import LOG, Job, Study
from afa.study.plan import plan_study
from afa.study.settings import Settings
from afa.study.versioning import check_watched
from afa.workers import WorkerPool, end_after

_importing = threading.Lock()  # SciPy's circular imports fail if two threads meet in them
_finished = itertools.count(1)
_lock: FileLock | None = None
_workers: WorkerPool | None = None


def _tell(**news: object) -> None:
    """To `afa study`, by a pipe: the disk may be full."""
    if TETHERED in os.environ:
        print(f"\n{TOLD}{json.dumps(news)}\n", end="", flush=True)


@contextmanager
def plain_errors(study: Study | None = None, job: Job | None = None) -> Iterator[None]:
    """Show a failure that the user can mend without a traceback."""
    try:
        yield
    except (AfaError, OSError) as error:
        message = str(error)
        if study and isinstance(error, OSError) and not error.filename:  # as when the disk is full
            message = f"{study.folder.resolve()}: {error.strerror or error}; the same command goes on"
        _tell(failure=message)
        if study and job:
            _log(study, job, FAILED + message)
        raise WorkflowError(message) from None


def _log(study: Study, job: Job, text: str) -> None:
    with suppress(OSError):
        (path := study.folder / LOG.format(job=job.name)).parent.mkdir(exist_ok=True)
        path.write_text(f"{text}\n", encoding="utf-8", errors="replace")


def plan(settings: Settings, read_by: Mapping[str, list[str]]) -> Study:
    with plain_errors():
        study = plan_study(settings, read_by)
        if "DVC_STAGE" in os.environ:
            check_watched(settings, study, Path("data"))
        if not is_intact(study.folder, study.last.output):  # a table or a figure was deleted or damaged
            (study.folder / study.last.output).unlink(missing_ok=True)
    return study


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
    waiting = [job for job in study.jobs.values() if job.rule != "shard" and not study.is_done(job)]
    sequences = {job.places["sequence"]: False for job in study.jobs.values() if "sequence" in job.places}
    sequences |= {job.places["sequence"]: True for job in waiting if "sequence" in job.places}
    print(
        measuring := f"Sequences to measure: {sum(sequences.values())} of {len(sequences)}", file=sys.stderr
    )
    _tell(waiting=[job.output for job in waiting], measured=measuring.replace("to measure", "measured anew"))
    if study.needs_networks:
        networks.fetch()
    if cores > 1:
        _workers = WorkerPool(cores, interruptible=True)


def run(study: Study, job: Job, script: str) -> None:
    started = time.perf_counter()
    with plain_errors(study, job):
        if _workers is None or job.rule == "shard":
            _step(study, job, script)
        else:
            try:
                _workers.submit(_step, study.of(job), job, script).future.result()
            except BrokenProcessPool:
                raise AfaError(f"a process was stopped, or ran out of memory, during {job.output}") from None
    _log(study, job, f"{script} made {job.output} in {time.perf_counter() - started:.2f} s")
    if (done := next(_finished)) % 100 == 0:  # for when Snakemake's five lines a job are turned off
        print(f"{done} jobs done", file=sys.stderr)


def _step(study: Study, job: Job, script: str) -> None:
    name = f"{__package__}.{script.removesuffix('.py')}"
    with _importing:
        if name not in sys.modules:
            importlib.import_module(name)
            # Jobs fill the cores. One thread each also makes sums the same for any --cores.
            threadpool_limits(1)
            cv2.setNumThreads(1)
    sys.modules[name].run(job, study)
