"""DISFA's labels: for each subject and unit, a file SN001_au12.txt of `frame,intensity` rows."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from afa.arrays import IntArray
from afa.errors import InputError
from afa.facs.notation import Action
from afa.formats.frame_codes import MAX_FRAMES, FrameCodes, graded
from afa.formats.text import read_text

MAX_MEGABYTES = 20
LABEL_FILE = re.compile(r"(?P<subject>.+)_au(?P<unit>\d\d?)\.txt", re.IGNORECASE)
_NUMBER = r"(\d{1,7}(?:\.\d*)?(?:[eE]\+?0?\d)?)"  # MATLAB and NumPy save whole numbers as 1.0e+00
_ROW = re.compile(rf'[\s"]*{_NUMBER}[\s",;]+{_NUMBER}[\s",;]*', re.ASCII)


def read_disfa(files: Sequence[Path]) -> FrameCodes:
    """One subject's files. They have no times, and a frame that a file lacks is not coded for its unit."""
    rows = {int(name["unit"]): _rows(file) for file in files if (name := LABEL_FILE.fullmatch(file.name))}
    frames = np.arange(1, max(own[:, 0].max() for own in rows.values()) + 1)
    units = {}
    for unit, own in rows.items():
        intensity = np.full(len(frames), np.nan)
        intensity[own[:, 0] - 1] = own[:, 1]
        units[Action(unit)] = graded(intensity)
    return FrameCodes(files[0].parent if len(files) > 1 else files[0], frames, None, units)


def _rows(path: Path) -> IntArray:
    rows: dict[int, int] = {}
    for number, line in enumerate(read_text(path, max_megabytes=MAX_MEGABYTES).splitlines(), 1):
        match = _ROW.fullmatch(line)
        if match and float(match[1]).is_integer() and float(match[2]) in range(6):
            frame = int(float(match[1]))
            if frame in rows or not 1 <= frame <= MAX_FRAMES:
                fault = "comes twice" if frame in rows else f"is not from 1 to {MAX_FRAMES}"
                raise InputError(f"{path}: line {number}: frame {frame} {fault}")
            rows[frame] = int(float(match[2]))
        elif line.strip(' \t,;"\x1a'):
            raise InputError(
                f"{path}: line {number}: {line[:40]!r} is not a frame and an intensity of 0 to 5"
            )
    if not rows:
        raise InputError(f"{path}: it has no rows")
    return np.array(list(rows.items()))
