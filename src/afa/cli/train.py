"""`afa train`."""

import math
from pathlib import Path
from typing import Annotated

import typer
lazy from rich.console import Console
lazy from rich.table import Column, Table

from afa.cli.agree import Fps, Maps, Offset, Span, Units, read_tiers
from afa.workers import one_thread
lazy from afa.agreement.timeline import Timing, parse_span
lazy from afa.batch.cache import check_free
lazy from afa.batch.training import Codes, reviewed, stretches_of
lazy from afa.facs.notation import units_of
lazy from afa.formats.span_codes import parse_map
lazy from afa.formats.tables import write_table
lazy from afa.formats.unit_model import WEIGHTS, Provenance, load_model, save_model
lazy from afa.training.tuning import Verdict, tuned

_REPORT = "training.csv"


def train(
    folder: Annotated[
        Path, typer.Argument(exists=True, file_okay=False, help="A folder that `afa code` wrote.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for the model, which `afa code --model` takes.")],
    codes: Annotated[
        Path | None,
        typer.Argument(
            exists=True, help="Any coding that `afa agree` reads.", show_default="the reviewed events"
        ),
    ] = None,
    maps: Maps = None,
    offset: Offset = 0,
    fps: Fps = None,
    span: Span = None,
    units: Units = None,
    face: Annotated[int | None, typer.Option(min=0, help="The coded face, where there are several.")] = None,
) -> None:
    """Tune the shipped model to your own coders, for each unit where that is better on people left out."""
    if not (out / _REPORT).exists():  # a study's model is not ours to replace
        check_free([out / WEIGHTS])
    shipped, provenance = load_model()
    with one_thread():
        if codes is None or codes.resolve() in (folder.resolve(), folder.resolve() / "edits"):
            stretches = stretches_of(folder, reviewed, None, _tell)
        else:
            timing = Timing(offset, fps, None if span is None else parse_span(span))
            read = Codes(
                folder, codes, parse_map(read_tiers(maps)), timing, units_of(units) if units else None, face
            )
            stretches = stretches_of(folder, read, read.keys, _tell)
            for note in list(dict.fromkeys(read.notes))[:10]:
                _tell(note)
        model, verdicts = tuned(shipped, stretches)
    people, changed = len({stretch.person for stretch in stretches}), ", ".join(map(str, model.tunings))
    if changed:
        provenance = Provenance(
            f"{provenance.trained_on}; and then, for AU {changed}, on a lab's codes of {people} people", True
        )
    rows = (
        {name: None if own != own else own for name, own in verdict._asdict().items()} for verdict in verdicts
    )
    write_table(out / _REPORT, Verdict._fields, rows)
    save_model(out, model, provenance)

    table = Table(
        "AU",
        *(Column(name, justify="right") for name in ("People", "Events", "Before", "After")),
        "Model",
        box=None,
        pad_edge=False,
    )
    for unit, shown, events, *kappas, kept_because in verdicts:
        cells = (f"{kappa:.2f}" * math.isfinite(kappa) for kappa in kappas)
        table.add_row(
            "43+45" if unit == 43 else str(unit),
            str(shown),
            str(events),
            *cells,
            f"shipped: {kept_because}" if kept_because else "tuned",
        )
    Console(markup=False, highlight=False, width=200).print(table)
    typer.echo(f"\nKappa by frame, on {people} people. Each was left out of the tuning that coded them.")
    typer.echo(
        f"AU {changed} tuned, and the shipped model kept for all other units."
        if changed
        else "No unit gained, so the shipped model is kept for all."
    )
    typer.echo(f"Model: {out}")


def _tell(message: str) -> None:
    typer.echo(f"afa: {message}", err=True)
