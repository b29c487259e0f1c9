"""The units, and the scale on which they are graded."""

from collections.abc import Collection, Sequence

import numpy as np

from afa.arrays import FloatArray
from afa.facs.notation import Code, unseen_in

NAMES = {
    1: "inner brow raiser", 2: "outer brow raiser", 4: "brow lowerer", 5: "upper lid raiser",
    6: "cheek raiser", 7: "lid tightener", 9: "nose wrinkler", 10: "upper lip raiser",
    12: "lip corner puller", 14: "dimpler", 15: "lip corner depressor", 17: "chin raiser",
    18: "lip pucker", 20: "lip stretcher", 23: "lip tightener", 24: "lip presser", 25: "lips part",
    26: "jaw drop", 27: "mouth stretch", 28: "lip suck", 43: "eyes closed", 45: "blink",
}  # fmt: skip
UNITS = tuple(NAMES)
SIDED = (1, 2, 6, 10, 12, 14, 15, 20, 43, 45)  # the units that are also reported for each side
LIDS = (43, 45)
# The parts of a face that FACS's visibility codes name, and the units that each hides.
COVERABLE = {"brow": UNITS[:3], "eye": (5, 6, 7, 43, 45), "mouth": UNITS[6:-2]}
SIDES = ("right", "left")
TRACE, MAXIMUM = 1.0, 5.0  # A and E
PLAIN_STRETCH = 1.8  # a grade of 27 that the widest jaw drop does not earn
DECIMALS = 2  # a grade is rounded first, so that its presence agrees with what is written
UNGRADED = 3.0  # a posed apex without a letter is taken for C


def column(unit: int) -> int:
    return UNITS.index(unit)


def stronger_side(grades: FloatArray) -> FloatArray:
    """Shape (frames, units). Where only one side was measured, that one."""
    return np.fmax(grades[..., 0, :], grades[..., 1, :])


def mean_of_sides(values: FloatArray) -> FloatArray:
    """For both sides of (..., 2, units). Where only one side was measured, that one."""
    other = values[..., ::-1, :]
    return (np.fmax(values, other) + np.fmin(values, other)) / 2


def grades_of_code(code: Code, coded_units: Collection[int] | None = None) -> FloatArray:
    """A coder's grades (2, units) of one frame. Units that are unseen or not in `coded_units` are NaN."""
    grades = np.zeros((2, len(UNITS)), np.float32)
    if coded_units is not None:
        grades[:, [unit not in coded_units for unit in UNITS]] = np.nan
    grades[:, np.isin(UNITS, list(unseen_in(action.unit for action in code)))] = np.nan
    for unit, side, intensity in code:
        if unit in UNITS:
            sides = {"R": [0], "L": [1]}.get(side, [0, 1])
            # Of a one-sided action that names no side, neither side is known.
            grades[sides, column(unit)] = np.nan if side == "U" else intensity or UNGRADED
    return grades


def grades_of_levels(units: Sequence[int], right: FloatArray, left: FloatArray) -> FloatArray:
    """The grades of a rendered face's true levels (frames, `units`). A unit that it lacks never acts."""
    chosen = np.equal.outer(units, UNITS)
    return np.minimum(MAXIMUM * np.stack([right, left], axis=1) @ chosen, MAXIMUM).astype(np.float32)
