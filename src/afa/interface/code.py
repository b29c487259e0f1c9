"""`afa.code`."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from afa.analysis.epochs import Source
from afa.analysis.tables import Tables, tabulate
from afa.arrays import FloatArray, Image
from afa.batch.choices import Choices, Options, parse_neutral
from afa.batch.grading import Grading, shared_rests
from afa.batch.names import named_apart
from afa.batch.planning import sharers
from afa.batch.recordings import Recording, find_recordings
from afa.coding.corrections import corrected
from afa.coding.curves import Gatherer
from afa.coding.measuring import measure_recording
from afa.coding.neutral import RestingPicture, measure_neutral, resting_picture
from afa.coding.resting import Neutral
from afa.errors import InputError
from afa.fingerprint import sha256_of
from afa.formats.frame_table import COLUMNS, FILE
from afa.formats.settings import Given
from afa.formats.tracks import Measurements
from afa.formats.unit_model import SHIPPED, weights_file
from afa.interface.coding import Coding, warn
from afa.interface.data_frames import EVENT_TYPES, SUMMARY_TYPES, PathLike, as_table, of_frames, of_rows
from afa.media.frames import Footage, HeldFrames
from afa.media.pictures import is_picture
from afa.units.sharing import SharedRest
from afa.workers import one_thread
lazy from afa.formats.edits import read_edits
lazy from afa.formats.marks import read_marks, read_marks_of, saved_edits

_HELD = "frames"  # the name of a recording that is in memory


class _Coded(NamedTuple):
    source: Source
    blocks: list[FloatArray]
    columns: list[str]  # of those
    files: list[str]  # of each frame, if they are pictures
    tables: Tables
    notes: list[str]
    fault: str


def code(
    source: PathLike | Sequence[PathLike] | Image | Iterable[Image],
    *,
    neutral: int | float | PathLike | Image | None = None,
    marks: PathLike | None = None,
    edits: PathLike | None = None,
    model: PathLike | None = None,
    face: int | None = None,
    design: PathLike | pd.DataFrame | None = None,
    intervals: PathLike | pd.DataFrame | None = None,
    frames: bool = False,
    fps: float | None = None,
) -> Coding:
    """Code the action units of every face, as `afa code` does, but in memory.

    Parameters
    ----------
    source : path, list of paths, array or list of arrays
        A video, a picture, a folder, or a list of videos. A list of pictures is the frames of one recording,
        and so are arrays. An array is uint8 and upright: height × width if grey, or × 3 if RGB. Frames may
        also be stacked along a first axis.
    neutral : int, float, str, path or array, optional
        The face at rest: a frame (37), a time (1.5 or "2:03"), a span ("0-5s"), a file or a picture.
    marks : path, optional
        Marks in place of the automatic ones: a file, or a folder of STEM.json.
    edits : path, optional
        The folder in which `afa review` saved edits of events and faces, such as "coded/edits".
    model : path, optional
        The folder of a model of your own.
    face : int, optional
        The id of the only face to report.
    design : path or DataFrame, optional
        `recording`, and perhaps `participant`, `neutral`, `face_id` and columns of your own.
    intervals : path or DataFrame, optional
        `start`, `end`, `label`, and perhaps `recording`, `face_id` and columns of your own.
    frames : bool
        Take the pictures of a folder as the frames of one recording.
    fps : float, optional
        The rate of frames that are pictures or arrays. Without it they have no times.

    Returns
    -------
    Coding
        With the data frames `frames`, `events` and `summary`. Its `faults` and `notes` are also warnings.

    Raises
    ------
    afa.errors.InputError
        If no recording can be coded.

    Examples
    --------
    >>> coding = afa.code("recordings", design=pd.DataFrame({"recording": ["a", "b"], "group": ["x", "y"]}))
    >>> coding.summary.groupby("group").AU12_per_min.mean()
    """
    items: list[Any] = (
        [source] if isinstance(source, str | os.PathLike) or _is_one_picture(source) else list(source)
    )
    held = HeldFrames(items, _HELD) if items and isinstance(items[0], np.ndarray) else None
    paths, faults = [Path(_HELD)] if held else list(map(Path, items)), list[str]()
    if held or (len(paths) > 1 and all(map(is_picture, paths))):
        recordings, is_lone = [Recording(paths[0].stem, paths)], True
    else:
        found, faults = find_recordings(paths, as_frames=frames)
        recordings, is_lone = named_apart(found), len(found) == 1 and (found[0].files == paths or frames)

    with one_thread():
        rest, pictures = _neutral(neutral)
        options = Options(
            neutral=rest,
            marks=Path(marks) if marks else None,
            model=Path(model) if model else None,
            face=face,
            fps=fps,
            design=None if design is None else as_table(design, "the design"),
            intervals=None if intervals is None else as_table(intervals, "the intervals"),
        )
        if edits and not Path(edits).is_dir():
            raise InputError(f"{edits}: there is no such folder of edits")
        recordings, notes = Choices.read(options).applied(recordings, is_series=bool(held))
        sharing, gradings, coded = (
            {own.name for own in sharers(recordings)},
            dict[str, Grading](),
            dict[str, _Coded](),
        )
        for recording in recordings:
            try:
                grading = _grading(
                    recording, held or recording.files, pictures, Path(edits) if edits else None
                )
            except InputError as error:
                faults.append(str(error))
                continue
            if recording.name in sharing:  # it waits for its participant's other recordings
                gradings[recording.name] = grading
            else:
                coded[recording.name] = _coded(recording, grading, {})
        shared = shared_rests(chain.from_iterable(gradings[name].rests() for name in sorted(gradings)))
        coded |= {
            own.name: _coded(own, gradings.pop(own.name), shared)
            for own in recordings
            if own.name in gradings
        }
    if not (ordered := [coded[own.name] for own in recordings if own.name in coded]):
        raise InputError("\n".join(faults[:5]) or "no recording is named")
    faults += [own.fault for own in ordered if own.fault]
    notes += [note for own in ordered for note in own.notes]
    warn(faults)
    # That the neutral file was used is no cause for a warning.
    warn([note for note in notes if not (rest and note.endswith(f" of {rest.given}"))])
    return Coding(
        *_data_frames(ordered, labelled=not is_lone), notes, faults, [own.source for own in ordered]
    )


def _is_one_picture(source: Any) -> bool:
    return isinstance(source, np.ndarray) and (source.ndim < 3 or (source.ndim == 3 and source.shape[2] <= 4))


def _neutral(given: Any) -> tuple[Given | None, dict[Given, RestingPicture]]:
    """And its resting picture, if it is one."""
    if isinstance(given, np.ndarray):
        picture = resting_picture(given)
        rest = Given(str(picture.source), hashlib.sha256(given.tobytes()).hexdigest())
        return rest, {rest: picture}
    if given is None:
        return None, {}
    rest = parse_neutral(given)
    return rest, {rest: resting_picture(Path(rest.given))} if rest.sha256 else {}


def _grading(
    recording: Recording, footage: Footage, pictures: Mapping[Given, RestingPicture], edits: Path | None
) -> Grading:
    settings, marks = recording.settings, None
    if settings.marks:
        path = Path(settings.marks.given)
        marks = read_marks(path) if isinstance(footage, HeldFrames) else read_marks_of(path, footage)

    def measured(measurements: Measurements, given: Given, face: int | None) -> Neutral:
        return measure_neutral(
            pictures.get(given) or resting_picture(Path(given.given)), measurements, footage, face
        )

    model = Path(settings.model.given) if settings.model else None
    measurements, ruled = measure_recording(footage), None
    if edits and (path := edits / saved_edits(Path(), recording.name).name).exists():
        ruled = read_edits(path, "" if isinstance(footage, HeldFrames) else sha256_of(*footage))
    measurements = corrected(measurements, footage, marks) if marks else measurements
    return Grading.of(measurements, settings, model, marks, ruled, measured)


def _coded(recording: Recording, grading: Grading, shared: Mapping[str, SharedRest]) -> _Coded:
    coder, gatherer, settings = grading.finished(shared), Gatherer(), recording.settings
    blocks = list(gatherer.passing(coder.blocks()))
    model = settings.model.sha256 if settings.model else sha256_of(weights_file(SHIPPED))
    tables = tabulate(recording.name, coder, gatherer.course(), grading.faces, settings.intervals, model)
    source = Source(recording.name, recording.source, grading.faces, settings.intervals, pd.DataFrame)
    files = [file.name for file in recording.files if is_picture(file)]
    return _Coded(
        source,
        blocks,
        list(coder.columns),
        files,
        tables,
        [*coder.notes, *tables.notes],
        coder.measurements.fault,
    )


def _data_frames(
    coded: Sequence[_Coded], *, labelled: bool
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    frames, tables = (
        of_frames(np.vstack([block[:, : len(COLUMNS)] for own in coded for block in own.blocks])),
        [own.tables for own in coded],
    )
    for name in sorted({name for own in coded for name in own.columns[len(COLUMNS) :]}):
        parts = (
            block[:, own.columns.index(name)] if name in own.columns else 0 * block[:, 0]
            for own in coded
            for block in own.blocks
        )
        frames[name] = np.concatenate(list(parts)).astype(int)
    if any(own.files for own in coded):
        numbers = (np.concatenate([block[:, 0] for block in own.blocks]).astype(int) for own in coded)
        files = (
            np.array([None, *own.files], object)[at * bool(own.files)]
            for own, at in zip(coded, numbers, strict=True)
        )
        frames[FILE] = np.concatenate(list(files))
    columns = dict.fromkeys(name for own in tables for name in own.event_columns)
    events = of_rows([row for own in tables for row in own.event_rows], columns, EVENT_TYPES)
    columns = dict.fromkeys(name for own in tables for name in own.summary_columns)
    summary = of_rows([row for own in tables for row in own.summary], columns, SUMMARY_TYPES)
    if labelled:
        names = np.array([own.source.name for own in coded], object)
        frames.insert(0, "recording", names.repeat([sum(map(len, own.blocks)) for own in coded]))
        events.insert(0, "recording", names.repeat([len(own.events) for own in tables]))
    return frames, events, summary
