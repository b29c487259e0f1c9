"""`afa review`."""

import getpass
import signal
import threading
import webbrowser
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated

import typer

lazy from afa.review.access import private_folder
lazy from afa.review.server import open_project, serve
lazy from afa.review.session import ReviewSession


def review(
    path: Annotated[
        Path,
        typer.Argument(exists=True, help="A study's folder, a manifest, or the output folder of `afa code`."),
    ],
    marker: Annotated[
        str | None,
        typer.Option(help="The name that is saved with the marks.", show_default="your login name"),
    ] = None,
    second: Annotated[
        bool, typer.Option("--second", help="Mark as the second marker: apart, and blind to the first.")
    ] = False,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1.", show_default="any free one")
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page, besides printing its address.")] = True,
) -> None:
    """Check and correct events, marks and tracks on a local page. The next run uses what you save."""

    def announce(address: str) -> None:
        print(
            f"{address}\nAnyone on this machine who has that address sees the faces. Ctrl-C ends it.",
            flush=True,
        )
        if browser:
            # Other users can read a browser's command line, so it is given a private file that leads on.
            page = held.enter_context(NamedTemporaryFile("w", suffix=".html", dir=private_folder()))  # noqa: SIM115
            print(
                f'<!doctype html><meta http-equiv="refresh" content="0;url={address}">', file=page, flush=True
            )
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=(Path(page.name).as_uri(),), daemon=True).start()

    if marker is None:
        with suppress(KeyError, OSError):  # a container's user may have no name; the page then asks
            marker = getpass.getuser()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # end as tidily as on Ctrl-C
    with (
        closing(ReviewSession(open_project(path), marker=marker or "", second=second)) as session,
        ExitStack() as held,
    ):
        serve(session, port, announce)
