"""Intervals and tests that resample people: one person's sequences are not independent of each other."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from afa.arrays import FloatArray, IntArray, Labels


def resampled_totals(by_person: NDArray[Any], *, resamples: int, seed: int) -> NDArray[Any]:
    """Sums over people drawn with replacement: (people, ...) becomes (resamples, ...).

    The same seed and number of people draw the same people, so differences between methods are paired.
    """
    people = len(by_person)
    times_drawn = np.random.default_rng(seed).multinomial(people, np.full(people, 1 / people), resamples)
    return np.tensordot(times_drawn.astype(float), by_person, axes=1)


def interval(resampled: FloatArray) -> list[float] | None:
    """The central 95%; None if over a tenth of the resamples gave no value."""
    defined = resampled[np.isfinite(resampled)]
    return np.percentile(defined, [2.5, 97.5]).tolist() if len(defined) >= 0.9 * len(resampled) else None


def group_difference_p(
    correct: IntArray, total: IntArray, groups: Labels, *, resamples: int, seed: int
) -> float:
    """Whether accuracy differs between groups, from each person's counts and group.

    The statistic is chi-square's, and its null distribution comes from dealing whole people out again.
    """
    names, group = np.unique(groups, return_inverse=True)
    dealt = np.vstack([group, np.random.default_rng(seed).permuted(np.tile(group, (resamples, 1)), axis=1)])
    excess = correct - total * correct.sum() / total.sum()
    statistic = np.sum(
        [((dealt == at) @ excess) ** 2 / ((dealt == at) @ total) for at in range(len(names))], axis=0
    )
    return float(np.mean(statistic >= statistic[0] - 1e-12))
