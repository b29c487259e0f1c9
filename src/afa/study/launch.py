"""Running the workflow from any folder, as `afa study` does."""

import os
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from afa.errors import AfaError
from afa.formats.documents import write_json
from afa.study.folder import FAILURE, TETHERED, claim
from afa.study.plan import plan_study
from afa.study.settings import HOME, anchored, load_settings, merged

LOG = ".snakemake/afa-study.log"


def run_study(
    changes: Mapping[str, Any],
    *,
    origin: object,
    cores: int,
    profile: str | None,
    progress: Callable[[int, int], None],
) -> bool:
    """Run what is not yet done, reporting jobs done and jobs in all; return whether anything ran.

    `changes` are the settings that differ from the defaults, and `origin` is where they came from.
    """
    settings = load_settings(changes, origin=origin)
    study = plan_study(settings)
    if all(Path(path).exists() for path in study.published()):
        return False
    claim(study.folder)
    (study.folder / FAILURE).unlink(missing_ok=True)
    # Snakemake runs inside the folder, so that no part of a user's path can be taken for a wildcard.
    paths = anchored(settings.model_dump(mode="json", include={"corpus", "test_on", "phantom"}), Path.cwd())
    write_json(study.folder / ".snakemake" / "afa-settings.json", merged(changes, paths, {"out": "."}))
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(HOME / "Snakefile")]
    command += ["--configfile", ".snakemake/afa-settings.json", "--cores", str(cores)]
    if profile:
        ours = HOME / "profiles" / profile
        command += [
            "--profile",
            str(ours if ours.is_dir() else Path(profile).resolve() if Path(profile).exists() else profile),
        ]

    waiting = [job for job in study.jobs.values() if not study.is_done(job)]
    total = len(waiting)
    with (
        (study.folder / LOG).open("w", encoding="utf-8") as log,
        subprocess.Popen(
            command,
            cwd=study.folder,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            env=os.environ | {TETHERED: "1"},
        ) as snakemake,
    ):
        while snakemake.returncode is None:
            try:
                snakemake.wait(0.25 + len(waiting) / 5000)
            except subprocess.TimeoutExpired:
                waiting = [job for job in waiting if not study.is_done(job)]
                progress(total - len(waiting), total)
            except KeyboardInterrupt:
                snakemake.wait()  # it has heard too, and cancels what it submitted
                raise
    if snakemake.returncode:
        raise AfaError(_failure(study.folder))
    progress(total, total)
    return True


def _failure(folder: Path) -> str:
    if (folder / FAILURE).exists():
        return (folder / FAILURE).read_text(encoding="utf-8")
    ending = (folder / LOG).read_text(encoding="utf-8", errors="replace").splitlines()[-30:]
    return "\n".join([f"The workflow stopped. The end of {folder / LOG}:", *ending])
