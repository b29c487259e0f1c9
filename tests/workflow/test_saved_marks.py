"""What `afa review` saves is used by the next study."""

import shutil

import numpy as np
import pytest

from afa.face.points import indices
from afa.formats.marks import Marks, saved_marks, write_marks
from afa.formats.tracks import load_measurements
from afa.study.index import read_index
from afa.study.measured import load_measured
from studies import afa_study, metrics

METHODS = {"methods": ["points_dfa", "fused"], "unit_model": None}


def test_saved_marks_redo_their_sequence_alone(small_corpus, tmp_path):
    corpus, out = shutil.copytree(small_corpus.parent, tmp_path / "corpus"), tmp_path / "out"
    afa_study(corpus / "sequences.csv", out, **METHODS)
    before = read_index(out).entries
    moved, later, second, apart = (entry.name for entry in before[:4])
    true = {name: np.load(corpus / f"truth/{name}.npz")["points"] for name in (moved, later, second, apart)}
    automatic = load_measured(out / before[2].track_points)["marks"]

    brow = indices("right_brow_inner")
    correction = np.full((40, 2), np.nan)
    correction[brow] = true[moved][3, brow] + [0, -6]
    write_marks(saved_marks(corpus, moved), Marks(true[moved][0] + 3))
    write_marks(saved_marks(out, moved), Marks(true[moved][0], corrections={4: correction}))  # the newer
    write_marks(saved_marks(corpus, later), Marks(true[later][1], frame=2))
    for name in (second, apart):  # a second marker is compared only with a first
        write_marks(saved_marks(out, name), Marks(automatic if name == second else true[name][0]))
    write_marks(saved_marks(out, second, second=True), Marks(automatic + np.array([2, 0])))
    write_marks(saved_marks(out, apart, second=True), Marks(true[apart][2], frame=3))
    afa_study(corpus / "sequences.csv", out, **METHODS)

    after = read_index(out).entries
    assert [new.name for old, new in zip(before, after, strict=True) if old != new] == [
        moved,
        later,
        second,
        apart,
    ]
    for points in (
        load_measured(out / after[0].track_points)["image_points"],
        load_measurements(out / after[0].track_face).whole.track.points,
    ):
        assert points[0] == pytest.approx(true[moved][0], abs=0.01)
        assert points[3, brow] == pytest.approx(correction[brow], abs=0.01)
    assert len(load_measured(out / after[1].track_points)["time_s"]) == len(true[later]) - 1
    marking = metrics(out)["marking"]
    assert (marking["frames"], marking["left_out_for_different_frames"]) == (1, 1)
    assert marking["mean_error_own_px"] == pytest.approx({"x": 2, "y": 0}, abs=0.01)
    assert saved_marks(out, moved).exists()

    corpus = shutil.move(corpus, tmp_path / "elsewhere/corpus")
    afa_study(corpus / "sequences.csv", out, **METHODS)
    assert [entry.track_points for entry in read_index(out).entries] == [
        entry.track_points for entry in after
    ]
    assert all((out / name).exists() for entry in read_index(out).entries for name in entry.files)
