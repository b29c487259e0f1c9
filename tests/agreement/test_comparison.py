import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from afa.agreement.comparison import agree
from afa.cli.main import app
from afa.errors import InputError
from afa.facs.notation import Action
from afa.formats.elan import ElanEvent, write_elan


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def frame_table(path, *faces, fps=10, column="AU12_r"):
    """A digit is a frame's intensity, and a dot a frame that was not measured."""
    rows = [
        f"{at + 1},{face},{at / fps:.4f},{int(level != '.')},{level.strip('.')}\n"
        for face, levels in enumerate(faces)
        for at, level in enumerate(levels)
    ]
    return save(path, f"frame,face_id,timestamp,success,{column}\n" + "".join(rows))


def spans(path, *rows):
    return save(path, "\n".join(["start,end,label", *rows]))


def only_row(found):
    (row,) = found.units.itertuples()
    return row


def test_frames_that_either_did_not_code_are_left_out_and_counted(tmp_path):
    a = frame_table(tmp_path / "a.csv", "0033.30000")
    b = spans(tmp_path / "b.csv", "0,0.9,coded", "0.3,0.7,12C", "0,0.1,unscorable")
    row = only_row(agree(a, b))
    assert (row.frames, row.left_out, row.uncoded_a, row.uncoded_b) == (7, 3, 1, 2)
    assert (row.kappa, row.f1) == pytest.approx((5 / 12, 2 / 3))  # 2 both, 1 each alone, 3 neither
    assert (row.events_a, row.events_b, row.onset_lag_s) == (1, 1, pytest.approx(0.1))


def test_an_offset_and_another_rate(tmp_path):
    a = frame_table(tmp_path / "a.csv", "000220")
    b = frame_table(tmp_path / "b.csv", "002222000000", fps=20)
    row = only_row(agree(a, b, offset_s=0.2))
    assert (row.frames, row.kappa, row.icc, row.uncoded_a, row.uncoded_b) == (4, 1, 1, 5, 2)


def test_what_is_ambiguous_is_asked_for(tmp_path):
    one, two = frame_table(tmp_path / "one.csv", "0110"), frame_table(tmp_path / "two.csv", "1001", "0110")
    b = spans(tmp_path / "b.csv", "0.1,0.3,AU12")
    for files, options, asked, answer in [
        ((one, b), {}, "--span", {"span": "all"}),
        ((one, two), {}, "--face-b", {"face_b": 1}),
        ((b, b), {"span": "0-1"}, "--fps", {"fps": 25}),
        ((b, b), {"span": "all", "fps": 25}, "how long", {"span": "0-1"}),
        (
            (one, spans(tmp_path / "c.csv", "0.1,0.3,smile")),
            {"span": "all"},
            "--map",
            {"tiers": {"Smile": 12}},
        ),
    ]:
        with pytest.raises(InputError, match=asked):
            agree(*files, **options)
        assert only_row(agree(*files, **options | answer)).kappa == 1


def test_elan_times_round_to_the_same_frames(tmp_path):
    a = frame_table(tmp_path / "a.csv", "0130" * 50, fps=29.97, column="left_AU12_r")
    events = [
        ElanEvent(Action(12, side, level), at / 29.97, (at + 1) / 29.97)
        for at in range(200)
        for side, level in [[("R", 5), ("L", 1), ("", 3), ("R", 2)][at % 4]]
    ]
    write_elan(tmp_path / "b.eaf", tmp_path / "b.mp4", events, coded={0: [(0, 200 / 29.97)]})
    plain, left = agree(a, tmp_path / "b.eaf").units.itertuples()
    assert (left.side, left.frames, left.kappa, left.icc) == ("left", 200, 1, pytest.approx(1))
    assert plain.undefined == "not coded by A"


def test_ungraded_spans_give_no_icc_even_where_the_unit_is_absent(tmp_path):
    for name, levels, label in (("s1", "0220", "12"), ("s2", "0100", "neutral")):
        frame_table(tmp_path / "a" / f"{name}.csv", levels)
        spans(tmp_path / "b" / f"{name}.csv", f"0.1,0.3,{label}")
    row = only_row(agree(tmp_path / "a", tmp_path / "b", span="all"))
    assert (row.recordings, row.f1) == (2, 0.8)
    assert pd.isna(row.icc) and "no intensity" in row.undefined


def test_disfa_labels_take_the_times_of_their_video(tmp_path):
    frame_table(tmp_path / "a" / "LeftVideoSN001_comp.csv", "01350", fps=20)
    save(tmp_path / "b" / "SN001" / "SN001_au12.txt", "1,0\r\n2,1\r\n3,3\r\n4,5\r\n5,0\r\n")
    assert only_row(agree(tmp_path / "a", tmp_path / "b")).icc == 1
    longer = frame_table(tmp_path / "x.csv", "0011335500", fps=40)
    with pytest.raises(InputError, match="--fps"):
        agree(tmp_path / "b" / "SN001", longer)
    assert only_row(agree(tmp_path / "b" / "SN001", longer, fps=20)).icc == 1


def test_the_command_pairs_folders_and_goes_on_past_a_bad_file(tmp_path):
    ours, out = tmp_path / "ours", tmp_path / "out"
    for name, levels in (("=1+1", "0220"), ("quiet", "0000"), ("bad", "0900"), ("extra", "00")):
        frame_table(ours / f"{name}.csv", levels)
    for name in ("quiet.events.csv", "summary.csv", "._quiet.csv"):
        spans(ours / name, "0,1,12")
    write_elan(ours / "quiet.eaf", ours / "quiet.mp4", [ElanEvent(Action(12), 0, 1)])
    rows = ["=1+1.mp4,0.1,0.3,smile", "QUIET,0,0.4,0", "bad,0,1,0", "lost,0,1,0"]
    coder = save(tmp_path / "coder.csv", "\n".join(["recording,start,end,label", *rows]))
    tiers = save(tmp_path / "map.csv", "tier;unit\nsmile;12B\n")
    words = ["agree", ours, coder, "--span", "all", "--map", tiers, "--out", out]
    result = CliRunner().invoke(app, list(map(str, words)))
    assert result.exit_code == 1 and "bad.csv: row 2" in result.stderr
    assert "Only in A: extra\nOnly in B: lost\n" in result.stdout
    assert json.loads((out / "agreement.json").read_text())["units"][0]["icc"] == 1
    each = pd.read_csv(out / "agreement_by_recording.csv", dtype=str, keep_default_na=False)
    assert dict(zip(each["recording"], each["kappa"], strict=True)) == {"'=1+1": "1.0", "quiet": ""}


def test_a_file_is_not_paired_with_another_recording_in_a_folder(tmp_path):
    frame_table(tmp_path / "b" / "s2.csv", "01")
    with pytest.raises(InputError, match="no recording is in both"):
        agree(frame_table(tmp_path / "s1.csv", "01"), tmp_path / "b")


def test_real_files_of_openface_and_exploface(shared_data):
    table, elan = shared_data / "clips/open-dbm/subj01_timepoint01.csv", shared_data / "formats/video.eaf"
    rows = pd.read_csv(table, skipinitialspace=True)
    found = agree(table, elan, span="all").units.set_index("unit")
    assert found.loc[1, "prevalence_a"] == pytest.approx(rows["AU01_c"].mean())
    assert found.loc[12, "prevalence_b"] == pytest.approx(rows["timestamp"].between(3.76, 6.17).mean())
