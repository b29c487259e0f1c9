"""CK+ as its licensees receive it: images, landmarks and FACS codes, paired by their names."""

import os
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from afa.corpora.corpus import Corpus, Faults, Sequence
from afa.corpora.manifest import with_row
from afa.errors import InputError
from afa.facs.notation import MAX_UNIT, Action, format_code, parse_code
from afa.formats.marks import read_marks
from afa.formats.tables import read_table
from afa.formats.text import read_text
from afa.media.frames import is_hidden
from afa.media.pictures import is_picture

_NAME = re.compile(r"(S\d{3}_\d{3})_(\d{8})(?:_(landmarks|facs))?", re.IGNORECASE)
_Files = dict[str, dict[int, Path]]  # by kind, then by frame


def read_ckplus(root: Path, side_table: Path | None = None) -> Corpus:
    """The sequences anywhere under `root`, with what a side table adds to them."""
    faults = Faults()
    found = _find(root, faults)
    if not any(files["image"] for files in found.values()):
        raise InputError(
            f"{root}: no CK+ images, such as S005_001_00000001.png; for another corpus, name its manifest"
        )
    sequences = {}
    for name, files in found.items():
        images = tuple(path for _, path in sorted(files["image"].items()))
        sequences[name] = Sequence(name, name[:4], images)
        if files["facs"]:
            with faults.at(name):
                sequences[name] = replace(sequences[name], facs=_read_facs(files["facs"][max(files["facs"])]))
    marked = _add_side_table(sequences, side_table, faults) if side_table else set()
    for name in sorted(sequences.keys() - marked):
        frames = sorted(found[name]["image"])[sequences[name].first_frame - 1 :]
        if frames and (landmarks := found[name]["landmarks"].get(frames[0])):
            with faults.at(name):
                read_marks(landmarks)
            sequences[name] = replace(sequences[name], marks=landmarks)
    faults.raise_any(root)
    return Corpus("CK+", "recorded", list(sequences.values()))


def _find(root: Path, faults: Faults) -> dict[str, _Files]:
    found: dict[str, _Files] = defaultdict(lambda: defaultdict(dict))
    for folder, subfolders, names in os.walk(root.resolve(), followlinks=True):
        subfolders[:] = sorted(name for name in subfolders if not is_hidden(Path(name)))
        for path in (Path(folder, name) for name in sorted(names)):
            match = _NAME.fullmatch(path.stem)
            if match and (path.suffix.lower() == ".txt" if match[3] else is_picture(path)):
                name, kind = match[1].upper(), (match[3] or "image").lower()
                other = found[name][kind].setdefault(int(match[2]), path)
                if other != path and other.read_bytes() != path.read_bytes():
                    faults.add(name, f"{other} and {path} have one name but differ")
    return found


def _read_facs(path: Path) -> str | None:
    """Each line is a unit and its intensity, as floats. Intensity 0 is present but ungraded."""
    actions = []
    for line in filter(str.strip, read_text(path).splitlines()):
        try:
            unit, intensity = map(float, line.split())
        except ValueError:
            unit = intensity = -1
        if unit not in range(MAX_UNIT + 1) or intensity not in range(6):
            raise InputError(
                f"{path}: {line.strip()!r} is not a whole action unit and an intensity from 0 to 5"
            )
        actions.append(Action(int(unit), "", int(intensity) or None))
    return format_code(parse_code(format_code(tuple(actions)))) if actions else None


def _add_side_table(sequences: dict[str, Sequence], path: Path, faults: Faults) -> set[str]:
    """Apply rows that name a sequence or a whole subject; return the sequences whose marks they state."""
    marked = set()
    for row in read_table(path, ["sequence"], ["subject"]):
        where = f"{path.name}, row {row.number}"
        name, subject = (row.cells.get(column, "").upper() for column in ("sequence", "subject"))
        meant = [s for s in sequences.values() if name in ("", s.name) and subject in ("", s.subject)]
        if not meant or not (name or subject):
            faults.add(where, f"CK+ has no {f'{subject} {name}'.strip() or 'sequence without a name'}")
            continue
        for at, sequence in enumerate(meant):
            sequences[sequence.name] = with_row(sequence, row, path.parent, Faults() if at else faults, where)
            if "marks" in row.cells:
                marked.add(sequence.name)
    return marked
