"""A design and intervals, carried into the tables; one baseline for a participant; pictures and arrays."""

import datetime

import matplotlib.pyplot as plt
import numpy as np
import openpyxl
import pandas as pd
import PIL.Image
import pytest

import afa
from afa.errors import InputError
from coding.test_coder import SMILE, pictures
from takes import write_video

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FROWN = ((4, 0.55, 0.55),)


def text_of(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def saved(path, picture):
    path.parent.mkdir(exist_ok=True)
    PIL.Image.fromarray(picture).save(path)
    return path


def test_columns_are_carried_as_text_and_python_gives_the_same(run, smile, brief, place, tmp_path):
    place(smile, "v/a.mp4"), place(brief, "v/b.mp4")
    design = pd.DataFrame({"recording": ["a.mp4", "B"], "Subject": ["007", "NA"], "side": ["left", "=1"]})
    spans = pd.DataFrame(
        {"recording": "a", "start": [0, 0.1, 0.3], "end": [0.1, 0.3, 9], "label": list("xyy")}
    )
    spans["valence"] = [-1, 2, 3]
    design.to_csv(tmp_path / "design.csv", index=False), spans.to_csv(tmp_path / "spans.csv", index=False)
    options = "--design", tmp_path / "design.csv", "--intervals", tmp_path / "spans.csv"
    out = tmp_path / "out"
    assert run(tmp_path / "v", "--out", out, *options).exit_code == 0

    assert text_of(out / "summary.csv")[["participant", "design_side", "valence"]].to_numpy().tolist() == [
        ["007", "left", ""],
        ["007", "left", "-1"],
        ["007", "left", "2; 3"],
        ["NA", "'=1", ""],
    ]
    event = text_of(out / "a.events.csv").query("unit == '12'").iloc[0]
    assert (event.participant, event.interval, event.side) == ("007", "y", "both")
    assert event.valence == ("2" if float(event.onset) < 0.3 else "3")
    loaded, coded = (
        afa.load(out),
        afa.code(tmp_path / "v", design=design.set_index("recording"), intervals=spans),
    )
    for name in ("frames", "events", "summary"):
        pd.testing.assert_frame_equal(
            *(getattr(own, name).convert_dtypes() for own in (loaded, coded)), check_dtype=False
        )
    assert afa.agree(out / "a.events.csv", out / "a.csv", span="all").units.kappa.min() == 1


def test_a_participant_s_held_frown_is_measured_from_her_rest_in_another_recording(run, tmp_path):
    write_video(tmp_path / "v/calm.mp4", pictures(SMILE, 2, 1))
    write_video(tmp_path / "v/frown.mp4", pictures(FROWN, 2)[11:] * 2)
    (design := tmp_path / "design.csv").write_text("recording,participant\ncalm,p\nfrown,p\n")
    alone = afa.code(tmp_path / "v").frames.set_index("recording")
    shared = afa.code(tmp_path / "v", design=design).frames.set_index("recording")
    assert alone.dy_left_brow_inner["frown"].abs().max() < 1 < shared.dy_left_brow_inner["frown"].min()
    assert shared.AU04_c["frown"].all()
    pd.testing.assert_frame_equal(shared.loc["calm"], alone.loc["calm"])

    # A recording that comes later changes the baseline of one that has been archived.
    for name in ("frown", "calm"):
        assert run(tmp_path / f"v/{name}.mp4", "--out", tmp_path / "out", "--design", design).exit_code == 0
        (tmp_path / f"v/{name}.mp4").unlink()
    assert pd.read_csv(tmp_path / "out/frown.csv").AU04_r.tolist() == shared.AU04_r["frown"].tolist()


def test_a_resting_picture_names_the_face_that_it_resembles(run, tmp_path):
    call = write_video(
        tmp_path / "call.mp4", list(map(np.hstack, zip(pictures(), pictures(SMILE, 1), strict=True)))
    )
    for person in range(3):
        saved(tmp_path / f"rest/{person}.png", pictures(SMILE, person, 1)[0])
    rows = (f"call,rest\\{person}.png,p{person},\n" for person in (1, 2, 0))
    (tmp_path / "design.csv").write_text(
        "recording,neutral,participant,dyad\n" + "".join(rows) + "call,,,9\n"
    )
    assert (
        "2.png resembles no free face"
        in run(call, "--out", tmp_path / "out", "--design", tmp_path / "design.csv").stderr
    )
    coding = afa.load(tmp_path / "out")
    tiles = coding.frames.groupby("face_id").x_nose_tip.mean() // 640
    assert coding.summary.participant.tolist() == [f"p{tile:.0f}" for tile in tiles]
    assert coding.summary.dyad.tolist() == ["9", "9"]
    assert coding.frames.neutral_frame.isna().all()


def test_rows_that_contradict_each_other_are_refused_by_number(brief):
    design = pd.DataFrame({"recording": ["brief", "brief.mp4"], "participant": ["a", "b"]})
    with pytest.raises(InputError, match=r"row 3.*another participant"):
        afa.code(brief, design=design)


def test_what_matches_nothing_or_lies_past_the_end_is_reported(run, brief, tmp_path):
    (tmp_path / "design.csv").write_text("recording,face_id,group\nbrief,4,a\nbreif,,b\n")
    (tmp_path / "spans.csv").write_text("start,end,label,face_id\n0:00:00,0:02:00,long,\n0,0.1,x,7\n")
    told = run(
        brief,
        "--out",
        tmp_path / "out",
        "--design",
        tmp_path / "design.csv",
        "--intervals",
        tmp_path / "spans.csv",
    )
    for part in ("inputs: breif", "names face 4", "long reach past the end", "Excel", "the face 7"):
        assert part in told.stderr


def test_a_time_in_a_workbook_is_read_as_excel_shows_it(smile, tmp_path):
    sheet = (workbook := openpyxl.Workbook()).active
    for row in (
        ["start", "end", "label"],
        [0, datetime.time(0, 2), "typed"],
        [0, datetime.time(0, 2), "full"],
    ):
        sheet.append(row)
    sheet["B2"].number_format = "h:mm"
    workbook.save(tmp_path / "spans.xlsx")
    coding = afa.code(smile, intervals=tmp_path / "spans.xlsx")
    assert [span.end_s for span in coding._sources[0].intervals] == [2, 120]


def test_agreement_resamples_participants_and_takes_a_coding(brief, smile, place, tmp_path):
    names = [place(smile if at % 2 else brief, f"v/{at}.mp4").stem for at in range(6)]
    codes = pd.DataFrame(
        {"recording": names, "start": [0.1, 0.2, 0.1, 0.3, 0.1, 0.4], "end": 9, "label": "12"}
    )
    coding = afa.code(
        tmp_path / "v", design=pd.DataFrame({"recording": names, "participant": list("aabbcc")})
    )
    row = afa.agree(coding, codes, span="all", units=[12]).units.iloc[0]
    assert (row.recordings, row.participants, pd.isna(row.kappa_low)) == (6, 3, True)  # too few people
    strangers = afa.agree(coding.frames, codes, span="all", units=[12]).units.iloc[0]
    assert strangers.kappa_low < strangers.kappa == row.kappa


def test_photographs_come_in_one_table_with_their_files(run, tmp_path):
    saved(tmp_path / "p/=calm.png", pictures()[0]), saved(tmp_path / "p/glad.jpg", pictures()[-1])
    (tmp_path / "design.csv").write_text("file,mood\nglad.jpg,good\n")
    assert run(tmp_path / "p", "--out", tmp_path / "out", "--design", tmp_path / "design.csv").exit_code == 0
    table = text_of(tmp_path / "out/all_photographs.csv")
    assert table[["file", "mood", "AU12_c"]].to_numpy().tolist() == [
        ["'=calm.png", "", "0"],
        ["glad.jpg", "good", "1"],
    ]
    assert afa.code(tmp_path / "p").frames.file.tolist() == ["=calm.png", "glad.jpg"]


def test_frames_take_a_rate_as_files_and_as_arrays(run, tmp_path, tracked):
    files = [
        saved(tmp_path / f"take/banana{at}.png", picture).name for at, picture in enumerate(pictures()[::2])
    ]
    for options in ([], ["--fps", 10]):
        assert run(tmp_path / "take", "--out", tmp_path / "out", "--frames", *options).exit_code == 0
    table = pd.read_csv(tmp_path / "out/take.csv")
    assert (table.file.tolist(), table.timestamp.tolist(), len(tracked)) == (
        files,
        [at / 10 for at in range(8)],
        1,
    )
    for arrays in (np.array(pictures()[::2]), iter(pictures()[::2])):
        coding = afa.code(arrays, fps=10)
        assert coding.frames.AU12_r.tolist() == table.AU12_r.tolist()
        assert coding.summary.length_s[0] == 0.8
    assert afa.code(pictures()[-1], neutral=pictures()[0]).frames.dy_left_mouth_corner[0] < -5
    with pytest.raises(InputError, match="uint8"):
        afa.code([pictures()[0] / 255] * 2)

    figure, axes = plt.subplots()
    assert coding.plot([12, 25], ax=axes) is figure
    assert axes.lines[0].get_ydata().tolist() == table.AU12_r.tolist()
    plt.close(figure)
