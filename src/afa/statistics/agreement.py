"""Agreement between two codings. In a table, rows are the coder's classes and columns the other's."""

from collections.abc import Sequence

import numpy as np

from afa.arrays import FloatArray, IntArray, Labels


def positions(labels: Labels, classes: Sequence[str]) -> IntArray:
    place = {name: at for at, name in enumerate(classes)}
    return np.array([place[label] for label in labels], int)


def confusion(manual: Labels, automatic: Labels, classes: Sequence[str]) -> IntArray:
    """Counts, shape (classes, classes)."""
    return confusion_by_person(manual, automatic, classes, np.zeros(len(manual))).sum(axis=0)


def confusion_by_person(
    manual: Labels, automatic: Labels, classes: Sequence[str], people: Labels
) -> IntArray:
    """Each person's counts, shape (people, classes, classes), in the sorted order of their ids."""
    ids, person = np.unique(people, return_inverse=True)
    tables = np.zeros((len(ids), len(classes), len(classes)), int)
    np.add.at(tables, (person, positions(manual, classes), positions(automatic, classes)), 1)
    return tables


def accuracy(tables: IntArray) -> FloatArray:
    """The share of samples on the diagonal, for tables (..., classes, classes); NaN for an empty table."""
    with np.errstate(invalid="ignore"):
        return np.trace(tables, axis1=-2, axis2=-1) / tables.sum(axis=(-2, -1))


def kappa(tables: IntArray) -> FloatArray:
    """Cohen's kappa of tables (..., classes, classes); NaN where chance alone would agree fully.

    Libraries take one table at a time, and an interval needs a thousand.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        chance = (tables.sum(axis=-1) * tables.sum(axis=-2)).sum(axis=-1) / tables.sum(axis=(-2, -1)) ** 2
        return (accuracy(tables) - chance) / (1 - chance)


def against_rest(tables: IntArray, at: int) -> IntArray:
    """The 2×2 tables of one class against all the others."""
    is_class = np.arange(tables.shape[-1]) == at
    sides = np.array([is_class, ~is_class], int)
    return sides @ tables @ sides.T


def marking_agreement(first: FloatArray, second: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Mean absolute error and Pearson r, each as (across, down), of two sets of marks (frames, points, 2).

    Each point is correlated over the frames, and these are averaged. One correlation over all points would
    only show that brows lie above mouths.
    """
    one, other = first - first.mean(axis=0), second - second.mean(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        r = (one * other).sum(axis=0) / np.sqrt((one**2).sum(axis=0) * (other**2).sum(axis=0))
    return np.abs(first - second).mean(axis=(0, 1)), r.mean(axis=0)
