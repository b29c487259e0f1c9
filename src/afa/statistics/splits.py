"""Dividing samples into those that train and those that test."""

from collections import Counter

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from afa.arrays import BoolArray, IntArray, Labels
from afa.errors import UnavailableError


def paper_split(labels: Labels, people: Labels, *, train_share: float, rng: np.random.Generator) -> BoolArray:
    """Which samples train, by paper A's rule.

    Whoever shows a class more than once trains it; the class's other samples are drawn at random until it
    has its share. A person may so train one class and test another.
    """
    shown = Counter(zip(labels.tolist(), people.tolist(), strict=True))
    trains = np.array([shown[pair] > 1 for pair in zip(labels.tolist(), people.tolist(), strict=True)])
    for name in np.unique(labels):
        of_class = labels == name
        wanted = round(train_share * of_class.sum()) - trains[of_class].sum()
        trains[rng.permutation(np.flatnonzero(of_class & ~trains))[: max(wanted, 0)]] = True
    return trains


def disjoint_split(
    labels: Labels, people: Labels, *, train_share: float, rng: np.random.Generator
) -> BoolArray:
    """Which samples train, with no person on both sides."""
    ids = rng.permutation(np.unique(people))
    return np.isin(people, ids[: round(train_share * len(ids))])


SPLITS = {"paper": paper_split, "disjoint": disjoint_split}


def person_folds(labels: Labels, people: Labels, *, folds: int, seed: int) -> IntArray:
    """Each sample's fold. A person lies in one fold, and the classes are spread as evenly as that allows."""
    if (count := len(np.unique(people))) < folds:
        raise UnavailableError(f"{folds} folds need {folds} people, and there are {count}")
    names, counts = np.unique(labels, return_counts=True)
    strata = np.where(np.isin(labels, names[counts >= folds]), labels, names[counts.argmax()])
    fold = np.empty(len(labels), int)
    for at, (_, tested) in enumerate(
        StratifiedGroupKFold(folds, shuffle=True, random_state=seed).split(labels, strata, people)
    ):
        fold[tested] = at
    return fold
