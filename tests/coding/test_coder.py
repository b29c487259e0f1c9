"""From drawn faces that the shipped model never saw to the per-frame table."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import PIL.Image
import pytest

from afa.coding import first_pass, people
from afa.coding.coder import Coder
from afa.coding.live import LiveCoder
from afa.corpora.phantom.plan import PhantomSettings, action_of, plan
from afa.corpora.phantom.render import Take
from afa.errors import InputError
from afa.formats.frame_table import COLUMNS
from afa.formats.marks import Marks
from afa.formats.tracks import load_measurements, save_measurements
from afa.media.seeking import chosen_frames
from takes import code_files, with_hand, write_video

SMILE = ((12, 0.8, 0.8), (25, 0.8, 0.8))
LOPSIDED = ((12, 0, 0.8), (2, 0, 0.8))  # each is a unit and its level on the right and on the left


@cache
def take(actions=SMILE, person=0, occasion=0):
    """Rest on frames 1 to 4, then an onset, and the apex from 11 to 16."""
    script = plan(PhantomSettings(people=3, sequences=3))[person]
    timed = [action_of(*action, 3, 7, 20, 1) for action in actions]
    return Take(script | {"frames": 16, "actions": timed, "seed": occasion})


@cache
def pictures(*arguments):
    return list(take(*arguments))


def table_of(coder):
    return pd.DataFrame(np.vstack(list(coder.blocks())), columns=list(COLUMNS)).set_index("frame")


def coded(path, **options):
    coder = code_files([path], **options)
    return table_of(coder), " ".join(coder.notes)


def units_on(row):
    return {int(name[2:4]) for name, value in row.filter(regex="_c$").items() if value == 1}


def assert_shows(row, *units):
    """These plainly, and no other but 5 and 6: a smile lifts the cheeks, and raised brows the lids."""
    grades = {int(name[2:4]): value for name, value in row.filter(regex=r"^AU\d+_r").items()}
    assert {unit for unit, grade in grades.items() if grade >= (2.5 if unit == 5 else 2)} == set(units)
    assert units_on(row) - set(units) <= {5, 6}


def saved(path, picture):
    PIL.Image.fromarray(picture).save(path)
    return path


@pytest.fixture
def video(tmp_path):
    return lambda frames, name="take.mp4": write_video(tmp_path / name, frames)


@pytest.mark.parametrize(("person", "units"), [(0, (12, 25)), (1, (1, 2, 25, 27)), (2, (4, 25, 26))])
def test_a_display_is_graded_from_its_first_frame(video, person, units):
    table, notes = coded(video(pictures(tuple((unit, 0.8, 0.8) for unit in units), person)))
    assert_shows(table.loc[16], *units)
    assert not any(units_on(table.loc[frame]) for frame in range(1, 5))
    assert set(table.neutral_frame) <= {1, 2, 3, 4}
    assert not notes


@pytest.mark.parametrize("person", range(3))
def test_a_recording_that_starts_mid_smile_and_mostly_smiles_is_coded_as_smiling(video, person):
    backwards = pictures(SMILE, person)[::-1]
    table, _ = coded(video(backwards[:6] * 8 + backwards))
    assert table.neutral_frame[1] >= 48 + 12
    assert (table.loc[:48, ["AU12_r", "AU25_r"]] > 2).all(axis=None)
    assert not units_on(table.iloc[-1])


def test_rest_is_found_in_a_sample_of_a_long_recording(video, monkeypatch):
    monkeypatch.setattr(people, "MOST_SAMPLED", 8)
    monkeypatch.setattr(first_pass, "BLOCK_FRAMES", 7)
    table, _ = coded(video(pictures()[::-1] + pictures()))
    assert table.neutral_frame[1] in (13, 17, 21)  # every fourth frame is looked at


def test_a_mirror_swaps_left_and_right(video):
    own, _ = coded(video(pictures(LOPSIDED)))
    other, _ = coded(video([picture[:, ::-1] for picture in pictures(LOPSIDED)]))
    assert min(own.left_AU12_r[16], own.left_AU02_r[16]) > 2
    assert max(own.right_AU12_r[16], own.right_AU02_r[16]) < 1
    sides = {"left": "right", "right": "left"}
    for side, twin in sides.items():
        for unit in ("AU12_r", "AU02_r"):
            assert (own[f"{side}_{unit}"] - other[f"{twin}_{unit}"]).abs().mean() < 0.3


def test_a_face_that_never_rests_has_units_but_no_movement_where_it_acts(video, tmp_path):
    wide = pictures(((25, 1, 1), (27, 0.8, 0.8)))
    for path in (video(wide[11:]), saved(tmp_path / "a.png", wide[-1])):
        table, notes = coded(path)
        assert units_on(table.iloc[-1]) == {25, 27}
        assert table.filter(regex="^d[xy]_.*lip").isna().all(axis=None)
        assert table.filter(regex="^[xy]_|AU").notna().all(axis=None)
        assert not notes


def test_a_span_names_rest_and_a_frame_serves_alike_by_number_and_as_a_picture(video, tmp_path):
    path = video(pictures())
    (frame,) = chosen_frames([path], 16, [2])
    neutrals = 2, saved(tmp_path / "2.png", frame.rgb()), "1-4", "0-0.12s"
    by_number, *others = (coded(path, neutral=neutral)[0].filter(like="AU") for neutral in neutrals)
    for table in others:
        assert (table - by_number).abs().mean().max() < 0.2


def test_a_neutral_file_goes_to_the_face_that_it_resembles_or_to_none(video, tmp_path):
    path = video([np.hstack(pair) for pair in zip(pictures(), pictures(SMILE, 1), strict=True)])
    for person in range(3):
        neutral = saved(tmp_path / f"{person}.png", pictures(SMILE, person, 1)[0])
        table, notes = coded(path, neutral=neutral)
        served = table[table.neutral_frame.isna()]
        assert set(served.x_nose_tip // 640) == {person} - {2}
        assert notes.count("is not used") == 1 + (person == 2)
        assert (table.AU12_c[16] == 1).all()


def test_a_photograph_on_the_wall_is_flagged_and_comes_after_the_person(video):
    frames = [np.hstack([pictures(SMILE, 1)[0], picture]) for picture in pictures() + pictures()[::-1]]
    frames[0] = frames[0] * (np.arange(1280) < 640)[:, None].astype(np.uint8)  # the person comes later
    coder = code_files([video(frames)])
    assert table_of(coder).groupby("face_id").x_nose_tip.mean().floordiv(640).tolist() == [1, 0]
    assert coder.motionless == {1}
    assert "face 1 never moves" in coder.notes[0]


def test_a_face_upside_down_gives_the_upright_result(video):
    upright, _ = coded(video(pictures()))
    turned, _ = coded(video([picture[::-1, ::-1] for picture in pictures()]))
    assert (489 - turned.filter(regex="^y_") - upright.filter(regex="^y_")).abs().mean(axis=None) < 1.5
    assert units_on(turned.loc[16]) == units_on(upright.loc[16])


def test_a_face_that_is_cut_off_at_first_keeps_its_id_and_is_graded_throughout(video):
    edge = round(take().truth()["points"][0, :, 0].min()) + 12
    table, _ = coded(video([np.roll(picture, -edge, axis=1) for picture in pictures()[:3]] + pictures()[3:]))
    assert table.AU12_c.notna().all()
    assert set(table.face_id) == {0}


def test_a_wink_closes_one_eye(video):
    open_, wink = pictures(((43, 0, 1),))[:4], pictures(((43, 0, 1),))[-3:]
    table, _ = coded(video(open_ + wink + open_))
    assert table.index[table.left_AU45_r >= 1].tolist() == [5, 6, 7]
    assert table.right_AU45_r.max() < 1


def test_another_picture_or_clip_serves_as_neutral(video, tmp_path):
    elsewhere = pictures(SMILE, 0, 1)  # in another light, place and size
    picture, clip = saved(tmp_path / "rest.png", elsewhere[0]), video(elsewhere[::-1], "rest.mp4")
    smiling = video(pictures()[11:]), saved(tmp_path / "smile.png", pictures()[15])
    for path, neutral in zip(smiling, (clip, picture), strict=True):
        table, notes = coded(path, neutral=neutral)
        assert units_on(table.iloc[-1]) - {6} == {12, 25}
        assert table.dy_left_mouth_corner.iloc[-1] < -5
        assert table.neutral_frame.isna().all()
        assert notes.endswith(f"of {clip}") if neutral == clip else not notes
    assert not units_on(coded(saved(tmp_path / "calm.png", pictures()[0]), neutral=picture)[0].loc[1])


def test_a_neutral_file_without_a_face_is_refused_by_name(video, tmp_path):
    for neutral in (saved(tmp_path / "wall.png", 0 * pictures()[0]), tmp_path / "gone.png"):
        with pytest.raises(InputError, match=neutral.name):
            coded(video(pictures()[:2]), neutral=neutral)


def test_marks_name_the_resting_frame_unless_neutral_does(video, tmp_path):
    path, marks = video(pictures()), Marks(take().truth()["points"][0], resting_frame=3)
    assert coded(path, marks=marks)[0].neutral_frame[1] == 3
    table, notes = coded(path, marks=marks, neutral=16)
    assert table.neutral_frame[1] == 16
    assert "does not look at rest" in notes


def test_a_covered_mouth_has_empty_units_and_the_brows_go_on(video):
    mouth = take().truth()["points"][3, 27:37].mean(axis=0)
    table, _ = coded(video(pictures()[:4] + [with_hand(pictures()[3], mouth)] * 4))
    assert table.loc[8, ["AU12_r", "AU25_c", "left_AU12_r"]].isna().all()
    assert table.AU01_c[8] == 0


def test_blocks_of_stored_measurements_give_one_table_and_a_closure_crosses_them(video, tmp_path):
    closing = pictures(((43, 1, 1),))
    path = video(closing[:4] + closing[-3:] + closing[:4] * 3 + closing[-4:] * 5 + closing[:4] * 4)
    coder = code_files([path])
    whole = table_of(coder)
    save_measurements(tmp_path / "tracks.npz", coder.measurements)
    path.unlink()
    stored = load_measurements(tmp_path / "tracks.npz")
    cut = replace(stored, blocks=np.split(np.concatenate(stored.blocks), [6, 30]))
    pd.testing.assert_frame_equal(table_of(Coder.of(cut)), whole, atol=0.011)
    assert whole.index[whole.AU45_c == 1].tolist() == [5, 6, 7]
    assert whole.index[whole.AU43_c == 1].tolist() == list(range(20, 40))


@pytest.mark.parametrize("resting", [True, False])
def test_frames_fed_one_at_a_time_are_graded_with_or_without_a_resting_picture(resting):
    live = LiveCoder(pictures()[0] if resting else None)
    frames = [*pictures(), 0 * pictures()[0], pictures()[15]]
    rows = [pd.Series(live.code(picture, at / 25), list(COLUMNS)) for at, picture in enumerate(frames)]
    assert not units_on(rows[2])
    assert_shows(rows[15], 12, 25)
    assert_shows(rows[17], 12, 25)
    assert rows[16].filter(like="AU").isna().all()
    with pytest.raises(InputError, match="uint8"):
        live.code(pictures()[0] / 255)
    with pytest.raises(InputError, match="resting picture: no face"):
        LiveCoder(0 * pictures()[0])


def test_live_does_not_code_a_stranger_as_the_first_person():
    live, blank = LiveCoder(pictures()[0]), 0 * pictures()[0]
    frames = [*pictures()[:3], blank, *pictures(SMILE, 1)[10:], blank, *pictures()[:10]]
    seen = [live.code(picture, at / 25)[list(COLUMNS).index("success")] for at, picture in enumerate(frames)]
    assert seen[:11] == [1] * 3 + [0] * 8
    assert seen[-1] == 1
