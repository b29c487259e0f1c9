"""No fitted step of any method sees a test person, on real measurements of rendered sequences."""

from dataclasses import replace

import numpy as np
import pytest

from afa.coding.measuring import measure_person
from afa.facs.notation import units_of
from afa.media.frames import read_frames
from afa.papers.measuring import measure_sequence
from afa.statistics.splits import person_folds
from afa.study import intensity
from afa.study.methods import METHODS
from afa.study.region import RegionAnalysis
from afa.study.scores import Scoring
from afa.study.settings import load_settings
from afa.units.scale import column
from studies import SMALL, read_rows

SETTINGS = load_settings({"analysis": SMALL | {"random_splits": 2}})
MOUTH = SETTINGS.regions["mouth"]


@pytest.fixture(scope="module")
def measured(small_corpus):
    outputs, cases = {}, []
    for row in read_rows(small_corpus):
        name, frames = row["sequence"], list(read_frames([small_corpus.parent / row["source"]]))
        marks = np.load(small_corpus.parent / f"truth/{name}.npz")["points"][0].astype(float)
        outputs[name, "track_points"] = measure_sequence(
            iter(frames), [marks], SETTINGS.alignment, SETTINGS.tracker, 0.5
        )
        outputs[name, "track_face"] = measure_person(frames)
        label = MOUTH.label(units_of(row["facs"]), rule="tolerant").label
        rest = {"label": label, "traits": {}, "coded_units": None, "first_frame": 1}
        cases.append(
            row | rest | {"measured": {rule: (name, rule) for rule in ("track_points", "track_face")}}
        )
    return outputs, cases


def analyse(outputs, cases, classes=tuple(MOUTH.classes)):
    return RegionAnalysis(
        "mouth", list(classes), SETTINGS.analysis, cases, None, lambda _, key: outputs[key]
    ).run(list(METHODS))


def spoiled(output):
    if isinstance(output, dict):
        return {name: array[::-1] * 3 if array.ndim else array for name, array in output.items()}
    return replace(output, blocks=[output.blocks[0][::-1]])


def test_spoiling_one_test_person_moves_no_other_prediction_of_their_fold(measured):
    """If anything were fitted with that person in it, the others in their fold would move."""
    outputs, cases = measured
    people, labels = np.array([(case["subject"], case["label"]) for case in cases]).T
    fold = dict(zip(people, person_folds(labels, people, folds=3, seed=0), strict=True))
    spoilt = {key: spoiled(own) if key[0].startswith("S001") else own for key, own in outputs.items()}
    before, after = (analyse(version, cases)["predictions"] for version in (outputs, spoilt))
    for method in METHODS:
        pairs = [
            (fold[one["subject"]] == fold["S001"], one == other)
            for one, other in zip(before, after, strict=True)
            if (one["method"], one["set"]) == (method, "by_subject") and one["subject"] != "S001"
        ]
        assert all(same for in_fold, same in pairs if in_fold), method
        assert not all(same for in_fold, same in pairs if not in_fold), (
            method
        )  # they were trained on that person


def test_shuffled_labels_give_every_method_a_kappa_near_zero(measured):
    outputs, cases = measured
    kappas = []
    for seed in range(8):
        labels = np.random.default_rng(seed).permutation(list("abc") * 12).tolist()
        found = analyse(
            outputs, [case | {"label": label} for case, label in zip(cases, labels, strict=True)], "abc"
        )
        kappas.append([result["by_subject"]["kappa"] for result in found["methods"].values()])
    assert np.abs(np.mean(kappas, axis=0)).max() < 0.15
    assert analyse(outputs, cases)["methods"]["fused"]["by_subject"]["kappa"] > 0.5


def test_the_unit_model_learns_from_ungraded_codes_and_never_grades_a_person_it_saw(measured, monkeypatch):
    outputs, cases = measured
    displays = [intensity.display_of(case, outputs[case["sequence"], "track_face"], None) for case in cases]
    smile = next(display for display, case in zip(displays, cases, strict=True) if case["facs"] == "12")
    assert smile.targets[[0, -1], :, column(12)].tolist() == [[0, 0], [3, 3]]
    assert np.isnan(smile.targets[1:-1]).all()

    fit, graded = intensity.fit, []

    class Spy:
        def __init__(self, trained, least):
            self.model, self.seen = fit(trained, least), {display.subject for display in trained}
            self.units, self.hidden = self.model.units, self.model.hidden

        def grade(self, face, baseline):
            graded.append(
                next(d.subject for d in displays if d.tracks.references[0] is face.track.reference)
                in self.seen
            )
            return self.model.grade(face, baseline)

    monkeypatch.setattr(intensity, "fit", Spy)
    result, timings, _ = intensity.study_units(displays, displays[:6], folds=3, scoring=Scoring(0, 50, 5))
    assert graded == [False] * 42
    assert result["trained_on"] == "ungraded codes"
    assert 25 in result["units"]
    assert 43 in result["left_out"]
    assert result["by_subject"]["by_unit"][25]["f1"] > 0.8
    assert "graded codes" in result["by_subject"]["intensity_r_unavailable"]
    assert all(0 < row["onset_s"] <= row["apex_s"] < 0.35 for row in timings if "onset_s" in row)
