import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pearsonr

from afa.statistics.agreement import marking_agreement
from afa.statistics.resampling import group_difference_p
from afa.statistics.splits import disjoint_split, paper_split, person_folds
from afa.study.scores import Scoring, score

SCORING = Scoring(seed=0, resamples=2000, min_cases_for_kappa=10)


def corpus(seed, size=120):
    rng = np.random.default_rng(seed)
    return rng.choice(list("abc"), size), rng.integers(60, size=size).astype(str), rng


@given(st.integers(0, 10**6))
def test_the_papers_split_trains_on_repeats_and_never_tests_a_person_on_their_trained_class(seed):
    labels, people, rng = corpus(seed)
    trains = paper_split(labels, people, train_share=0.55, rng=rng)
    pairs = list(zip(labels, people, strict=True))
    assert all(pairs.count(pair) == 1 for pair, trained in zip(pairs, trains, strict=True) if not trained)
    for name in "abc":
        repeats = sum(pairs.count(pair) > 1 for pair in pairs if pair[0] == name)
        assert trains[labels == name].sum() == max(repeats, round(0.55 * (labels == name).sum()))


@given(st.integers(0, 10**6))
def test_no_person_is_on_both_sides(seed):
    labels, people, rng = corpus(seed)
    trains = disjoint_split(labels, people, train_share=0.5, rng=rng)
    assert set(people[trains]).isdisjoint(people[~trains])
    fold = person_folds(labels, people, folds=5, seed=seed)
    assert len(set(zip(people, fold, strict=True))) == len(set(people))
    assert set(fold) == set(range(5))


def test_copies_of_a_persons_sequences_do_not_narrow_an_interval():
    manual = np.array(list("ab") * 100)
    automatic = np.where(np.arange(200) < 160, manual, np.roll(manual, 1))
    once = score(manual, automatic, np.arange(200), "ab", SCORING)
    binomial = 1.96 * np.sqrt(0.8 * 0.2 / 200)
    assert once["accuracy_interval"] == pytest.approx([0.8 - binomial, 0.8 + binomial], abs=0.01)
    copied = score(np.tile(manual, 9), np.tile(automatic, 9), np.tile(np.arange(200), 9), "ab", SCORING)
    assert copied["kappa_interval"] == pytest.approx(once["kappa_interval"])


def test_a_small_class_gets_counts_and_no_kappa():
    manual = np.array(["a"] * 12 + ["b"] * 10 + ["c"] * 9)
    found = score(manual, manual, np.arange(31), "abc", SCORING)
    assert found["kappa"] == found["by_class"]["b"]["kappa"] == 1
    assert found["by_class"]["c"] == {"n": 9, "correct": 9, "kappa": None}
    two = score(manual[12:], manual[12:], np.arange(19), "abc", SCORING)
    assert (two["accuracy"], two["kappa"]) == (1, None)
    assert "10 cases" in two["kappa_unavailable"]


def test_group_test_matches_the_exact_permutation_probability():
    # Of the 20 ways to choose 3 people of 6, two part the right from the wrong.
    correct, total, groups = np.array([5, 5, 5, 0, 0, 0]), np.full(6, 5), np.array(list("fffmmm"))
    assert group_difference_p(correct, total, groups, resamples=20_000, seed=0) == pytest.approx(
        0.1, abs=0.01
    )
    assert group_difference_p(total, total, groups, resamples=100, seed=0) == 1


def test_marking_agreement():
    rng = np.random.default_rng(0)
    first = rng.normal(0, 8, (33, 4, 2)) + rng.uniform(0, 400, (4, 2))
    second = first + rng.choice([-1, 1], first.shape) * [2, 3]
    error, r = marking_agreement(first, second)
    assert error == pytest.approx([2, 3])
    assert r == pytest.approx(pearsonr(first, second, axis=0).statistic.mean(axis=0))
