"""On a real SLURM, which tests/slurm.sh starts."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from studies import afa_study, metrics, published_files, run

pytestmark = pytest.mark.skipif("AFA_TEST_SLURM" not in os.environ, reason="run tests/slurm.sh")


def jobs(states):
    return run("squeue", "--noheader", "--states", states, "--format", "%i").stdout.split()


def test_a_cancelled_job_is_redone_and_the_results_are_the_local_ones(small_corpus, tmp_path):
    afa_study(small_corpus, tmp_path / "local", shards=3)
    command = (small_corpus, tmp_path / "cluster", "--profile", "slurm")
    with ThreadPoolExecutor() as pool:
        first = pool.submit(afa_study, *command, shards=3, check=False)
        while not (running := jobs("RUNNING")):
            assert not first.done(), first.result().stderr
            time.sleep(0.1)
        run("scancel", running[0])
    assert first.result().returncode
    assert not (tmp_path / "cluster/metrics.json").exists()
    afa_study(*command, shards=3)
    assert published_files(tmp_path / "cluster") == published_files(tmp_path / "local")


def test_the_default_study_needs_at_most_twenty_submissions(tmp_path):
    before = len(jobs("all"))
    run("afa", "study", "phantom", "--out", tmp_path / "out", "--profile", "slurm")
    submissions = len(jobs("all")) - before
    print(f"{submissions} submissions")
    assert 0 < submissions <= 20
    assert metrics(tmp_path / "out")["corpus"]["sequences"] == 504


def test_a_batch_goes_on_after_a_cancelled_job_and_gives_the_local_bytes(small_corpus, tmp_path):
    videos = sorted(small_corpus.parent.glob("videos/*"))[:3]
    command = ("afa", "code", *videos, "--elan", "--out")
    run(*command, tmp_path / "local")
    with ThreadPoolExecutor() as pool:
        first = pool.submit(run, *command, tmp_path / "cluster", "--profile", "slurm", check=False)
        while not (running := jobs("RUNNING")):
            assert not first.done(), first.result().stderr
            time.sleep(0.1)
        run("scancel", running[0])
    assert first.result().returncode
    assert "its job was stopped" in first.result().stderr
    assert "(2 up to date)" in run(*command, tmp_path / "cluster", "--profile", "slurm").stderr
    local, cluster = (
        {path.name: path.read_bytes() for path in (tmp_path / name).glob("*.csv")}
        for name in ("local", "cluster")
    )
    assert (len(local), cluster) == (7, local)
