"""The true levels that a rendered corpus keeps in truth/. They train and score, and never measure."""

import zipfile
from pathlib import Path

import numpy as np

from afa.arrays import FloatArray
from afa.errors import InputError
from afa.units.scale import LIDS, SIDED, column, grades_of_levels


def read_true_grades(path: Path) -> FloatArray:
    """Shape (frames, right and left, units), on the unit model's scale."""
    try:
        with np.load(path, allow_pickle=False) as truth:
            sides = [truth.get(f"{side}_levels", truth["levels"]) for side in ("right", "left")]
            grades = grades_of_levels(truth["units"], *sides)
            if truth.get("side", 0):  # the file does not say which of its units are the one-sided ones
                sided = [column(unit) for unit in SIDED if unit not in LIDS]
                grades[..., sided] = np.where(grades[..., sided] > 0, np.nan, 0)
    except OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile:
        raise InputError(f"{path}: not a truth file with `units` and `levels`") from None
    return grades
