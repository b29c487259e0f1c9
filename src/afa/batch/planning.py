"""What a run has to do in a folder of outputs: which recordings, under which names and settings."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from natsort import natsorted

from afa.batch.choices import Choices
from afa.batch.grading import shared_rests
from afa.batch.identity import with_records
from afa.batch.moving import adopt, finish_renaming, rename
from afa.batch.names import named_apart, output_names
from afa.batch.recordings import Recording
from afa.formats.baselines import load_baselines
from afa.formats.design import PARTICIPANT
from afa.formats.record import RECORDS, read_records


class Plan(NamedTuple):
    batch: list[Recording]  # those that the user named
    others: list[Recording]  # of earlier runs; one is coded again only if its name or its baseline changes
    notes: list[str]

    def rename(self, out: Path) -> None:
        rename(out, {own.name: own.record for own in (*self.batch, *self.others) if own.record})


def is_outputs(path: Path) -> bool:
    return any((path / RECORDS).glob("*.json"))


def plan(out: Path, found: Sequence[Recording], folders: Iterable[Path], choices: Choices) -> Plan:
    """`folders` are inputs that are themselves folders of outputs, and stand for all their recordings."""
    is_named = {folder: folder.samefile(out) for folder in folders}
    named = {name for folder, is_out in is_named.items() if not is_out for name in adopt(folder, out)}
    records = natsorted(finish_renaming(out, read_records(out)), key=lambda record: record.name)
    named |= {record.name for record in records if any(is_named.values())}
    inputs = with_records(found, records, out)
    matched = {own.record.name for own in inputs if own.record}
    rest = [Recording.of(record, out) for record in records if record.name not in matched]
    inputs += [own for own in rest if own.name in named]
    everyone = named_apart([*inputs, *(own for own in rest if own.name not in named)])
    others = everyone[len(inputs) :]
    batch, notes = choices.applied(everyone[: len(inputs)], [own.name for own in others])
    for old, new in zip([*inputs, *others], everyone, strict=True):
        if new.record and new.record.name != new.name:
            notes.append(
                f"the outputs of {new.files[0]} are now called {new.name}, and no longer {new.record.name}"
            )
        elif not new.record and old.name != new.name:
            cause = (
                "another recording has been coded from there"
                if new.keeps_name
                else "its own name is not free"
            )
            notes.append(f"{new.files[0]} is written as {new.name}.csv, since {cause}")
    return Plan(batch, others, notes)


def participants_of(recording: Recording) -> list[str]:
    return [name for row in recording.settings.design if (name := row.columns.get(PARTICIPANT))]


def sharers(recordings: Sequence[Recording]) -> list[Recording]:
    """Those with a participant who is in another too."""
    counts = Counter(name for own in recordings for name in participants_of(own))
    return [own for own in recordings if any(counts[name] > 1 for name in participants_of(own))]


def with_shared_rests(out: Path, recordings: Sequence[Recording]) -> list[Recording]:
    """Once the `sharers` have stored their own."""
    files = natsorted(out / output_names(own.name, own.files).rests for own in sharers(recordings))
    shared = shared_rests(rest for file in files if file.exists() for rest in load_baselines(file))
    return [
        own._replace(shared={name: shared[name] for name in participants_of(own) if name in shared})
        for own in recordings
    ]
