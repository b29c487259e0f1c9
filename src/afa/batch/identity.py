"""Which earlier record belongs to a recording. Its content decides, and not its name or its place."""

import hashlib
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from afa.batch.recordings import Recording
from afa.fingerprint import sha256_of, stamp_of
from afa.formats.record import Record, tracks_file


def with_records(found: Sequence[Recording], records: Collection[Record], out: Path) -> list[Recording]:
    """Each with its record and the settings in it, if it has been coded into `out` before."""
    placed: dict[Path, list[Record]] = {}
    for record in records:
        for source in {Path(record.source), record.moved_source(out)}:
            placed.setdefault(source, []).append(record)
    free, matched = {record.name: record for record in records}, dict[int, Record]()
    contents: dict[int, str] = {}

    def is_same(at: int, record: Record) -> bool:
        if record.size not in (0, size_of(found[at].files)):
            return False
        if not all(map(Path.is_file, found[at].files)):  # a pipe cannot be read twice
            return False
        if at not in contents:
            contents[at] = sha256_of(*found[at].files)
        return contents[at] == record.sha256

    def here(at: int) -> list[Record]:
        return [record for record in placed.get(found[at].source, ()) if record.name in free]

    def unchanged(at: int) -> Record | None:
        stamp = stamp_of(*found[at].files)
        own = sorted(here(at), key=lambda record: record.stamp != stamp)
        return next((record for record in own if record.stamp == stamp or is_same(at, record)), None)

    def moved(at: int) -> Record | None:
        """Or renamed. A copy beside its original is a recording of its own."""
        sized = by_size.get(size_of(found[at].files), []) + by_size.get(0, [])
        same = [record for record in sized if record.name in free and is_same(at, record)]
        return max(same, key=lambda record: Path(record.source).name == found[at].source.name, default=None)

    def completed(at: int) -> Record | None:
        """One that gave nothing to lose, or whose file was still being written."""
        for record in here(at):
            if not tracks_file(out, record.name).exists() or _begins_as(found[at].files, record):
                return record
        return None

    for match in (unchanged, moved, completed):
        by_size: dict[int, list[Record]] = {}
        for record in free.values() if match is moved and len(matched) < len(found) else ():
            if not record.is_in_place(out):
                by_size.setdefault(record.size, []).append(record)
        for at in sorted(set(range(len(found))) - matched.keys()):
            with suppress(OSError):  # coding it will name the cause
                if earlier := match(at):
                    matched[at] = free.pop(earlier.name)
    return [
        recording._replace(settings=own.settings, record=own) if (own := matched.get(at)) else recording
        for at, recording in enumerate(found)
    ]


def size_of(files: Sequence[Path]) -> int:
    return sum(file.stat().st_size for file in files)


def _begins_as(files: Sequence[Path], record: Record) -> bool:
    found, left = hashlib.sha256(), record.size
    for path in filter(Path.is_file, files):
        with path.open("rb") as file:
            while left and (chunk := file.read(min(left, 2**20))):
                found.update(chunk)
                left -= len(chunk)
    return found.hexdigest() == record.sha256
