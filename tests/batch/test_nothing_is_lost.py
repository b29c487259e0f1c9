"""Choices hold, and outputs stay, whatever becomes of the recordings."""

import shutil
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import PIL.Image

import afa
from afa.batch import moving
from afa.formats.marks import Marks, saved_marks, write_marks
from afa.formats.unit_model import Provenance, load_model, save_model
from takes import take, write_video


def summarised(out):
    return pd.read_csv(out / "summary.csv").recording.tolist()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.csv")}


def test_a_recording_keeps_its_choices_until_they_are_changed_or_reset(run, brief, out, tmp_path, tracked):
    (tmp_path / "spans.csv").write_text("start,end,label\n0,0.08,start\n")
    (tmp_path / "design.csv").write_text("recording,group\nbrief,a\n")
    tables = "--intervals", tmp_path / "spans.csv", "--design", tmp_path / "design.csv"
    run(brief, "--out", out, "--neutral", 3, "--elan", *tables)
    before = contents(out)
    (tmp_path / "spans.csv").unlink()
    assert "1 up to date" in run(brief, "--out", out).stderr
    assert run(brief, "--out", out, "--neutral", 99).exit_code == 1
    assert run(brief, "--out", out).exit_code == 0
    assert contents(out) == before

    run(brief, "--out", out, "--neutral", 2)
    summary = pd.read_csv(out / "summary.csv")
    assert (summary.neutral_frame.tolist(), summary.group.tolist()) == ([2, 2], ["a", "a"])
    assert (out / "brief.eaf").exists()
    run(brief, "--out", out, "--reset")
    run(brief, "--out", tmp_path / "fresh")
    assert (contents(out), len(tracked)) == (contents(tmp_path / "fresh"), 2)


def test_a_second_face_is_added_to_the_first_with_its_own_rest(run, out, tmp_path):
    video = write_video(tmp_path / "a.mp4", [np.hstack([take(0)[0][at], take(1)[0][at]]) for at in range(4)])
    for face in (0, 1):
        assert run(video, "--out", out, "--face", face, "--neutral", face + 2).exit_code == 0
    assert pd.read_csv(out / "summary.csv")[["face_id", "neutral_frame"]].to_numpy().tolist() == [
        [0, 2],
        [1, 3],
    ]


def test_another_video_under_an_old_name_is_another_recording(run, brief, smile, place, out, tracked):
    run(card := place(brief, "card/MVI_1.mp4"), "--out", out, "--report")
    write_marks(saved_marks(out, "MVI_1"), Marks(take(0)[1]["points"][0]))
    first = (out / "MVI_1.csv").read_bytes()
    shutil.copy(smile, card)
    assert "MVI_1_2.csv, since another recording" in run(card, "--out", out).stderr
    assert ((out / "MVI_1.csv").read_bytes(), summarised(out)) == (first, ["MVI_1", "MVI_1_2"])
    assert (out / "MVI_1.html").exists()
    assert len(pd.read_csv(out / "MVI_1_2.csv")) > 4
    for inputs in (card, out):
        assert run(inputs, "--out", out).exit_code == 0
        assert (summarised(out), len(tracked)) == (["MVI_1", "MVI_1_2"], 2)


def test_renamed_videos_keep_their_choices_and_marks_and_count_once(
    run, brief, smile, place, out, tracked, tmp_path
):
    a, b = place(brief, "v/a.mp4"), place(smile, "v/b.mp4")
    write_marks(saved_marks(out, "a"), Marks(take(0)[1]["points"][0], resting_frame=3))
    run(tmp_path / "v", "--out", out)
    before = contents(out)
    a.rename(tmp_path / "a.mp4"), b.rename(a), (tmp_path / "a.mp4").rename(b)
    assert run(tmp_path / "v", "--out", out).exit_code == 0
    assert (contents(out)["b.csv"], contents(out)["a.csv"]) == (before["a.csv"], before["b.csv"])
    b.rename(tmp_path / "v/c.mp4")
    assert "now called c" in run(tmp_path / "v", "--out", out).stderr
    assert (summarised(out), len(tracked), (out / "b.csv").exists()) == (["a", "c"], 2, False)
    assert pd.read_csv(out / "c.csv").neutral_frame[0] == 3


