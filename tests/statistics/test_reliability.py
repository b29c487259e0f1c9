import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching
from sklearn.metrics import cohen_kappa_score, f1_score
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from afa.formats.frame_codes import graded
from afa.statistics.reliability import icc_3_1, match_events, moments, tally
from afa.statistics.runs import runs
from afa.statistics.unit_figures import figures

flags = st.lists(st.booleans(), min_size=1, max_size=40).map(np.array)


def tally_of(a, b, tolerance_s=0):
    a, b = (np.array(list(side), float) for side in (a, b))
    return tally(np.arange(len(a)) / 10, graded(a), graded(b), tolerance_s)


def test_icc_of_shrout_and_fleiss_example():
    ratings = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    assert icc_3_1(moments(np.array(ratings))) == pytest.approx(0.71, abs=0.005)


def test_pooled_figures_match_scikit_learn_and_an_analysis_of_variance():
    rng = np.random.default_rng(0)
    a = rng.integers(0, 6, 120) * (rng.random(120) < 0.5)
    b = np.clip(a + rng.normal(0.3, 1, 120), 0, 5)
    found = figures([tally_of(a[part], b[part]) for part in np.split(np.arange(120), 6)])
    long = pd.DataFrame({"y": [*a, *b], "frame": [*range(120)] * 2, "judge": np.repeat([0, 1], 120)})
    between, _, error = anova_lm(ols("y ~ C(frame) + C(judge)", long).fit())["mean_sq"]
    assert found["icc"] == pytest.approx((between - error) / (between + error))
    assert found["kappa"] == pytest.approx(cohen_kappa_score(a >= 1, b >= 1))
    assert found["f1"] == pytest.approx(f1_score(a >= 1, b >= 1))
    assert all(found[f"{name}_low"] < found[name] < found[f"{name}_high"] for name in ("kappa", "f1", "icc"))


@given(flags, flags, st.integers(0, 4))
def test_events_are_paired_as_often_as_is_possible(in_a, in_b, tolerance):
    a, b = runs(in_a) - (0, 1), runs(in_b) - (0, 1)
    near = (a[:, :1] <= b[:, 1] + tolerance) & (b[:, 0] <= a[:, 1:] + tolerance)
    pairs = match_events(a, b, tolerance)
    assert near[pairs[:, 0], pairs[:, 1]].all()
    assert len(pairs) == (maximum_bipartite_matching(csr_array(near)) >= 0).sum()


def test_tolerance_forgives_only_misses_within_it():
    a, b = "0011000000", "0000011000"
    assert figures([tally_of(a, b, 0.1)])["events_matched"] == 0
    near = figures([tally_of(a, b, 0.2)])
    assert (near["events_matched"], near["onset_lag_s"]) == (1, pytest.approx(0.3))
    assert near["kappa"] < 0 < near["kappa_tolerant"] < 1
    assert figures([tally_of(a, b, 0.3)])["kappa_tolerant"] == 1


@pytest.mark.parametrize(
    ("a", "b", "empty", "reason"),
    [
        ("000", "000", ["kappa", "f1", "icc", "event_f1"], "neither side finds"),
        ([1.1] * 7, [2.3] * 7, ["kappa", "icc"], "intensity never varies"),
        ([np.nan, 1], [1, np.nan], ["prevalence_a", "kappa", "events_a"], "no frame"),
    ],
)
def test_undefined_figures_are_empty_with_a_reason(a, b, empty, reason):
    found = figures([tally_of(a, b)])
    assert [found[name] for name in empty] == [None] * len(empty)
    assert reason in found["undefined"]
