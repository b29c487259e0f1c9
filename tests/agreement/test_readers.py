import contextlib
from datetime import time

import numpy as np
import openpyxl
import pympi
import pytest
from hypothesis import given
from hypothesis import strategies as st

from afa.errors import InputError
from afa.facs.notation import Action
from afa.formats.disfa import read_disfa
from afa.formats.elan import ElanEvent, read_elan, write_elan
from afa.formats.frame_codes import read_frame_codes
from afa.formats.intervals import Interval, parse_time, read_intervals
from afa.formats.span_codes import parse_map, span_codes


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")

    def save(name, text, encoding="utf-8"):
        (folder / name).write_bytes(text.encode(encoding))
        return folder / name

    return save


@given(st.integers(0, 10**7), st.sampled_from(".,"))
def test_a_time_is_the_same_in_every_spelling(ms, mark):
    seconds, end = ms // 1000, f"{mark}{ms % 1000:03}"
    clock = f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    for text in (seconds, f"{seconds // 60}:{seconds % 60:02}", clock):
        assert parse_time(f"{text}{end}") == pytest.approx(ms / 1000)
    assert parse_time("１：０２．５") == 62.5


@pytest.mark.parametrize(
    "text",
    [
        "start,end,label\n1.5,62.5,=é\n",
        "Trials\n\nLabel;Start;End\r\n=é;1,5;1:02,5\r\n",
        "onset\tduration\ttrial_type\n1.5\t61\t=é\n",
        "start,end,label\n1.5E+00,6.25e1,=é\n",
        "start_ms;end_ms;label\n1.500,0;62 500,0;=é\n",
        "start_ms,end_ms,label\n1500,62500,=é\n",
    ],
)
def test_intervals_as_people_save_them(saved, text):
    assert [span._replace(columns={}) for span in read_intervals(saved("i.csv", text, "cp1252"))] == [
        Interval(1.5, 62.5, "=é")
    ]


def test_intervals_from_a_workbook_with_clock_cells(tmp_path):
    book = openpyxl.Workbook()
    for row in (["recording", "start", "end", "label"], ["C:\\v\\S1.mp4", 1, time(0, 1, 2, 500000), 12]):
        book.active.append(row)
    book.save(tmp_path / "i.xlsx")
    intervals = read_intervals(tmp_path / "i.xlsx")
    assert intervals == [Interval(1, 62.5, "12", "C:\\v\\S1.mp4")]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2,1,x", "before its start"),
        ("1,1:75,x", "not a time"),
        ("1,,x", "no end"),
        ("1,5,2,5,x", "more cells"),
        ('980,"1,250",x', "1.250 or 1250"),
        ("980,１，２５０,x", "1.250 or 1250"),
    ],
)
def test_a_bad_interval_is_named(saved, row, cause):
    with pytest.raises(InputError, match=f"i.csv: row 3: .*{cause}"):
        read_intervals(saved("i.csv", f"start,end,label\n0,1,x\n{row}\n"))


@given(st.text('0159.,;:-+ \n\t"aeLx\0', max_size=30))
def test_any_rows_are_read_or_refused(saved, rows):
    for read, name, header in (
        (read_intervals, "i.csv", "start,end,label\n"),
        (read_frame_codes, "f.csv", "frame,timestamp,AU12_r\n"),
        (lambda path: read_disfa([path]), "SN001_au1.txt", ""),
        (read_elan, "e.eaf", "<ANNOTATION_DOCUMENT>"),
    ):
        with contextlib.suppress(InputError):
            read(saved(name, header + rows))


@pytest.mark.parametrize(
    ("separator", "mark", "encoding"), [(", ", ".", "utf-8"), (";", ",", "utf-8-sig"), ("\t", ".", "utf-16")]
)
def test_failed_missing_and_empty_frames_are_not_coded(saved, separator, mark, encoding):
    text = "frame|timestamp|success|AU12_r|AU12_c\n1|0|1|0.4|1\n2|0.1|0|0|0\n4|0.3|1||\n5|0.4|1|2.5|0\n"
    codes = read_frame_codes(saved("f.csv", text.replace(".", mark).replace("|", separator), encoding))
    np.testing.assert_allclose(codes.times_s, np.arange(5) / 10)
    np.testing.assert_array_equal(codes.units[Action(12)], [[1, 0.4], *[[np.nan] * 2] * 3, [0, 2.5]])


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1,0,9", "au12_r is 9"),
        ("1,0,1\n1,0,2", "more than one row"),
        ("1,1,0\n2,0,0", "goes back"),
        ("1,,0\n2,1,0\n3,2,0", "no timestamp"),
    ],
)
def test_a_bad_frame_is_named(saved, rows, cause):
    with pytest.raises(InputError, match=cause):
        read_frame_codes(saved("f.csv", f"frame,timestamp,AU12_r\n{rows}\n"))


