"""`afa agree`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
lazy from rich.console import Console
lazy from rich.table import Column, Table

lazy from afa.agreement import comparison
lazy from afa.agreement.comparison import Agreement
lazy from afa.facs.notation import units_of
lazy from afa.formats.span_codes import read_map

_CODING = "A file or folder: our CSV, OpenFace's, ELAN, DISFA's labels or a table of intervals."
_MOST_NOTES, _LONGEST = 10, 5

# The options that say how to read a coder's file, which `afa train` has too.
Maps = Annotated[
    list[str] | None,
    typer.Option(
        "--map", metavar="TIER=UNIT|FILE", help="What a tier or label means, as in smile=12. Repeatable."
    ),
]
Offset = Annotated[float, typer.Option(help="Seconds to add to the second coding's times.")]
Fps = Annotated[float | None, typer.Option(help="The frame rate, where the files give none.")]
Span = Annotated[
    str | None,
    typer.Option(metavar="all|annotated|START-END", help="The part of each recording that was coded."),
]
Units = Annotated[str | None, typer.Option(help="The units that were looked for, as in 4,6,12.")]


def read_tiers(maps: list[str] | None) -> dict[str, str]:
    tiers: dict[str, str] = {}
    for entry in maps or ():
        tier, _, unit = entry.rpartition("=")
        tiers |= {tier: unit} if tier and not Path(entry).is_file() else read_map(Path(entry))
    return tiers


def agree(
    a: Annotated[Path, typer.Argument(help=_CODING)],
    b: Annotated[Path, typer.Argument(help="Another coding of the same recordings.")],
    out: Annotated[Path | None, typer.Option(help="A folder for the figures, as CSV and JSON.")] = None,
    maps: Maps = None,
    offset: Offset = 0,
    tolerance: Annotated[float, typer.Option(min=0, help="Seconds by which the two may miss.")] = 0,
    fps: Fps = None,
    span: Span = None,
    units: Units = None,
    face_a: Annotated[int | None, typer.Option(min=0, help="Which face of A, if it has several.")] = None,
    face_b: Annotated[int | None, typer.Option(min=0, help="Which face of B.")] = None,
) -> None:
    """Measure how well two codings of the same recordings agree, unit by unit."""
    found = comparison.agree(
        a,
        b,
        tiers=read_tiers(maps),
        offset_s=offset,
        tolerance_s=tolerance,
        fps=fps,
        span=span,
        units=units_of(units) if units else None,
        face_a=face_a,
        face_b=face_b,
    )
    if out:
        found.write(out)
    # Wide enough that no figure is ever cut short.
    Console(markup=False, highlight=False, width=200).print(_table(found, tolerance))
    for line in _remarks(found):
        typer.echo(line)
    if out:
        typer.echo(f"Figures: {out / 'agreement.csv'}")
    more = len(found.notes) - _MOST_NOTES
    rest = [f"{more} more notes are in the agreement.json that --out writes"] * (more > 0)
    for line in found.notes[:_MOST_NOTES] + rest + found.faults:
        typer.echo(f"afa: {line}", err=True)
    if found.faults:
        raise typer.Exit(1)


def _name(row: Any) -> str:
    return f"{row.unit} {row.side}".strip()


def _table(found: Agreement, tolerance: float) -> Table:
    columns = {
        "Frames": ("frames", "d"),
        "Left out": ("left_out", "d"),
        "In A": ("prevalence_a", ".1%"),
        "In B": ("prevalence_b", ".1%"),
        "Kappa": ("kappa", ".2f"),
        **({f"±{tolerance:g} s": ("kappa_tolerant", ".2f")} if tolerance else {}),
        "F1": ("f1", ".2f"),
        "ICC": ("icc", ".2f"),
        "Event F1": ("event_f1", ".2f"),
    }
    headings = (Column(heading, justify="right") for heading in [*columns, "Events A/B/both"])
    table = Table("AU", *headings, box=None, pad_edge=False)
    for row in found.units[found.units["frames"] > 0].itertuples():
        cells = [format(getattr(row, name), form) for name, form in columns.values()]
        events = f"{row.events_a}/{row.events_b}/{row.events_matched}"
        table.add_row(_name(row), *(cell.replace("nan", "") for cell in cells), events)
    return table


def _remarks(found: Agreement) -> Iterator[str]:
    yield f"\nRecordings compared: {len(found.pairs)}"
    for name, recordings in (("A", found.only_a), ("B", found.only_b)):
        if recordings:
            yield f"Only in {name}: {', '.join(recordings)}"
    if len(differences := found.differences[found.differences["side"] == ""]):
        yield f"Stretches that differ: {len(differences)}, which --out lists. The longest:"
        for row in differences.nlargest(_LONGEST, "duration").itertuples():
            when = f"from {row.start:.2f} to {row.end:.2f} s"
            yield f"  {row.recording}: AU {row.unit} only in {row.only_in}, {when}"
    by_reason: dict[str, list[str]] = {}
    for row in found.units.itertuples():
        for reason in row.undefined.split("; "):
            if reason and not reason.startswith("onset"):  # onsets are only in the files
                by_reason.setdefault(reason, []).append(_name(row))
    for reason, units in by_reason.items():
        yield f"Empty for AU {', '.join(units)} ({reason})"
