import pytest

from afa.study.audit import audit
from afa.study.settings import HOME, read_yaml

PUBLISHED = read_yaml(HOME / "config/published.yaml")
AUDIT = audit(PUBLISHED)


def test_accuracies_and_kappas_follow_from_the_counts():
    assert len(AUDIT["tables"]) == 10
    for row in AUDIT["tables"]:
        derived = PUBLISHED[f"paper_{row['paper'].lower()}"]["results"][row["region"]][row["set"]]["table"][
            "derived"
        ]
        assert (row["correct"], row["n"]) == (derived["correct"], derived["n"])
        assert row["recomputed_accuracy_percent"] == pytest.approx(100 * derived["accuracy"], abs=0.006)
        assert row["recomputed_kappa"] == pytest.approx(derived["kappa"], abs=6e-5)
        if row["kappa"] is not None:
            assert row["recomputed_kappa"] == pytest.approx(row["kappa"], abs=0.006)
            assert row["recomputed_accuracy_percent"] == pytest.approx(row["accuracy_percent"], abs=0.9)


def test_lambdas_follow_from_the_correlations():
    found = [row["from_correlations"] for row in AUDIT["lambdas"]]
    assert found == pytest.approx([0.0726, 0.0947, 0.4524, 0.00097], rel=5e-3)


def test_the_slips_in_the_tables_are_found_and_no_others():
    slips = [slip for slip in AUDIT["slips"] if slip.startswith(("A, Table", "B, Table"))]
    endings = [
        "row of AU 1+2; it looks rounded twice.",
        "0.67, but the counts give 0.6648; it looks rounded twice.",
        "81, but the counts give 81.86.",
        "row of AU 26; they do out of 33.",
        "row of AU 12+25; they do out of 36.",
        "row of AU 20+25±16; they do out of 36.",
    ]
    assert [slip[-len(ending) :] for slip, ending in zip(slips, endings, strict=True)] == endings
    assert any("p = 0.001" in slip for slip in AUDIT["slips"])
