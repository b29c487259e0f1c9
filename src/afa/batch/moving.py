"""Giving a recording's outputs another name, or taking its tracks into another folder."""

import os
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from afa.atomic import replacing
from afa.batch.cache import check_free
from afa.batch.kept import FILES, NEUTRALS
from afa.batch.names import output_names
from afa.errors import InputError
from afa.formats.record import TRACKS, Record, read_records, record_file, write_record
from afa.typed import as_on_disk
lazy from afa.formats.marks import all_saved  # pydantic is slow to import

RENAMED = "renamed"  # in `made_from`, while its tables still have the old name in them


def rename(out: Path, records: Mapping[str, Record]) -> None:
    """`records` are by their new names, and are changed in place."""
    waiting = {name: record for name, record in records.items() if record.name != name}
    for name, record in waiting.items():  # out of the way first, since two may swap
        if any(as_on_disk(other) == as_on_disk(record.name) for other in waiting):
            _move(out, record, f"{name[:100]}-{uuid.uuid4().hex[:8]}")
    for name, record in waiting.items():
        _move(out, record, name)


def finish_renaming(out: Path, records: list[Record]) -> list[Record]:
    """After a run that was killed in the middle of it."""
    for record in records:
        if record.next_name:
            _move(out, record, record.next_name)
    return list({record.name: record for record in records}.values())


def _move(out: Path, record: Record, name: str) -> None:
    outputs = dict(
        zip(output_names(record.name, record.files), output_names(name, record.files), strict=True)
    )
    moves = [(out / old, out / new) for old, new in outputs.items() if old in record.outputs]
    moves += zip(all_saved(out, record.name), all_saved(out, name), strict=True)
    moves = [(old, new) for old, new in moves if old.exists()]
    check_free(new for _, new in moves)
    record.next_name = name
    write_record(out, record)
    for old, new in moves:
        old.rename(new)
    earlier = record_file(out, record.name)
    record.name, record.next_name = name, ""
    record.made_from[RENAMED] = "yes"
    record.outputs = {outputs[old]: entry for old, entry in record.outputs.items() if old in outputs}
    write_record(out, record)
    earlier.unlink()


def adopt(folder: Path, out: Path) -> list[str]:
    """Copy what the recordings of another folder of outputs are made from, and return their names."""
    known, names = {as_on_disk(record.name): record for record in read_records(out)}, []
    for record in read_records(folder):
        tracks = output_names(record.name, record.files).tracks
        if not (record.outputs.get(tracks) and (folder / tracks).exists()):
            continue
        if (own := known.get(as_on_disk(record.name))) and own.sha256 != record.sha256:
            raise InputError(
                f"{out} already has another recording called {record.name}; choose another --out"
            )
        names.append(own.name if own else record.name)
        if not own:
            check_free([out / tracks])
            kept = {name: entry for name, entry in record.outputs.items() if name.startswith(f"{TRACKS}/")}
            for path in filter(Path.is_file, [*all_saved(folder, record.name), *map(folder.joinpath, kept)]):
                _copy(path, folder, out)
            with suppress(ValueError):  # on another drive
                record.relative_source = Path(
                    os.path.relpath(record.moved_source(folder), out.resolve())
                ).as_posix()
            write_record(out, replace(record, state="started", outputs=kept))
        if not (out / tracks).exists():
            _copy(folder / tracks, folder, out)
    for path in (*folder.glob(f"{FILES}/*"), *folder.glob(f"{NEUTRALS}/*")):
        _copy(path, folder, out)
    return names


def _copy(path: Path, folder: Path, out: Path) -> None:
    if not (copy := out / path.relative_to(folder)).exists():
        with replacing(copy) as partial:
            path.copy(partial)
