"""A recording's events: the one table behind STEM.events.csv, the summary, the pages and the study."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from afa.arrays import FloatArray
from afa.coding.curves import Course, channel
from afa.coding.rulings import Ruled
from afa.facs.notation import Action
from afa.media.clock import Clock
from afa.statistics.runs import runs
from afa.units.scale import SIDED, TRACE
lazy from afa.formats.elan import ElanEvent, write_elan  # only this output needs XML


class Event(NamedTuple):
    """Times are seconds, and None is what was not measured."""

    face_id: int
    unit: int
    side: str | None
    onset: float | None
    apex: float | None
    offset: float | None  # the end of its last frame
    peak: float
    speed: float | None  # grades per second, from the frame before the onset to the apex
    duration: float | None
    onset_frame: int
    apex_frame: int
    offset_frame: int
    right_peak: float | None
    left_peak: float | None
    whole: int  # 1 if the unit was seen to be absent just before and just after
    checked: int = 0  # 1 if a person has accepted, changed or added it
    checked_by: str | None = None
    checked_at: str | None = None


def cell(value: float | np.floating, decimals: int = 4) -> float | None:
    """A number as a table has it."""
    return round(float(value), decimals) + 0.0 if math.isfinite(value) else None


def find_events(course: Course, rulings: Mapping[tuple[int, int], Ruled] = frozendict()) -> list[Event]:
    """`rulings` are those that the course has been through, by face and unit."""
    rows = [
        row
        for face, curves in course.faces.items()
        for unit, peak in curves.peaks.items()
        if peak >= TRACE
        for row in events_of(face, unit, curves.sides(unit), course.clock, rulings.get((face, unit)))
    ]
    return sorted(rows, key=lambda row: (row.face_id, row.onset_frame, row.unit))


def events_of(
    face: int, unit: int, both: FloatArray, clock: Clock, ruled: Ruled | None = None
) -> Iterator[Event]:
    """Each run of frames on which the unit is present, from `both` its sides. Unmeasured time ends it."""
    curve, sides = np.fmax(*both.T), both.T if unit in SIDED else ()
    measured, after_gap = np.pad(np.isfinite(curve), 1), np.append(clock.after_gap, False)
    times_s = clock.starts_s
    for start, stop in runs(curve >= TRACE, after_gap).tolist():
        peak = float(curve[start:stop].max())
        # The first frame within a tenth of the peak, since the highest frame of a plateau is chance.
        apex = start + int(np.argmax(curve[start:stop] >= 0.9 * peak))
        rise_s = times_s[apex] - times_s[start - 1] if start and not after_gap[start] else np.nan
        right, left = [cell(np.fmax.reduce(side[start:stop])) for side in sides] or [None, None]
        onset_s, apex_s, offset_s = times_s[start], times_s[apex], clock.ends_s[stop - 1]
        edit = ruled.checker(start, stop) if ruled else None
        yield Event(
            face,
            unit,
            _side(right, left),
            cell(onset_s),
            cell(apex_s),
            cell(offset_s),
            peak,
            cell((curve[apex] - curve[start - 1]) / rise_s if rise_s > 0 else np.nan, 2),
            cell(offset_s - onset_s),
            start + 1,
            apex + 1,
            stop,
            right,
            left,
            int(measured[start] and measured[stop + 1] and not after_gap[[start, stop]].any()),
            *((1, edit.by, edit.at) if edit else (0, None, None)),
        )


def _side(right: float | None, left: float | None) -> str | None:
    if right is None or left is None:
        return None
    return "both" if min(right, left) >= TRACE else "right" if right > left else "left"


def write_events_for_elan(
    path: Path, video: Path, course: Course, events: Sequence[Event], start_s: float
) -> None:
    """A frame is marked as coded if every unit that has a tier was measured on it.

    ELAN shows the first frame at `start_s`.
    """

    def span(start: int, stop: int) -> tuple[float, float]:
        end_s = np.nan_to_num(course.clock.ends_s[stop - 1])  # a video of one frame has no known end
        return start_s + course.times_s[start], start_s + end_s

    def annotation(row: Event) -> ElanEvent:
        action = Action(row.unit, {"left": "L", "right": "R"}.get(row.side or "", ""), int(row.peak))
        return ElanEvent(action, *span(row.onset_frame - 1, row.offset_frame), row.face_id, row.checked_by)

    units = sorted({unit for curves in course.faces.values() for unit in curves.peaks})
    coded = {}
    for face, curves in course.faces.items():
        measured = np.zeros(course.frames, bool)
        measured[curves.places] = bool(units)
        for unit in units:
            measured[curves.places] &= np.isfinite(curves.grades(channels=channel(unit)))
        coded[face] = [span(*limits) for limits in runs(measured, course.clock.after_gap).tolist()]
    write_elan(path, video, map(annotation, events), units=units, coded=coded or {0: []})
