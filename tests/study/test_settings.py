import json
import re

import pytest
import yaml

from afa.errors import InputError
from afa.facs.notation import units_of
from afa.study.plan import plan_study
from afa.study.schema import schema
from afa.study.settings import HOME, load_settings, read_yaml

REGIONS = load_settings({}).regions


def labels(code, rule="tolerant", coded=None, regions=REGIONS):
    known = coded and units_of(coded)
    return [region.label(units_of(code), rule=rule, coded=known).label for region in regions.values()]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("1+2+5B+25+27", ["1+2", "5", None, "27"]),
        ("1+2+5+26", ["1+2", "5", None, "26"]),
        ("1+2+4", [None, None, None, None]),
        ("6+12+25+26", [None, "6", "6+12", "12+25"]),
        ("12+16+25", [None, None, "12", "12+25"]),
        ("R12A", [None, None, "12", "12"]),
        ("1+4+20+25+26", ["1+4", None, None, "20+25±16"]),
        ("4+11+15+17", ["4", None, None, "15+17"]),
        ("4+7+9+17+25", ["4", "7", None, "9+17±25"]),
        ("5+7+17+23+24", [None, None, None, "17+23+24"]),
        ("6+7+25+45+61", [None, None, None, "25"]),
    ],
)
def test_a_full_code_finds_its_classes(code, expected):
    assert labels(code) == expected


def test_the_strict_rule_allows_only_the_papers_plus_or_minus():
    found = [labels(code, "strict")[3] for code in ("16+20+25", "25+26+27", "12+16+25", "11+15+17")]
    assert found == ["20+25±16", "27", None, None]


def test_a_unit_that_was_not_coded_is_unknown_not_absent():
    assert labels("12", coded="9+12+15+17+20+23+24+25+26+27") == [None, None, None, "12"]
    assert (
        REGIONS["smile"].label(units_of("12"), rule="tolerant", coded=units_of("12")).cause
        == "AU 6 not coded"
    )


def test_classes_can_be_changed_dropped_and_added():
    changes = yaml.safe_load(
        "{eye: {classes: {6: {forbidden: [5]}}}, mouth: {classes: {26: null, 14: {required: [14]}}}}"
    )
    regions = load_settings({"regions": changes}).regions
    assert labels("6+7+14", regions=regions) == [None, "6", None, "14"]
    assert labels("25+26", regions=regions)[3] is None


def test_every_misspelt_setting_is_named():
    with pytest.raises(InputError) as caught:
        load_settings({"tracker": {"windw_px": 9}, "analysis": {"folds": 1}, "show_subject": []})
    for part in ("tracker.windw_px: no such setting; is it window_px?", "analysis.folds", "show_subject:"):
        assert part in str(caught.value)


def test_the_shipped_studies_and_the_templates_comments_are_valid():
    assert load_settings({"study": "ckplus"}).corpus.path == "data/ckplus"
    template = (HOME / "config/studies/template.yaml").read_text(encoding="utf-8").partition("\n\n")[2]
    assert load_settings(yaml.safe_load(re.sub(r"(?m)^# ", "", template))).tracker.window_px == 21


def test_the_schema_file_is_current():
    assert json.loads((HOME / "config/config.schema.json").read_text(encoding="utf-8")) == schema()


def test_settings_as_people_type_them(tmp_path):
    typed = (
        "alignment:\n  transform:\N{NO-BREAK SPACE}Perspective\nanalysis:\n  # seed: 3\nshow_subjects: S001\n"
    )
    (tmp_path / "typed.yaml").write_text(typed + "corpus:\n  about:\n  path: CK+\nmethods: Fused\n", "utf-8")
    clean = {"alignment": {"transform": "perspective"}, "show_subjects": ["S001"], "methods": ["fused"]}
    found = load_settings(read_yaml(tmp_path / "typed.yaml"))
    assert found == load_settings(clean | {"corpus": "CK+"})
    assert (found.corpus.path, found.show_subjects, found.analysis.seed) == ("CK+", ("S001",), 0)


def test_writing_the_defaults_out_changes_no_job(tmp_path):
    settings = load_settings({"out": str(tmp_path), "phantom": {"people": 2, "sequences": 4}})
    written = load_settings(json.loads(settings.model_dump_json()))
    read_by = {"track_points": ["alignment", "tracker", "furrows"], "discriminate": ["methods", "analysis"]}
    assert list(plan_study(written, read_by).jobs) == list(plan_study(settings, read_by).jobs)
