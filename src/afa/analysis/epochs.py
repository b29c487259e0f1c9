"""Time courses that are locked to onsets, on one grid of times, a recording at a time."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import pandas as pd

from afa.analysis.design import IntervalColumns, carried, merged
from afa.analysis.matching import dealt, listed, past_the_end
from afa.arrays import FloatArray
from afa.errors import InputError
from afa.formats.design import PARTICIPANT
from afa.formats.frame_table import COLUMNS
from afa.formats.intervals import Interval
from afa.formats.onsets import Onset
from afa.formats.record import Face
from afa.formats.tables import column_name
from afa.media.clock import Clock
from afa.typed import signed
from afa.units.scale import UNITS

STEP_S = 0.1
MOST_TIMES = 100_000  # in a window
KEYS = ["frame", "face_id", "timestamp"]
_ROUNDING_S = 1e-4  # of a table's timestamps
_MEASURES = {column_name(name): name for name in COLUMNS if name not in (*KEYS, "success", "neutral_frame")}


class Source(NamedTuple):
    """One coded recording."""

    name: str
    path: PurePath
    faces: Mapping[int, Face]
    intervals: Sequence[Interval]
    read: Callable[[list[str]], pd.DataFrame]  # these columns of its per-frame table

    def participant(self, face: int) -> str | tuple[str, int]:
        """A face that the design does not name is a participant of its own."""
        return self.faces.get(face, Face()).columns.get(PARTICIPANT) or (self.name, face)


@dataclass(frozen=True)
class Window:
    """Times are seconds from the onset, and a span includes both its ends."""

    span: tuple[float, float]
    baseline: tuple[float, float] | None = None
    step_s: float = STEP_S
    named: Sequence[str | int] = ()  # the measures; all units if there are none

    def __post_init__(self) -> None:
        if not 0 < self.step_s < math.inf:
            raise InputError("the step must be a number of seconds above 0")
        for start_s, end_s in filter(None, (self.span, self.baseline)):
            if not -math.inf < start_s <= end_s < math.inf:
                raise InputError(f"the span {start_s:g}:{end_s:g} must end after it starts")
            if (end_s - start_s) / self.step_s > MOST_TIMES:
                raise InputError(
                    f"the span {start_s:g}:{end_s:g} has more than the limit of {MOST_TIMES} steps"
                )
            if not len(self._grid((start_s, end_s))):
                raise InputError(
                    f"the span {start_s:g}:{end_s:g} holds no multiple of the step, {self.step_s:g} s"
                )

    @cached_property
    def times_s(self) -> FloatArray:
        return self._grid(self.span)

    @cached_property
    def measures(self) -> list[str]:
        return list(dict.fromkeys(map(_measure, self.named or UNITS)))

    def cut(self, frames_s: FloatArray, values: FloatArray, onsets_s: FloatArray) -> FloatArray:
        """Shape (onsets, measures, times), from the `values` (frames, measures) of every frame."""
        epochs = _sampled(frames_s, values, onsets_s[:, None] + self.times_s)
        if self.baseline:
            before = _sampled(frames_s, values, onsets_s[:, None] + self._grid(self.baseline))
            with np.errstate(invalid="ignore"):
                epochs -= (np.nansum(before, axis=1) / np.isfinite(before).sum(axis=1))[:, None]
        return epochs.swapaxes(1, 2).round(4) + 0.0

    def _grid(self, span: tuple[float, float]) -> FloatArray:
        """Multiples of the step, so that the onset itself is among them."""
        first, last = math.ceil(span[0] / self.step_s - 1e-6), math.floor(span[1] / self.step_s + 1e-6)
        return (np.arange(first, last + 1) * self.step_s).round(6) + 0.0


def parse_span(text: str) -> tuple[float, float]:
    try:
        start, end = (
            float(part.strip().removesuffix("s")) for part in signed(text).replace(",", ".").split(":")
        )
    except ValueError:
        raise InputError(f"{text!r} is not two numbers of seconds, as in -1:4") from None
    return start, end


def _measure(given: str | int) -> str:
    name = column_name(str(given))
    if unit := re.fullmatch(r"((?:left|right)_)?(?:au)?(\d\d?)(_[rc])?", name):
        name = f"{unit[1] or ''}au{int(unit[2]):02}{unit[3] or '_r'}"
    if name not in _MEASURES:
        raise InputError(
            f"{given} is not a unit or a column of the per-frame table, such as 12 or gaze_angle_x"
        )
    return _MEASURES[name]


def _sampled(frames_s: FloatArray, values: FloatArray, wanted_s: FloatArray) -> FloatArray:
    """Linear between the two frames around each time, and NaN in a gap or unless both have a value."""
    before = np.searchsorted(frames_s, wanted_s + _ROUNDING_S, "right") - 1
    after = np.searchsorted(frames_s, wanted_s - _ROUNDING_S)
    inside = (before >= 0) & (after < len(frames_s))
    before, after = before.clip(0), after.clip(max=len(frames_s) - 1)
    inside &= ~(Clock(frames_s).after_gap[after] & (after > before))
    share = np.where(after > before, wanted_s - frames_s[before], 0) / np.maximum(
        frames_s[after] - frames_s[before], 1e-9
    )
    return values[before] + np.where(inside, share, np.nan)[..., None] * (values[after] - values[before])


class Cut(NamedTuple):
    """The epochs of one face."""

    source: Source
    face: int
    columns: list[dict[str, str]]  # that each epoch carries
    values: FloatArray  # (epochs, measures, times)


class Cutter:
    """Knows each recording's onsets. `notes` grows as they are cut."""

    def __init__(self, sources: Sequence[Source], onsets: Sequence[Onset], window: Window) -> None:
        self.window = window
        self._onsets, self.notes = _dealt(onsets, sources)
        # A participant's recordings come together, so that their means can be finished and forgotten.
        self.sources = sorted(
            (source for source in sources if self._onsets[source.name]),
            key=lambda source: min(
                (face.columns.get(PARTICIPANT, "") for face in source.faces.values()), default=""
            ),
        )
        if not self.sources:
            raise InputError("; ".join(["no onset belongs to a coded recording", *self.notes]))
        self._blank = merged(
            *(dict.fromkeys(face.columns, "") for source in self.sources for face in source.faces.values()),
            *(IntervalColumns(source.intervals, None).blank for source in self.sources),
            {"onset": ""},
            *(
                carried(dict.fromkeys(names, ""), "onset")
                for names in dict.fromkeys(tuple(own.columns) for own in onsets)
            ),
        )
        self.columns = list(self._blank)

    def cuts(self, source: Source) -> Iterator[Cut]:
        table, onsets = source.read(KEYS + self.window.measures), self._onsets[source.name]
        numbers, ids, stamps_s = table[KEYS].to_numpy(float).T
        frames_s = stamps_s[np.unique(numbers, return_index=True)[1]]
        if not len(frames_s) or np.isnan(frames_s).any():
            self.notes.append(
                f"{source.name} has no times, and so no epochs; pictures that are frames take --fps"
            )
            return
        faces = sorted(set(ids[np.isfinite(ids)].astype(int).tolist()))
        self._note(source, onsets, faces, frames_s[-1])
        measured, places = (
            table[self.window.measures].to_numpy(float),
            np.unique(numbers, return_inverse=True)[1],
        )
        for face in faces:
            known, spans = source.faces.get(face, Face()), IntervalColumns(source.intervals, face)
            own = [onset for onset in onsets if _applies(onset, face, known)]
            if own:
                values = np.full((len(frames_s), measured.shape[1]), np.nan)
                values[places[ids == face]] = measured[ids == face]
                columns = [
                    merged(
                        self._blank, known.columns, spans.at(onset.time_s), carried(onset.columns, "onset")
                    )
                    | {"onset": repr(round(onset.time_s, 6))}
                    for onset in own
                ]
                onsets_s = np.array([onset.time_s for onset in own])
                yield Cut(source, face, columns, self.window.cut(frames_s, values, onsets_s))

    def _note(self, source: Source, onsets: Sequence[Onset], faces: list[int], last_s: float) -> None:
        notes = []
        if late := [onset.time_s for onset in onsets if onset.time_s > last_s]:
            notes.append(past_the_end(f"{len(late)} of its {len(onsets)} onsets lie", late, last_s))
        if absent := {str(onset.face) for onset in onsets if onset.face not in (None, *faces)}:
            notes.append(f"the onsets name the face {listed(sorted(absent))}, which is not in its table")
        if not any(
            _applies(onset, face, source.faces.get(face, Face())) for face in faces for onset in onsets
        ):
            notes.append("it has no face for its onsets, and so no epochs")
        self.notes += [f"{source.name}: {note}" for note in notes]


