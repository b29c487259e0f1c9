"""Nods and shakes of the head, as runs of quick strokes about one axis."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from afa.arrays import FloatArray

LEAST_DEGREES = 2.5  # of a stroke; the pose of a still head wavers by under 1
LONGEST_STROKE_S = 0.6
LONGEST_PAUSE_S = 0.4  # between two strokes of one gesture
_MARGIN = 0.1  # of a stroke's way at each end, which does not count for its time


class _Stroke(NamedTuple):
    start: int
    end: int


def swings(times_s: FloatArray, degrees: FloatArray, across: FloatArray, fewest: int) -> Iterator[int]:
    """The frame on which each swing there and back begins, in a stretch of frames without gaps.

    A gesture has the `fewest` strokes in a row, or more. The head turns less `across` them than along.
    """
    runs: list[list[_Stroke]] = [[]]
    for stroke in _strokes(degrees):
        span = slice(stroke.start, stroke.end + 1)
        # A slow camera's frames are far apart, so only the time between those that are under way is sure.
        is_quick = times_s[stroke.end - 1] - times_s[stroke.start + 1] <= LONGEST_STROKE_S
        if not is_quick or np.ptp(across[span]) > np.ptp(degrees[span]):
            runs.append([])
        elif runs[-1] and times_s[stroke.start] - times_s[runs[-1][-1].end] > LONGEST_PAUSE_S:
            runs.append([stroke])
        else:
            runs[-1].append(stroke)
    return (stroke.start for run in runs if len(run) >= fewest for stroke in run[:-1:2])


def _strokes(degrees: FloatArray) -> Iterator[_Stroke]:
    for first, last in pairwise(_turning_points(degrees.tolist())):
        way = (degrees[first : last + 1] - degrees[first]) / (degrees[last] - degrees[first])
        # A head may drift for long before or after a stroke, by less than makes a stroke of its own.
        margin = max(_MARGIN, min(LEAST_DEGREES / 2 / abs(degrees[last] - degrees[first]), 0.25))
        end = int(np.argmax(way >= 1 - margin))
        yield _Stroke(first + int(np.flatnonzero(way[:end] <= margin)[-1]), first + end)


def _turning_points(degrees: list[float]) -> Iterator[int]:
    """The highs and lows in turn that lie at least LEAST_DEGREES apart."""
    low = high = way = 0
    for at, angle in enumerate(degrees):
        low, high = at if angle < degrees[low] else low, at if angle > degrees[high] else high
        if way <= 0 and angle - degrees[low] >= LEAST_DEGREES:
            yield low
            way, high = 1, at
        elif way >= 0 and degrees[high] - angle >= LEAST_DEGREES:
            yield high
            way, low = -1, at
    if way:
        yield high if way > 0 else low
