"""A recording's rows of summary.csv. docs/outputs.md defines each column."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from afa.analysis.clinical import CLINICAL_COLUMNS, Clinical
from afa.arrays import BoolArray, FloatArray, IntArray
from afa.coding.curves import Course, Curves, channel
from afa.coding.events import Event, cell
from afa.formats.intervals import Interval
from afa.statistics.runs import runs
from afa.units.scale import LIDS, SIDED, SIDES, TRACE, UNITS

Row = dict[str, Any]
_OF_UNIT = ("measured_s", "events", "per_min", "duration_s", "mean", "mean_present")
SUMMARY_COLUMNS = (
    *("recording", "face_id", "interval", "complete", "neutral_frame"),
    *("frames", "measured_frames", "length_s", "tracked_s", "measured_s"),
    *("duchenne_smiles", "duchenne_per_min", "duchenne_s", "blinks", "blinks_per_min"),
    *(f"{side}_{figure}" for side in SIDES for figure in ("blinks", "blinks_per_min")),
    "asymmetry",
    *(f"AU{unit:02}_{figure}" for unit in UNITS for figure in _OF_UNIT),
    *(f"AU{unit:02}_asymmetry" for unit in SIDED),
    *("model", "motionless"),
    *CLINICAL_COLUMNS,
    *("checked_events", "unchecked_events"),
)
# Counted like further units: 12 with 6, a blink that is no wink, and each eye's blink.
_DUCHENNE, _BLINK, _RIGHT_BLINK, _LEFT_BLINK = range(len(UNITS), len(UNITS) + 4)
_BLINKS = {"": _BLINK, "right_": _RIGHT_BLINK, "left_": _LEFT_BLINK}
_EYES = [channel(45, side) for side in SIDES]
_IS_EXPRESSIVE = ~np.isin(SIDED, LIDS)
_RIGHT, _LEFT = ([channel(unit, side) for unit in SIDED] for side in ("right", "left"))
_CHUNK = 2048  # rows in floating point at a time


def summary_rows(
    name: str,
    course: Course,
    events: Sequence[Event],
    intervals: Sequence[Interval],
    *,
    complete: bool,
    model: str,
    motionless: Collection[int] = (),
) -> list[Row]:
    """For each face, the whole recording and then each label's spans together. `model` is its SHA-256."""
    # The prefix keeps a spreadsheet from reading a digest such as 1e5 as a number.
    known = {"recording": name, "complete": int(complete), "model": f"sha256:{model[:12]}"}
    return [
        known | row | {"motionless": None if row["face_id"] is None else int(row["face_id"] in motionless)}
        for row in _rows(course, events, intervals)
    ]


def _rows(course: Course, events: Sequence[Event], intervals: Sequence[Interval]) -> Iterator[Row]:
    by_label: dict[str, list[Interval]] = {}
    for interval in intervals:
        by_label.setdefault(interval.label, []).append(interval)
    # Pictures have no durations, so in a mean each counts the same.
    weights = course.clock.ends_s - course.clock.starts_s if course.is_timed else np.ones(course.frames)
    faces: list[tuple[int | None, Curves]] = [*course.faces.items()]
    for face, curves in faces or [(None, Curves.of_nobody())]:
        own = [event for event in events if event.face_id == face]
        onsets, checks = (
            _onsets(curves, own, course.clock.after_gap),
            np.array([event.checked for event in own], int),
        )
        clinical = Clinical(curves, course)
        for label, chosen in _parts(course, face, by_label):
            row: Row = {"face_id": face, "interval": label, "neutral_frame": curves.neutral_frame}
            counts = np.bincount(onsets[chosen[onsets[:, 0]], 1], minlength=_LEFT_BLINK + 1)
            row["unchecked_events"], row["checked_events"] = np.bincount(
                checks[chosen[onsets[: len(own), 0]]], minlength=2
            ).tolist()
            row["length_s"] = cell(np.diff(course.times_s)[chosen].sum()) if course.is_timed else None
            rows = np.flatnonzero(chosen[curves.places])
            row |= clinical.figures(rows, weights[curves.places[rows]])
            yield row | _figures(curves, chosen, counts, weights, course.is_timed)


def _parts(
    course: Course, face: int | None, by_label: dict[str, list[Interval]]
) -> Iterator[tuple[str | None, BoolArray]]:
    """Each label with its frames."""
    yield None, np.ones(course.frames, bool)
    for label, intervals in by_label.items() if course.is_timed else ():
        spans = [span[:2] for span in intervals if span.applies_to(face)]
        chosen = np.zeros(course.frames, bool)
        for start, stop in np.searchsorted(course.times_s[:-1], np.round(spans, 4)).reshape(-1, 2):
            chosen[start:stop] = True
        if spans:
            yield label, chosen


