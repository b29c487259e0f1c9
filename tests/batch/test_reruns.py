"""Running `afa code` again: after a change, an interruption, or somebody's edit."""

import errno
import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import PIL.Image
import psutil
import pytest

import afa
from afa.batch import writer
from afa.formats.marks import Marks, saved_marks, write_marks
from afa.formats.record import read_records
from afa.formats.unit_model import Provenance, load_model, save_model
from takes import take


@pytest.fixture
def again(run, brief, place, tmp_path, out, tracked):
    """Codes videos/a.mp4 and videos/b.mp4 with a page each, and then runs again with other options."""
    for name in "ab":
        place(brief, f"videos/{name}.mp4")
    assert run(tmp_path / "videos", "--out", out, "--report", "--neutral", 1).exit_code == 0
    tracked.clear()
    return lambda *options: run(tmp_path / "videos", "--out", out, "--neutral", 1, *options)


def dates(out):
    return {path.name: path.stat().st_mtime_ns for path in out.glob("[ab].*")}


def summarised(out):
    return pd.read_csv(out / "summary.csv").recording.tolist()


def test_the_record_says_what_made_the_outputs(again, out, tmp_path):
    record = json.loads((out / "records/a.json").read_text())
    video = tmp_path.resolve() / "videos/a.mp4"
    assert (record["files"], record["state"], record["doubt"]["frames"]) == ([str(video)], "finished", 4)
    assert record["sha256"] == hashlib.sha256(video.read_bytes()).hexdigest()
    assert record["settings"]["neutral"]["given"] == "1"
    for name, entry in record["outputs"].items():
        assert entry["sha256"] == hashlib.sha256((out / name).read_bytes()).hexdigest()


def test_what_is_unchanged_is_skipped_and_still_summarised(again, out, tmp_path, tracked):
    before, summary = dates(out), (out / "summary.csv").read_bytes()
    (tmp_path / "videos/a.mp4").touch()
    assert "(2 up to date)" in again().stderr
    assert (dates(out), tracked, (out / "summary.csv").read_bytes()) == (before, [], summary)


def test_a_changed_input_is_coded_whatever_its_date(again, out, tmp_path, smile, tracked):
    video = tmp_path / "videos/a.mp4"
    date_ns = video.stat().st_mtime_ns
    shutil.copy(smile, video)
    os.utime(video, ns=(date_ns, date_ns))
    assert again().exit_code == 0
    assert (tracked, summarised(out)) == (["a.mp4"], ["a", "a_2", "b"])


def test_an_edit_of_the_source_redoes_its_own_stage_and_the_later_ones(brief, tmp_path, out):
    copy = shutil.copytree(Path(afa.__file__).parent, tmp_path / "src/afa")
    command = [sys.executable, "-c", "from afa.cli.main import main; main()", "code", brief, "--out", out]
    outputs = ["brief.html", "brief.csv", "tracks/brief.npz"]

    def written():
        subprocess.run([*command, "--report"], env=os.environ | {"PYTHONPATH": str(copy.parent)}, check=True)
        return [(out / name).stat().st_mtime_ns for name in outputs]

    before = written()
    for edited, stages in (
        ("papers/hmm.py", 0),
        ("report/templates/style.css", 1),
        ("statistics/runs.py", 2),
        ("tracking/lids.py", 3),
    ):
        with (copy / edited).open("a") as file:
            file.write("\n")
        after = written()
        assert [
            name for name, then, now in zip(outputs, before, after, strict=True) if then != now
        ] == outputs[:stages]
        before = after


def test_added_options_and_lost_files_come_from_the_stored_tracks(again, out, tmp_path, tracked):
    (tmp_path / "spans.csv").write_text("recording,start,end,label\nb.mp4,0,0.08,start\n")
    table, before = (out / "a.csv").read_bytes(), dates(out)
    (out / "a.csv").unlink()
    assert again("--elan", "--intervals", tmp_path / "spans.csv").exit_code == 0
    assert (tracked, (out / "a.csv").read_bytes(), dates(out)["b.csv"]) == ([], table, before["b.csv"])
    assert (out / "a.eaf").exists()
    assert pd.read_csv(out / "summary.csv").frames.tolist() == [4, 4, 2]
    again("--reset")
    assert summarised(out) == ["a", "b"]


def test_another_model_or_neutral_needs_no_tracking(again, out, tmp_path, tracked):
    save_model(
        tmp_path / "model", replace(load_model()[0], units=(12,)), Provenance("our <own> people", False)
    )
    result = again("--model", tmp_path / "model", "--neutral", 3, "--report")
    table, page = pd.read_csv(out / "a.csv"), (out / "a.html").read_text(encoding="utf-8")
    assert (tracked, set(table.neutral_frame)) == ([], {3})
    assert table.filter(regex=r"^AU.._r").dropna(axis=1).columns.tolist() == ["AU12_r"]
    assert "our &lt;own&gt; people" in page
    assert "rendered" not in page + result.stderr


def test_saved_marks_come_first_and_redo_only_their_recording(again, out, tmp_path, tracked):
    points = take(0)[1]["points"][0]
    write_marks(saved_marks(out, "a"), Marks(points + 1))
    write_marks(tmp_path / "given/a.json", Marks(points - 1))
    for options in ([], ["--marks", tmp_path / "given"]):
        assert again(*options).exit_code == 0
        assert pd.read_csv(out / "a.csv").filter(regex="^x_").iloc[0].tolist() == pytest.approx(
            points[:, 0] + 1, abs=0.02
        )
    assert tracked == []  # marks that are so near only say where on the skin their points hang
    assert saved_marks(out, "a").exists()


