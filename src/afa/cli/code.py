"""`afa code`."""

import atexit
import gc
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from afa.pipeline.batch import Outcome, Progress
    from afa.pipeline.recordings import Recording
    from afa.pipeline.resting import Moment

_MARKS_SUFFIXES = (".json", ".pts", ".tem", ".txt")


def code(
    inputs: Annotated[list[Path], typer.Argument(help="Videos, pictures, or folders of them.")],
    out: Annotated[Path, typer.Option(help="The folder for STEM.csv and the other outputs.")],
    neutral: Annotated[
        str | None,
        typer.Option(
            metavar="FRAME|TIME", help="Where the face is at rest: a frame (37) or a time (1.5s, 2:03)."
        ),
    ] = None,
    marks: Annotated[
        Path | None,
        typer.Option(
            exists=True, help="Marks to use in place of the automatic ones: a file, or a folder of STEM.json."
        ),
    ] = None,
    face: Annotated[int | None, typer.Option(min=0, help="Report only the face with this id.")] = None,
    frames: Annotated[
        bool, typer.Option("--frames", help="Take the pictures of a folder as the frames of one recording.")
    ] = False,
    overlay: Annotated[
        bool, typer.Option("--overlay", help="Also write the video with points and trails.")
    ] = False,
    cores: Annotated[
        int | None, typer.Option(min=1, help="Recordings to code at once.", show_default="all")
    ] = None,
) -> None:
    """Follow every face in some recordings, and write a table of each with a row for every frame."""
    # Loading numba makes many objects and no garbage; collecting as usual adds a tenth to the start-up.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)

    from rich.console import Console
    from rich.progress import Progress as Bar

    from afa.errors import InputError
    from afa.face.networks import fetch
    from afa.pipeline.batch import available_cores, run_batch
    from afa.pipeline.recordings import find_recordings
    from afa.pipeline.resting import parse_moment

    job = Job(out, None if neutral is None else parse_moment(neutral), marks, face, overlay)
    recordings, complaints = find_recordings(inputs, as_frames=frames)
    if marks and not marks.is_dir() and len(recordings) > 1:
        raise InputError(
            "one file of marks fits one recording; for several, name a folder of STEM.json files"
        )
    out.mkdir(parents=True, exist_ok=True)
    fetch()  # once, and not by every worker

    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    for complaint in complaints:
        console.print(f"afa: {complaint}")
    failed = 0
    with Bar(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Coding", total=len(recordings))
        batch = run_batch(
            job, recordings, cores or available_cores(), lambda done: bar.update(task, completed=done)
        )
        with closing(batch):
            for outcome in batch:
                failed += bool(outcome.fault)
                if message := outcome.fault or outcome.note:
                    console.print(f"afa: {message}")
    console.print(f"Coded {len(recordings) - failed} of {len(recordings)} recordings into {out}")
    if failed or complaints:
        raise typer.Exit(1)


@dataclass(frozen=True)
class Job:
    """Codes one recording into its files."""

    out: Path
    neutral: "Moment | None" = None
    marks: Path | None = None
    face: int | None = None
    overlay: bool = False

    def __call__(self, recording: "Recording", progress: "Progress") -> "Outcome":
        from afa.atomic import write_text
        from afa.formats.frame_table import write_frame_table
        from afa.formats.tracks import save_measurements
        from afa.media.frames import read_frames
        from afa.media.pictures import is_picture
        from afa.pipeline.batch import Outcome
        from afa.pipeline.coding import coding
        from afa.pipeline.recordings import OVERLAY_SUFFIX

        name, files = recording
        with coding(
            files, neutral=self.neutral, marks=self._marks_of(name), face=self.face, progress=progress
        ) as coder:
            fault, warning = coder.measurements.fault, self.out / f"{name}.incomplete.txt"
            if fault:  # first, so that the table is never there without it
                write_text(warning, f"{fault}\n{name}.csv has the frames before the break.\n")
            save_measurements(self.out / "tracks" / f"{name}.npz", coder.measurements)
            write_frame_table(self.out / f"{name}.csv", coder.blocks())
            if not fault:
                warning.unlink(missing_ok=True)
            if self.overlay:
                from afa.report.overlay import draw_overlay, write_overlay

                suffix = ".png" if len(files) == 1 and is_picture(files[0]) else ".mp4"
                write_overlay(
                    self.out / f"{name}{OVERLAY_SUFFIX}{suffix}",
                    draw_overlay(read_frames(files), coder.blocks()),
                )
        if not coder.measurements.references:
            return Outcome(fault, f"{files[0]}: no face was found, so its rows are empty")
        return Outcome(fault)

    def _marks_of(self, name: str) -> Path | None:
        if self.marks is None or not self.marks.is_dir():
            return self.marks
        return next(filter(Path.exists, (self.marks / f"{name}{suffix}" for suffix in _MARKS_SUFFIXES)), None)
