"""Running steps inside Snakemake's process."""

import importlib
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
from filelock import FileLock, Timeout
from snakemake_interface_common.exceptions import WorkflowError
from threadpoolctl import threadpool_limits

from afa.errors import AfaError
from afa.face import networks
from afa.study.folder import FAILURE, LOCK, claim
from afa.study.jobs import Job, Study

_importing = threading.Lock()  # SciPy's circular imports fail if two threads meet in them
_held: list[FileLock] = []


@contextmanager
def plain_errors(study: Study | None = None) -> Iterator[None]:
    """Show a failure that the user can mend without a traceback, and leave it for `afa study` to print."""
    try:
        yield
    except (AfaError, OSError) as error:
        if study:
            (study.folder / FAILURE).write_text(str(error), encoding="utf-8")
        raise WorkflowError(str(error)) from None


def begin(study: Study) -> None:
    """On the submitting host, before any job."""
    claim(study.folder)
    (study.folder / LOCK).parent.mkdir(exist_ok=True)
    _held.append(FileLock(study.folder / LOCK, timeout=0, thread_local=False))
    try:
        _held[-1].acquire()
    except Timeout:
        raise AfaError(f"another study is running in {study.folder.resolve()}") from None
    if study.needs_networks:
        networks.fetch()


def run(study: Study, job: Job) -> None:
    name = f"{__package__}.{job.rule}"
    with plain_errors(study):
        with _importing:
            if name not in sys.modules:
                importlib.import_module(name)
                # Jobs fill the cores. One thread each also makes sums the same for any --cores.
                threadpool_limits(1)
                cv2.setNumThreads(1)
        sys.modules[name].run(job, study)