def test_the_resting_frame_of_marks_holds_for_stored_tracks(run, brief, out, tracked):
    write_marks(saved_marks(out, "brief"), Marks(take(0)[1]["points"][0], resting_frame=3))
    for _ in range(2):
        run(brief, "--out", out)
        assert set(pd.read_csv(out / "brief.csv").neutral_frame) == {3}
        (out / "brief.csv").unlink()
    assert len(tracked) == 1


def test_an_input_that_goes_bad_or_is_absent_keeps_its_outputs(again, run, out, tmp_path):
    (tmp_path / "videos/a.mp4").write_text("no video")
    assert again().exit_code == 1
    (tmp_path / "videos/b.mp4").unlink()
    assert "No such file" in run(tmp_path / "videos/b.mp4", "--out", out).stderr
    assert summarised(out) == ["a", "b"]


@pytest.mark.parametrize("option", ["--model", "--neutral", "--intervals"])
def test_a_mistyped_path_costs_nothing(again, out, option):
    before = dates(out)
    assert "nowhere" in str(again(option, "nowhere").exception)
    assert (dates(out), summarised(out)) == (before, ["a", "b"])


def test_a_neutral_picture_without_a_face_costs_nothing(again, out, tmp_path):
    PIL.Image.new("L", (64, 64)).save(tmp_path / "blank.png")
    before = dates(out)
    assert "no face" in str(again("--neutral", tmp_path / "blank.png").exception)
    assert (dates(out), summarised(out)) == (before, ["a", "b"])


@pytest.mark.parametrize("option", ["--face", "--neutral"])
def test_a_wrong_number_costs_no_tracking(run, brief, out, tracked, option):
    assert run(brief, "--out", out, option, 9).exit_code == 1
    assert [record.state for record in read_records(out)] == ["failed"]
    assert run(brief, "--out", out).exit_code == 0
    assert len(tracked) == 1


@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
def test_a_project_that_is_moved_or_copied_is_not_coded_again(again, run, tmp_path, tracked, carry):
    for name in ("videos", "out"):
        carry(tmp_path / name, tmp_path / "new" / name)
    out = tmp_path / "new/out"
    assert all(record.located_files(out)[0].exists() for record in read_records(out))
    assert run(tmp_path / "new/videos", "--out", out, "--neutral", 1).exit_code == 0
    assert (tracked, summarised(out)) == ([], ["a", "b"])


@pytest.mark.parametrize("name", ["brief.csv", "brief.eaf", "summary.csv", "records/brief.json"])
def test_somebody_else_s_file_is_never_overwritten(run, brief, out, name):
    (out / "records").mkdir(parents=True)
    (out / name).write_text("mine")
    result = run(brief, "--out", out, "--elan")
    assert result.exit_code == 1
    assert name in result.stderr + str(result.exception)
    assert (out / name).read_text() == "mine"


def test_edits_to_our_files_are_kept(again, out):
    again("--elan")
    for name in ("a.eaf", "a.csv", "summary.csv"):
        (out / name).write_text(f"edited {name}")
    assert "a.eaf has been edited" in again("--elan", "--neutral", 2).stderr
    assert (out / "a.eaf").read_text() == "edited a.eaf"
    assert {path.read_text() for path in (out / "edited").iterdir()} == {"edited a.csv", "edited summary.csv"}
    assert set(pd.read_csv(out / "a.csv").neutral_frame) == {2}


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_an_interrupted_run_leaves_nothing_that_looks_finished(again, out, tracked, failure):
    def failing(items, _progress):
        yield next(items)
        raise failure

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(writer, "_reporting", failing)
        assert again("--neutral", 2).exit_code != 0
    assert {path.name for path in out.glob("*.*")} == {"b.csv", "b.events.csv", "b.html", "methods.md"}
    assert again("--neutral", 2).exit_code == 0
    assert (tracked, pd.read_csv(out / "summary.csv").neutral_frame.tolist()) == ([], [2, 2])


def test_the_same_command_goes_on_after_a_kill_and_loads_no_heavy_library(run, brief, out, tracked):
    killed = """
import os, sys
from afa.atomic import replacing
import afa
from afa.batch import writer
from afa.cli import main
def die(path, *_):
    with replacing(path) as partial:
        partial.touch()
        print(*{"pandas", "matplotlib", "jinja2", "afa.formats.marks"} & sys.modules.keys(), flush=True)
        os._exit(9)
writer.write_table = die
main.main()
"""
    done = subprocess.run([sys.executable, "-c", killed, "code", brief, "--out", out], capture_output=True)
    assert (done.returncode, done.stdout.strip()) == (9, b"")
    assert [record.state for record in read_records(out)] == ["started"]
    assert not (out / "summary.csv").exists()
    assert run(brief, "--out", out).exit_code == 0
    assert (tracked, summarised(out), list(out.glob(".partial*"))) == ([], ["brief"], [])
    assert np.array_equal(pd.read_csv(out / "brief.csv").frame, [1, 2, 3, 4])


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_while_the_workers_start_is_quiet(run, place, brief, out):
    videos = [place(brief, f"in/{name}.mp4") for name in "ab"]
    command = [sys.executable, "-c", "from afa.cli.main import main; main()", "code", *videos, "--out", out]
    batch = psutil.Popen(
        [*command, "--cores", "2"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # a shell's background job ignores it
    )
    while not any(
        child.cpu_times().user > 0.03 and "spawn_main" in str(child.cmdline()) for child in batch.children()
    ):
        assert batch.poll() is None
    os.killpg(batch.pid, signal.SIGINT)
    assert (batch.communicate()[1].strip(), batch.returncode) == ("", 130)
    assert not (out / "summary.csv").exists()
    assert (run(*videos, "--out", out).exit_code, summarised(out)) == (0, ["a", "b"])
