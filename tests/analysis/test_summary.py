"""Events and summaries of made-up tables, against values worked out by hand or with pandas."""

import numpy as np
import pandas as pd
import pympi
import pytest
from hypothesis import given
from hypothesis import strategies as st

from afa.analysis import summary as summarising
from afa.coding.curves import Gatherer
from afa.coding.events import find_events, write_events_for_elan
from afa.formats.frame_table import COLUMNS
from afa.formats.intervals import Interval
from afa.report.recording import MOST_PICTURES, _shown

_ = np.nan


def course_of(times_s=None, block=4, **columns):
    """Ten frames a second. A frame whose face_id is NaN has nobody."""
    table = pd.DataFrame({"face_id": 0, "confidence": 1} | columns)
    table["frame"] = columns.get("frame", table.index + 1)
    table["timestamp"] = (table.frame - 1) / 10 if times_s is None else times_s
    for name in {"AU06_r", "AU12_r", "AU45_r"} & set(columns):
        table = table.assign(
            **{f"{side}_{name}": columns.get(f"{side}_{name}", table[name]) for side in ("left", "right")}
        )
    table["success"] = table.face_id.notna()
    rows, gatherer = table.reindex(columns=list(COLUMNS)).to_numpy(float), Gatherer()
    for start in range(0, len(rows), block):
        gatherer.add(rows[start : start + block])
    return gatherer.course()


def summary_of(course, *intervals):
    return summarising.summary_rows(
        "a", course, find_events(course), intervals, complete=True, model="0" * 64
    )


@pytest.fixture
def two_smiles():
    """A left-sided smile; a hidden mouth; a Duchenne smile that lasts to the end."""
    return course_of(
        AU12_r=[0, 1, 3, 2, 0, _, _, 0.5, 2, 4],
        left_AU12_r=[0, 1, 3, 2, 0, _, _, 0.5, 2, 3],
        right_AU12_r=[0, 0, 0.5, 0.5, 0, _, _, 0.5, 2, 4],
        AU06_r=[0, 0, 0, 0, 0, 2, 0, 0, 0, 1],
        AU45_r=[0, 0, 0, 0, 5, 0, 0, 0, 0, 0],
    )


def test_an_event_has_its_side_times_peak_and_speed(two_smiles):
    first, second = (event for event in find_events(two_smiles) if event.unit == 12)
    assert first[:15] == (0, 12, "left", 0.1, 0.2, 0.4, 3, 15, 0.3, 2, 3, 4, 0.5, 3, 1)
    assert second[:15] == (0, 12, "both", 0.8, 0.9, 1.0, 4, 17.5, 0.2, 9, 10, 10, 4, 3, 0)


def test_rates_are_per_measured_time_and_the_unmeasured_is_empty(two_smiles):
    (row,) = summary_of(two_smiles)
    expected = {"length_s": 1, "measured_s": 1, "AU12_measured_s": 0.8, "AU12_events": 2, "AU12_per_min": 150}
    expected |= {"AU12_duration_s": 0.5, "AU12_mean": 12.5 / 8, "AU12_mean_present": 12 / 5}
    expected |= {"duchenne_smiles": 1, "duchenne_per_min": 75, "duchenne_s": 0.1, "blinks": 1}
    expected |= {
        "blinks_per_min": 60,
        "AU12_asymmetry": (1 + 2.5 + 1.5 - 1) / 5,
        "asymmetry": round(6 / 7, 4),
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected)
    assert [row[f"AU04_{name}"] for name in ("events", "per_min", "duration_s", "mean")] == [None] * 4
    assert row.keys() == set(summarising.SUMMARY_COLUMNS)


def test_a_wink_counts_for_its_own_eye_and_is_no_blink():
    left, right = [0, 5, 0, 5, 0, 5, 0], [0, 5, 0, 0, 0, 4, 0]
    (row,) = summary_of(course_of(AU45_r=left, left_AU45_r=left, right_AU45_r=right))
    assert [row[name] for name in ("blinks", "left_blinks", "right_blinks")] == [2, 3, 2]


def test_the_user_is_told_when_much_was_not_measured():
    course = course_of(face_id=[0] * 8 + [_] * 2, AU12_r=[0] * 7 + [_] * 3, AU04_r=[0] * 8 + [_] * 2)
    (note,) = course.gaps("a.mp4")
    assert "20% of the frames have no face, and 10% of the frames have a face that is partly hidden" in note
    assert not course_of(AU12_r=[0] * 9 + [_]).gaps("a.mp4")


