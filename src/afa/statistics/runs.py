"""Unbroken stretches of frames, of which events are made."""

import numpy as np

from afa.arrays import BoolArray, IntArray


def runs(present: BoolArray, after_gap: BoolArray | None = None) -> IntArray:
    """The start of each run of True and the place after its end, shape (runs, 2). A gap ends a run."""
    limits = np.flatnonzero(np.diff(present, prepend=False, append=False))
    if after_gap is not None:
        cuts = 1 + np.flatnonzero(present[:-1] & present[1:] & after_gap[1 : len(present)])
        limits = np.sort(np.concatenate([limits, cuts, cuts]))
    return limits.reshape(-1, 2)
