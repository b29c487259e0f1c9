"""What only time can tell, and the table's columns."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from afa.coding.curves import Gatherer
from afa.coding.events import Event, find_events
from afa.coding.resting import Moment, parse_moment
from afa.errors import InputError
from afa.formats.frame_table import COLUMNS, enter_grades
from afa.units.postprocessing import REACH_S, postprocess
from afa.units.scale import UNITS, column


def postprocessed(rate=30, **curves):
    """Curves by name, as in au43=[...]. The model gives 43 and 45 one grade."""
    grades = np.zeros((len(next(iter(curves.values()))), 2, len(UNITS)))
    for name, curve in curves.items():
        grades[..., column(int(name[2:]))] = np.array(curve)[:, None]
    grades[..., column(45)] = grades[..., column(43)]
    return dict(zip(UNITS, postprocess(grades, np.arange(len(grades)) / rate)[:, 0].T.tolist(), strict=True))


@pytest.mark.parametrize(("rate", "unit", "other"), [(30, 45, 43), (10, 43, 45), (np.nan, 43, 45)])
def test_a_closure_is_a_blink_by_its_seconds_and_not_its_frames(rate, unit, other):
    closure = [0] * 5 + [4] * 8 + [0] * 5
    found = postprocessed(rate, au43=closure)
    assert found[unit] == closure
    assert not any(found[other])


def test_a_blink_neither_starts_nor_ends_an_action_around_the_eye():
    blink = np.array([0] * 8 + [4] * 7 + [0] * 8)
    found = postprocessed(au43=blink, au5=3 * (blink == 0), au6=blink / 2, au12=blink / 2)
    assert found[5] == [3] * 23
    assert found[6] == [0] * 23
    assert found[12] == (blink / 2).tolist()


def test_flicker_goes_but_not_a_ramp_a_syllable_or_a_photograph():
    flicker, ramp = [0] * 6 + [2] * 2 + [0] * 6, [at / 4 for at in range(14)]
    found = postprocessed(au4=flicker, au12=ramp, au25=flicker)
    assert (found[4], found[12], found[25]) == ([0] * 14, ramp, flicker)
    assert postprocessed(np.nan, au4=flicker)[4] == flicker


def test_a_unit_that_dips_and_returns_is_one_event_but_two_blinks_are_two():
    twice = [0] * 6 + [2] * 10 + [0.9] * 12 + [2] * 10 + [0] * 6
    found = postprocessed(au4=twice, au12=np.where(np.equal(twice, 0.9), 0, twice), au43=twice)
    assert found[12][16:28] == [0] * 12
    assert found[45][16:28] == [0] * 12
    assert postprocessed(au4=twice)[4][16:28] == [1] * 12


def test_a_lowered_jaw_is_27_where_it_is_plainly_stretched_and_else_26():
    found = postprocessed(au26=[0, 1.5, 4.5, 5, 0], au27=[0, 0.5, 1.2, 2.5, 1.2])
    assert (found[26], found[27]) == ([0, 1.5, 4.5, 0, 0], [0, 0.5, 0, 2.5, 1.2])


def test_a_model_without_26_still_has_27():
    found = postprocessed(au26=[np.nan] * 3, au27=[0, 1.2, 0])
    assert found[27] == [0, 1.2, 0]
    assert np.isnan(found[26]).all()


@given(st.integers(0, 2**32 - 1), st.sampled_from([12, 25, 60]))
def test_rivals_never_meet_gaps_stay_and_far_frames_do_not_matter(seed, rate):
    rng = np.random.default_rng(seed)
    grades = rng.uniform(-4, 5, (60, 1, len(UNITS))).clip(0).repeat(5, axis=0).repeat(2, axis=1)
    grades[..., column(45)] = grades[..., column(43)]
    grades[rng.random(300) < 0.03] = np.nan
    times_s = np.arange(300) / rate
    whole = postprocess(grades, times_s)
    for rivals in ((26, 27), (43, 45)):
        assert not (whole[..., list(map(column, rivals))] >= 1).all(axis=2).any()
    assert np.array_equal(np.isnan(whole), np.isnan(grades))
    for at in range(100, 200, 7):
        near = np.abs(times_s - times_s[at]) <= REACH_S
        assert postprocess(grades[near], times_s[near])[at - near.argmax()] == pytest.approx(
            whole[at], nan_ok=True
        )


def test_presence_follows_the_written_intensity_and_the_plain_column_has_the_stronger_side():
    grades = np.zeros((3, 2, len(UNITS)))
    grades[..., column(12)] = [(0.2, 0.996), (0.994, 0.1), (np.nan, np.nan)]
    table = np.zeros((3, len(COLUMNS)))
    enter_grades(table, postprocess(grades, np.arange(3.0)))
    named = dict(zip(COLUMNS, table.T, strict=True))
    expected = {"AU12_r": (1, 0.99), "AU12_c": (1, 0), "right_AU12_r": (0.2, 0.99), "left_AU12_r": (1, 0.1)}
    for name, values in expected.items():
        assert named[name] == pytest.approx([*values, np.nan], nan_ok=True)


def test_an_event_has_the_timing_of_its_curve():
    table = np.zeros((8, len(COLUMNS)))
    named = dict(zip(COLUMNS, table.T, strict=True))
    named["frame"][:], named["timestamp"][:], named["success"][:] = range(1, 9), np.arange(8) / 10, 1
    named["AU04_r"][:] = 0, 0.5, 1, 2, 3.8, 4, 2, 0.5
    (gatherer := Gatherer()).add(table)
    assert find_events(gatherer.course()) == [
        Event(0, 4, None, 0.2, 0.4, 0.7, 4, 11, 0.5, 3, 5, 7, None, None, 1)
    ]


def test_a_whole_number_is_a_frame_and_anything_else_a_time():
    assert list(map(parse_moment, ("37", "37s", "1.5", "2:03"))) == [
        Moment(frame=37),
        *(Moment(time_s=time_s) for time_s in (37, 1.5, 123)),
    ]
    assert parse_moment("３７") == Moment(frame=37)
    assert parse_moment("0-5s") == Moment(time_s=0, last=Moment(time_s=5))
    assert parse_moment("3 – 20") == Moment(frame=3, last=Moment(frame=20))
    for text in ("0", "-3", "9-4", "1-", "soon", "²", "9" * 5000):
        with pytest.raises(InputError):
            parse_moment(text)
