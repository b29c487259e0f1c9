"""Agreement of two codings of one action unit over time, as counts that add up across recordings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from afa.arrays import BoolArray, FloatArray, IntArray
from afa.statistics.runs import runs

_SLACK_S = 0.001  # times are stored to the millisecond


class Tally(NamedTuple):
    table: IntArray  # frames, (2, 2): A absent or present, by B absent or present
    tolerant_table: IntArray  # the same with near misses forgiven, from both sides, so twice the count
    moments: FloatArray  # of intensity
    events: IntArray  # A's, B's, and the pairs
    onset_lags_s: FloatArray  # B's onset less A's, for each pair


def tally(times_s: FloatArray, a: FloatArray, b: FloatArray, tolerance_s: float = 0) -> Tally:
    """`a` and `b` are (frames, 2): presence and intensity. A frame counts if both give presence."""
    coded = ~np.isnan(a[:, 0] + b[:, 0])
    times_s, in_a, in_b = times_s[coded], a[:, 0][coded] > 0, b[:, 0][coded] > 0
    ratings = np.column_stack([a[:, 1][coded], b[:, 1][coded]])
    graded = ~np.isnan(ratings[:, 0] + ratings[:, 1])
    # Without grades, only the frames where the unit is absent would remain.
    if any(present.any() and not graded[present].any() for present in (in_a, in_b)):
        graded[:] = False
    table = _table(in_a, in_b)
    tolerant = 2 * table
    if tolerance_s:
        tolerant = _table(in_a, _forgiven(times_s, in_a, in_b, tolerance_s))
        tolerant += _table(_forgiven(times_s, in_b, in_a, tolerance_s), in_b)
    events_a, events_b = (times_s[runs(present) - (0, 1)] for present in (in_a, in_b))
    pairs = match_events(events_a, events_b, tolerance_s + _SLACK_S if tolerance_s else 0)
    counts = np.array([len(events_a), len(events_b), len(pairs)])
    lags = events_b[pairs[:, 1], 0] - events_a[pairs[:, 0], 0]
    return Tally(table, tolerant, moments(ratings[graded]), counts, lags)


def pooled(tallies: Sequence[Tally]) -> Tally:
    *counts, lags = zip(*tallies, strict=True)
    return Tally._make([*(np.sum(each, axis=0) for each in counts), np.concatenate(lags)])


def _table(in_a: BoolArray, in_b: BoolArray) -> IntArray:
    return np.bincount(2 * in_a + in_b, minlength=4).reshape(2, 2)


def _forgiven(times_s: FloatArray, own: BoolArray, other: BoolArray, tolerance_s: float) -> BoolArray:
    """`other`, made equal to `own` on each frame where it has that value within the tolerance."""
    first = np.searchsorted(times_s, times_s - tolerance_s - _SLACK_S)
    after = np.searchsorted(times_s, times_s + tolerance_s + _SLACK_S, "right")
    so_far = np.concatenate([[0], np.cumsum(other)])
    present = so_far[after] - so_far[first]
    return np.where(own, present > 0, present == after - first)


def match_events(a: FloatArray, b: FloatArray, tolerance_s: float) -> IntArray:
    """Indices (pairs, 2) of events (first, last) that overlap or lie within the tolerance, one to one.

    Each side's events are disjoint and in order, so pairing the earliest first finds the most pairs.
    """
    pairs, at_a, at_b, spans_a, spans_b = [], 0, 0, a.tolist(), b.tolist()
    while at_a < len(a) and at_b < len(b):
        if spans_a[at_a][1] + tolerance_s < spans_b[at_b][0]:
            at_a += 1
        elif spans_b[at_b][1] + tolerance_s < spans_a[at_a][0]:
            at_b += 1
        else:
            pairs.append((at_a, at_b))
            at_a, at_b = at_a + 1, at_b + 1
    return np.array(pairs, int).reshape(-1, 2)


def f1(tables: IntArray) -> FloatArray:
    """Of presence, for tables (..., 2, 2); NaN where neither side has any."""
    both = 2 * tables[..., 1, 1]
    with np.errstate(invalid="ignore"):
        return both / (both + tables[..., 0, 1] + tables[..., 1, 0])


def moments(ratings: FloatArray) -> FloatArray:
    """The count, sums and cross products of ratings (targets, judges), shape (1 + judges, 1 + judges)."""
    with_ones = np.column_stack([np.ones(len(ratings)), ratings])
    return with_ones.T @ with_ones


def icc_3_1(moments: FloatArray) -> FloatArray:
    """Shrout and Fleiss's ICC(3,1) from `moments` (..., n, n); NaN where no judge's ratings vary.

    (BMS - EMS) / (BMS + (k - 1) EMS) is the judges' mean covariance over their mean variance.
    """
    sums, products = moments[..., :1, 1:], moments[..., 1:, 1:]
    with np.errstate(invalid="ignore", divide="ignore"):
        scatter = products - sums * sums.swapaxes(-1, -2) / moments[..., :1, :1]
        variance = np.trace(scatter, axis1=-2, axis2=-1)
        icc = (scatter.sum(axis=(-2, -1)) - variance) / ((sums.shape[-1] - 1) * variance)
    varies = variance > 1e-10 * np.trace(products, axis1=-2, axis2=-1)  # by more than rounding
    return np.where(varies, icc, np.nan)
