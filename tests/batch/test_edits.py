"""Edits of events and faces, and marks, in every output."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pympi
import pytest

import afa
from afa.errors import InputError
from afa.face.points import NAMES
from afa.formats.edits import Edits, EventEdit, FaceEdit, read_edits, write_edits
from afa.formats.marks import Marks, saved_edits, saved_marks, write_marks
from afa.formats.tracks import load_measurements
from afa.formats.unit_model import Provenance, load_model, save_model
from takes import take, write_video

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def spans(out, name="smile"):
    events = pd.read_csv(out / f"{name}.events.csv").query("checked == 1")
    return events[["unit", "onset_frame", "offset_frame", "peak", "checked_by"]].to_numpy().tolist()


def automatic(out, name, face=0):
    reference = load_measurements(out / f"tracks/{name}.npz").references[face]
    return Marks(reference.marks, reference.frame)


def test_edits_are_in_every_output_and_outlive_the_model(run, smile, out, tmp_path, tracked):
    run(smile, "--out", out, "--elan")
    before = pd.read_csv(out / "smile.csv")
    events = pd.read_csv(out / "smile.events.csv").set_index("unit")
    rulings = [
        {
            "verdict": "changed",
            "unit": 12,
            "first": 9,
            "last": 14,
            "peak": 2,
            "side": "left",
            "was": events.loc[12, ["onset_frame", "offset_frame"]].tolist(),
        },
        {"verdict": "added", "unit": 4, "first": 2, "last": 3, "peak": 3},
        {"verdict": "deleted", "unit": 25, "first": 1, "last": len(before)},
    ]
    write_edits(
        saved_edits(out, "smile"), Edits(events=[EventEdit(face=0, by="=Ann", **own) for own in rulings])
    )
    save_model(tmp_path / "model", replace(load_model()[0], heads=None), Provenance("others", False))
    for options in ([], ["--model", tmp_path / "model"]):
        assert run(out, "--out", out, *options).exit_code == 0
        assert spans(out) == [[4, 2, 3, 3, "'=Ann"], [12, 9, 14, 2, "'=Ann"]]
        table, row = pd.read_csv(out / "smile.csv"), pd.read_csv(out / "summary.csv").iloc[0]
        assert table.frame[table.AU12_c == 1].tolist() == list(range(9, 15))
        assert table.frame[table.AU04_checked == 1].tolist() == [2, 3]
        assert (row.AU25_events, row.AU04_duration_s, row.checked_events, table.right_AU12_r.max() < 1) == (
            0,
            0.08,
            2,
            True,
        )
        elan = pympi.Eaf(out / "smile.eaf")
        assert elan.get_annotation_data_for_tier("AU12 left") == [(320, 560, "L12B")]
        assert elan.get_annotation_data_for_tier("checked 12") == [(320, 560, "=Ann")]
        if not options:
            assert table.AU06_r.equals(before.AU06_r)
            loaded, coded = (
                afa.load(out).frames.drop(columns="recording"),
                afa.code(smile, edits=out / "edits").frames,
            )
            pd.testing.assert_frame_equal(loaded, coded, check_dtype=False)
    assert len(tracked) == 1
    found = afa.agree(out / "smile.csv", out / "smile.eaf")
    assert (found.differences.empty, found.notes) == (True, [])


def test_edits_find_their_face_when_it_has_another_id_and_no_other_recording(run, out, tmp_path):
    video = write_video(
        tmp_path / "two.mp4", [np.hstack([take(0)[0][at], take(1)[0][at]]) for at in range(3)]
    )
    run(video, "--out", out)
    x, y = (
        pd.read_csv(out / "two.csv")
        .query("frame == 2 and face_id == 1")[["x_nose_tip", "y_nose_tip"]]
        .iloc[0]
    )
    added = EventEdit(verdict="added", face=0, unit=9, first=1, last=2)
    write_edits(path := saved_edits(out, "two"), Edits(events=[added], places={0: (2, x, y, 60)}))
    run(video, "--out", out)
    assert pd.read_csv(out / "two.events.csv").query("checked == 1").face_id.tolist() == [1]
    write_edits(path, Edits(events=[added], source="0" * 64))
    assert "another recording" in run(video, "--out", out).stderr
    path.write_text(json.dumps(json.loads(path.read_text()) | {"events": [added.model_dump() | {"unit": 3}]}))
    with pytest.raises(InputError, match=r"two\.json.*no unit 3"):
        read_edits(path)


def test_faces_are_joined_or_dropped(run, out, tmp_path):
    one, other, nobody = take(0)[0][:3], take(1)[0][:3], [0 * take(0)[0][0]] * 3
    video = write_video(
        tmp_path / "a.mp4", [*map(np.hstack, zip(one + nobody * 5, nobody * 5 + other, strict=True))]
    )
    run(video, "--out", out)
    before = pd.read_csv(out / "a.csv")
    assert set(before.face_id.dropna()) == {0, 1}
    write_edits(saved_edits(out, "a"), Edits(faces=[FaceEdit(face=1, into=0)]))
    run(video, "--out", out)
    pd.testing.assert_frame_equal(
        *(own.filter(regex="^(AU|d?x_)") for own in (before, pd.read_csv(out / "a.csv")))
    )
    assert pd.read_csv(out / "summary.csv")[["face_id", "measured_frames"]].to_numpy().tolist() == [[0, 6]]
    write_edits(saved_edits(out, "a"), Edits(faces=[FaceEdit(face=0)]))
    run(video, "--out", out)
    assert pd.read_csv(out / "a.csv").success.tolist() == [0] * 15 + [1] * 3


def test_changes_to_our_elan_file_are_taken_in(run, smile, out):
    run(smile, "--out", out, "--elan")
    elan = pympi.Eaf(out / "smile.eaf")
    for tier in ("AU12", "AU06"):
        elan.remove_all_annotations_from_tier(tier)
    elan.add_annotation("AU12", 395, 570, "12B")
    elan.add_annotation("AU04", 0, 120, "")
    elan.to_file(out / "smile.eaf")
    assert "edits by Bo: 3" in run(smile, "--out", out, "--take-elan", "Bo").stderr
    assert spans(out) == [[4, 1, 3, 3, "Bo"], [12, 11, 14, 2, "Bo"]]
    assert pd.read_csv(out / "summary.csv").AU06_events[0] == 0
    assert "checked 4" in pympi.Eaf(out / "smile.eaf").get_tier_names()
    assert len(list((out / "edited").glob("*.eaf"))) == 1


def test_agreement_lists_the_stretches_that_differ():
    first = pd.DataFrame({"start": [1, 5], "end": [3, 6], "label": "12"})
    second = pd.DataFrame({"start": [1.1, 4], "end": [3, 5.5], "label": "12"})
    found = afa.agree(first, second, span="0-9", fps=10, tolerance_s=0.1).differences
    assert found[["start", "end", "only_in"]].to_numpy().tolist() == [[4, 5, "B"], [5.5, 6, "A"]]


def test_each_of_two_faces_takes_corrections_and_keeps_its_id(run, out, tmp_path, tracked):
    video = write_video(
        tmp_path / "two.mp4", [np.hstack([take(0)[0][at], take(1)[0][at]]) for at in range(8)]
    )
    run(video, "--out", out)
    before, marks = pd.read_csv(out / "two.csv").set_index(["face_id", "frame"]), []
    for face in (1, 0):
        points = np.full((len(NAMES), 2), np.nan)
        points[0] = before.loc[(face, 4), [f"x_{NAMES[0]}", f"y_{NAMES[0]}"]] + [0, 4 + face]
        marks.append(replace(automatic(out, "two", face), corrections={4: points}))
    write_marks(saved_marks(out, "two"), replace(marks[0], others=(marks[1],)))
    assert run(video, "--out", out).exit_code == 0
    moved = pd.read_csv(out / "two.csv").set_index(["face_id", "frame"]) - before
    assert moved[f"y_{NAMES[0]}"][:, 4].tolist() == pytest.approx([4, 5], abs=0.02)
    assert moved.filter(like="x_").abs().max(axis=None) < 2
    assert len(tracked) == 1


def test_taking_up_a_lost_face_keeps_the_later_stretches(run, out, tmp_path):
    pictures, truth = take(1)
    noise = np.random.default_rng(0).integers(0, 256, (49, 64, 3), np.uint8)
    unlike_a_face = [cv2.resize(noise, pictures[0].shape[1::-1])] * 14
    video = write_video(tmp_path / "a.mp4", pictures[:3] + unlike_a_face + [0 * pictures[0]] * 2 + pictures)
    run(video, "--out", out)
    before = pd.read_csv(out / "a.csv")
    assert not before.success[5:19].any()
    write_marks(saved_marks(out, "a"), replace(automatic(out, "a"), corrections={8: truth["points"][0]}))
    run(video, "--out", out)
    after = pd.read_csv(out / "a.csv")
    assert after.success[7] == 1
    pd.testing.assert_frame_equal(
        *(own[19:].filter(regex="^(face_id|success|[xy]_)") for own in (before, after))
    )


def test_a_real_correction_changes_only_its_own_part_from_there_on(run, shared_data, out):
    run(clip := shared_data / "clips/liveportrait/d19.mp4", "--out", out)
    before, marks, lid = pd.read_csv(out / "d19.csv"), automatic(out, "d19"), "left_upper_lid_inner"
    points = np.full((len(NAMES), 2), np.nan)
    points[NAMES.index(lid)] = before.loc[167, [f"x_{lid}", f"y_{lid}"]] + [0, 3]
    write_marks(saved_marks(out, "d19"), replace(marks, corrections={168: points}))
    run(clip, "--out", out)
    after = pd.read_csv(out / "d19.csv")
    changed = after.fillna(-9) != before.fillna(-9)
    assert after[f"y_{lid}"][167] - before[f"y_{lid}"][167] == pytest.approx(3, abs=0.02)
    assert not changed.filter(regex="[xy]_|pose|neutral")[:167].any(axis=None)
    assert not changed[:140].any(axis=None)  # a dip in an event is bridged for a second
    assert not changed.filter(regex="lip|mouth|pose|AU(09|1[02478]|2)|[xy]_right").any(axis=None)
