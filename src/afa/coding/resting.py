"""Choosing the frames from which each face's baseline is found."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from afa.coding.people import MOST_SAMPLED
from afa.errors import InputError
from afa.formats.intervals import parse_time
from afa.formats.tracks import Measurements, Rows
from afa.formats.unit_model import load_model
from afa.media.video import VIDEO_SUFFIXES
from afa.tracking.track import ROUGH
from afa.typed import narrowed
from afa.units.baseline import Baseline
from afa.units.evidence import Evidence
from afa.units.rest import find_baseline


class Moment(NamedTuple):
    """A frame, named by its number or by its time; or the span from there to a `last` such moment."""

    frame: int | None = None
    time_s: float | None = None
    last: Moment | None = None

    def __str__(self) -> str:
        return (str(self.frame) if self.frame else f"{self.time_s}s") + (f"-{self.last}" if self.last else "")


class Neutral(NamedTuple):
    """A face at rest in another file, as a row of the recording's measurements."""

    source: Path
    row: Rows  # none if it resembles no face of the recording


# Each with its face, or with None for any that it shows. A later one overrides an earlier.
type Neutrals = Sequence[tuple[int | None, Moment | Neutral]]


def parse_moment(text: str | int) -> Moment:
    """`37` is a frame. `1.5s`, `1.5`, `2:03` and `1:02:03.5` are times. `1-20` and `0-5s` are spans."""
    text = narrowed(str(text)).strip()
    ends = [end.strip() for end in text.replace("–", "-").split("-", 1)]
    if all(end.isascii() and end.isdigit() and len(end) < 10 for end in ends):
        if int(ends[0]) < 1:
            raise InputError(f"frames count from 1; for seconds, write {text}s")
        moments = [Moment(frame=int(end)) for end in ends]
    else:
        try:
            moments = [Moment(time_s=parse_time(end)) for end in ends]
        except InputError:
            raise InputError(
                f"{text!r} is not a frame, a time or a span, such as 37, 1.5s, 2:03 or 0-5s"
            ) from None
    if moments[-1] < moments[0]:
        raise InputError(f"the span {text} ends before it starts")
    return moments[0]._replace(last=moments[1] if len(moments) > 1 else None)


def baseline_of(face: Evidence, named: Evidence | None = None, source: Path | None = None) -> Baseline:
    """The shipped model knows rest for every other, since a lab's may lack the units that tell it."""
    return find_baseline(load_model()[0], face, named, source)


def choose_rests(
    measurements: Measurements, sampled: dict[int, Rows], neutrals: Neutrals = ()
) -> tuple[dict[int, Baseline], list[tuple[int, str]]]:
    """The baseline of each `sampled` face, by id; and what the user should be told of a face.

    A face that no neutral shows is searched for its rest like any other, unless it was seen only once.
    """
    named, missed = dict[int, tuple[Evidence, Moment | Neutral]](), dict[int, Moment | Neutral]()
    for face, neutral in neutrals:
        rows = neutral.row if isinstance(neutral, Neutral) else _rows_at(measurements, neutral)
        shown = measurements.faces_in(rows)
        for id_ in sampled if face is None else [face]:
            if id_ in shown:
                named[id_] = shown[id_], neutral
            else:
                missed[id_] = neutral
    rests, remarks = {}, []
    for id_, sample in sampled.items():
        # Without corrections, or one on a late frame would change the earlier ones too.
        own = replace(measurements, bends={}).evidence(id_, sample)
        if id_ in named:
            evidence, neutral = named[id_]
            rests[id_] = baseline_of(own, evidence, neutral.source if isinstance(neutral, Neutral) else None)
            remarks.append((id_, _remark(rests[id_], neutral, len(measurements.references))))
            continue
        if len(sample) > 1:
            rests[id_] = baseline_of(own)
        match missed.get(id_):
            case Neutral(source):
                remarks.append(
                    (id_, f"is not the one that {source} resembles, so that file is not used for it")
                )
            case Moment():
                remarks.append((id_, "is not on the neutral frame, and is compared with its own rest"))
    return rests, [(id_, remark) for id_, remark in remarks if remark]


def _remark(rest: Baseline, neutral: Moment | Neutral, faces: int) -> str:
    if acting := ", ".join(map(str, rest.acting)):
        return f"is compared with a neutral that does not look at rest (AU {acting})"
    if isinstance(neutral, Moment):
        return ""
    if neutral.row["confidence"].max() <= ROUGH:
        return f"could not be tracked from {neutral.source}, so its movement from there is empty"
    is_obvious = neutral.source.suffix.lower() not in VIDEO_SUFFIXES and faces == 1
    return "" if is_obvious else f"is compared with frame {rest.frame} of {neutral.source}"


def _rows_at(measurements: Measurements, moment: Moment) -> Rows:
    """The rows of the frame or span that is named, thinned if they are many."""
    first, last = (
        _frame_at(measurements, moment),
        _frame_at(measurements, moment.last or moment, clipped=True),
    )
    wanted = np.linspace(first, last, min(last - first + 1, MOST_SAMPLED)).round()
    rows = np.concatenate([rows[np.isin(rows["frame"], wanted)] for rows in measurements.rows()])
    if not rows["confidence"].any():
        raise InputError(f"{measurements.source}: no face is measured on the neutral frame, {moment}")
    return rows


def _frame_at(measurements: Measurements, moment: Moment, *, clipped: bool = False) -> int:
    """The frame that is named, or that is nearest the time. Past the end, `clipped` gives the last."""
    column, wanted = ("time_s", moment.time_s) if moment.frame is None else ("frame", moment.frame)
    nearest = []
    for rows in measurements.rows():
        if np.isnan(rows[column]).any():
            raise InputError(
                f"{measurements.source}: pictures have no times; name the neutral one by its number"
            )
        misses = np.abs(rows[column] - wanted)
        nearest.append((misses.min(), int(rows["frame"][misses.argmin()])))
    last, last_s = int(rows["frame"][-1]), float(rows["time_s"][-1])
    if not clipped and (
        (moment.frame or 0) > last or (moment.time_s or 0) > last_s + last_s / max(last - 1, 1)
    ):
        raise InputError(
            f"{measurements.source}: the neutral frame lies after the last, which is frame {last}"
        )
    return min(nearest)[1]
