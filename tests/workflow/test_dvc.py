import json
import shutil

import pytest

from afa.errors import InputError
from afa.study.versioning import Tolerance, check_reference, differences, update_reference
from studies import PAPER_A, copy_project, edit, published_files, run

GIT = ("git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid")


def test_history_never_gives_a_stale_number_and_a_clone_reruns_nothing(small_corpus, tmp_path):
    project = copy_project(tmp_path / "project", small_corpus, **PAPER_A)
    results, config = project / "results/small", project / "config/config.yaml"

    def do(*command, cwd=project):
        done = run(*command, cwd=cwd)
        return done.stdout + done.stderr

    def commit(tag):
        do(*GIT, "add", "--all")
        do(*GIT, "commit", "--message", tag)
        do(*GIT, "tag", tag)

    do(*GIT, "init")
    do("dvc", "repro")
    commit("first")
    first = published_files(results)
    edit(config, "window_px: 13", "window_px: 5")
    do("dvc", "repro")
    narrow = published_files(results)
    assert narrow["summary.json"] != first["summary.json"]
    assert "kappa.points_dfa." in do("dvc", "metrics", "diff")
    assert "tracker.window_px" in do("dvc", "params", "diff")
    plots = json.loads(run("dvc", "plots", "diff", "--json", cwd=project).stdout)
    assert "errors" not in plots
    assert len(plots["data"]) == 2
    commit("narrow")

    do(*GIT, "checkout", "first")
    do("dvc", "checkout")
    assert published_files(results) == first

    # The trap: the results of one revision lie under the settings of another.
    do(*GIT, "checkout", "--force", "narrow")
    do("dvc", "checkout")
    do(*GIT, "checkout", "first")
    do("snakemake", "--cores", "1")
    assert published_files(results) == first

    do(*GIT, "checkout", "--force", "narrow")
    do("dvc", "checkout", "--force")
    do("dvc", "remote", "add", "--default", "store", tmp_path / "store")
    do("dvc", "push")
    commit("shared")
    clone = tmp_path / "clone"
    do(*GIT, "clone", project, clone)
    sent = [path.read_bytes() for path in (tmp_path / "store").rglob("*") if path.is_file()]
    assert narrow["report.html"] in sent
    assert not [content for content in sent if content.startswith(b"PK") or b"ftyp" in content[:12]]
    shutil.copytree(project / "data/small", clone / "data/small")
    do("dvc", "pull", cwd=clone)
    assert "up to date" in do("dvc", "repro", cwd=clone)
    assert published_files(clone / "results/small") == narrow

    update_reference(results, tmp_path / "reference")
    check_reference(clone / "results/small", tmp_path / "reference")
    (results / "metrics.json").write_bytes(first["metrics.json"])
    with pytest.raises(InputError, match="The results have moved"):
        check_reference(results, tmp_path / "reference")

    edit(project / "config/studies/small.yaml", "data/small/sequences.csv", str(small_corpus))
    done = run("dvc", "repro", cwd=project, check=False)
    assert done.returncode
    assert "DVC would not see it change" in done.stdout + done.stderr


def test_the_reference_allows_its_tolerance_and_no_more():
    reference = {"brow": {"n": 100, "kappa": 0.9, "r": [0.8, 0.5]}}
    assert not list(
        differences(reference, {"brow": {"n": 99, "kappa": 0.89, "r": [0.8, 0.51]}}, Tolerance(0.05, 4, 0.01))
    )
    found = differences(
        reference, {"brow": {"n": 90, "kappa": 0.8, "r": [0.8]}, "eye": {}}, Tolerance(0.05, 4, 0.01)
    )
    assert [line.partition(":")[0] for line in found] == ["brow n", "brow kappa", "brow r 2", "eye"]
    assert list(
        differences({"by_subject": {"kappa": 0.9}}, {"by_subject": {"kappa": 0.88}}, Tolerance(0.05, 4, 0.01))
    )
