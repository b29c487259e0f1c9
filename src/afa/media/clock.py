"""The times of frames: from a file's time stamps, which may stall, jump or be missing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise

import numpy as np

from afa.arrays import BoolArray, FloatArray

GAP_S, GAP_STEPS = 0.5, 3  # a wait for the next frame that is longer than both is unmeasured time


def rising_times(stamps_s: Iterable[float | None], period_s: float) -> Iterator[float]:
    """Seconds from the first frame. Where stamps are missing or go back, frames follow at `period_s`."""
    time_s, origin_s = -period_s, None
    for stamp_s, next_s in pairwise(chain(stamps_s, [None])):
        if stamp_s is not None and origin_s is not None and next_s is not None:
            is_stray = abs(stamp_s - next_s) > GAP_S and 0 < next_s - origin_s - time_s <= GAP_S
            if is_stray and not origin_s + time_s < stamp_s < next_s:  # one damaged stamp between good ones
                stamp_s = (origin_s + time_s + next_s) / 2
        if stamp_s is not None and (origin_s is None or stamp_s - origin_s < time_s - GAP_S):
            origin_s = stamp_s - (time_s + period_s)  # the start, or that of a recording that was joined on
        is_later = stamp_s is not None and origin_s is not None and stamp_s - origin_s > time_s
        time_s = stamp_s - origin_s if is_later else time_s + period_s  # type: ignore[operator]
        yield time_s


@dataclass(frozen=True)
class Clock:
    """When each of some consecutive frames is shown. Pictures have NaN."""

    starts_s: FloatArray

    @cached_property
    def step_s(self) -> float:
        """The usual time from frame to frame."""
        return float(np.median(np.diff(self.starts_s))) if len(self.starts_s) > 1 else np.nan

    @cached_property
    def after_gap(self) -> BoolArray:
        """The frames before which there was none for long."""
        steps_s = np.diff(self.starts_s, prepend=self.starts_s[:1])
        long = steps_s > GAP_S
        return long & (steps_s > GAP_STEPS * self.step_s) if long.any() else long

    @cached_property
    def ends_s(self) -> FloatArray:
        """The last frame, and one before a gap, lasts the usual time."""
        is_last = np.append(self.after_gap[1:], True)
        return np.where(is_last, (self.starts_s + self.step_s).round(4), np.roll(self.starts_s, -1))

    @property
    def gaps_s(self) -> FloatArray:
        """The start and the end of each gap, shape (gaps, 2)."""
        after = np.flatnonzero(self.after_gap)
        return np.column_stack([self.ends_s[after - 1], self.starts_s[after]])