def _applies(onset: Onset, face: int, known: Face) -> bool:
    return onset.face == face or (onset.face is None and face != onset.source_face and not known.is_bystander)


def _dealt(onsets: Sequence[Onset], sources: Sequence[Source]) -> tuple[dict[str, list[Onset]], list[str]]:
    """By recording. A BIDS file goes to those whose names have its entities, such as sub-01."""
    paths = {source.name: source.path for source in sources}
    parts = {name: {*name.split("_"), *path.stem.split("_")} for name, path in paths.items()}
    having = {
        entities: [name for name in paths if entities <= parts[name]] or ["_".join(sorted(entities))]
        for entities in {onset.entities for onset in onsets if onset.entities and len(sources) > 1}
    }
    rows = [
        (cell, onset)
        for onset in onsets
        for cell in ([onset.recording] if onset.recording else having.get(onset.entities, [""]))
    ]
    own, notes = dealt(rows, paths, "the table of onsets")
    if len(sources) == 2 and all(len(source.faces) == 1 for source in sources):  # two people, a camera each
        for one, other in ((sources[0], sources[1]), (sources[1], sources[0])):
            theirs = [onset for onset in own[one.name] if onset.source_face is not None]
            own[other.name] += [onset._replace(source_face=None) for onset in theirs]
            own[one.name] = [onset for onset in own[one.name] if onset.source_face is None]
            notes = ["the events of each recording are onsets for the other"] if theirs else notes
    return own, notes
