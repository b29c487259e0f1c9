"""Running the workflow from any folder, as `afa study` does. The workflow plans, and tells what it does."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from afa.errors import AfaError
from afa.formats.documents import write_json
from afa.home import HOME, profile_folder
from afa.study.folder import FAILED, TETHERED, TOLD, check_folder
from afa.study.jobs import LOG
from afa.study.settings import anchored, load_settings, merged


def run_study(
    changes: Mapping[str, Any],
    *,
    origin: object,
    cores: int,
    profile: str | None,
    progress: Callable[[int, int], None],
) -> str | None:
    """Run what is not yet done, reporting jobs done and jobs in all. Unless that is nothing, say what it was.

    `changes` are the settings that differ from the defaults, and `origin` is where they came from.
    """
    settings = load_settings(changes, origin=origin)
    check_folder(folder := settings.folder)
    is_new, started = not folder.exists(), time.time()
    # Snakemake runs inside the folder, so that no part of a user's path can be taken for a wildcard.
    paths = anchored(settings.model_dump(mode="json", include={"corpus", "test_on", "phantom"}), Path.cwd())
    write_json(folder / ".snakemake" / "afa-settings.json", merged(changes, paths, {"out": "."}))
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(HOME / "Snakefile")]
    command += ["--configfile", ".snakemake/afa-settings.json", "--cores", str(cores)]
    command += ["--profile", profile_folder(profile)] if profile else []

    news, ending, waiting = dict[str, Any](), deque[str](maxlen=30), None
    with subprocess.Popen(
        command,
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        env=os.environ | {TETHERED: "1"},
    ) as snakemake:
        (
            listening := threading.Thread(target=_listen, args=(snakemake.stdout, news, ending), daemon=True)
        ).start()
        while snakemake.returncode is None:
            try:
                snakemake.wait(0.25 + len(waiting or ()) / 5000)
            except subprocess.TimeoutExpired:
                if outputs := news.get("waiting"):
                    waiting = [own for own in waiting or outputs if not (folder / own).exists()]
                    progress(len(outputs) - len(waiting), len(outputs))
            except KeyboardInterrupt:
                snakemake.wait()  # it has heard too, and cancels what it submitted
                raise
        listening.join(5)
    if snakemake.returncode:
        failure = news.get("failure") or _failure_on_a_node(folder, started)
        if is_new and "waiting" not in news:
            shutil.rmtree(folder / ".snakemake", ignore_errors=True)
            if not any(folder.iterdir()):
                folder.rmdir()
        raise AfaError(failure or "".join(["The workflow stopped. Its last lines:\n", *ending]))
    return news.get("measured")


def _listen(lines: Iterable[str], news: dict[str, Any], ending: deque[str]) -> None:
    for line in lines:
        if line.startswith(TOLD + "{"):
            news.update(json.loads(line.removeprefix(TOLD)) | news)
        elif line.strip():
            ending.append(line)


def _failure_on_a_node(folder: Path, since: float) -> str:
    logs = (path for path in folder.glob(LOG.format(job="*")) if path.stat().st_mtime >= since)
    texts = (path.read_text(encoding="utf-8") for path in logs)
    return next((text.removeprefix(FAILED).strip() for text in texts if text.startswith(FAILED)), "")
