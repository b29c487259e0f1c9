"""The events of a face: each run of frames on which a unit is present."""

from typing import NamedTuple

import numpy as np

from afa.arrays import FloatArray
from afa.statistics.runs import runs
from afa.units.scale import TRACE


class Event(NamedTuple):
    """A run of frames on which a unit is present. Frames are rows of the curve, from 0."""

    onset: int
    apex: int
    offset: int  # the last frame with the unit
    peak: float
    speed: float  # grades per second from the frame before the onset to the apex; NaN if that was not seen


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