actions = st.builds(
    Action, st.integers(1, 45), st.sampled_from(["", "L", "R"]), st.none() | st.integers(1, 5)
)


@given(st.lists(st.tuples(actions, st.integers(0, 10**6), st.integers(0, 1)), max_size=6))
def test_written_events_are_read_back(saved, drawn):
    path = saved("e.eaf", "")
    events = [ElanEvent(action, ms / 1000, (ms + 40) / 1000, face) for action, ms, face in drawn]
    write_elan(path, path.with_suffix(".mp4"), events, units=[46], coded={0: [(0, 9)], 1: [(2, 9)]})
    tiers, intervals, *_ = read_elan(path)
    codes = span_codes(path, intervals, tiers, {}, 1)
    assert set(codes.spans) == {event[:3] for event in events if event.face == 1}
    assert codes.coded == [(2, 9)] and Action(46) in codes.units and not codes.notes


def test_pympi_reads_our_file_and_names_stay_text(tmp_path):
    video, path = tmp_path / '<b> & "é".mov', tmp_path / "out" / "a.eaf"
    write_elan(path, video, [ElanEvent(Action(12, "L", 3), 1, 2.5)])
    document = pympi.Eaf(path)
    assert document.get_annotation_data_for_tier("AU12 left") == [(1000, 2500, "L12C")]
    assert document.media_descriptors[0]["RELATIVE_MEDIA_URL"] == f"../{video.name}"
    assert list(path.parent.iterdir()) == [path]


def test_reference_tiers_and_missing_times(tmp_path):
    document = pympi.Eaf()
    document.add_linked_file("file:///v.mp4", mimetype="video/mp4", time_origin=500)
    document.add_linguistic_type("grade", "Symbolic_Association", timealignable=False)
    document.add_tier("grade", ling="grade", parent="default")
    for start in (1000, 4000, 6000, 8000):
        document.add_annotation("default", start, start + 1000, "x")
    document.add_ref_annotation("grade", "default", 1500, "C")
    _, (second, *_), (_, third), (last, *_) = [
        (key, *slots[:1]) for key, slots in document.tiers["default"][0].items()
    ]
    first_slot, shared, *rest = document.tiers["default"][0][second]
    document.tiers["default"][0][second] = first_slot, third, *rest
    for slot in (shared, third, document.tiers["default"][0][last][1]):
        document.timeslots[slot] = None
    document.to_file(tmp_path / "a.eaf")
    _, intervals, untimed, _ = read_elan(tmp_path / "a.eaf")
    assert [row[:3] for row in intervals] == [(1.5, 2.5, "x"), (4.5, 6, "x"), (6, 7.5, "x"), (1.5, 2.5, "C")]
    assert untimed == 1


@pytest.mark.parametrize(
    ("tier", "labels", "codes"),
    [
        ("AU12 Lip corner puller", ["", "C", "2", "left B", "R12E", "onset"], "12 12C 12B L12B R12E 12"),
        ("AU04", ["4", "4"], "4 4"),
        ("AU04", ["4", "2"], "4D 4B"),
        ("upper face", ["1+2B", "4"], "1 2B 4"),
        ("FACS", ["4"], "4"),
        ("AU 1-7", ["4"], "4"),
        ("trial", ["1", "2"], ""),
        ("Smile", ["D"], "6D 12D"),
        ("behaviour", ["smile", "nod"], "6 12"),
    ],
)
def test_what_tiers_and_labels_mean(tmp_path, tier, labels, codes):
    intervals = [Interval(0, 1, label, tier=tier) for label in labels]
    found = span_codes(tmp_path, intervals, [], parse_map({"smile": "6+12"}), None)
    assert " ".join(str(action) for action, _, _ in found.spans) == codes
    assert bool(found.notes) == (tier in ("trial", "behaviour"))


def test_a_side_that_is_not_understood_is_refused(tmp_path):
    rows = [Interval(0, 1, "12", side=side) for side in ("Left", "both", "gauche")]
    assert [span[0].side for span in span_codes(tmp_path, rows[:2], [], {}, None).spans] == ["L", ""]
    with pytest.raises(InputError, match="gauche"):
        span_codes(tmp_path, rows, [], {}, None)


def test_an_empty_column_of_presence_leaves_it_to_intensity(saved):
    codes = read_frame_codes(saved("a.csv", "frame,AU12_r,AU12_c\n1,0.5,\n2,2,\n"))
    assert codes.units[Action(12)][:, 0].tolist() == [0, 1]


def test_disfa_labels_as_numpy_saves_them(tmp_path):
    np.savetxt(tmp_path / "SN001_au12.txt", [[1, 0], [2, 3]])
    assert read_disfa([tmp_path / "SN001_au12.txt"]).units[Action(12)].tolist() == [[0, 0], [1, 3]]
