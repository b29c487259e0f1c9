"""What only time can tell: a blink from a closure, a jaw drop from a stretch, an action from flicker."""

import numpy as np

from afa.arrays import BoolArray, FloatArray
from afa.statistics.runs import runs
from afa.units.scale import DECIMALS, PLAIN_STRETCH, TRACE, UNITS, column

LONGEST_BLINK_S = 0.5  # FACS scores a longer closure as 43
BLINK_MARGIN_S = 0.07  # the lids move for so long before and after they count as closed
STRETCHING_S = 0.51  # a jaw that is this near to a plain stretch is on its way there or back
DROPS_PER_STRETCH = 3  # how much further the jaw travels at the same grade
LONGEST_BRIDGE_S = 0.75  # over blinks in quick succession
STEADY_S = 0.14  # the median is taken this far each way, so a briefer action is lost
MOST_STEADYING = 12  # frames each way, at a high rate
REACH_S = 1.5  # no frame is postprocessed by one that is further away
USUAL_RATE = 30  # frames/s, for pictures without times

_STEADIED = ~np.isin(UNITS, (25, 26, 27, 43, 45))  # speech and blinks are quicker
_AROUND_THE_EYE = np.isin(UNITS, (1, 2, 4, 5, 6, 7))


def postprocess(grades: FloatArray, times_s: FloatArray) -> FloatArray:
    """The grades of consecutive frames, rounded, with each closure 43 or 45 and each lowered jaw 26 or 27.

    Without times, frames may be separate photographs: none is smoothed, and every closure is 43.
    """
    grades = grades.astype(float).round(DECIMALS)
    _tell_blinks(grades, times_s)
    _steady(grades, times_s)
    _tell_stretches(grades, np.arange(len(grades)) / USUAL_RATE if np.isnan(times_s).any() else times_s)
    return grades.round(DECIMALS)


def _tell_blinks(grades: FloatArray, times_s: FloatArray) -> None:
    closed, blink = grades[..., column(43)], grades[..., column(45)]
    brief = np.zeros(len(grades), bool)
    for start, stop in runs(closed[:, 0] >= TRACE).tolist():
        brief[start:stop] = times_s[stop - 1] - times_s[start] < LONGEST_BLINK_S
    closed[brief] *= 0
    blink[~brief] *= 0
    # A blink tugs at the skin around the eye and hides what the lids were doing. It neither starts nor ends
    # another action, so those go on as they were just before and after it.
    for start, stop in runs(_near(brief, times_s, BLINK_MARGIN_S)).tolist():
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


def _tell_stretches(grades: FloatArray, times_s: FloatArray) -> None:
    drop, stretch = grades[..., column(26)], grades[..., column(27)]
    wide = stretch[:, 0] >= np.where(drop[:, 0] >= TRACE, PLAIN_STRETCH, TRACE)
    stretched = np.zeros(len(grades), bool)
    for start, stop in runs(np.fmax(drop, stretch)[:, 0] >= TRACE).tolist():
        stretched[start:stop] = _near(wide[start:stop], times_s[start:stop], STRETCHING_S)
    stretch[stretched] = np.fmax(stretch, drop / DROPS_PER_STRETCH)[stretched]
    drop[stretched] *= 0
    stretch[~stretched & (stretch[:, 0] >= TRACE)] = 0


def _near(marked: BoolArray, times_s: FloatArray, within_s: float) -> BoolArray:
    """The frames that lie so near to a marked one."""
    marks = times_s[marked]
    return np.searchsorted(marks, times_s + within_s, "right") > np.searchsorted(marks, times_s - within_s)
