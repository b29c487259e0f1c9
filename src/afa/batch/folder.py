"""A folder of outputs as a whole: one run at a time, and the files that cover all its recordings."""

import csv
import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from natsort import natsorted

from afa.analysis.summary import SUMMARY_COLUMNS
from afa.atomic import replacing, write_text
from afa.batch.cache import check_free, set_aside
from afa.batch.names import PHOTOGRAPHS, SUMMARY, is_photograph, output_names
from afa.fingerprint import sha256_of
from afa.formats.frame_table import COLUMNS, FILE
from afa.formats.record import OPENFACE, RECORDS, TRACKS, Face, Record
from afa.formats.tables import as_text
from afa.formats.tracks import NO_FACE
from afa.report.methods import methods

METHODS = "methods.md"
_PARTIAL = re.compile(r"\.partial-[0-9a-f]{12}\.\w+")
_SIGNED = re.compile(r"(?s)(.*)\n<!-- afa (\w+) -->\n(.*)")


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


def withdraw_summaries(out: Path, tell: Callable[[str], None]) -> None:
    """Before any recording changes, so that they are only ever there after a run that reached its end."""
    check_free(path for path in (out / SUMMARY, out / PHOTOGRAPHS) if not _digest_file(path).exists())
    for path in (out / SUMMARY, out / PHOTOGRAPHS):
        if path.exists() and sha256_of(path) != _digest_file(path).read_text():
            tell(set_aside(path, out))
        path.unlink(missing_ok=True)
        _digest_file(path).unlink(missing_ok=True)


def write_summaries(out: Path, records: Iterable[Record], tell: Callable[[str], None]) -> None:
    records = natsorted(records, key=lambda record: record.name)
    carried = [as_text(name) for record in records for face in record.faces.values() for name in face.columns]
    if records:
        write_methods(out, methods(records), tell)
    if photographs := [record for record in records if is_photograph(record.files)]:
        rows = (row for record in photographs for row in _photograph(out, record))
        _write_rows(out / PHOTOGRAPHS, ["recording", FILE, *carried, *COLUMNS], rows)
    files = [out / output_names(record.name, record.files).summary for record in records]
    columns = dict.fromkeys(name for file in files for name in next(_rows(file), {}))
    _write_rows(out / SUMMARY, [*SUMMARY_COLUMNS, *columns], (row for file in files for row in _rows(file)))


def write_methods(out: Path, text: str, tell: Callable[[str], None]) -> None:
    """It ends with its own digest, since it is a file that people edit, or may have written themselves."""

    def signature(text: str) -> str:
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]

    if (path := out / METHODS).exists():
        if not (earlier := _SIGNED.fullmatch(path.read_text("utf-8", "replace"))):
            tell(f"{path} is not afa's, so it is left as it is; move it to get the methods of this run")
            return
        if earlier[2] == signature(text):
            return
        if earlier[2] != signature(earlier[1]) or earlier[3]:
            tell(set_aside(path, out))
    write_text(path, f"{text}\n<!-- afa {signature(text)} -->\n")


def _photograph(out: Path, record: Record) -> Iterator[dict[str, str]]:
    named = {"recording": record.name, FILE: Path(record.source).name}
    for row in _rows(out / output_names(record.name, record.files).table):
        face = record.faces.get(int(row.get("face_id") or NO_FACE), Face())
        yield row | {as_text(name): as_text(cell) for name, cell in (named | dict(face.columns)).items()}


def _rows(path: Path) -> Iterator[dict[str, str]]:
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        yield from csv.DictReader(file)


def _write_rows(path: Path, columns: Sequence[str], rows: Iterable[dict[str, str]]) -> None:
    with replacing(path) as partial:
        with partial.open("w", encoding="utf-8", errors="replace", newline="") as file:
            writer = csv.DictWriter(file, dict.fromkeys(columns), extrasaction="ignore", lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
        write_text(_digest_file(path), sha256_of(partial))


def _digest_file(path: Path) -> Path:
    return path.parent / RECORDS / f"{path.stem}.sha256"
