"""A manifest's page and its study's page show what the study's next run will use."""

import shutil

import pytest

from afa.corpora.manifest import read_manifest
from afa.corpora.saved_marks import with_saved_marks
from afa.formats.marks import read_marks
from review.test_server import address_of, client_of, save
from studies import afa_study


@pytest.fixture(scope="module")
def _studied(_made, tmp_path_factory):
    folder = shutil.copytree(_made, tmp_path_factory.mktemp("studied") / "project")
    afa_study(
        folder / "sequences.csv",
        folder / "study",
        "--cores",
        "1",
        check=False,
        methods=["points_dfa"],
        unit_model=None,
    )
    return folder.rename(folder.with_name("moved"))


@pytest.fixture
def project(_studied, tmp_path):
    """A study that has been moved with its corpus."""
    return shutil.copytree(_studied, tmp_path / "project")


def next_run(project):
    corpus = with_saved_marks(read_manifest(project / "sequences.csv"), [project / "study", project])
    return next(own for own in corpus.sequences if own.name == "smile")


def test_each_page_has_the_other_s_saves(project):
    with client_of(project / "sequences.csv") as manifest, client_of(project / "study") as study:
        address = address_of(study, "smile")
        for at, client in enumerate((manifest, study, manifest), 1):
            assert save(client, frame=at, marker=f"M{at}").status_code == 200
            assert read_marks(next_run(project).marks).marker == f"M{at}"
            for either in (manifest, study):
                assert either.get(address).json()["marks"]["marker"] == f"M{at}"
                assert [
                    own["name"] for own in either.get("recordings").json()["recordings"] if own["saved"]
                ] == ["smile"]
        save(study)
        manifest.request(
            "DELETE", f"{address}/marks", json={"revision": manifest.get(address).json()["revision"]}
        )
        assert (next_run(project).marks, study.get(address).json()["marks"]) == (None, None)
        assert not any(own["saved"] for own in study.get("recordings").json()["recordings"])


def test_withdrawing_a_moved_resting_frame_goes_back_to_the_first(project):
    with client_of(project / "study") as study:
        save(study, frame=3)
        afa_study(
            project / "sequences.csv",
            project / "study",
            "--cores",
            "1",
            check=False,
            methods=["points_dfa"],
            unit_model=None,
        )
        address = address_of(study, "smile")
        assert (tracks := study.get(f"{address}/tracks").json())["current"] and tracks["first"] == 3
        study.request("DELETE", f"{address}/marks", json={"revision": study.get(address).json()["revision"]})
        assert (study.get(address).json()["first"], study.get(f"{address}/tracks").json()["current"]) == (
            1,
            False,
        )


def test_markers_are_compared_only_where_both_have_saved(project):
    with client_of(project / "study", second=True) as second, client_of(project / "study") as first:
        save(second)
        assert (next_run(project).second_marking, next_run(project).marks_2) == ("alone", None)
        save(first)
        assert next_run(project).second_marking == "paired"