def test_names_do_not_depend_on_the_order_of_runs(run, brief, smile, place, tmp_path):
    folders = [place(video, f"p{at}/funny.mp4").parent for at, video in enumerate((brief, smile), 1)]
    run(*folders, "--out", tmp_path / "together")
    for at, order in enumerate(permutations(folders)):
        for folder in order:
            assert run(folder, "--out", tmp_path / f"{at}", "--elan").exit_code == 0
        assert contents(tmp_path / f"{at}") == contents(tmp_path / "together")
        assert {path.name for path in (tmp_path / f"{at}").glob("*.eaf")} == {"p1_funny.eaf", "p2_funny.eaf"}


def test_a_kill_while_outputs_are_renamed_loses_nothing(run, brief, smile, place, out, monkeypatch):
    run(first := place(brief, "p1/funny.mp4"), "--out", out)
    first.unlink()
    write = moving.write_record
    with monkeypatch.context() as patch:
        patch.setattr(
            moving, "write_record", lambda out, record: write(out, record) if record.next_name else 1 / 0
        )
        assert run(place(smile, "p2/funny.mp4"), "--out", out).exit_code == 1
    assert run(out, "--out", out).exit_code == 0
    assert summarised(out) == ["p1_funny"]


def test_the_folder_alone_is_enough_for_new_intervals_designs_and_models(
    run, smile, brief, place, out, tmp_path
):
    place(smile, "v/a.mp4")
    PIL.Image.fromarray(take(1)[0][0]).save(tmp_path / "v/.rest.png")
    save_model(tmp_path / "v/model", replace(load_model()[0], units=(12, 25)), Provenance("ours", False))
    run(
        tmp_path / "v",
        "--out",
        out,
        "--neutral",
        tmp_path / "v/.rest.png",
        "--model",
        tmp_path / "v/model",
        "--overlay",
    )
    table = (out / "a.csv").read_bytes()
    shutil.rmtree(tmp_path / "v")
    run(brief, "--out", out)
    assert summarised(out) == ["a", "brief"]

    moved = shutil.move(out, tmp_path / "elsewhere")
    (tmp_path / "spans.csv").write_text("recording,start,end,label\na.mp4,0,0.2,start\n")
    (tmp_path / "design.csv").write_text("recording,group\na,x\n")
    tables = "--intervals", tmp_path / "spans.csv", "--design", tmp_path / "design.csv"
    (moved / "a.csv").unlink()
    for target in (moved, tmp_path / "copy"):
        assert run(moved, "--out", target, *tables).exit_code == 0
        assert (target / "a.csv").read_bytes() == table
        assert afa.load(target).summary.query("interval == 'start'").group.tolist() == ["x"]

    save_model(tmp_path / "model", replace(load_model()[0], units=(4,)), Provenance("others", False))
    assert (
        "a.overlay.mp4 shows an earlier coding"
        in run(moved, "--out", moved, "--model", tmp_path / "model").stderr
    )
    assert pd.read_csv(moved / "a.csv").filter(regex="^AU.*_r").dropna(
        axis=1, how="all"
    ).columns.tolist() == ["AU04_r"]
    assert (moved / "a.overlay.mp4").exists()
    assert "trained on others" in (moved / "methods.md").read_text()


def test_what_is_shared_names_no_folder(run, smile, place, out, tmp_path):
    video = place(smile, "v/a.mp4")
    video.write_bytes(video.read_bytes()[:-3000])
    neutral = place(smile, "v/.rest.mp4")
    run(video, "--out", out, "--elan", "--report", "--openface", "--neutral", neutral)
    shared = [path for path in out.rglob("*.*") if path.parent.name != "records"]
    assert {".eaf", ".html", ".txt", ".md"} < {path.suffix for path in shared}
    assert [path.name for path in shared if tmp_path.name.encode() in path.read_bytes()] == []


def test_methods_say_what_was_done_and_edits_to_them_are_kept(run, smile, out):
    run(smile, "--out", out)
    text, frames = (out / "methods.md").read_text(), len(take(1)[0])
    model = pd.read_csv(out / "summary.csv").model[0].removeprefix("sha256:")
    for part in (
        f"afa {afa.__version__}",
        model,
        f"{frames / (frames + 3):.1%}",
        "not been validated",
        "Ekman, P.",
    ):
        assert part in text
    (out / "methods.md").write_text(edited := text.replace("Methods", "Mine"))
    run(smile, "--out", out)
    assert (out / "methods.md").read_text() == edited
    run(smile, "--out", out, "--neutral", 1)
    assert "the researcher named" in (out / "methods.md").read_text()
    assert [path.read_text() for path in (out / "edited").iterdir()] == [edited]
    (out / "methods.md").write_text("my own")
    assert run(smile, "--out", out, "--reset").exit_code == 0
    assert (out / "methods.md").read_text() == "my own"
