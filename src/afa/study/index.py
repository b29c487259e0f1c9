"""A study's sequences with the places of their files, so that `afa review` can list them at once."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from afa.atomic import write_text
from afa.errors import InputError
from afa.fingerprint import sha256_of
from afa.formats.stored import check_header, header
from afa.study.jobs import Study
from afa.study.loading import load_tracks
from afa.study.measured import load_measured

VERSION = 2
INDEX = "work/index.json"


class Entry(NamedTuple):
    """A sequence as the last run measured it. Relative paths start at the study's folder."""

    name: str
    subject: str
    facs: str | None
    files: list[str]
    first_frame: int
    last_frame: int | None
    marks: str | None  # None for automatic ones
    marks_2: str | None
    track_points: str  # the papers' measurement, for `load_measured`
    track_face: str | None  # our tracker's
    cause: str  # for which a tracker left it out
    doubt: float  # from 0 to 1
    unreviewed_frame: int = 0  # the first frame and the marks that hold if none are saved; 0 in version 1
    unreviewed_marks: str | None = None
    marks_sha256: str = ""


class Index(NamedTuple):
    entries: list[Entry]
    manifest_folder: str | None  # which has saved marks too
    folder: str  # where the study lay

    def located(self, folder: Path, name: str) -> Path:
        """The study may have been moved with its corpus, or without."""
        places = [Path(os.path.normpath(Path(start, name))) for start in (folder, self.folder)]
        return next(filter(Path.exists, places), places[0])


def read_index(folder: Path) -> Index:
    path = folder / INDEX
    try:
        document = json.loads(path.read_text(encoding="utf-8"))
    except FileNotFoundError, ValueError:
        raise InputError(f"{folder}: no study has measured its sequences there; run it first") from None
    check_header(path, document, "study-index", VERSION)
    entries = [Entry(*entry.values()) for entry in document["sequences"]]  # version 1 named two otherwise
    return Index(entries, document.get("manifest_folder"), document.get("folder", str(folder)))


def write_index(study: Study) -> None:
    def place(name: str | None) -> str | None:
        return name and _from(study.folder, name)

    entries = []
    for row in study.last.places["sequences"]:
        cause, doubt = _doubt(study.folder, row["track_points"], row["track_face"])
        places: dict[str, Any] = {key: place(row[key]) for key in ("marks", "marks_2", "unreviewed_marks")}
        places["files"] = list(map(place, row["files"]))
        sha256 = sha256_of(study.folder / row["marks"]) if row["marks"] else ""
        entries.append(Entry(**row | places, cause=cause, doubt=doubt, marks_sha256=sha256))
    document = header("study-index", VERSION) | {"sequences": [entry._asdict() for entry in entries]}
    document |= {
        "manifest_folder": place(study.last.places["manifest_folder"]),
        "folder": str(study.folder.resolve()),
    }
    write_text(study.folder / INDEX, json.dumps(document))


def _from(folder: Path, name: str) -> str:
    """Relative, so that a colleague's copy of both finds the same files."""
    with suppress(ValueError):  # on another drive
        name = os.path.relpath(folder.resolve() / name, folder.resolve())
    return Path(name).as_posix()


def _doubt(folder: Path, track_points: str, track_face: str | None) -> tuple[str, float]:
    """From the tracks alone: mending only what was misclassified would flatter the results."""
    papers, ours = load_measured(folder / track_points), track_face and load_tracks(folder / track_face)
    if isinstance(papers, str):
        return papers, 1.0
    if isinstance(ours, str):
        return ours, 1.0
    lost = np.isnan(papers["image_points"][-1, :, 0]).mean()
    return "", round(float(max(lost, 1 - ours.whole.track.confidence.min() if ours else 0)), 3)
