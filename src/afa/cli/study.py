"""`afa study`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer
lazy from rich.console import Console
lazy from rich.progress import MofNCompleteColumn, Progress
lazy from rich.table import Table

from afa.errors import SetupError
lazy from afa.formats.documents import read_json
lazy from afa.study.launch import run_study
lazy from afa.study.settings import anchored, merged, read_yaml
lazy from afa.workers import available_cores


def study(
    corpus: Annotated[str, typer.Argument(help="A manifest (CSV or xlsx), a CK+ folder, or `phantom`.")],
    out: Annotated[Path, typer.Option(help="The study's folder.")],
    cores: Annotated[int | None, typer.Option(min=1, help="How many to use.", show_default="all")] = None,
    config: Annotated[Path | None, typer.Option(help="A YAML file of the settings to change.")] = None,
    test_on: Annotated[
        str | None, typer.Option(help="A second corpus to test the trained models on.")
    ] = None,
    side_table: Annotated[str | None, typer.Option(help="A table that adds manifest columns to CK+.")] = None,
    profile: Annotated[str | None, typer.Option(help="`slurm`, or any Snakemake profile.")] = None,
) -> None:
    """Regenerate the papers' results on a FACS-coded corpus. A second run redoes only what changed."""
    if not find_spec("snakemake"):
        raise SetupError(
            'a study needs Snakemake. In the clone, run pip install ".[study]"; that needs a C compiler'
        )
    given: dict[str, Any] = {"corpus": {"path": corpus} | ({"side_table": side_table} if side_table else {})}
    given |= {"out": str(out.absolute())} | ({"test_on": test_on} if test_on else {})
    from_file = anchored(read_yaml(config), config.parent) if config else {}

    with Progress(
        *Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True), transient=True
    ) as bar:
        task = bar.add_task("Jobs", total=None)
        ran = run_study(
            merged(from_file, given),
            origin=config or "the options",
            cores=cores or available_cores(),
            profile=profile,
            progress=lambda done, total: bar.update(task, completed=done, total=total),
        )
    metrics, console = read_json(out / "metrics.json"), Console(markup=False, highlight=False, soft_wrap=True)
    console.print(ran or "Nothing to be done: the results are up to date.")
    for role in metrics["left_out"]:
        console.print(
            "{name}: {sequences_kept} of {sequences} sequences kept ({faces} faces)".format(**metrics[role])
        )
    console.print(_kappas(metrics))
    console.print(f"Report: {out / 'report.html'}\nLeft out, and why: {out / 'tables' / 'exclusions.csv'}")


def _kappas(metrics: dict[str, Any]) -> Table:
    regions = list(dict.fromkeys(region for by_region in metrics["methods"].values() for region in by_region))
    table = Table("Kappa", *regions, box=None)
    for part, heading in (("by_subject", "by person"), ("test_on", "second corpus")):
        for method, by_region in metrics["methods"].items():
            if part == "by_subject" or part in metrics:
                cells = [_cell(by_region[region][part]) if region in by_region else "" for region in regions]
                table.add_row(f"{method}, {heading}", *cells)
    return table


def _cell(score: dict[str, Any]) -> str:
    if score["kappa"] is not None:
        return f"{score['kappa']:.2f}"
    return f"{round(score['accuracy'] * score['n'])} of {score['n']}" if score["n"] else "none"
