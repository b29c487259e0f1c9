"""`afa sample`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from afa.errors import InputError
from afa.workers import WorkerPool, available_cores
lazy from afa.corpora.phantom.sample import videos, write_others, write_take


def sample(folder: Annotated[Path, typer.Argument(file_okay=False, help="A new folder.")]) -> None:
    """Draw recordings to try the commands on: reactions to films, a call, and two visits to a clinic."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; name a new folder")
    longest_first = sorted(videos().items(), key=lambda video: -sum(own["frames"] for own in video[1]))
    with closing(WorkerPool(min(available_cores(), 4), interruptible=True)) as pool:
        tasks = [pool.submit(write_take, folder / name, scripts) for name, scripts in longest_first]
        write_others(folder)
        for task in tasks:
            task.future.result()
    typer.echo(
        f"Drew {len(tasks)} recordings into {folder}. Their faces are rendered, and of no real person.",
        err=True,
    )
