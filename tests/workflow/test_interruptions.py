"""After Ctrl-C, a kill or a full disk, nothing looks finished, and the same command goes on."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from studies import PAPER_A, afa_study, published_files

resource = pytest.importorskip("resource", reason="needs POSIX signals and limits")


def start(corpus, out, **options):
    command = [Path(sys.executable).with_name("afa"), "study", corpus, "--out", out, "--cores", "2"]
    command += ["--config", out.parent / "changes.yaml"]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True, **options)


def measured(out):
    return {path: path.stat().st_mtime_ns for path in out.glob("work/track_points/[!.]*")}


def test_a_stopped_study_goes_on_to_the_same_results(small_corpus, tmp_path):
    afa_study(small_corpus, tmp_path / "whole", **PAPER_A)
    out = tmp_path / "out"

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000))

    full = start(small_corpus, out, preexec_fn=small_disk)
    assert "File too large" in full.communicate()[1]
    assert full.returncode == 1

    # A terminal sends Ctrl-C to every process; a kill reaches only the command.
    for stop in (lambda pid: os.killpg(pid, signal.SIGINT), lambda pid: os.kill(pid, signal.SIGKILL)):
        before, study = measured(out), start(small_corpus, out)
        while len(measured(out)) < len(before) + 2:
            assert study.poll() is None, study.stderr.read()
            time.sleep(0.02)
        stop(study.pid)
        assert "Traceback" not in study.communicate()[1]
        assert study.returncode
        assert not (out / "metrics.json").exists()
    before = measured(out)
    afa_study(small_corpus, out, **PAPER_A)
    assert published_files(out) == published_files(tmp_path / "whole")
    assert before.items() <= measured(out).items()
