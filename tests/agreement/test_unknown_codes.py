"""What a coder could not see, or we cannot read, is never absence."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import afa
from afa.corpora.manifest import read_manifest
from afa.facs.classes import ActionClass, RegionClasses
from afa.facs.notation import Action, parse_code
from afa.formats.elan import write_elan
from afa.formats.frame_codes import read_frame_codes
from afa.units.scale import column, grades_of_code

OURS = pd.DataFrame(
    {"frame": range(1, 31), "timestamp": np.arange(30) / 10}
    | dict.fromkeys(["AU04_c", "AU07_c", "AU12_c"], 0)
)


def left_out(tmp_path, text):
    OURS.to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "b.csv").write_text(text)
    found = afa.agree(tmp_path / "a.csv", tmp_path / "b.csv", span="all", units=[4, 7, 12])
    return found.units.left_out.tolist(), found


@pytest.mark.parametrize(
    ("code", "expected"),
    [("70", [10, 0, 0]), ("71", [0, 10, 0]), ("72", [0, 0, 10]), ("4+70+72", [0, 0, 10]), ("73", [10] * 3)],
)
def test_visibility_codes_leave_out_their_own_part(tmp_path, code, expected):
    assert left_out(tmp_path, f"start,end,label\n1,2,{code}\n")[0] == expected
    grades = grades_of_code(parse_code(code))
    assert [10 * np.isnan(grades[0, column(unit)]) for unit in (4, 7, 12)] == expected


@pytest.mark.parametrize("row", ["12?,", "Q12C,", "1&2,FACS", "hard to say,FACS"])
def test_a_code_that_cannot_be_read_is_left_out_and_told(tmp_path, row):
    counts, found = left_out(tmp_path, f"start,end,label,tier\n1,2,{row}\n")
    assert counts == [10] * 3
    assert "their time is left out" in found.notes[0]


def test_a_visibility_column_of_a_frame_table(tmp_path):
    OURS.assign(AU72_c=[1] * 10 + [0] * 20).to_csv(tmp_path / "a.csv", index=False)
    units = read_frame_codes(tmp_path / "a.csv").units
    assert {action.unit: np.isnan(own[:, 0]).sum() for action, own in units.items()} == {4: 0, 7: 0, 12: 10}


def test_a_region_that_was_not_seen_has_no_class():
    region = RegionClasses(units=(1, 2, 4), classes={"4": ActionClass(required=(4,))})
    assert region.label(frozenset({12, 70}), rule="tolerant").cause == "AU 4 not coded"


@given(
    st.dictionaries(
        st.integers(1, 99), st.tuples(st.sampled_from(["", *"LRGUATB"]), st.integers(0, 5)), min_size=1
    ),
    st.sampled_from(["+", " + ", ", ", ";"]),
    st.sampled_from(["", "AU", "au "]),
    st.sampled_from([str.upper, str.lower]),
)
def test_any_typed_code_is_read(actions, joint, prefix, case):
    items = [f"{prefix}{side}{unit}{' ABCDE'[grade].strip()}" for unit, (side, grade) in actions.items()]
    expected = [
        Action(unit, side.strip("G"), grade or None) for unit, (side, grade) in sorted(actions.items())
    ]
    assert list(parse_code(case(joint.join(items)))) == expected


def test_openface_s_negative_intensity_and_its_file_for_a_picture(tmp_path):
    (tmp_path / "a.csv").write_text("face, confidence, AU12_r, AU04_r, AU01_r\n0, 0.98, 2.5, -0.12, -9\n")
    units = read_frame_codes(tmp_path / "a.csv").units
    np.testing.assert_array_equal(
        [units[Action(unit)][0] for unit in (12, 4, 1)], [[1, 2.5], [0, 0], [np.nan] * 2]
    )
    assert afa.agree(tmp_path / "a.csv", tmp_path / "a.csv").units.frames.tolist() == [0, 1, 1]


def test_disfa_s_labels_go_with_both_cameras(tmp_path):
    for folder in ("ours", "labels"):
        (tmp_path / folder).mkdir()
    for camera in ("LeftVideoSN001_comp", "RightVideoSN001_Comp"):
        OURS.to_csv(tmp_path / f"ours/{camera}.csv", index=False)
    (tmp_path / "labels/SN001_au12.txt").write_text("".join(f"{frame},0\n" for frame in range(1, 31)))
    for pair in (("ours", "labels"), ("labels", "ours")):
        found = afa.agree(*(tmp_path / name for name in pair), units=[12])
        assert found.units[["recordings", "frames", "participants"]].to_numpy().tolist() == [[2, 60, 1]]
        assert found.recordings.recording.tolist() == ["LeftVideoSN001_comp", "RightVideoSN001_Comp"]


@pytest.mark.parametrize("suffix", [".mts", ".ts", ".MOD", ".3gp", ".mp4"])
def test_elan_is_told_that_a_recording_is_video(tmp_path, suffix):
    write_elan(tmp_path / "a.eaf", tmp_path / f"a{suffix}", [])
    assert 'MIME_TYPE="video/' in (tmp_path / "a.eaf").read_text()


def test_unusual_spaces_make_no_new_group_and_stay_in_file_names(tmp_path):
    (video := tmp_path / "9.30\u202fAM.mp4").touch()
    rows = [f"{at},P{space}1,{video.name},12,New{space}York\n" for at, space in enumerate(" \xa0\u202f")]
    (tmp_path / "m.csv").write_text("sequence,subject,source,facs,site\n" + "".join(rows), encoding="utf-8")
    found = {
        (own.subject, own.traits["site"], own.files) for own in read_manifest(tmp_path / "m.csv").sequences
    }
    assert found == {("P 1", "new york", (video,))}