def test_a_label_pools_its_spans_and_counts_the_events_that_begin_in_them(two_smiles):
    spans = [(0.2, 0.4, "a"), (0.3, 0.6, "a"), (0.8, 9, "a"), (0.5, 0.7, "hidden"), (5, 6, "late")]
    other_face = Interval(0, 1, "theirs", face="1")
    whole, a, hidden, late = summary_of(two_smiles, *(Interval(*span) for span in spans), other_face)
    assert (whole["interval"], whole["frames"]) == (None, 10)
    assert (a["length_s"], a["AU12_measured_s"], a["AU12_events"], a["AU12_duration_s"]) == (0.6, 0.5, 1, 0.4)
    assert (hidden["AU12_events"], hidden["duchenne_smiles"], hidden["AU06_events"]) == (None, None, 1)
    assert (late["length_s"], late["blinks"]) == (0, None)


def test_a_face_that_leaves_ends_its_event_and_is_not_counted_meanwhile():
    course = course_of(face_id=[0, _, 0, 1, 1], frame=[1, 2, 3, 3, 4], AU04_r=[2, _, 2, 0, 0])
    assert [(event.onset_frame, event.offset_frame, event.speed) for event in find_events(course)] == [
        (1, 1, None),
        (3, 3, None),
    ]
    assert [(row["face_id"], row["tracked_s"], row["AU04_per_min"]) for row in summary_of(course)] == [
        (0, 0.2, 600),
        (1, 0.2, 0),
    ]
    assert (course.doubt().frames, course.doubt().unmeasured) == (4, 0.25)


def test_pictures_have_counts_and_means_but_no_times():
    course = course_of(times_s=_, AU12_r=[0, 3, 0])
    (row,), (event,) = summary_of(course), find_events(course)
    assert (row["AU12_events"], row["AU12_mean"], row["measured_frames"]) == (1, 1, 3)
    assert {row["AU12_per_min"], row["measured_s"], event.onset, event.duration, event.speed} == {None}


def test_doubt_ranks_a_recording_without_a_rest_first():
    poor, restless = course_of(confidence=[1, 0.5], AU12_r=[0, 0]), course_of(confidence=[1, 1])
    assert (poor.doubt().score, restless.doubt().score) == (0.5, 1)


@given(
    st.lists(st.tuples(st.sampled_from([_, 0, 0.99, 1, 4.35]), st.integers(1, 9)), min_size=2),
    st.integers(1, 5),
)
def test_the_summary_is_that_of_pandas_at_any_frame_rate(frames, block):
    grades, steps = map(pd.Series, zip(*frames, strict=True))
    times_s = (steps.cumsum() - steps[0]) / 100
    lasts = times_s.diff().shift(-1).fillna(times_s.diff().median())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(summarising, "_CHUNK", block)
        (row,) = summary_of(course_of(times_s, block, AU09_r=grades))
    measured_s, present = lasts[grades.notna()].sum(), grades >= 1
    assert row["AU09_measured_s"] == pytest.approx(measured_s)
    if measured_s:
        assert row["AU09_events"] == (present & ~present.shift(fill_value=False)).sum()
        assert row["AU09_duration_s"] == pytest.approx(lasts[present].sum())
        assert row["AU09_mean"] == pytest.approx((grades * lasts).sum() / measured_s, abs=1e-4)


def test_pympi_reads_the_events_and_what_was_measured(two_smiles, tmp_path):
    write_events_for_elan(tmp_path / "a.eaf", tmp_path / "a.mp4", two_smiles, find_events(two_smiles), 0)
    document = pympi.Eaf(tmp_path / "a.eaf")
    assert {tier: document.get_annotation_data_for_tier(tier) for tier in document.get_tier_names()} == {
        "coded": [(0, 500, "coded"), (700, 1000, "coded")],
        "AU06": [(500, 600, "6B"), (900, 1000, "6A")],
        "AU12": [(800, 1000, "12D")],
        "AU12 left": [(100, 400, "L12C")],
        "AU45": [(400, 500, "45E")],
    }
    assert document.media_descriptors[0]["RELATIVE_MEDIA_URL"] == "./a.mp4"


def test_a_long_page_keeps_the_rare_unit_and_the_strongest_of_the_common():
    blinks = np.tile([0, 2.0], MOST_PICTURES + 50)
    blinks[-1] = 5
    course = course_of(block=512, AU45_r=blinks, AU09_r=np.arange(len(blinks)) == len(blinks) - 2)
    shown, pictures = _shown(find_events(course))
    assert len(pictures) == MOST_PICTURES
    assert [(event.unit, event.peak) for event in shown[-2:]] == [(9, 1), (45, 5)]
