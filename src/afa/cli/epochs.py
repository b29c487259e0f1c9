"""`afa epochs`."""

from pathlib import Path
from typing import Annotated

import typer
lazy import matplotlib

from afa.errors import InputError
lazy from afa.analysis.epochs import Window, parse_span
lazy from afa.batch.epochs import write_epochs_of

_MOST_NOTES = 20


def epochs(
    folder: Annotated[
        Path, typer.Argument(exists=True, file_okay=False, help="A folder that `afa code` wrote.")
    ],
    onsets: Annotated[
        Path,
        typer.Option(
            help="A table with the column onset, a BIDS events.tsv, a face's events, or a folder of these."
        ),
    ],
    window: Annotated[str, typer.Option(metavar="START:END", help="Seconds from each onset, as in -1:4.")],
    out: Annotated[Path, typer.Option(help="The folder for epochs.csv, means.csv and the figure.")],
    baseline: Annotated[
        str | None,
        typer.Option(metavar="START:END", help="Subtract each epoch's mean over this span, as in -1:0."),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Take the means for each of its values. Repeatable."),
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=VALUE", help="Take only these onsets, as in unit=12. Repeatable."),
    ] = None,
    measures: Annotated[
        str | None,
        typer.Option(
            help="Units, or columns of STEM.csv, as in 4,12,gaze_angle_x.", show_default="every unit"
        ),
    ] = None,
    step: Annotated[float, typer.Option(help="Seconds between the times of an epoch.")] = 0.1,
) -> None:
    """Cut time courses around onsets, and average them over participants."""
    if any("=" not in entry for entry in where or ()):
        raise InputError("--where takes a column and a value, as in unit=12")
    chosen = {
        name.strip(): value.strip() for name, _, value in (entry.partition("=") for entry in where or ())
    }
    named = measures.replace(",", " ").split() if measures else ()
    grid = Window(parse_span(window), parse_span(baseline) if baseline else None, step, named)
    matplotlib.use("agg")  # a cluster has no display
    means = write_epochs_of(folder, onsets, chosen, grid, by or (), out, _tell)
    for note in means.notes[:_MOST_NOTES]:
        _tell(note)
    if (more := len(means.notes) - _MOST_NOTES) > 0:
        _tell(f"{more} more notes")
    typer.echo(
        f"Epochs: {means.epochs}, of {means.participants} participants. Figure: {out / 'means.pdf'}", err=True
    )


def _tell(message: str) -> None:
    typer.echo(f"afa: {message}", err=True)
