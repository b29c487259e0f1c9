import json
from collections import Counter

import pydantic
import pytest

from afa.corpora.phantom.plan import PhantomSettings, plan
from afa.errors import InputError
from afa.facs.notation import units_of

KINDS = ("displays", "single", "mixtures", "speech", "stream")
MOUTH = ("27", "9+17", "17+23+24", "15+17", "20+25", "12+25", "12", "26", "25")  # the first that fits counts


def codes(**settings):
    return [units_of(script["facs"]) for script in plan(PhantomSettings(**settings))]


def mouth_class(code):
    return next(name for name in MOUTH if units_of(name) <= code)


def test_the_default_plan_has_the_papers_size():
    scripts = plan(PhantomSettings())
    assert len({script["sequence"] for script in scripts}) == 504
    assert len({script["subject"] for script in scripts}) == 100
    assert sum(script["frames"] for script in scripts) / 504 == pytest.approx(20, abs=1)


def test_every_class_of_the_paper_occurs_25_times():
    planned = codes()
    for region, classes in (({1, 2, 4}, ({1, 2}, {1, 4}, {4})), ({5, 6, 7}, ({5}, {6}, {7}))):
        assert all(sum(code & region == units for code in planned) >= 25 for units in classes)
    mouths = Counter(map(mouth_class, planned))
    assert all(mouths[name] >= 25 for name in MOUTH)
    assert min(sum(12 in code and (6 in code) == felt for code in planned) for felt in (True, False)) >= 25


def test_a_third_of_the_codes_have_extra_units():
    def has_extra(code):
        name = mouth_class(code)
        return bool(code - {1, 2, 4, 5, 6, 7} - units_of(name) - ({25} if name in ("26", "27") else set()))

    assert sum(map(has_extra, codes())) == 504 / 3


def test_a_small_plan_covers_the_classes_evenly():
    mouths = Counter(map(mouth_class, codes(people=12, sequences=60)))
    assert {mouths[name] for name in MOUTH} == {6, 7}


@pytest.mark.parametrize("kind", KINDS)
def test_scripts_are_plain_and_follow_the_seed(kind):
    first, again, other = (plan(PhantomSettings(kind=kind, people=3, sequences=9, seed=s)) for s in (1, 1, 2))
    assert json.loads(json.dumps(first)) == again != other


def test_every_unit_can_be_rendered_alone():
    alone = {max(code - {25}, default=25) for code in codes(kind="single", people=1, sequences=23)}
    assert alone == {1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 16, 17, 18, 20, 23, 24, 25, 26, 27, 28, 43, 45}


def test_mixtures_are_possible_faces_and_include_rest():
    planned = codes(kind="mixtures")
    assert frozenset() in planned
    assert all(25 in code for code in planned if code & {26, 27})
    assert not any(code >= {26, 27} or code >= {24, 25} for code in planned)


@pytest.mark.parametrize(
    ("settings", "named"), [({"poeple": 3}, "poeple"), ({"people": 9, "sequences": 8}, "9 people")]
)
def test_bad_settings_are_named(settings, named):
    with pytest.raises(pydantic.ValidationError, match=named):
        PhantomSettings(**settings)


def test_a_script_changes_with_its_photograph(tmp_path):
    settings = PhantomSettings(portraits=str(tmp_path), people=1, sequences=1)
    with pytest.raises(InputError, match="holds 0 portraits"):
        plan(settings)
    (tmp_path / "a.png").write_bytes(b"one")
    before = plan(settings)
    (tmp_path / "a.png").write_bytes(b"two")
    assert plan(settings) != before
