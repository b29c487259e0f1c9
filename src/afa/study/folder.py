"""A study's folder: making sure that it is ours to write in, and clearing what is out of date."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from afa.atomic import write_text
from afa.errors import InputError
from afa.fingerprint import sha256_of
from afa.study.jobs import OUTPUTS, PUBLISHED

FAILED = "Failed: "  # starts the log of a job whose failure the user can mend
TOLD = "afa: "  # starts a line of JSON from the workflow to `afa study`
LOCK = ".snakemake/afa.lock"
TETHERED = "AFA_ENDS_WITH_STDIN"  # set for a Snakemake that must not keep the lock if `afa study` is killed
_RECORD = "work/published.json"  # the files that the study wrote outside work/; also marks the folder as one


def check_folder(folder: Path) -> None:
    """Refuse a folder in which a study would replace files that no study made."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder")
    ours = [
        name for name in (*PUBLISHED, "work", "tables", "figures", "model") if not _is_summary(folder / name)
    ]
    if not (folder / _RECORD).exists() and (taken := [name for name in ours if _holds_files(folder / name)]):
        raise InputError(
            f"{folder} is not a study's folder, and already has {', '.join(taken)}; name another"
        )


def _is_summary(path: Path) -> bool:
    """Git keeps that one file of a study."""
    return path.name == "summary.json" and path.is_file() and b'"sequences_kept"' in path.read_bytes()


def _holds_files(path: Path) -> bool:
    return path.is_file() or any(found.is_file() for found in path.rglob("[!.]*"))


def claim(folder: Path) -> None:
    if not (folder / _RECORD).exists():
        write_text(folder / _RECORD, "[]")


def withdraw(folder: Path) -> None:
    """Remove the published results, so that none of them outlives the settings that it came from."""
    shutil.rmtree(folder / PurePosixPath(OUTPUTS["report"]).parent, ignore_errors=True)
    for name in published(folder):
        (folder / name).unlink(missing_ok=True)


def is_intact(folder: Path, report: str) -> bool:
    """Whether each file is as the job with this output published it."""
    try:
        digests = json.loads((folder / report).read_bytes())
        return all(sha256_of(folder / name) == own for name, own in digests.items())
    except OSError, ValueError, AttributeError:
        return False


def published(folder: Path) -> list[str]:
    try:
        names = json.loads((folder / _RECORD).read_bytes())
    except ValueError:  # it is written anew, with the files
        return []
    return [name for name in names if (folder / name).resolve().is_relative_to(folder.resolve())]


def announce(folder: Path, names: Iterable[str]) -> None:
    """Record files before they are written."""
    write_text(folder / _RECORD, json.dumps(sorted(names), indent=1))


def prune(folder: Path, keep: Iterable[str]) -> None:
    """Remove the outputs of jobs that are no longer part of the study."""
    kept = {folder / name for name in keep}
    for path in folder.glob("work/*/*"):
        if path not in kept and path.is_file():
            path.unlink()
    for person in folder.glob(f"corpus/P[0-9]*-{'[0-9a-f]' * 16}"):
        if person / "sequences.csv" not in kept:
            shutil.rmtree(person)
