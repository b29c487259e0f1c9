"""Choosing each face's resting frame, from its measurements."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from afa.arrays import FloatArray
from afa.errors import InputError
from afa.formats.tracks import Measurements, Rows
from afa.motion.template.track import Rest, Track
from afa.pipeline.measuring import measure
from afa.recognition.units.features import describe

WELL_MEASURED = 0.8  # the least confidence of any part


class Moment(NamedTuple):
    """A frame, named by its number or by its time."""

    frame: int | None = None
    time_s: float | None = None


@dataclass(frozen=True)
class RestingFace(Rest):
    description: FloatArray  # as the unit model sees it
    source: Path | None = None  # the file that `frame` belongs to, if it is not the recording itself


def resting_face(track: Track, looks: FloatArray, row: int, source: Path | None = None) -> RestingFace:
    rest = track.rest_at(row)
    return RestingFace(rest.frame, rest.nodes, rest.points, describe(track, looks)[row], source)


def parse_moment(text: str | int) -> Moment:
    """`37` is a frame. `1.5s`, `1.5`, `2:03` and `1:02:03.5` are times."""
    from afa.formats.intervals import parse_time  # brings the readers of tables

    text = str(text).strip()
    if text.isascii() and text.isdigit() and len(text) < 10:
        if int(text) < 1:
            raise InputError("frames count from 1; for the time 0, write 0s")
        return Moment(frame=int(text))
    try:
        return Moment(time_s=parse_time(text))
    except InputError:
        raise InputError(
            f"{text!r} is neither a frame, such as 37, nor a time, such as 1.5s or 2:03"
        ) from None


def choose_rests(
    measurements: Measurements, neutral: Moment | Path | None = None, face: int | None = None
) -> tuple[dict[int, RestingFace], list[str]]:
    rests = {}
    counts: dict[int, int] = {}
    for rows in measurements.rows():
        for id_, track, looks in measurements.faces_in(rows):
            counts[id_] = counts.get(id_, 0) + len(looks)
            good = np.flatnonzero(track.part_confidence.min(axis=1) >= WELL_MEASURED)
            if id_ not in rests and good.size:
                rests[id_] = resting_face(track, looks, good[0])
    rests = {id_: rest for id_, rest in rests.items() if counts[id_] > 1}
    if isinstance(neutral, Moment):
        rows = _rows_at(measurements, neutral)
        named = {id_: resting_face(t, looks, 0) for id_, t, looks in measurements.faces_in(rows)}
        if not named:
            raise InputError(f"{measurements.source}: no face is measured on the neutral frame")
        rests |= named
    elif neutral and counts:
        with measure([neutral]) as other:
            _, track, looks = next(other.faces_in(next(other.rows())))
        id_ = max(counts, key=counts.__getitem__) if face is None else face
        rests[id_] = resting_face(
            Track(measurements.references[id_], track.frames, track.fitted, track.part_confidence),
            looks,
            0,
            neutral,
        )
    return rests, [
        f"{measurements.source}: face {i} is never seen at rest, so its units are empty; pass --neutral"
        for i in counts
        if i not in rests
    ]


def _rows_at(measurements: Measurements, moment: Moment) -> Rows:
    """The rows of the frame that is named, or that is nearest the time."""
    column, wanted = ("time_s", moment.time_s) if moment.frame is None else ("frame", moment.frame)
    nearest = []
    for rows in measurements.rows():
        if np.isnan(rows[column]).any():
            raise InputError(
                f"{measurements.source}: pictures have no times; name the neutral one by its number"
            )
        nearest.append(rows[rows["frame"] == rows["frame"][np.abs(rows[column] - wanted).argmin()]])
    last, last_s = int(rows["frame"][-1]), float(rows["time_s"][-1])
    if (moment.frame or 0) > last or (moment.time_s or 0) > last_s + last_s / max(last - 1, 1):
        raise InputError(
            f"{measurements.source}: the neutral frame lies after the last, which is frame {last}"
        )
    return min(nearest, key=lambda rows: abs(rows[column][0] - wanted))
