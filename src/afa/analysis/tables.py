"""A recording's events and summary as rows, with the user's own columns."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from afa.analysis.design import IntervalColumns, merged
from afa.analysis.matching import listed, past_the_end
from afa.analysis.summary import SUMMARY_COLUMNS, Row, summary_rows
from afa.coding.coder import Coder
from afa.coding.curves import Course
from afa.coding.events import Event, find_events
from afa.formats.intervals import Interval
from afa.formats.record import Face
from afa.formats.tracks import NO_FACE


class Tables(NamedTuple):
    events: list[Event]
    event_rows: list[Row]
    event_columns: list[str]
    summary: list[Row]
    summary_columns: list[str]
    notes: list[str]


def tabulate(
    name: str,
    coder: Coder,
    course: Course,
    faces: Mapping[int, Face],
    intervals: Sequence[Interval],
    model: str,
) -> Tables:
    """`model` is the SHA-256 of its weights."""
    events, source = find_events(course, coder.rulings), coder.measurements.source
    spans = cache(partial(IntervalColumns, intervals if course.is_timed else ()))
    summary = summary_rows(
        name,
        course,
        events,
        intervals,
        complete=not coder.measurements.fault,
        model=model,
        motionless=coder.motionless,
    )

    def with_columns(row: Row, of_intervals: Mapping[str, str]) -> Row:
        face = faces.get(NO_FACE if row["face_id"] is None else row["face_id"], Face())
        return row | {name: cell or None for name, cell in merged(face.columns, of_intervals).items()}

    carried = merged(*(face.columns for face in faces.values()), spans(None).blank)
    return Tables(
        events,
        [with_columns(event._asdict(), spans(event.face_id).at(event.onset or 0)) for event in events],
        [*Event._fields, *carried],
        [with_columns(row, spans(row["face_id"]).of(row["interval"])) for row in summary],
        list(dict.fromkeys([*SUMMARY_COLUMNS, *carried])),
        [*course.gaps(source), *(f"{source}: {note}" for note in _unmatched(intervals, course))],
    )


def _unmatched(intervals: Sequence[Interval], course: Course) -> Iterator[str]:
    if intervals and not course.is_timed:
        yield "it has no times, so intervals cannot split it; pictures that are frames take --fps"
        return
    length_s = float(course.times_s[-1])
    slack_s = 1.5 * length_s / course.frames
    if late := [span for span in intervals if span.end_s > length_s + slack_s or span.start_s >= length_s]:
        labels, times_s = (
            dict.fromkeys(span.label for span in late),
            [time for span in late for time in span[:2]],
        )
        yield past_the_end(f"the intervals {listed(list(labels))} reach", times_s, length_s)
    if absent := {span.face for span in intervals if span.face and int(span.face) not in course.faces}:
        yield f"the intervals name the face {listed(sorted(absent))}, which is not in its table"
