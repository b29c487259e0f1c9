"""The Python interface: what `afa code` writes, as data frames."""

import math
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from afa.analysis.summary import SUMMARY_COLUMNS, Row, summary_rows
from afa.arrays import FloatArray, Image
from afa.batch.options import check_options, parse_neutral
from afa.batch.recordings import (
    Recording,
    find_recordings,
    listed,
    marks_of,
    named_apart,
    with_intervals,
)
from afa.coding.coder import code_files
from afa.coding.curves import Gatherer
from afa.coding.events import Event, find_events
from afa.coding.live import LiveCoder
from afa.errors import InputError
from afa.fingerprint import sha256_of
from afa.formats.frame_table import COLUMNS
from afa.formats.intervals import read_intervals
from afa.formats.unit_model import SHIPPED, weights_file
from afa.media.pictures import is_picture
from afa.units.scale import UNITS
from afa.workers import one_thread
lazy from afa.formats.marks import read_marks_of
lazy from afa.report.timelines import plot_units

PathLike = str | os.PathLike[str]

_SCALES = 10.0 ** np.array(list(COLUMNS.values()))
# Whole numbers that can be missing have pandas' nullable type.
_FRAME_TYPES: dict[str, Any] = {name: "Int64" for name, decimals in COLUMNS.items() if not decimals}
_FRAME_TYPES |= {"frame": int, "success": int}
_EVENT_TYPES: dict[str, Any] = {
    name: int if kind is int else float for name, kind in Event.__annotations__.items()
}
_EVENT_TYPES |= {"side": object}
_SUMMARY_TYPES: dict[str, Any] = {
    name: "Int64" if name.endswith(("_events", "blinks")) else float for name in SUMMARY_COLUMNS
}
_SUMMARY_TYPES |= dict.fromkeys(("face_id", "neutral_frame", "duchenne_smiles", "motionless"), "Int64")
_SUMMARY_TYPES |= dict.fromkeys(("complete", "frames", "measured_frames"), int)
_SUMMARY_TYPES |= dict.fromkeys(("recording", "interval", "model"), object)


@dataclass(frozen=True, repr=False)
class Coding:
    """What `afa.code` returns. For a folder or a list of videos, every table starts with `recording`."""

    frames: pd.DataFrame  # STEM.csv
    events: pd.DataFrame  # STEM.events.csv
    summary: pd.DataFrame  # summary.csv
    notes: list[str]  # such as why units are empty
    faults: list[str]  # why a recording is missing or breaks off

    @property
    def complete(self) -> bool:
        return not self.faults

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name}: {len(value)}" for name, value in vars(self).items())
        return f"<Coding with {sizes}>"

    def plot(
        self, units: Sequence[int] | None = None, *, face: int | None = None, recording: str | None = None
    ) -> Figure:
        """Intensities over time. By default, of the units that occur on the face that is seen longest."""
        names = list(self.summary["recording"].unique())
        if recording not in names and (recording is not None or len(names) > 1):
            raise InputError(f"name one recording of {listed(names)}")
        name, frames = recording or names[0], self.frames
        frames = frames[frames["recording"] == name] if "recording" in frames else frames
        seen = frames["face_id"].value_counts().index.tolist()
        if not seen or face not in (None, *seen):
            raise InputError(f"the faces of {name} are: {', '.join(map(str, sorted(seen))) or 'none'}")
        if unknown := [unit for unit in units or () if unit not in UNITS]:
            raise InputError(f"{unknown[0]!r} is not among the units {', '.join(map(str, UNITS))}")
        face = seen[0] if face is None else face
        own = frames[frames["face_id"] == face]
        occurring = [unit for unit in UNITS if own[f"AU{unit:02}_c"].any()]
        return plot_units(frames, face, units or occurring or UNITS, f"{name}, face {face}")


class _Tables(NamedTuple):
    blocks: list[FloatArray]
    events: list[Event]
    summary: list[Row]


