"""The `afa` command. Each subcommand imports its work only when it runs, so that the others start quickly."""

import io
import sys
from typing import Annotated

import typer

from afa.cli.agree import agree
from afa.cli.code import code
from afa.cli.epochs import epochs
from afa.cli.review import review
from afa.cli.sample import sample
from afa.cli.study import study
from afa.cli.train import train
from afa.errors import AfaError
lazy from afa.face.networks import fetch
lazy from afa.formats.stored import made_by

app = typer.Typer(
    help="Automated Face Analysis: facial action units from video.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(code)
app.command()(epochs)
app.command()(study)
app.command()(agree)
app.command()(review)
app.command()(train)
app.command()(sample)


def _show_version(asked: bool) -> None:
    if asked:
        print(made_by())
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Those of `afa` itself."""


@app.command()
def models() -> None:
    """Fetch the face models and print their folder. On a machine with no network, AFA_MODELS names a copy."""
    print(fetch())


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the terminal cannot show is no failure
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (AfaError, OSError) as error:
        sys.exit(f"afa: {error}")
