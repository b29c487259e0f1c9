"""`afa code`."""

import atexit
import gc
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from afa.cli.job import Job
    from afa.formats.record import Record
    from afa.pipeline.batch import Outcome
    from afa.pipeline.recordings import Recording

_MOST_NOTES = 20


def code(
    inputs: Annotated[list[Path], typer.Argument(help="Videos, pictures, or folders of them.")],
    out: Annotated[Path, typer.Option(help="The folder for STEM.csv and the other outputs.")],
    neutral: Annotated[
        str | None,
        typer.Option(
            metavar="FRAME|TIME|FILE",
            help="The face at rest: a frame (37), a time (1.5s, 2:03), or a picture or clip of the person.",
            show_default="found in each recording",
        ),
    ] = None,
    marks: Annotated[
        Path | None,
        typer.Option(
            exists=True, help="Marks to use in place of the automatic ones: a file, or a folder of STEM.json."
        ),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(help="The model/ folder of a study.", show_default="one trained on rendered faces"),
    ] = None,
    face: Annotated[int | None, typer.Option(min=0, help="Report only the face with this id.")] = None,
    intervals: Annotated[
        Path | None,
        typer.Option(help="A table of start, end, label and perhaps recording, which splits the summary."),
    ] = None,
    frames: Annotated[
        bool, typer.Option("--frames", help="Take the pictures of a folder as the frames of one recording.")
    ] = False,
    report: Annotated[
        bool, typer.Option("--report", help="Also write a page with timelines and each event's apex.")
    ] = False,
    elan: Annotated[
        bool, typer.Option("--elan", help="Also write an ELAN file with a tier per unit.")
    ] = False,
    overlay: Annotated[
        bool, typer.Option("--overlay", help="Also write the video with points, trails and units.")
    ] = False,
    cores: Annotated[
        int | None, typer.Option(min=1, help="Recordings to code at once.", show_default="all")
    ] = None,
) -> None:
    """Code the action units of every face in some recordings: frame by frame, as events, and in summary."""
    from afa.pipeline.batch import GC_THRESHOLD, available_cores

    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)

    from afa.cli.job import Job
    from afa.face.networks import fetch
    from afa.formats.intervals import read_intervals
    from afa.formats.record import read_records
    from afa.formats.unit_model import SHIPPED, load_model
    from afa.media.pictures import is_picture
    from afa.pipeline.folder import SUMMARY, holding, withdraw_summary, write_summary
    from afa.pipeline.options import parse_neutral
    from afa.pipeline.recordings import check_marks, find_recordings, listed, named_apart, with_intervals
    from afa.pipeline.summary import SUMMARY_COLUMNS

    # A mistake in an option should cost nothing that an earlier run wrote.
    spans = read_intervals(intervals) if intervals else None
    _, provenance = load_model(model or SHIPPED)
    recordings, complaints = find_recordings(inputs, as_frames=frames)
    check_marks(recordings, marks)
    for complaint in complaints:
        _tell(complaint)
    if not recordings:
        raise typer.Exit(1)
    fetch()  # once, and not by every worker
    job = Job(out, parse_neutral(neutral), marks, model, face, overlay, elan, report)

    with holding(out, _tell):
        records = {record.name: record for record in read_records(out)}
        named = named_apart(recordings, records.values(), out)
        notes = [
            f"{new.files[0]} is written as {new.name}.csv, since its own name is not free"
            for old, new in zip(recordings, named, strict=True)
            if old.name != new.name and new.name not in records
        ]
        if elan and (untimed := [own.name for own in named if is_picture(own.files[0])]):
            notes.insert(0, f"pictures have no times, so there is no ELAN file for: {listed(untimed)}")
        if spans is not None:
            named, unmatched = with_intervals(named, spans)
            notes = unmatched + notes
        withdraw_summary(out, _tell)
        outcomes = _run(job, named, records, cores or available_cores(), notes)
        coded = [outcome.name for outcome in outcomes if outcome.name]
        write_summary(out, coded + _from_earlier_runs(out, named, records), SUMMARY_COLUMNS, _tell)

    good = [outcome for outcome in outcomes if not outcome.fault]
    skipped = sum(outcome.skipped for outcome in good)
    closing_line = f"Coded {len(good)} of {len(named)} recordings into {out}"
    print(closing_line + f"; {skipped} were up to date" * bool(skipped), file=sys.stderr)
    if coded:
        print(f"Summary: {out / SUMMARY}", file=sys.stderr)
    if coded and provenance.rendered:
        print(
            "The model was trained on rendered faces, and is not validated against certified coders.",
            file=sys.stderr,
        )
    if complaints or len(good) < len(named):
        raise typer.Exit(1)


def _tell(message: str) -> None:
    print(f"afa: {message}", file=sys.stderr)


def _run(
    job: "Job", recordings: Sequence["Recording"], records: dict[str, "Record"], cores: int, notes: list[str]
) -> list["Outcome"]:
    """Code what is not up to date. Every fault is told as it comes, and the first notes."""
    from afa.pipeline.batch import run_batch

    done = [job.if_done(own, records[own.name]) if own.name in records else None for own in recordings]
    waiting = [recording for recording, outcome in zip(recordings, done, strict=True) if not outcome]
    outcomes = []
    for note in notes[:_MOST_NOTES]:
        _tell(note)
    with _bar(len(waiting)) as advance, closing(run_batch(job, waiting, cores, advance)) as batch:
        for outcome in chain(filter(None, done), batch):
            outcomes.append(outcome)
            if outcome.fault:
                _tell(outcome.fault)
            for note in outcome.note.splitlines():
                notes.append(note)
                if len(notes) <= _MOST_NOTES:
                    _tell(note)
    if len(notes) > _MOST_NOTES:
        _tell(f"{len(notes) - _MOST_NOTES} more notes; each recording's are in {job.out / 'records'}")
    return outcomes


@contextmanager
def _bar(total: int) -> Iterator[Callable[[float], None]]:
    if not (total and sys.stderr.isatty()):
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(
        console=Console(stderr=True, markup=False, emoji=False, highlight=False), transient=True
    ) as bar:
        task = bar.add_task("Coding", total=total)
        yield lambda done: bar.update(task, completed=done)


def _from_earlier_runs(out: Path, batch: Sequence["Recording"], records: dict[str, "Record"]) -> list[str]:
    """The other recordings of the folder. One whose source is gone may be in the batch under a new name."""
    from afa.pipeline.folder import SUMMARY, own_summary
    from afa.pipeline.recordings import listed

    others = [
        records[name]
        for name in sorted(records.keys() - {recording.name for recording in batch})
        if records[name].state == "finished"
        and (out / f"{name}.csv").exists()
        and (out / own_summary(name)).exists()
    ]
    there = {record.name: record.located_files(out)[0].exists() for record in others}
    if kept := [name for name in there if there[name]]:
        _tell(f"{SUMMARY} also has, as earlier runs coded them: {listed(kept)}")
    if gone := [name for name in there if not there[name]]:
        _tell(f"{SUMMARY} leaves out what was coded from files that are gone: {listed(gone)}")
    return kept
