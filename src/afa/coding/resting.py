"""Choosing each face's resting frame, from its measurements."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from afa.arrays import FloatArray
from afa.atomic import version_of
from afa.coding.bridging import Bridge
from afa.coding.measuring import measure
from afa.errors import InputError
from afa.formats.tracks import Measurements, Rows
from afa.formats.unit_model import load_rest_finder
from afa.media.frames import Frame, read_frames
from afa.media.pictures import is_picture
from afa.tracking.track import Rest, Track
from afa.typed import narrowed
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


@dataclass(frozen=True)
class RestingFace(Rest):
    description: FloatArray  # as the unit model sees it
    source: Path | None = None  # the file that `frame` belongs to, if it is not the recording itself


def resting_face(track: Track, looks: FloatArray, row: int, source: Path | None = None) -> RestingFace:
    rest = track.rest_at(row)
    return RestingFace(rest.frame, rest.nodes, rest.points, describe(track, looks)[row].copy(), source)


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
    measurements: Measurements, neutral: Moment | Path | None = None, face: int | None = None
) -> tuple[dict[int, RestingFace], list[str]]:
    """Each face at rest, by id, or `face` alone; and what the user should be told of the choice.

    A file as `neutral` serves the face that is seen longest. A face that `neutral` does not show is searched
    for its rest like any other, and has none if it was seen only once or never looks at rest.
    """
    counts = _sightings(measurements)
    counts = counts if face is None else Counter({face: counts[face]})
    rests, remarks = {}, {}
    if isinstance(neutral, Moment):
        rests = _rests_at(measurements, neutral)
        remarks = {id_: _doubt(rest) for id_, rest in rests.items()}
    elif neutral and counts.total():
        ((id_, _),) = counts.most_common(1)
        rests[id_], remarks[id_] = _borrowed(measurements, id_, neutral)
    for id_, sample in _samples(measurements, {i: n for i, n in counts.items() if i not in rests}).items():
        if counts[id_] == 1:
            remarks[id_] = f"is in one picture only, so its units are empty; {_ADVICE_FOR_PICTURES}"
            continue
        rest = resting_face(*_most_at_rest(measurements, sample), 0)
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


def _doubt(rest: RestingFace) -> str:
    action = plain_action(rest.description)
    return action and f"is compared with a neutral that does not look at rest ({action})"


def _borrowed(measurements: Measurements, face: int, path: Path) -> tuple[RestingFace, str]:
    """A face's rest from another file, and a remark."""
    bridge, track, looks = neutral_face(path)
    # Another head's frame of reference would pass for movement.
    rough = resting_face(replace(track, reference=measurements.references[face]), looks, 0, path)
    is_obvious = is_picture(path) and len(measurements.references) == 1
    remark = _doubt(rough) or ("" if is_obvious else f"is compared with frame {rough.frame} of {path}")

    # The bridge ends on an early frame, which is quickly read. Of several pictures, the source is the first.
    source = Path(measurements.source)
    early = next(own for rows in measurements.rows() if len(own := rows[rows["face"] == face]))
    early = _best_shown(early[early["frame"] == 1] if is_picture(source) else early)
    if len(early) and source.is_file():
        own, own_looks = _most_at_rest(measurements, early)
        if bridged := bridge.to(_frame_of(source, own), own.fitted[0]):
            near = resting_face(own, own_looks, 0)
            there, here = (resting_face(*bridged, row) for row in (0, 1))
            moved = {
                name: getattr(near, name) + getattr(there, name) - getattr(here, name)
                for name in ("nodes", "points", "description")
            }
            filled = {
                name: np.where(np.isnan(fine), getattr(rough, name), fine) for name, fine in moved.items()
            }
            return RestingFace(rough.frame, **filled, source=path), remark
    return rough, f"is compared only roughly with {path}, since it could not be tracked from there"


def neutral_face(path: Path) -> tuple[Bridge, Track, FloatArray]:
    """A bridge from the frame on which a file's main face is most at rest, its track and its appearance."""
    try:
        version = version_of(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return _neutral_face(path, version)


@lru_cache(maxsize=1)  # a batch has one neutral
def _neutral_face(path: Path, _version: object) -> tuple[Bridge, Track, FloatArray]:
    with measure([path]) as measured:
        if not (counts := _sightings(measured)):
            raise InputError(f"{path}: no face was found in this neutral picture or clip")
        (sample,) = _samples(measured, dict(counts.most_common(1))).values()
        track, looks = _most_at_rest(measured, sample)
    return Bridge(_frame_of(path, track), track.fitted[0]), track, looks


def _frame_of(path: Path, track: Track) -> Frame:
    with closing(read_frames([path], int(track.frames[0]))) as frames:
        return next(frames)


def _sightings(measurements: Measurements) -> Counter[int]:
    counts = Counter[int]()
    for rows in measurements.rows():
        counts.update(rows["face"][rows["confidence"].any(axis=1)].tolist())
    return counts


def _samples(measurements: Measurements, counts: dict[int, int]) -> dict[int, Rows]:
    """Some rows of each of these faces, evenly spread from its first on."""
    parts: dict[int, list[Rows]] = {face: [] for face, count in counts.items() if count}
    passed = dict.fromkeys(parts, 0)
    for rows in measurements.rows() if parts else ():
        for face in parts.keys() & set(rows["face"].tolist()):
            own, stride = rows[rows["face"] == face], -(-counts[face] // MOST_SAMPLED)
            parts[face].append(own[-passed[face] % stride :: stride].copy())
            passed[face] += len(own)
    return {face: _best_shown(np.concatenate(pieces)) for face, pieces in parts.items()}


def _best_shown(rows: Rows) -> Rows:
    """Those on which the fewest parts of the face are hidden."""
    shown = np.count_nonzero(rows["confidence"], axis=1)
    return rows[shown == shown.max(initial=0)]


def _most_at_rest(measurements: Measurements, sample: Rows) -> tuple[Track, FloatArray]:
    """The track and the appearance of one row of a face's sample."""
    ((_, track, looks),) = measurements.faces_in(sample)
    row = load_rest_finder().find(describe(track, looks), track.pose)
    ((_, track, looks),) = measurements.faces_in(sample[[row]])
    return track, looks


def _rests_at(measurements: Measurements, moment: Moment) -> dict[int, RestingFace]:
    rows = _rows_at(measurements, moment)
    rests = {
        face: resting_face(track, looks, 0)
        for face, track, looks in measurements.faces_in(rows)
        if track.part_confidence[0, :2].all()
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