def _onsets(curves: Curves, events: Sequence[Event], after_gap: BoolArray) -> IntArray:
    """Each event's first frame, from 0, and its unit's place. Some are there again, as above."""
    onsets = [(event.onset_frame - 1, channel(event.unit)) for event in events]
    if smiles := [event for event in events if event.unit == 12]:
        raised = curves.curve(6) >= TRACE
        onsets += [
            (smile.onset_frame - 1, _DUCHENNE)
            for smile in smiles
            if raised[smile.onset_frame - 1 : smile.offset_frame].any()
        ]
    blinks = [event for event in events if event.unit == 45]
    onsets += [(blink.onset_frame - 1, _BLINK) for blink in blinks if blink.side not in SIDES]
    for side, place in zip(SIDES, (_RIGHT_BLINK, _LEFT_BLINK), strict=True) if blinks else ():
        onsets += [(start, place) for start, _ in runs(curves.curve(45, side) >= TRACE, after_gap).tolist()]
    return np.array(onsets, int).reshape(-1, 2)


def _sums(grades: FloatArray, weights: FloatArray) -> dict[str, Any]:
    units = grades[:, : len(UNITS)]
    duchenne = np.minimum(units[:, channel(6)], units[:, channel(12)])
    units = np.column_stack([units, duchenne, units[:, channel(45)], grades[:, _EYES]])
    measured, present, levels = np.isfinite(units), units >= TRACE, np.nan_to_num(units)
    right, left = grades[:, _RIGHT], grades[:, _LEFT]
    compared = np.maximum(right, left) >= TRACE  # and so both were measured
    lead, anything = np.where(compared, left - right, 0), measured.any(axis=1)
    weighed = {"anything": anything, "measured": measured, "present": present, "level": levels}
    weighed |= {"present_level": levels * present, "compared": compared, "lead": lead, "gap": np.abs(lead)}
    return {name: weights @ values for name, values in weighed.items()} | {"frames": anything.sum()}


def _figures(curves: Curves, chosen: BoolArray, counts: IntArray, weights: FloatArray, timed: bool) -> Row:
    rows = np.flatnonzero(chosen[curves.places])
    chunks = [
        _sums(curves.grades(chunk), weights[curves.places[chunk]])
        for chunk in np.split(rows, range(_CHUNK, len(rows), _CHUNK))
    ]
    sums: dict[str, Any] = {name: sum(chunk[name] for chunk in chunks) for name in chunks[0]}
    seconds = 1 if timed else np.nan
    known = np.where(sums["measured"] > 0, 1, np.nan)
    with np.errstate(invalid="ignore", divide="ignore"):
        of_units = {
            "measured_s": sums["measured"] * seconds,
            "events": counts * known,
            "per_min": 60 * counts * known / sums["measured"] * seconds,
            "duration_s": sums["present"] * known * seconds,
            "mean": sums["level"] / sums["measured"],
            "mean_present": sums["present_level"] / sums["present"],
        }
        leads, asymmetry = (
            sums["lead"] / sums["compared"],
            (sums["gap"] @ _IS_EXPRESSIVE) / (sums["compared"] @ _IS_EXPRESSIVE),
        )
    cells: dict[str, list[Any]] = {name: [*map(cell, values.tolist())] for name, values in of_units.items()}
    cells["events"] = [None if count is None else int(count) for count in cells["events"]]
    return {
        "frames": int(chosen.sum()),
        "measured_frames": int(sums["frames"]),
        "tracked_s": cell(weights[curves.places[rows]].sum() * seconds),
        "measured_s": cell(sums["anything"] * seconds),
        "duchenne_smiles": cells["events"][_DUCHENNE],
        "duchenne_per_min": cells["per_min"][_DUCHENNE],
        "duchenne_s": cells["duration_s"][_DUCHENNE],
        **{f"{eye}blinks": cells["events"][at] for eye, at in _BLINKS.items()},
        **{f"{eye}blinks_per_min": cells["per_min"][at] for eye, at in _BLINKS.items()},
        "asymmetry": cell(asymmetry),
        **{f"AU{unit:02}_{name}": cells[name][at] for at, unit in enumerate(UNITS) for name in _OF_UNIT},
        **{f"AU{unit:02}_asymmetry": cell(lead) for unit, lead in zip(SIDED, leads, strict=True)},
    }
