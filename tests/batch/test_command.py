"""`afa code` and `afa.code`, as a user meets them."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import PIL.Image
import pytest

import afa
from afa.batch.recordings import Recording, find_recordings
from afa.batch.running import run_batch
from afa.coding import first_pass
from afa.coding.resting import parse_moment
from afa.errors import InputError
from afa.face.points import NAMES
from afa.formats.marks import Marks, write_marks
from takes import code_files, die_on_b, take, write_video


def test_every_frame_has_a_row_and_those_without_a_face_are_empty(table):
    count = len(take(1)[0])
    assert table.frame.tolist() == list(range(1, count + 4))
    assert table.timestamp.tolist() == pytest.approx(np.arange(count + 3) / 25)
    assert table.success.tolist() == [1] * count + [0] * 3
    assert table[:count].notna().all(axis=None)
    assert table[count:].drop(columns=["frame", "timestamp", "confidence", "success"]).isna().all(axis=None)
    apex = table.loc[count - 1]
    assert apex.dx_left_mouth_corner > 3 > -3 > apex.dx_right_mouth_corner
    assert apex.dy_left_mouth_corner < -3


def test_blocks_do_not_change_the_table(smile, table, monkeypatch):
    monkeypatch.setattr(first_pass, "BLOCK_FRAMES", 4)
    coder = code_files([smile])
    assert len(coder.measurements.blocks) > 3
    pd.testing.assert_frame_equal(afa.code(smile).frames, table, atol=0.011)


@pytest.mark.parametrize("neutral", [14, "0.53s", "0:00.52"])
def test_neutral_names_the_frame_that_movement_is_measured_from(smile, table, neutral):
    moved = afa.code(smile, neutral=neutral).frames
    assert set(moved.neutral_frame.dropna()) == {14}
    assert moved.dy_left_mouth_corner[13] == pytest.approx(0, abs=1e-6)
    assert moved.dy_left_mouth_corner[0] == pytest.approx(-table.dy_left_mouth_corner[13], rel=0.1)


def test_an_impossible_neutral_is_refused(smile, table):
    for neutral, reason in ((999, "after the last"), ("9s", "after the last"), (len(table), "no face")):
        with pytest.raises(InputError, match=reason):
            afa.code(smile, neutral=neutral)
    for text in ("0", "-3", "soon"):
        with pytest.raises(InputError):
            parse_moment(text)


def test_a_rotation_tag_changes_nothing(table, tmp_path):
    sideways = write_video(tmp_path / "a.mp4", [np.rot90(picture, -1) for picture in take(1)[0]], rotation=90)
    places = afa.code(sideways).frames.filter(regex="^[xy]_")
    assert (places - table[places.columns]).abs().mean().mean() < 0.3


def test_marks_on_a_later_frame_serve_the_earlier_ones_too(smile, tmp_path):
    true = take(1)[1]["points"]
    write_marks(tmp_path / "marks.json", Marks(true[5], frame=6))
    frames = afa.code(smile, marks=tmp_path / "marks.json").frames
    xs = frames[[f"x_{name}" for name in NAMES]].to_numpy()
    assert set(frames.face_id.dropna()) == {0}
    assert xs[5] == pytest.approx(true[5, :, 0], abs=0.01)
    assert np.abs(xs[0] - true[0, :, 0]).mean() < 1


def test_one_photograph_has_points_but_no_movement(run, tmp_path):
    PIL.Image.fromarray(take(1)[0][0]).save(tmp_path / "é.png")
    assert run(tmp_path, "--out", tmp_path, "--overlay").exit_code == 0
    row = pd.read_csv(tmp_path / "é.csv")
    assert row.filter(regex="^[xy]_").notna().all(axis=None)
    assert row.filter(regex="^d[xy]_|timestamp").isna().all(axis=None)
    assert [recording.name for recording in find_recordings([tmp_path])[0]] == ["é"]


def test_one_face_of_two_can_be_chosen(tmp_path):
    video = write_video(tmp_path / "a.mp4", [np.hstack([take(0)[0][at], take(1)[0][at]]) for at in range(3)])
    both = afa.code(video).frames
    assert both[["frame", "face_id"]].to_numpy().tolist() == [[1, 0], [1, 1], [2, 0], [2, 1], [3, 0], [3, 1]]
    pd.testing.assert_frame_equal(afa.code(video, face=1).frames, both[1::2].reset_index(drop=True))


@pytest.mark.parametrize("cores", [1, 2])
def test_bad_files_do_not_stop_a_batch_or_pass_as_complete(run, smile, table, tmp_path, cores):
    videos, out = tmp_path / "videos", tmp_path / "out"
    videos.mkdir()
    (videos / "empty.mp4").touch()
    (videos / "cut.mp4").write_bytes(smile.read_bytes()[: smile.stat().st_size // 2])
    shutil.copy(smile, videos / "whole.mp4")
    result = run(videos, "--out", out, "--cores", cores)
    assert result.exit_code == 1
    assert "empty.mp4" in result.stderr
    assert "breaks off" in result.stderr
    assert {path.name for path in out.iterdir()} == {
        *("cut.csv", "cut.events.csv", "cut.incomplete.txt", "whole.csv", "whole.events.csv"),
        *("summary.csv", "methods.md", "tracks", "records"),
    }
    assert pd.read_csv(out / "summary.csv").complete.tolist() == [0, 1]
    (videos / "empty.mp4").unlink()
    assert run(videos, "--out", out).exit_code == 1
    assert 3 < len(pd.read_csv(out / "cut.csv")) < len(pd.read_csv(out / "whole.csv")) == len(table)
    shutil.copy(smile, videos / "cut.mp4")
    assert run(videos, "--out", out).exit_code == 0
    assert not (out / "cut.incomplete.txt").exists()


def test_a_worker_that_dies_costs_one_recording():
    outcomes = list(
        run_batch(die_on_b, [Recording(name, [Path(name)]) for name in "abcd"], 2, lambda _: None)
    )
    assert sorted(outcome.note for outcome in outcomes) == ["", "a", "c", "d"]
    assert sum("died" in outcome.fault for outcome in outcomes) == 1


def test_real_rows_are_empty_with_nobody_there(shared_data):
    frames = afa.code(shared_data / "clips/py-feat/face_noface.mov").frames
    assert frames.success.tolist() == [1] * 72 + [0] * 97


def test_a_real_hand_empties_the_mouth_and_keeps_the_id(shared_data):
    frames = afa.code(shared_data / "clips/py-feat/WolfgangLanger_Pexels.mp4").frames.set_index("frame")
    assert set(frames.face_id) == {0}
    assert frames.x_left_mouth_corner.loc[70:220].isna().all()
    assert frames.x_left_mouth_corner.loc[240:].notna().all()


def test_pose_has_the_signs_of_openface(shared_data):
    """This head moves by only a degree or two, so the sizes say little."""
    ours = afa.code(shared_data / "clips/open-dbm/subj01_timepoint01.mp4").frames
    theirs = pd.read_csv(shared_data / "clips/open-dbm/subj01_timepoint01.csv", skipinitialspace=True)
    for column in ("pose_Rx", "pose_Ry", "pose_Rz"):
        assert ours[column].corr(theirs[column]) > 0.3, column
