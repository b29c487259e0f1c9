"""Against SAS, SPSS and R on Fisher's iris, and against published kappas."""

import numpy as np
import pytest
from sklearn.datasets import load_iris

from afa.errors import UnavailableError
from afa.papers.discriminant import GaussianDiscriminant
from afa.statistics.agreement import confusion
from afa.statistics.canonical import box_m, canonical
from afa.study.scores import Scoring, score

IRIS = load_iris()
VALUES, NAMES = IRIS.data, list(IRIS.target_names)
LABELS = IRIS.target_names[IRIS.target]


def test_canonical_statistics():
    fitted = canonical(VALUES, LABELS)
    assert fitted.correlations == pytest.approx([0.984821, 0.471197], abs=1e-6)
    assert fitted.eigenvalues == pytest.approx([32.191929, 0.285391], abs=1e-6)
    assert fitted.wilks_lambdas == pytest.approx([0.02343863, 0.777973], abs=1e-6)
    rao = fitted.rao_test()
    assert (rao.statistic, *rao.df) == pytest.approx((199.1453, 8, 288), abs=1e-4)
    tests = [value for test in fitted.bartlett_tests() for value in (test.statistic, *test.df)]
    assert tests == pytest.approx([546.115, 8, 36.530, 3], abs=1e-3)


def test_box_m():
    box = box_m(VALUES, LABELS)
    assert box.m == pytest.approx(146.663, abs=1e-3)
    assert (box.chi_square.statistic, *box.chi_square.df) == pytest.approx((140.943, 20), abs=1e-3)
    assert (box.f.statistic, *box.f.df) == pytest.approx((7.045, 20, 77566.75), abs=2e-3)


@pytest.mark.parametrize("scale", [1, 0.01, 1e6])
@pytest.mark.parametrize(("covariance", "posterior"), [("pooled", 0.2532), ("full", 0.3359)])
def test_linear_and_quadratic_discriminants_in_any_unit(covariance, posterior, scale):
    model = GaussianDiscriminant(covariance).fit(VALUES * scale, LABELS)
    found = model.predict(VALUES * scale)
    assert confusion(LABELS, found, NAMES).tolist() == [[50, 0, 0], [0, 48, 2], [0, 1, 49]]
    assert (np.flatnonzero(found != LABELS) + 1).tolist() == [71, 84, 134]
    assert model.predict_proba(VALUES * scale)[70, 1] == pytest.approx(posterior, abs=5e-5)


def test_quadratic_on_canonical_scores_and_left_out():
    on_scores = GaussianDiscriminant("canonical").fit(VALUES, LABELS).predict(VALUES)
    left_out = [
        GaussianDiscriminant("full")
        .fit(np.delete(VALUES, at, 0), np.delete(LABELS, at))
        .predict(VALUES[[at]])[0]
        for at in range(len(VALUES))
    ]
    for found in (on_scores, left_out):
        assert confusion(LABELS, found, NAMES)[1].tolist() == [0, 47, 3]


def test_a_collinear_column_changes_neither_lambda_nor_df():
    rao = canonical(np.column_stack([VALUES, VALUES[:, 0] - VALUES[:, 1]]), LABELS).rao_test()
    assert (rao.statistic, *rao.df) == pytest.approx((199.1453, 8, 288), abs=1e-4)


def test_priors_are_equal_unless_asked():
    values, labels = np.array([[-1.0], [1]] * 9 + [[1], [3]]), np.array(["a"] * 18 + ["b"] * 2)
    midway = np.array([[1.0]])
    for priors, expected in (("equal", 0.5), ("observed", 0.9)):
        model = GaussianDiscriminant("pooled", priors).fit(values, labels)
        assert model.predict_proba(midway)[0, 0] == pytest.approx(expected)


def test_too_few_samples_stop_plain_quadratic_but_not_the_canonical_form():
    few = np.r_[0:4, 50:54, 100:104]
    with pytest.raises(UnavailableError, match="4 samples, 4 variables"):
        GaussianDiscriminant("full").fit(VALUES[few], LABELS[few])
    assert GaussianDiscriminant().fit(VALUES[few], LABELS[few]).score(VALUES, LABELS) > 0.7


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ([[0, 4, 1], [0, 8, 0], [0, 1, 5]], (0.4842, 0.1380, 0.1484)),
        ([[75, 1, 4], [5, 4, 1], [0, 0, 10]], (0.6765, 0.0877, 0.0762)),
    ],
)
def test_kappa_and_its_errors(table, expected):
    manual, automatic = np.array(list("abc"))[np.repeat(list(np.ndindex(3, 3)), np.ravel(table), axis=0).T]
    found = score(manual, automatic, np.arange(len(manual)), list("abc"), Scoring(0, 100, 1))
    errors = found["kappa_se_if_independent"], found["kappa_null_se_if_independent"]
    assert (found["kappa"], *errors) == pytest.approx(expected, abs=5e-5)