def code(
    source: PathLike | Sequence[PathLike],
    *,
    neutral: int | float | PathLike | None = None,
    marks: PathLike | None = None,
    model: PathLike | None = None,
    face: int | None = None,
    intervals: PathLike | None = None,
    frames: bool = False,
) -> Coding:
    """Code a video, a picture, a folder or a list of them, with the options of `afa code`.

    A list of pictures is the frames of one recording. `neutral` is a frame (37), a time (1.5 or "2:03"), a
    span ("0-5s") or a file. A lone recording that cannot be coded raises InputError; among several it is
    listed in `faults`. Faults and notes are also warnings.
    """
    paths = [Path(source)] if isinstance(source, str | os.PathLike) else [Path(path) for path in source]
    marks, model = (Path(path) if path else None for path in (marks, model))
    options: dict[str, Any] = {"neutral": parse_neutral(neutral), "model": model, "face": face}
    digest, notes, faults = sha256_of(weights_file(model or SHIPPED)), list[str](), list[str]()
    if len(paths) > 1 and all(map(is_picture, paths)):
        recordings = [Recording(paths[0].stem, paths)]
    else:
        recordings, faults = find_recordings(paths, as_frames=frames)
    is_lone = len(recordings) == 1 and (recordings[0].files == paths or frames)
    recordings = named_apart(recordings)
    check_options(recordings, options["neutral"], marks)
    if intervals:
        recordings, notes = with_intervals(recordings, read_intervals(Path(intervals)))

    coded: dict[str, _Tables] = {}
    for recording in recordings:
        gatherer = Gatherer()
        try:
            own = read_marks_of(path, recording.files) if (path := marks_of(recording, marks)) else None
            coder = code_files(recording.files, marks=own, **options)
            with one_thread():
                blocks = list(gatherer.passing(coder.blocks()))
        except InputError as error:
            faults.append(str(error))
            continue
        fault, course = coder.measurements.fault, gatherer.course()
        events = find_events(course)
        summary = summary_rows(
            recording.name,
            course,
            events,
            recording.intervals,
            complete=not fault,
            model=digest,
            motionless=coder.motionless,
        )
        coded[recording.name] = _Tables(blocks, events, summary)
        notes += coder.notes
        faults += [fault] * bool(fault)
    if not coded:
        raise InputError("\n".join(faults[:5]) or "no recording is named")
    # That the neutral file was used is no cause for a warning.
    unusual = [note for note in notes if not note.endswith(f" {options['neutral']}")]
    for messages in filter(None, (faults, unusual)):
        more = [f"and {len(messages) - 5} more, which the result lists"] * (len(messages) > 5)
        warnings.warn("\n".join(messages[:5] + more), stacklevel=2)
    return Coding(*_data_frames(coded, labelled=not is_lone), notes=notes, faults=faults)


def _data_frames(
    coded: Mapping[str, _Tables], *, labelled: bool
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    blocks, events, summaries = zip(*coded.values(), strict=True)
    by_frame = pd.DataFrame(_as_written(np.vstack(list(chain(*blocks)))), columns=list(COLUMNS), copy=False)
    for name, kind in _FRAME_TYPES.items():
        by_frame[name] = by_frame[name].astype(kind)
    by_event = _typed([row._asdict() for row in chain(*events)], _EVENT_TYPES)
    if labelled:
        names = np.array(list(coded), object)
        by_frame.insert(0, "recording", names.repeat([sum(map(len, own)) for own in blocks]))
        by_event.insert(0, "recording", names.repeat(list(map(len, events))))
    return by_frame, by_event, _typed(list(chain(*summaries)), _SUMMARY_TYPES)


def _typed(rows: Sequence[Row], kinds: Mapping[str, Any]) -> pd.DataFrame:
    def column(name: str, kind: Any) -> Any:
        return (pd.array if kind == "Int64" else np.array)([row[name] for row in rows], kind)

    return pd.DataFrame({name: column(name, kind) for name, kind in kinds.items()})


def _as_written(table: FloatArray) -> FloatArray:
    """Rounds in place."""
    table *= _SCALES
    return np.divide(np.rint(table, out=table), _SCALES, out=table)


class Live:
    """Codes frames as they come. Arrays are uint8, grey or RGB.

    It codes the person whom it sees first, and nobody else: of several, the one whom `resting` resembles, or
    else the largest. It learns their rest from the frames so far, unless `resting`, a file or an array, shows
    it.
    """

    def __init__(self, resting: Image | PathLike | None = None, *, model: PathLike | None = None) -> None:
        picture = Path(resting) if isinstance(resting, str | os.PathLike) else resting
        self._coder = LiveCoder(picture, model=Path(model) if model else None)

    def code(self, picture: Image, time_s: float = math.nan) -> dict[str, float]:
        """The next frame's row of STEM.csv, with NaN for what was not measured. Blinks need `time_s`."""
        return dict(zip(COLUMNS, _as_written(self._coder.code(picture, time_s).copy()).tolist(), strict=True))
