"""`afa code`."""

import atexit
import gc
from pathlib import Path
from typing import Annotated

import typer

from afa.workers import available_cores, spare_the_allocators
lazy from afa.batch.choices import Options, parse_neutral
lazy from afa.cli.batch import code_batch


def code(
    inputs: Annotated[
        list[Path], typer.Argument(help="Videos, pictures, folders of them, or a folder of outputs.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for STEM.csv and the other outputs.")],
    neutral: Annotated[
        str | None,
        typer.Option(
            metavar="FRAME|TIME|SPAN|FILE",
            help="The face at rest: a frame (37), a time (1.5s), a span (0-5s), or a picture or clip.",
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
        typer.Option(
            help="The folder of `afa train`, or the model/ of a study.", show_default="the one that ships"
        ),
    ] = None,
    face: Annotated[
        int | None, typer.Option(min=0, help="Report only this face, and any that were chosen before.")
    ] = None,
    design: Annotated[
        Path | None,
        typer.Option(
            help="A table of recording, and perhaps participant, neutral, face_id and your own columns."
        ),
    ] = None,
    intervals: Annotated[
        Path | None,
        typer.Option(help="A table of start, end, label and perhaps recording, which splits the summary."),
    ] = None,
    frames: Annotated[
        bool, typer.Option("--frames", help="Take the pictures of a folder as the frames of one recording.")
    ] = False,
    fps: Annotated[float | None, typer.Option(help="The frame rate of --frames.")] = None,
    report: Annotated[
        bool, typer.Option("--report", help="Also write a page with timelines and each event's apex.")
    ] = False,
    elan: Annotated[
        bool, typer.Option("--elan", help="Also write an ELAN file with a tier per unit.")
    ] = False,
    overlay: Annotated[
        bool, typer.Option("--overlay", help="Also write the video with points, trails and units.")
    ] = False,
    openface: Annotated[
        bool, typer.Option("--openface", help="Also write openface/STEM.csv, in OpenFace 2.2's layout.")
    ] = False,
    reset: Annotated[
        bool, typer.Option("--reset", help="Forget the options that these recordings had in earlier runs.")
    ] = False,
    take_elan: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Take in the changes that NAME made to the ELAN files in the folder."
        ),
    ] = None,
    cores: Annotated[int | None, typer.Option(min=1, help="How many to use.", show_default="all")] = None,
    profile: Annotated[
        str | None, typer.Option(help="On a cluster: `slurm`, or any Snakemake profile.")
    ] = None,
) -> None:
    """Code the action units of every face in some recordings: frame by frame, as events, and in summary."""
    spare_the_allocators()
    atexit.register(gc.freeze)

    wanted = {"report": report, "elan": elan, "overlay": overlay, "openface": openface}
    rest = None if neutral is None else parse_neutral(neutral)
    options = Options(rest, marks, model, face, fps, design, intervals, [*filter(wanted.get, wanted)], reset)
    if not code_batch(
        inputs,
        out,
        options,
        as_frames=frames,
        elan_by=take_elan,
        cores=cores or available_cores(),
        profile=profile,
    ):
        raise typer.Exit(1)
