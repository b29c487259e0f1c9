"""Which of a recording's outputs are current, and which files in the folder are not ours to replace."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from afa.errors import InputError
from afa.fingerprint import sha256_of, stamp_of
from afa.formats.record import Output, Record, write_record

EDITED = "edited"  # the folder for outputs that somebody changed
_WORKED_ON = ".eaf"  # coders correct these in place


def set_aside(path: Path, out: Path) -> str:
    """Keep an output that somebody has changed out of harm's way, and say so."""
    kept = out / EDITED / f"{sha256_of(path)[:8]}.{path.name}"
    kept.parent.mkdir(exist_ok=True)
    path.replace(kept)
    return f"{path} was changed after it was written; that version is now {kept}"


def check_free(paths: Iterable[Path]) -> None:
    for path in filter(os.path.lexists, paths):
        raise InputError(
            f"{path} is in the way, and afa has no record of writing it; move it, or choose another --out"
        )


@dataclass
class OutputCache:
    """An output is entered in the record before it is begun, so the next run knows it after a kill."""

    out: Path
    record: Record
    recipes: Mapping[str, str]  # of every output that the recording could have, by its path in `out`
    irreplaceable: Collection[str] = ()  # those that need the recording, if that is gone

    def is_untouched(self, wanted: Collection[str]) -> bool:
        """Whether all is current and nothing wanted is missing, judged without reading a file."""
        try:
            return self.record.outputs.keys() >= set(wanted) and all(
                entry and entry.recipe == self.recipes.get(name) and entry.stamp == stamp_of(self.out / name)
                for name, entry in self.record.outputs.items()
            )
        except OSError:
            return False

    def begin(self, wanted: Collection[str]) -> list[str]:
        """Clear away what is out of date, enter what is wanted, and return what the user should be told."""
        check_free(self.out / name for name in wanted if name not in self.record.outputs)
        notes, stale, kept = list[str](), list[str](), dict[str, Output | None]()
        for name, entry in self.record.outputs.items():
            path = self.out / name
            if name not in self.recipes or not path.is_file():  # a record cannot name any other file
                continue
            if entry is None:
                stale.append(name)
                continue
            stamp, is_current = stamp_of(path), entry.recipe == self.recipes[name]
            if stamp == entry.stamp or sha256_of(path) == entry.sha256:
                if is_current or name in self.irreplaceable:
                    kept[name] = Output(entry.recipe, stamp, entry.sha256)
                    notes += [f"{path} shows an earlier coding, as its recording is gone"] * (not is_current)
                else:
                    stale.append(name)
            elif path.suffix == _WORKED_ON:
                kept[name] = entry
                if not is_current:
                    notes.append(f"{path} has been edited, so it is left as it is; see --take-elan")
            elif name not in self.irreplaceable and (name in wanted or not is_current):
                notes.append(set_aside(path, self.out))
            else:
                kept[name] = entry
        self.record.outputs = dict.fromkeys([*stale, *wanted]) | kept
        if self.due:
            self.record.state = "started"
            self.save()
        for name in stale:
            (self.out / name).unlink()
            if name not in wanted:
                del self.record.outputs[name]
        return notes

    @property
    def due(self) -> list[str]:
        return [name for name, entry in self.record.outputs.items() if entry is None]

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        path = self.out / name
        if name not in self.record.outputs:
            check_free([path])
            self.record.outputs[name] = None
            self.save()
        yield path
        self.record.outputs[name] = Output(self.recipes[name], stamp_of(path), sha256_of(path))

    def save(self) -> None:
        write_record(self.out, self.record)

    def close(self) -> None:
        """Save the record, without a claim on any file that was never written."""
        for name in self.due:
            if not (self.out / name).exists():
                del self.record.outputs[name]
        self.save()
