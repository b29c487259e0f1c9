"""Choosing each face's resting frame, from its measurements."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from afa.errors import InputError
from afa.formats.tracks import Measurements, Rows
from afa.formats.unit_model import load_rest_finder
from afa.media.pictures import is_picture
from afa.typed import narrowed
from afa.units.baseline import Baseline, baseline_at
from afa.units.evidence import Evidence
from afa.units.movement import describe
from afa.units.rest import plain_action
lazy from afa.formats.intervals import parse_time  # brings the readers of tables

MOST_SAMPLED = 512  # frames of one face, evenly spread, among which its rest is looked for
_ADVICE = "pass --neutral with a frame, a time, or a picture or clip of this person at rest"
_ADVICE_FOR_PICTURES = "pass --neutral with a picture or clip of this person at rest"


class Moment(NamedTuple):
    """A frame, named by its number or by its time."""

    frame: int | None = None
    time_s: float | None = None


class Neutral(NamedTuple):
    """A face at rest in another file, as a row of the recording's measurements."""

    source: Path
    row: Rows
    is_rough: bool  # it could not be tracked from there, so it has the mesh's own nodes


def parse_moment(text: str | int) -> Moment:
    """`37` is a frame. `1.5s`, `1.5`, `2:03` and `1:02:03.5` are times."""
    text = narrowed(str(text)).strip()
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
    measurements: Measurements, neutral: Moment | Neutral | None = None, face: int | None = None
) -> tuple[dict[int, Baseline], list[str]]:
    """Each face at rest, by id, or `face` alone; and what the user should be told of the choice.

    A face that `neutral` does not show is searched
    for its rest like any other, and has none if it was seen only once or never looks at rest.
    """
    counts = sightings(measurements)
    counts = counts if face is None else Counter({face: counts[face]})
    rests, remarks = {}, {}
    if isinstance(neutral, Moment):
        rests = _rests_at(measurements, neutral)
        remarks = {id_: _doubt(rest) for id_, rest in rests.items()}
    elif neutral:
        ((id_, own),) = measurements.faces_in(neutral.row).items()
        rests[id_], remarks[id_] = _borrowed(measurements, neutral, own)
    for id_, sample in samples(measurements, {i: n for i, n in counts.items() if i not in rests}).items():
        if counts[id_] == 1:
            remarks[id_] = f"is in one picture only, so its units are empty; {_ADVICE_FOR_PICTURES}"
            continue
        rest = baseline_at(measurements.evidence(id_, most_at_rest(measurements, sample)))
        if action := plain_action(rest.description):
            remarks[id_] = f"never looks at rest ({action}), so its units are empty; {_ADVICE}"
            continue
        rests[id_] = rest
        if neutral:
            remarks[id_] = f"is not served by the neutral, and is compared with its own frame {rest.frame}"
    several = len(measurements.references) > 1
    notes = [
        f"{measurements.source}: {f'face {id_}' if several else 'the face'} {remarks[id_]}"
        for id_ in sorted(counts)
        if remarks.get(id_)
    ]
    return rests, notes


def _doubt(rest: Baseline) -> str:
    action = plain_action(rest.description)
    return action and f"is compared with a neutral that does not look at rest ({action})"


def _borrowed(measurements: Measurements, neutral: Neutral, face: Evidence) -> tuple[Baseline, str]:
    """A face's rest from another file, and a remark."""
    rest, path = baseline_at(face, source=neutral.source), neutral.source
    if neutral.is_rough:
        return rest, f"is compared only roughly with {path}, since it could not be tracked from there"
    is_obvious = is_picture(path) and len(measurements.references) == 1
    return rest, _doubt(rest) or ("" if is_obvious else f"is compared with frame {rest.frame} of {path}")


def sightings(measurements: Measurements) -> Counter[int]:
    counts = Counter[int]()
    for rows in measurements.rows():
        counts.update(rows["face"][rows["confidence"].any(axis=1)].tolist())
    return counts


def samples(measurements: Measurements, counts: dict[int, int]) -> dict[int, Rows]:
    """Some rows of each of these faces, evenly spread from its first on."""
    parts: dict[int, list[Rows]] = {face: [] for face, count in counts.items() if count}
    passed = dict.fromkeys(parts, 0)
    for rows in measurements.rows() if parts else ():
        for face in parts.keys() & set(rows["face"].tolist()):
            own, stride = rows[rows["face"] == face], -(-counts[face] // MOST_SAMPLED)
            parts[face].append(own[-passed[face] % stride :: stride].copy())
            passed[face] += len(own)
    return {face: best_shown(np.concatenate(pieces)) for face, pieces in parts.items()}


def best_shown(rows: Rows) -> Rows:
    """Those on which the fewest parts of the face are hidden."""
    shown = np.count_nonzero(rows["confidence"], axis=1)
    return rows[shown == shown.max(initial=0)]


def most_at_rest(measurements: Measurements, sample: Rows) -> Rows:
    """One row of a face's sample."""
    (face,) = measurements.faces_in(sample).values()
    return sample[[load_rest_finder().find(describe(face), face.track.pose)]]


def _rests_at(measurements: Measurements, moment: Moment) -> dict[int, Baseline]:
    rows = _rows_at(measurements, moment)
    rests = {
        id_: baseline_at(face)
        for id_, face in measurements.faces_in(rows).items()
        if face.track.part_confidence[0, :2].all()
    }
    if not rests:
        raise InputError(
            f"{measurements.source}: no face is measured on the neutral frame, {rows['frame'][0]}"
        )
    return rests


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
