"""What only time can tell: a blink from a closure, and an action from flicker."""

import numpy as np

from afa.arrays import BoolArray, FloatArray, IntArray
from afa.media.clock import Clock
from afa.statistics.runs import runs
from afa.units.scale import DECIMALS, PLAIN_STRETCH, TRACE, UNITS, column

LONGEST_BLINK_S = 0.5  # FACS scores a longer closure as 43
BLINK_MARGIN_S = 0.07  # the lids move for so long before and after they count as closed
LONGEST_BRIDGE_S = 0.75  # over blinks in quick succession
STEADY_S = 0.07  # the median is taken this far each way, so a briefer action is lost
MOST_STEADYING = 12  # frames each way, at a high rate
LONGEST_DIP_S = 1.0  # of a unit that stays above `_RELEASE`
LONGEST_LAPSE_S = 0.34  # to any depth
REACH_S = 2.0  # no frame is postprocessed by one that is further away

_STEADIED = ~np.isin(UNITS, (25, 26, 27, 43, 45))  # syllables and blinks are quicker, and two of them are two
_RELEASE = 0.85 * TRACE
_AROUND_THE_EYE = np.isin(UNITS, (1, 2, 4, 5, 6, 7))


def postprocess(grades: FloatArray, times_s: FloatArray) -> FloatArray:
    """The grades of consecutive frames, rounded, with each closure 43 or 45 and each lowered jaw 26 or 27.

    Without times, frames may be separate photographs: none is smoothed, and every closure is 43.
    """
    grades = grades.astype(float).round(DECIMALS)
    cuts = np.flatnonzero(Clock(times_s).after_gap)
    for stretch in zip(np.split(grades, cuts), np.split(times_s, cuts), strict=True):
        _tell_blinks(*stretch)
        _steady(*stretch)
        _hold(*stretch)
    _tell_stretches(grades)
    return grades.round(DECIMALS)


def _tell_blinks(grades: FloatArray, times_s: FloatArray) -> None:
    brief = np.zeros(grades.shape[:2], bool)
    for eye, closed in enumerate(grades[..., column(43)].T):
        for start, stop in runs(closed >= TRACE).tolist():
            brief[start:stop, eye] = times_s[stop - 1] - times_s[start] < LONGEST_BLINK_S
    grades[brief, column(43)] *= 0
    grades[~brief, column(45)] *= 0
    # A blink tugs at the skin around the eye and hides what the lids were doing. It neither starts nor ends
    # another action, so those go on as they were just before and after it.
    for start, stop in runs(_near(brief.any(axis=1), times_s, BLINK_MARGIN_S)).tolist():
        if start and stop < len(grades) and times_s[stop] - times_s[start - 1] < LONGEST_BRIDGE_S:
            line = np.linspace(grades[start - 1], grades[stop], stop - start + 2)[1:-1]
            during = grades[start:stop]
            np.copyto(during, line, where=_AROUND_THE_EYE & np.isfinite(line + during))


def _steady(grades: FloatArray, times_s: FloatArray) -> None:
    """A running median, which takes out flicker and leaves a rise or a fall as it was."""
    own, frames = grades[..., _STEADIED].astype(np.float32), np.arange(len(grades))
    window = [own]
    for step in range(1, min(MOST_STEADYING, (len(grades) - 1) // 2) + 1):
        before, after = (frames - step).clip(0), (frames + step).clip(max=frames[-1])
        paired = (after - before == 2 * step) & (times_s[after] - times_s[before] <= 2 * STEADY_S)
        if not paired.any():
            break
        # Neighbours count in pairs, so the window stays centred at the ends and beside a gap.
        counted = paired[:, None, None] & ~np.isnan(own[before] + own[after])
        window += [np.where(counted, own[before], -np.inf), np.where(counted, own[after], np.inf)]
    median = np.sort(np.stack(window, axis=-1))[..., len(window) // 2]
    grades[..., _STEADIED] = np.where(np.isnan(own), np.nan, median)


def _hold(grades: FloatArray, times_s: FloatArray) -> None:
    """Hysteresis: a unit that dips below a trace and soon returns has not ended, and stays at a trace."""
    frames = np.arange(len(grades))[:, None, None]
    present, gone = grades >= TRACE, ~(grades >= _RELEASE)

    def nearest(marked: BoolArray) -> tuple[IntArray, IntArray]:
        """The marked frames before and after each; -1 and the length where there is none."""
        after = np.minimum.accumulate(np.where(marked, frames, len(grades))[::-1])[::-1]
        return np.maximum.accumulate(np.where(marked, frames, -1)), after

    before, after = nearest(present)
    clock = np.append(times_s, np.nan)
    dip_s = clock[after] - clock[before]

    def avoids(marked: BoolArray) -> BoolArray:
        earlier, later = nearest(marked)
        return (earlier < before) & (later > after)

    held = (dip_s <= LONGEST_DIP_S) & avoids(gone) | (dip_s <= LONGEST_LAPSE_S) & avoids(np.isnan(grades))
    grades[held & ~present & _STEADIED] = TRACE


def _tell_stretches(grades: FloatArray) -> None:
    parted, drop, stretch = (grades[..., column(unit)] for unit in (25, 26, 27))
    is_wide = stretch >= np.where(drop >= TRACE, PLAIN_STRETCH, TRACE)
    drop[is_wide] *= 0
    stretch[~is_wide & (stretch >= TRACE)] = 0
    np.maximum(parted, stretch, out=parted, where=is_wide)  # no build keeps the lips so far apart


def _near(marked: BoolArray, times_s: FloatArray, within_s: float) -> BoolArray:
    """The frames that lie so near to a marked one."""
    marks = times_s[marked]
    return np.searchsorted(marks, times_s + within_s, "right") > np.searchsorted(marks, times_s - within_s)
