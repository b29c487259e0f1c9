"""A person's rulings hold on any curve that a model may give."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from afa.coding.events import events_of
from afa.coding.rulings import ruled
from afa.formats.edits import EventEdit
from afa.media.clock import Clock

_CURVES = st.lists(st.tuples(*[st.sampled_from([0, 0, 0.6, 1, 2.35, 5])] * 2), min_size=30, max_size=30).map(
    lambda rows: np.array(rows, float)
)


def events(sides, *edits):
    found = ruled(sides, np.ones(len(sides), bool), edits)
    return list(events_of(0, 12, found.sides, Clock(np.arange(len(sides) + 1.0)), found)), found.sides


def edit(verdict, first, last, **more):
    return EventEdit(verdict=verdict, face=0, unit=12, first=first, last=last, by="Ann", **more)


@given(_CURVES)
def test_accepting_changes_no_grade(sides):
    before, _ = events(sides)
    accepted = [
        edit("accepted", own.onset_frame, own.offset_frame, peak=own.peak, side=own.side) for own in before
    ]
    after, grades = events(sides, *accepted)
    assert np.array_equal(grades, sides)
    assert after == [own._replace(checked=1, checked_by="Ann", checked_at="") for own in before]


@given(
    _CURVES,
    st.integers(1, 30),
    st.integers(0, 8),
    st.sampled_from([1, 2.5, 5]),
    st.sampled_from(["both", "left", "right"]),
)
def test_an_event_is_as_she_left_it_under_any_model(sides, first, length, peak, side):
    last = min(first + length, 30)
    (event,) = (
        own for own in events(sides, edit("added", first, last, peak=peak, side=side))[0] if own.checked
    )
    assert (event.onset_frame, event.offset_frame, event.peak, event.side) == (first, last, peak, side)
    remaining, grades = events(sides, edit("deleted", first, last))
    assert not grades[first - 1 : last].any()
    assert not any(own.checked for own in remaining)


def test_a_moved_event_leaves_nothing_behind_and_a_long_one_is_only_parted():
    sides = np.zeros((80, 2))
    sides[4:9], sides[20:] = 2, 3
    found, _ = events(sides, edit("changed", 12, 14, was=(5, 9), peak=2), edit("deleted", 50, 51))
    assert [(own.onset_frame, own.offset_frame, own.checked) for own in found] == [
        (12, 14, 1),
        (21, 48, 0),
        (53, 80, 0),
    ]
