"""The manifest: a table with one row for each sequence. A side table of CK+ has the same columns."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from afa.corpora.corpus import Corpus, Faults, Sequence
from afa.errors import InputError
from afa.facs.notation import format_code, parse_code, units_of
from afa.formats.marks import read_marks
from afa.formats.tables import Row, read_table
from afa.media.frames import pictures_in
from afa.media.pictures import is_picture
from afa.typed import narrowed

REQUIRED = ("sequence", "subject", "source", "facs")
MAX_SEQUENCES = 50_000
_BLANK = {"na", "n/a", "#n/a", "nan", "null", "-"}  # how statistics programs and people write "no value"


def read_manifest(path: Path) -> Corpus:
    """The corpus, or an InputError that lists every fault by row."""
    rows = read_table(path, REQUIRED)
    if not 0 < len(rows) <= MAX_SEQUENCES:
        raise InputError(f"{path}: {len(rows)} sequences; a manifest has from 1 to {MAX_SEQUENCES}")
    faults, sequences = Faults(), []
    first_row: dict[str, int] = {}
    spelling: dict[str, str] = {}
    for row in rows:
        where = f"row {row.number}"
        for column in ("sequence", "subject", "source"):
            if column not in row.cells:
                faults.add(where, f"{column} is empty")
        name, subject = row.cells.get("sequence", ""), row.cells.get("subject", "")
        if name and first_row.setdefault(name.casefold(), row.number) != row.number:
            faults.add(where, f"sequence {name} is also on row {first_row[name.casefold()]}")
        # Taken for two people, one person would be on both sides of a split.
        if (earlier := spelling.setdefault(subject.casefold(), subject)) != subject:
            faults.add(where, f"subject {subject} is written {earlier} on an earlier row")
        sequences.append(with_row(Sequence(name, subject), row, path.parent, faults, where))
    faults.raise_any(path)
    # Only a renderer knows the true points, and rendered corpora keep them in truth/.
    truths = [path.absolute().parent / "truth" / f"{sequence.files[0].stem}.npz" for sequence in sequences]
    if rendered := all(truth.exists() for truth in truths):
        sequences = [
            replace(sequence, truth=truth) for sequence, truth in zip(sequences, truths, strict=True)
        ]
    return Corpus(
        f"{path.absolute().parent.name}/{path.name}", "rendered" if rendered else "recorded", sequences
    )


def with_row(sequence: Sequence, row: Row, folder: Path, faults: Faults, where: str) -> Sequence:
    """The sequence with what a row says of it. Relative paths start at `folder`."""
    parsers: dict[str, Callable[[str], Any]] = {
        "source": lambda cell: _files(cell, folder),
        "facs": _code,
        "facs_2": _code,
        "first_frame": _frame,
        "last_frame": _frame,
        "coded_units": lambda cell: tuple(sorted(units_of(cell))),
        "marks": lambda cell: None if cell.lower() == "automatic" else _path(cell, folder),
        "marks_2": lambda cell: "automatic" if cell.lower() == "automatic" else _path(cell, folder),
    }
    if row.unnamed:
        faults.add(where, f"{row.unnamed[0]!r} is under no column; quote a cell that holds the separator")
    stated, traits = {}, dict(sequence.traits)
    for column, cell in row.cells.items():
        if column in ("sequence", "subject") or (cell.lower() in _BLANK and column != "source"):
            continue
        if column in parsers:
            typed = row.verbatim[column] if column in ("source", "marks", "marks_2") else cell
            with faults.at(f"{where}, {column}"):
                stated["files" if column == "source" else column] = parsers[column](typed)
        else:
            traits[column] = " ".join(narrowed(cell).casefold().split())
    sequence = replace(sequence, traits=traits, **stated)

    if sequence.last_frame and sequence.last_frame <= sequence.first_frame:
        faults.add(where, f"last_frame {sequence.last_frame} is not after frame {sequence.first_frame}")
    for column in stated.keys() & {"marks", "marks_2"}:
        if isinstance(stated[column], Path):
            with faults.at(f"{where}, {column}"):
                _check_marks(stated[column], sequence.first_frame)
    return sequence


def _code(cell: str) -> str:
    return format_code(parse_code(cell))


def _frame(cell: str) -> int:
    # 1.000 is refused, since it may be a thousand.
    number = narrowed(cell).replace(",", ".")
    is_number = re.fullmatch(r"[0-9]{1,12}(\.0{1,2}|(\.[0-9]+)?[eE]\+?0?[0-8])?", number)
    if not (is_number and 1 <= float(number) < 1e9 and float(number).is_integer()):
        raise InputError(f"{cell!r} is not a frame number; frames are whole numbers from 1")
    return int(float(number))


def _path(cell: str, folder: Path) -> Path:
    path = folder / cell.strip().replace("\\", "/")
    if not os.path.exists(path):  # noqa: PTH110 - unlike Path's, it answers for a name too long to exist
        raise InputError(f"{path} does not exist")
    return path.parent.resolve() / path.name  # a file that DVC links to its cache keeps its own name


def _files(cell: str, folder: Path) -> tuple[Path, ...]:
    paths = [_path(part, folder) for part in cell.split("|")]
    if len(paths) > 1 and not all(map(is_picture, paths)):
        raise InputError("only pictures can be joined by |")
    if paths[0].is_dir() and not (paths := pictures_in(paths[0])):
        raise InputError(f"the folder {cell} has no pictures")
    return tuple(paths)


def _check_marks(path: Path, first_frame: int) -> None:
    marks = read_marks(path)
    if marks.names_frame and marks.frame != first_frame:
        raise InputError(f"{path} marks frame {marks.frame}, but the sequence starts at frame {first_frame}")
