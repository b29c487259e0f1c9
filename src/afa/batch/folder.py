"""A folder of outputs as a whole: one run at a time, and one summary of all its recordings."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from natsort import natsorted

from afa.atomic import replacing, write_text
from afa.batch.cache import check_free, set_aside
from afa.fingerprint import sha256_of
from afa.formats.record import OPENFACE, RECORDS, TRACKS

SUMMARY = "summary.csv"
_SUMMARY_DIGEST = f"{RECORDS}/summary.sha256"
_PARTIAL = re.compile(r"\.partial-[0-9a-f]{12}\.\w+")


def own_summary(name: str) -> str:
    """The path, in the folder, of one recording's rows."""
    return f"{RECORDS}/{name}.csv"


@contextmanager
def holding(out: Path, tell: Callable[[str], None]) -> Iterator[None]:
    """Have the folder to ourselves. The system frees the lock when the process ends, however it ends."""
    (out / RECORDS).mkdir(parents=True, exist_ok=True)
    lock = FileLock(out / RECORDS / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        tell(f"waiting for another afa code that is writing into {out}")
        lock.acquire()
    try:
        for folder in (out, out / RECORDS, out / TRACKS, out / OPENFACE):
            for path in folder.glob(".partial-*"):
                if _PARTIAL.fullmatch(path.name):  # left by a run that was killed
                    path.unlink()
        yield
    finally:
        lock.release()


def withdraw_summary(out: Path, tell: Callable[[str], None]) -> None:
    """Before any recording changes, so that a summary is only ever there after a run that reached its end."""
    summary, digest = out / SUMMARY, out / _SUMMARY_DIGEST
    if not digest.exists():
        check_free([summary])
    elif summary.exists() and sha256_of(summary) != digest.read_text():
        tell(set_aside(summary, out))
    summary.unlink(missing_ok=True)
    digest.unlink(missing_ok=True)


def write_summary(
    out: Path, names: Iterable[str], columns: Iterable[str], tell: Callable[[str], None]
) -> None:
    header = (",".join(columns) + "\n").encode()
    with replacing(out / SUMMARY) as partial:
        with partial.open("wb") as file:
            file.write(header)
            for name in natsorted(names):
                rows = (out / own_summary(name)).read_bytes()
                if rows.startswith(header):
                    file.write(rows.removeprefix(header))
                else:
                    tell(
                        f"{name} is left out of {SUMMARY}, as it was coded with other columns; code it again"
                    )
        write_text(out / _SUMMARY_DIGEST, sha256_of(partial))
