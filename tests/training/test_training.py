"""Models other than the shipped one: a lab's own, and what `make model` makes."""

import numpy as np
import pytest

import afa
from afa.coding.measuring import measure_person
from afa.corpora.phantom.curriculum import curriculum
from afa.corpora.phantom.plan import PhantomSettings, plan
from afa.corpora.phantom.render import Take
from afa.errors import InputError, UnavailableError
from afa.formats.frame_table import INTENSITIES
from afa.formats.unit_model import SHIPPED, Provenance, load_model, save_model
from afa.study import intensity
from afa.training.fitting import refit
from afa.training.portraits import Portrait, read_portraits
from afa.training.rendering import examples_of
from afa.training.scoring import figures
from afa.units import picture
from afa.units.movement import FEATURE_COUNT, mirrored
from afa.units.movement_model import REGIONS
from afa.units.scale import UNITS, column
from takes import code_files, shown, write_video

CODES = {"12+25": {12, 25}, "1+2": {1, 2}, "4": {4}}


def posed(script, units):
    actions = [
        {"unit": u, "right": 0.7, "left": 0.7, "start": 1, "rise": 3, "hold": 9, "fall": 1} for u in units
    ]
    return list(Take(script | {"frames": 5, "actions": actions}))


def test_ungraded_codes_teach_a_model_that_codes_a_stranger(tmp_path):
    *known, stranger = plan(PhantomSettings(seed=3, people=11, sequences=11))
    displays = []
    for script in known:
        for code, units in CODES.items():
            row = script | {"facs": code, "coded_units": None}
            displays.append(intensity.display_of(row, measure_person(shown(posed(script, units))), None))
    save_model(tmp_path / "model", intensity.fit(displays, 5), Provenance("ten people", unvalidated=True))
    for units in CODES.values():
        coder = code_files([write_video(tmp_path / "a.mp4", posed(stranger, units))], model=tmp_path)
        rest, *_, apex = next(coder.blocks())[:, INTENSITIES]
        assert set(np.array(UNITS)[apex >= 1]) == units
        assert set(np.array(UNITS)[~np.isnan(apex)]) == {1, 2, 4, 12, 25}
        assert not (rest >= 1).any()


def test_too_few_examples_or_no_model_are_refused(tmp_path):
    with pytest.raises(UnavailableError):
        refit(
            load_model()[0],
            *(np.zeros((30, *size)) for size in ([FEATURE_COUNT], [picture.SIZE], [2, len(UNITS)])),
        )
    with pytest.raises(InputError, match="no unit model"):
        afa.code(tmp_path / "unread.mp4", model=tmp_path)


def test_movement_has_no_bias_to_either_side():
    features = np.random.default_rng(0).normal(0, 2, (50, FEATURE_COUNT)).astype(np.float32)
    grades, other = (
        load_model()[0].networks["lower"].sides(REGIONS["lower"], own)
        for own in (features, mirrored(features))
    )
    assert other == pytest.approx(grades[:, ::-1], abs=1e-4, nan_ok=True)
    assert (grades[:, 0, column(12)] != grades[:, 1, column(12)]).any()


def test_the_shipped_model_is_small_has_every_unit_and_says_what_it_is():
    model, provenance = load_model()
    card = " ".join((SHIPPED / "README.md").read_text(encoding="utf-8").split())
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 4e6
    assert model.units == UNITS
    assert provenance.unvalidated
    assert "model-labelled" in provenance.trained_on
    assert "No certified coder has checked" in card


def test_rendered_examples_are_seeded_and_their_grades_go_with_their_movement():
    assert curriculum(3) == curriculum(3)
    takes, stills = examples_of(3, None)
    features, grades = map(np.concatenate, zip(*takes, strict=True))
    found = load_model()[0].networks["lower"].sides(REGIONS["lower"], features)[:, 0, column(25)]
    assert np.corrcoef(found[np.isfinite(found)], grades[np.isfinite(found), 0, column(25)])[0, 1] > 0.7
    assert np.abs(stills[0].irises - [(69, 80), (154, 80)]).max() < 15  # where a crop has its eyes


def test_a_label_gives_grades_doubts_and_hidden_parts(tmp_path):
    (tmp_path / "1.jpg").touch()
    (labels := tmp_path / "labels.csv").write_text(
        "picture,facs,doubtful,split,sample\n1.jpg,12C+43+70,6,train,hard"
    )
    (portrait,) = read_portraits(labels, tmp_path)
    grades = portrait.grades[list(map(column, (12, 43, 25, 4)))]
    assert grades == pytest.approx([3, 5, 0, np.nan], nan_ok=True)
    assert (np.array(UNITS)[portrait.doubtful].tolist(), portrait.hidden.tolist()) == ([6], [1, 0, 0])
    with pytest.raises(InputError, match="FairFace"):
        read_portraits(labels, tmp_path / "elsewhere")


def test_scores_count_an_empty_unit_as_absent_and_pass_over_a_doubtful_one():
    true, found = np.zeros((2, 30, len(UNITS)))
    true[:20, column(12)], found[5:25, column(12)], found[0] = np.tile([2, 4], 10), 3, np.nan
    doubtful = np.outer(np.arange(30) == 24, np.equal(UNITS, 12))
    portraits = [Portrait(None, *own, np.zeros(3), "test", False) for own in zip(true, doubtful, strict=True)]
    scores = figures(portraits, found)
    assert scores["f1"] == round(2 * 15 / (20 + 19), 3)
    assert scores["false_at_rest"] == round(4 / 9, 3)
