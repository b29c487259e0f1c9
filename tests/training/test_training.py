"""Models other than the shipped one: a lab's own, and what `make model` makes."""

import numpy as np
import pytest

from afa.coding.coder import code_files
from afa.coding.measuring import measure_person
from afa.corpora.phantom.curriculum import curriculum
from afa.corpora.phantom.plan import PhantomSettings, plan
from afa.corpora.phantom.render import Take
from afa.errors import InputError, UnavailableError
from afa.formats.frame_table import INTENSITIES
from afa.formats.unit_model import SHIPPED, Provenance, load_model, save_model
from afa.study import intensity
from afa.training import shipping
from afa.training.fitting import Schedule, train
from afa.units.baseline import baseline_at
from afa.units.movement import FEATURE_COUNT, mirrored
from afa.units.scale import UNITS, column
from takes import shown, write_video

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
    save_model(tmp_path / "model", intensity.fit(displays, 5), Provenance("ten people", rendered=True))
    for units in CODES.values():
        coder = code_files([write_video(tmp_path / "a.mp4", posed(stranger, units))], model=tmp_path)
        rest, *_, apex = next(coder.blocks())[:, INTENSITIES]
        assert set(np.array(UNITS)[apex >= 1]) == units
        assert set(np.array(UNITS)[~np.isnan(apex)]) == {1, 2, 4, 12, 25}
        assert not (rest >= 1).any()


def test_too_few_examples_or_no_model_are_refused(tmp_path):
    with pytest.raises(UnavailableError):
        train(np.zeros((30, FEATURE_COUNT)), np.zeros((30, 2, len(UNITS))))
    with pytest.raises(InputError, match="no unit model"):
        code_files([tmp_path / "unread.mp4"], model=tmp_path)


def test_the_model_has_no_bias_to_either_side():
    features = np.random.default_rng(0).normal(0, 2, (50, FEATURE_COUNT)).astype(np.float32)
    model, _ = load_model()
    grades = model.grade_movement(features)
    assert model.grade_movement(mirrored(features)) == pytest.approx(grades[:, ::-1], abs=1e-4)
    assert (grades[:, 0, column(12)] != grades[:, 1, column(12)]).any()


def test_the_shipped_model_has_every_unit_and_its_card_says_what_it_is():
    model, provenance = load_model()
    card = " ".join((SHIPPED / "README.md").read_text(encoding="utf-8").split())
    assert model.units == UNITS
    assert provenance.rendered
    assert f"{shipping.PEOPLE} drawn people" in provenance.trained_on
    assert "has not been validated against certified" in card


def test_the_curriculum_is_seeded_and_trains_both_models(monkeypatch):
    monkeypatch.setattr(shipping, "PAIRS", 2000)
    assert curriculum(3) == curriculum(3)
    lesson = shipping.joined(map(shipping.lessons_of, curriculum(3), range(3), strict=True))
    schedule = Schedule(steps=300)
    model = shipping.train_units(lesson, schedule)
    found = model.grade_movement(lesson.features)[:, 0, column(25)]
    true = lesson.levels[:, 0, shipping.MUSCLES.index(25)]
    assert np.corrcoef(found[np.isfinite(found)], true[np.isfinite(found)])[0, 1] > 0.8
    assert np.array_equal(
        shipping.train_units(lesson, schedule).networks["lower"].bias, model.networks["lower"].bias
    )
    busiest = lesson.levels.sum(axis=(1, 2)).argmax()
    frames = lesson.rest[busiest] + np.outer([1, 0.5, 0], lesson.features[busiest])
    assert shipping.train_rest_finder(lesson, schedule).find(frames, np.zeros((3, 3))) == 2


def test_one_frame_of_a_stretched_mouth_has_27_and_not_26():
    script = plan(PhantomSettings(people=1, sequences=1))[0]
    face = measure_person(shown(posed(script, (25, 27)))).whole
    grades = load_model()[0].grade(face, baseline_at(face))
    assert grades[-1, 0, column(27)] > 2
    assert grades[-1, 0, column(26)] == 0
