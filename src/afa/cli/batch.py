"""One run of `afa code`: its batch, its summary, and what the user is told."""

import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

lazy from rich.console import Console
lazy from rich.progress import Progress

from afa.analysis.matching import listed
from afa.batch.choices import Choices, Options
from afa.batch.folder import holding, withdraw_summaries, write_summaries
from afa.batch.moving import RENAMED
from afa.batch.names import SUMMARY, is_whole
from afa.batch.planning import Plan, is_outputs, plan, sharers, with_shared_rests
from afa.batch.recordings import Recording, find_recordings
from afa.batch.running import Outcome, Work, run_batch
from afa.batch.writer import OutputWriter, baseline_digest
from afa.coding.neutral import resting_picture
from afa.errors import InputError
from afa.face.networks import are_at_hand, fetch
from afa.formats.record import RECORDS, read_records
from afa.workers import one_thread
lazy from afa.batch.cluster import run_on_cluster
lazy from afa.batch.elan_edits import take_elan

type _Runner = Callable[..., Generator[Outcome]]

_MOST_NOTES = 20
_CAUTION = "The model was trained on {}. No certified coder has checked it."


def code_batch(
    inputs: Sequence[Path],
    out: Path,
    options: Options,
    *,
    as_frames: bool,
    elan_by: str | None,
    cores: int,
    profile: str | None,
) -> bool:
    """Whether every input was coded to its end. A mistake in an option raises before any output changes."""
    choices, folders = Choices.read(options), list(filter(is_outputs, inputs))
    found, complaints = find_recordings(inputs, as_frames=as_frames, may_be_empty=folders)
    for complaint in complaints:
        tell(complaint)
    if not (found or folders):
        return False
    if found and not are_at_hand():
        tell("fetching the face models; this first run is slower than later ones")
        fetch()  # once, and not by every worker

    with holding(out, tell):
        planned = plan(out, found, folders, choices)
        if options.neutral and options.neutral.sha256:
            with one_thread():
                resting_picture(Path(options.neutral.given))
        withdraw_summaries(out, tell)
        runner: _Runner = (
            partial(run_on_cluster, out, profile) if profile else partial(run_batch, cores=cores)
        )
        outcomes = list(_told(_outcomes(out, planned, elan_by, runner), planned.notes, out))
        records = [record for record in read_records(out) if is_whole(out, record)]
        write_summaries(out, records, tell)

    names, whole = {own.name for own in planned.batch}, {record.name for record in records}
    if earlier := [own.name for own in planned.others if own.name in whole]:
        tell(f"{SUMMARY} also has, from earlier runs: {listed(earlier)}")
    if len(names) > 1 and (empty := [outcome.name for outcome in outcomes if outcome.is_empty]):
        tell(f"no units were measured in: {listed(empty)}")
    good = [outcome for outcome in outcomes if outcome.name in names and not outcome.fault]
    skipped = sum(outcome.skipped for outcome in good)
    lines = [
        f"Coded {len(good)} of {len(names)} recordings into {out}"
        + f" ({skipped} up to date)" * bool(skipped)
    ]
    if coded := [record for record in records if record.name in names]:
        models = sorted({record.trained_on for record in coded if record.unvalidated})
        lines += [f"Summary: {out / SUMMARY}", *map(_CAUTION.format, models)]
    print(*lines, sep="\n", file=sys.stderr)
    return not complaints and len(good) == len(names) and not any(outcome.fault for outcome in outcomes)


def _outcomes(out: Path, planned: Plan, elan_by: str | None, runner: _Runner) -> Iterator[Outcome]:
    writer, batch = OutputWriter(out), planned.batch
    others = [own for own in planned.others if own.record and is_whole(out, own.record)]
    planned.rename(out)
    for recording in batch if elan_by else ():
        try:
            yield Outcome(note="\n".join(take_elan(out, recording, elan_by or "")))
        except InputError as error:
            yield Outcome(str(error))
    waiting = [own for own in sharers([*batch, *others]) if not writer.if_done(own, only_rests=True)]
    # A fault will come again, and is told then.
    notes = [
        outcome.note for outcome in _running(writer.rests, waiting, runner, "Tracking") if not outcome.fault
    ]
    yield Outcome(note="\n".join(filter(None, notes)))
    redone, everyone = {own.name for own in waiting}, with_shared_rests(out, [*batch, *others])
    affected = [own for own in everyone[len(batch) :] if own.name in redone or _is_outdated(own)]
    chosen = [*everyone[: len(batch)], *affected]
    done = [None if own.name in redone else writer.if_done(own) for own in chosen]
    yield from filter(None, done)
    yield from _running(
        writer, [own for own, outcome in zip(chosen, done, strict=True) if not outcome], runner, "Coding"
    )


def _is_outdated(other: Recording) -> bool:
    made_from = other.record.made_from if other.record else {}
    return RENAMED in made_from or made_from.get("baseline", "") != baseline_digest(other)


def _running(work: Work, recordings: Sequence[Recording], runner: _Runner, title: str) -> Iterator[Outcome]:
    if not recordings:
        return
    with (
        _bar(title, len(recordings)) as advance,
        closing(runner(work, recordings, progress=advance)) as running,
    ):
        yield from running


def tell(message: str) -> None:
    print(f"afa: {message}", file=sys.stderr)


def _told(outcomes: Iterator[Outcome], notes: list[str], out: Path) -> Iterator[Outcome]:
    """Every fault is told as it comes, and so are the first notes."""
    for note in notes[:_MOST_NOTES]:
        tell(note)
    count = len(notes)
    for outcome in outcomes:
        if outcome.fault:
            tell(outcome.fault)
        for note in outcome.note.splitlines():
            if (count := count + 1) <= _MOST_NOTES:
                tell(note)
        yield outcome
    if count > _MOST_NOTES:
        tell(f"{count - _MOST_NOTES} more notes; each recording's are in {out / RECORDS}")


@contextmanager
def _bar(title: str, total: int) -> Iterator[Callable[[float], None]]:
    if not sys.stderr.isatty():
        yield lambda _: None
        return

    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    with Progress(console=console, transient=True) as bar:
        task = bar.add_task(title, total=total)
        yield lambda done: bar.update(task, completed=done)
