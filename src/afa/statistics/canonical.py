"""Canonical discriminant analysis, with Wilks' lambda and Box's M. Their tests assume independent samples."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import stats

from afa.arrays import FloatArray, Labels
from afa.errors import UnavailableError

_RANK_TOLERANCE = 1e-7  # of the largest singular value, so that units do not matter


class Test(NamedTuple):
    statistic: float
    df: tuple[float, ...]
    p: float


def _chi_square(statistic: float, df: float) -> Test:
    return Test(float(statistic), (df,), float(stats.chi2.sf(statistic, df)))


def _f(statistic: float, numerator_df: float, denominator_df: float) -> Test:
    p = stats.f.sf(statistic, numerator_df, denominator_df)
    return Test(float(statistic), (float(numerator_df), float(denominator_df)), float(p))


def rank(deviations: FloatArray) -> int:
    return int(np.linalg.matrix_rank(deviations, rtol=_RANK_TOLERANCE))


@dataclass(frozen=True)
class Canonical:
    """The directions that best separate classes. Scores on them have unit pooled covariance."""

    centre: FloatArray  # (variables,)
    axes: FloatArray  # (variables, functions)
    eigenvalues: FloatArray  # between-class over within-class sum of squares, for each function
    samples: int
    classes: int
    variables: int  # that are neither constant nor a combination of the others

    def scores(self, values: FloatArray) -> FloatArray:
        return (values - self.centre) @ self.axes

    @property
    def correlations(self) -> FloatArray:
        return np.sqrt(self.eigenvalues / (1 + self.eigenvalues))

    @property
    def wilks_lambdas(self) -> FloatArray:
        """Of all the functions, then of all but the first, and so on."""
        return np.cumprod(1 / (1 + self.eigenvalues[::-1]))[::-1]

    @property
    def _multiplier(self) -> float:
        return self.samples - 1 - (self.variables + self.classes) / 2

    def bartlett_tests(self) -> list[Test]:
        """A chi-square for each of `wilks_lambdas`: whether the functions from there on separate at all."""
        return [
            _chi_square(-self._multiplier * np.log(wilks), (self.variables - at) * (self.classes - 1 - at))
            for at, wilks in enumerate(self.wilks_lambdas)
        ]

    def rao_test(self) -> Test:
        """Rao's F for the first lambda."""
        p, q = self.variables, self.classes - 1
        t = np.sqrt((p**2 * q**2 - 4) / (p**2 + q**2 - 5)) if p**2 + q**2 > 5 else 1.0
        denominator_df = self._multiplier * t - p * q / 2 + 1
        root = self.wilks_lambdas[0] ** (1 / t)
        return _f((1 - root) / root * denominator_df / (p * q), p * q, denominator_df)


def canonical(values: FloatArray, labels: Labels, *, ridge: float = 0) -> Canonical:
    """Fit the canonical functions to `values` (samples, variables).

    `ridge` adds that share of the mean within-class variance to every variable. The tests hold only without.
    """
    names, member, counts = np.unique(labels, return_inverse=True, return_counts=True)
    if len(names) < 2:
        raise UnavailableError("a discriminant needs two classes to train on")
    centre = values.mean(axis=0)
    means = np.array([values[member == at].mean(axis=0) for at in range(len(names))])
    _, spread, directions = np.linalg.svd(values - means[member], full_matrices=False)
    kept = spread > _RANK_TOLERANCE * spread[0]
    if not kept.any():
        raise UnavailableError("the samples of each class do not vary")
    whiten = directions[kept].T / np.sqrt(spread[kept] ** 2 + ridge * (spread**2).sum() / values.shape[1])
    _, separation, turn = np.linalg.svd(
        np.sqrt(counts)[:, None] * (means - centre) @ whiten, full_matrices=False
    )
    functions = min(len(names) - 1, int(kept.sum()))
    axes = whiten @ turn[:functions].T * np.sqrt(len(values) - len(names))
    axes *= np.where((means[0] - centre) @ axes < 0, -1, 1)  # an SVD's signs differ between machines
    return Canonical(centre, axes, separation[:functions] ** 2, len(values), len(names), int(kept.sum()))


class BoxM(NamedTuple):
    m: float
    chi_square: Test
    f: Test


def box_m(values: FloatArray, labels: Labels) -> BoxM:
    """Box's test that the classes share one covariance matrix, as the linear discriminant assumes."""
    p = values.shape[1]
    groups = {
        name: values[labels == name] - values[labels == name].mean(axis=0) for name in np.unique(labels)
    }
    for name, group in groups.items():
        if rank(group) < p:
            raise UnavailableError(
                f"the covariance of class {name} is singular: {len(group)} samples, {p} variables"
            )
    k, df = len(groups), np.array([len(group) - 1 for group in groups.values()], float)
    scatter = np.array([group.T @ group for group in groups.values()])
    pooled = np.linalg.slogdet(scatter.sum(axis=0) / df.sum())[1]
    m = df.sum() * pooled - df @ np.linalg.slogdet(scatter / df[:, None, None])[1]

    c1 = ((1 / df).sum() - 1 / df.sum()) * (2 * p**2 + 3 * p - 1) / (6 * (p + 1) * (k - 1))
    c2 = ((1 / df**2).sum() - 1 / df.sum() ** 2) * (p - 1) * (p + 2) / (6 * (k - 1))
    df1 = p * (p + 1) * (k - 1) / 2
    df2 = (df1 + 2) / abs(c2 - c1**2)
    f = m * (1 - c1 - df1 / df2) / df1 if c2 > c1**2 else df2 * m / (df1 * (df2 / (1 - c1 + 2 / df2) - m))
    return BoxM(float(m), _chi_square(m * (1 - c1), df1), _f(f if f >= 0 else np.inf, df1, df2))
