"""Choosing each face's resting frame, from its measurements."""

import re
from typing import NamedTuple

import numpy as np

from afa.errors import InputError
from afa.formats.tracks import Measurements, Rows
from afa.motion.template.track import Rest

WELL_MEASURED = 0.8  # the least confidence of any part


class Moment(NamedTuple):
    """A frame, named by its number or by its time."""

    frame: int | None = None
    time_s: float | None = None


def parse_moment(text: str | int) -> Moment:
    """`37` is a frame. `1.5s`, `1.5`, `2:03` and `1:02:03.5` are times."""
    text = str(text).strip()
    if re.fullmatch(r"[0-9]+", text):
        if int(text) < 1:
            raise InputError("frames count from 1; for the time 0, write 0s")
        return Moment(frame=int(text))
    if not re.fullmatch(r"([0-9]+:){0,2}([0-9]+\.?[0-9]*|\.[0-9]+) ?s?", text):
        raise InputError(f"{text!r} is neither a frame, such as 37, nor a time, such as 1.5s or 2:03")
    fields = reversed(text.removesuffix("s").split(":"))
    return Moment(time_s=sum(float(field) * 60**place for place, field in enumerate(fields)))


def choose_rests(measurements: Measurements, neutral: Moment | None = None) -> dict[int, Rest]:
    """By face id: the face at `neutral`, or else on its first well-measured frame.

    A face that is absent at `neutral` has no rest, and neither has one that was seen only once.
    """
    if neutral is None:
        return _first_well_measured(measurements)
    rows = _rows_at(measurements, neutral)
    rests = {
        face: track.rest_at(0)
        for face, track in measurements.tracks_in(rows).items()
        if track.part_confidence[0, :2].all()
    }
    if not rests:
        raise InputError(
            f"{measurements.source}: no face is measured on the neutral frame, {rows['frame'][0]}"
        )
    return rests


def _first_well_measured(measurements: Measurements) -> dict[int, Rest]:
    rests: dict[int, Rest] = {}
    sightings = dict.fromkeys(measurements.references, 0)
    for rows in measurements.rows():
        for face, track in measurements.tracks_in(rows).items():
            sightings[face] += len(track.frames)
            good = np.flatnonzero(track.part_confidence.min(axis=1) >= WELL_MEASURED)
            if face not in rests and good.size:
                rests[face] = track.rest_at(good[0])
    return {face: rest for face, rest in rests.items() if sightings[face] > 1}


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
