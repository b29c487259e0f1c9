"""One run of `afa code`: its batch, its summary, and what the user is told."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path

lazy from rich.console import Console
lazy from rich.progress import Progress

from afa.analysis.summary import SUMMARY_COLUMNS
from afa.batch.folder import SUMMARY, holding, own_summary, withdraw_summary, write_summary
from afa.batch.options import check_options
from afa.batch.recordings import Recording, find_recordings, listed, named_apart, with_intervals
from afa.batch.running import Outcome, run_batch
from afa.batch.writer import OutputWriter
from afa.face.networks import are_at_hand, fetch
from afa.formats.intervals import read_intervals
from afa.formats.record import RECORDS, Record, read_records
from afa.formats.unit_model import SHIPPED, load_model
from afa.media.pictures import is_picture

_MOST_NOTES = 20
_CAUTION = "The model was trained on {}. No certified coder has checked it."


def code_batch(
    writer: OutputWriter, inputs: Sequence[Path], *, as_frames: bool, intervals: Path | None, cores: int
) -> bool:
    """Whether every input was coded to its end. A mistake in an option raises before any output changes."""
    out, spans = writer.out, read_intervals(intervals) if intervals else None
    _, provenance = load_model(writer.model or SHIPPED)
    found, complaints = find_recordings(inputs, as_frames=as_frames)
    for complaint in complaints:
        _tell(complaint)
    if not found:
        return False
    if not are_at_hand():
        _tell("fetching the face models; this first run is slower than later ones")
        fetch()  # once, and not by every worker

    with holding(out, _tell):
        records = {record.name: record for record in read_records(out)}
        batch, notes = named_apart(found, records.values(), out), list[str]()
        if spans is not None:
            batch, notes = with_intervals(batch, spans)
        if writer.elan and (untimed := [own.name for own in batch if is_picture(own.files[0])]):
            notes.append(f"pictures have no times, so there is no ELAN file for: {listed(untimed)}")
        notes += [
            f"{new.files[0]} is written as {new.name}.csv, since its own name is not free"
            for old, new in zip(found, batch, strict=True)
            if old.name != new.name and new.name not in records
        ]
        done = [writer.if_done(own, records[own.name]) if own.name in records else None for own in batch]
        waiting = [recording for recording, outcome in zip(batch, done, strict=True) if not outcome]
        if waiting:
            check_options(batch, writer.neutral, writer.marks)
        withdraw_summary(out, _tell)
        with _bar(len(waiting)) as advance, closing(run_batch(writer, waiting, cores, advance)) as running:
            outcomes = list(_told(chain(filter(None, done), running), notes, out))
        coded = [outcome.name for outcome in outcomes if outcome.name]
        write_summary(out, coded + _from_earlier_runs(out, batch, records), SUMMARY_COLUMNS, _tell)

    if len(batch) > 1 and (empty := [outcome.name for outcome in outcomes if outcome.is_empty]):
        _tell(f"no units were measured in: {listed(empty)}")
    good = [outcome for outcome in outcomes if not outcome.fault]
    skipped = sum(outcome.skipped for outcome in good)
    lines = [
        f"Coded {len(good)} of {len(batch)} recordings into {out}"
        + f" ({skipped} up to date)" * bool(skipped)
    ]
    if coded:
        lines += [f"Summary: {out / SUMMARY}"] + [
            _CAUTION.format(provenance.trained_on)
        ] * provenance.unvalidated
    print(*lines, sep="\n", file=sys.stderr)
    return not complaints and len(good) == len(batch)


def _tell(message: str) -> None:
    print(f"afa: {message}", file=sys.stderr)


def _told(outcomes: Iterator[Outcome], notes: list[str], out: Path) -> Iterator[Outcome]:
    """Every fault is told as it comes, and so are the first notes."""
    for note in notes[:_MOST_NOTES]:
        _tell(note)
    count = len(notes)
    for outcome in outcomes:
        if outcome.fault:
            _tell(outcome.fault)
        for note in outcome.note.splitlines():
            if (count := count + 1) <= _MOST_NOTES:
                _tell(note)
        yield outcome
    if count > _MOST_NOTES:
        _tell(f"{count - _MOST_NOTES} more notes; each recording's are in {out / RECORDS}")


@contextmanager
def _bar(total: int) -> Iterator[Callable[[float], None]]:
    if not (total and sys.stderr.isatty()):
        yield lambda _: None
        return

    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    with Progress(console=console, transient=True) as bar:
        task = bar.add_task("Coding", total=total)
        yield lambda done: bar.update(task, completed=done)


def _from_earlier_runs(out: Path, batch: Sequence[Recording], records: dict[str, Record]) -> list[str]:
    """The other recordings of the folder. One whose source is gone may be in the batch under a new name."""
    kept, gone = list[str](), list[str]()
    for name in sorted(records.keys() - {recording.name for recording in batch}):
        files = out / f"{name}.csv", out / own_summary(name)
        if records[name].state == "finished" and all(map(Path.exists, files)):
            (kept if records[name].located_files(out)[0].exists() else gone).append(name)
    if kept:
        _tell(f"{SUMMARY} also has, as earlier runs coded them: {listed(kept)}")
    if gone:
        _tell(f"{SUMMARY} leaves out what was coded from files that are gone: {listed(gone)}")
    return kept
