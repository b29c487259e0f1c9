"""Unbroken stretches of frames, of which events are made."""

import numpy as np

from afa.arrays import BoolArray, IntArray


def runs(present: BoolArray) -> IntArray:
    """The start of each run of True and the place after its end, shape (runs, 2)."""
    return np.flatnonzero(np.diff(present, prepend=False, append=False)).reshape(-1, 2)
