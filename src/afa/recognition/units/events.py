"""Units in time: their events, and what only an event as a whole can tell."""

from typing import NamedTuple

import numpy as np

from afa.arrays import BoolArray, FloatArray, IntArray
from afa.recognition.units.scale import DECIMALS, TRACE, column

LONGEST_BLINK_S = 0.5  # FACS scores a longer closure as 43
REACH_S = 1.0  # how far from a frame `settle` looks


class Event(NamedTuple):
    """A run of frames on which a unit is present. Frames are rows of the curve, from 0."""

    onset: int
    apex: int
    offset: int  # the last frame with the unit
    peak: float
    speed: float  # grades per second from the frame before the onset to the apex; NaN if that was not seen


def runs(present: BoolArray) -> IntArray:
    """The start of each run of True and the place after its end, shape (runs, 2)."""
    return np.flatnonzero(np.diff(present, prepend=False, append=False)).reshape(-1, 2)


def find_events(curve: FloatArray, times_s: FloatArray) -> list[Event]:
    """The events in one unit's grades, shape (frames,). A frame that was not measured ends an event.

    The apex is the first frame within a tenth of the peak, since the highest frame of a plateau is chance.
    """
    events = []
    for start, stop in runs(curve >= TRACE).tolist():
        peak = float(curve[start:stop].max())
        apex = start + int(np.argmax(curve[start:stop] >= 0.9 * peak))
        rise_s = times_s[apex] - times_s[start - 1] if start else np.nan
        speed = (curve[apex] - curve[start - 1]) / rise_s if rise_s > 0 else np.nan
        events.append(Event(start, apex, stop - 1, peak, float(speed)))
    return events


def settle(grades: FloatArray, times_s: FloatArray) -> FloatArray:
    """The grades of consecutive frames, with each closure 43 or 45, and each lowered jaw 26 or 27."""
    grades = grades.astype(float).round(DECIMALS)
    closed, blink, drop, stretch = (grades[..., column(unit)] for unit in (43, 45, 26, 27))
    brief = np.zeros(len(grades), bool)
    for start, stop in runs(closed[:, 0] >= TRACE):
        brief[start:stop] = times_s[stop - 1] - times_s[start] < LONGEST_BLINK_S
    closed[brief] *= 0
    blink[~brief] *= 0
    for start, stop in runs(np.fmax(drop, stretch)[:, 0] >= TRACE):
        stretched = np.nan_to_num(stretch[start:stop]).max() > np.nan_to_num(drop[start:stop]).max()
        (drop if stretched else stretch)[start:stop] *= 0
    return grades
