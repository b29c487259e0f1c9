"""The analyses of a region, on tracks made up with known separation."""

import numpy as np
import pytest

from afa.face.standard import STANDARD_FACE
from afa.study.evaluation import Evaluation, Samples
from afa.study.methods import METHODS
from afa.study.region import RegionAnalysis
from afa.study.sample import coder_agreement
from afa.study.scores import Scoring, kappa_difference
from afa.study.settings import load_settings

SETTINGS = load_settings({"analysis": {"random_splits": 5, "resamples": 200}})
CLASSES = ["1+2", "1+4", "4"]


def analyse(*, shuffled=False, people=100, spoil=lambda tracks, cases: None):
    rng = np.random.default_rng(1)
    means = rng.normal(0, 2, (3, 40, 2))
    tracks, cases = {}, []
    for at in range(3 * people):
        moved = STANDARD_FACE + means[at % 3] + rng.normal(size=(40, 2))
        tracks[f"{at}"] = {"aligned": np.array([STANDARD_FACE, moved])}
        label = CLASSES[rng.integers(3) if shuffled else at % 3]
        case = {
            "sequence": f"{at}",
            "subject": f"S{at // 3}",
            "label": label,
            "traits": {"gender": "fm"[at // 3 % 2]},
        }
        cases.append(case | {"measured": {"track_points": f"{at}"}})
    spoil(tracks, cases)
    found = RegionAnalysis("brow", CLASSES, SETTINGS.analysis, cases, None, lambda _, at: tracks[at]).run(
        ["points_dfa"]
    )
    return found["methods"]["points_dfa"], found["excluded"]


def test_separate_classes_are_recognised_and_shuffled_ones_are_not():
    result, _ = analyse()
    assert result["by_subject"]["kappa"] > 0.98
    assert (result["train"]["n"], result["test"]["n"], result["variables"]) == (165, 135, 12)
    assert result["wilks_lambda"] == pytest.approx(np.prod(1 - np.square(result["canonical_correlations"])))
    shuffled, _ = analyse(shuffled=True)
    for kappa in (shuffled["by_subject"]["kappa"], shuffled["random_splits"]["test_kappa"]["mean"]):
        assert abs(kappa) < 0.1


def test_a_group_that_is_served_worse_shows():
    def garble_men(tracks, cases):
        for case in cases:
            if case["traits"]["gender"] == "m" and int(case["sequence"]) % 4:
                case["label"] = (
                    CLASSES[(CLASSES.index(case["label"]) + 1) % 3]
                    if int(case["sequence"]) % 5 < 3
                    else case["label"]
                )

    groups = analyse(spoil=garble_men)[0]["by_group"]
    assert groups["gender"]["p"] < 0.01
    assert groups["gender"]["groups"]["f"]["accuracy"] > groups["gender"]["groups"]["m"]["accuracy"] + 0.2
    assert groups["ethnicity"] == {"unavailable": "the corpus does not give ethnicity"}


def test_what_is_left_out_is_listed_and_a_class_under_the_minimum_goes_with_it():
    def spoil(tracks, _):
        tracks["0"] = "no face was found"
        tracks["3"]["aligned"][1, 0] = np.nan
        tracks["1"]["aligned"][1, 30] = np.nan  # a lip, which the brow does without

    result, excluded = analyse(people=26, spoil=spoil)
    assert result["classes"] == ["1+4", "4"]
    assert result["by_subject"]["n"] + len(excluded) == 78
    causes = [row["cause"] for row in excluded[:3]]
    assert causes == [
        "no face was found",
        "right_brow_inner is lost at the sequence's frame 2",
        "AU 1+2 has under 25 samples to train on",
    ]


def test_a_region_with_too_little_is_unavailable():
    result, _ = analyse(people=10)
    assert result["by_subject"] == {
        "n": 0,
        "accuracy": None,
        "kappa": None,
        "unavailable": "fewer than two classes occur 25 times",
    }


def test_no_model_scores_a_person_whom_it_saw():
    class Spy:
        classes_ = np.array(["a", "b"])

        def __init__(self, samples):
            self.seen = set(samples.features.ravel())

        def predict_proba(self, features):
            scored.extend((person, self.seen) for person in features.ravel())
            return np.ones((len(features), 2))

    def samples(ids, spelt):
        people = np.array([spelt.format(n) for n in ids])
        return Samples(people, people, np.array(list("ab") * (len(ids) // 2)), np.array(ids)[:, None])

    scored, trained = [], samples([*range(20), *range(20)], "S{}")
    evaluation = Evaluation(
        trained, ["a", "b"], Spy, lambda: {f"S{n}": n % 5 for n in range(20)}, SETTINGS.analysis
    )
    evaluation.on_unseen("by_subject", trained)
    evaluation.on_unseen("test_on", samples(list(range(16, 24)), "s{}"))
    assert len(scored) == 48
    assert all(person not in seen and len(seen) == (16 if person < 20 else 20) for person, seen in scored)


def test_the_papers_vectors_have_their_lengths():
    arrays = {"aligned": np.array([STANDARD_FACE, STANDARD_FACE + 1])}
    assert [len(METHODS["points_dfa"].features(arrays, region)[0]) for region in SETTINGS.regions] == [
        12,
        16,
        16,
        28,
    ]


def test_a_paired_difference_has_no_spread_when_methods_err_alike():
    rows = [
        {"method": method, "set": "by_subject", "sequence": at, "subject": at // 2, "manual": "ab"[at % 2]}
        | {"automatic": "ab"[(at + (at < errors)) % 2]}
        for method, errors in (("one", 20), ("twin", 20), ("better", 10))
        for at in range(100)
    ]
    twin, better = (
        kappa_difference(rows, name, "one", "ab", Scoring(0, 500, 10)) for name in ("twin", "better")
    )
    assert twin["kappa_difference_interval"] == [0, 0]
    assert better["kappa_difference"] == pytest.approx(0.2)
    assert 0 < better["kappa_difference_interval"][0] < 0.1


def test_coders_agreement():
    pairs = (
        [("12", "12")] * 20
        + [("12", "4")] * 5
        + [("4", "12")] * 10
        + [("4", "4+9")] * 15
        + [("1", None)] * 50
    )
    rows = [
        {"subject": f"{at}", "facs": a, "facs_2": b, "coded_units": None} for at, (a, b) in enumerate(pairs)
    ]
    found = coder_agreement(rows, SETTINGS.regions, "tolerant", Scoring(0, 200, 10))
    assert found["double_coded_percent"] == 50
    # Observed .7 against chance .5 for AU 4 and 12; only the second coder sees AU 9.
    assert {unit: one["kappa"] for unit, one in found["by_unit"].items()} == pytest.approx(
        {4: 0.4, 9: 0, 12: 0.4}
    )
    assert found["mean_kappa"] == pytest.approx(0.8 / 3)
