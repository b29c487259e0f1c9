"""A study's folder and a manifest, as projects. Their sequences start at rest, on the marked frame."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from afa.coding.measuring import measure_person
from afa.corpora.manifest import read_manifest
from afa.errors import InputError, SetupError
from afa.face.alignment import AlignmentSettings
from afa.face.marking import mark
from afa.face.mesh import find_faces
from afa.fingerprint import sha256_of
from afa.formats.documents import read_json
from afa.formats.edits import Edits
from afa.formats.marks import Marks
from afa.formats.tracks import Measurements
from afa.formats.unit_model import SHIPPED, WEIGHTS, load_model
from afa.media.frames import Frame, read_frames
from afa.papers.measuring import track
from afa.papers.points import TrackerSettings
from afa.review.layers import as_coded
from afa.review.project import Project, Recording, Tracker
from afa.review.tracked import Layer, Tracked
from afa.study.index import INDEX, Entry, read_index
from afa.study.intensity import sequence_coder
from afa.study.loading import load_tracks
from afa.study.measured import Arrays, load_measured
from afa.study.settings import load_settings
from afa.workers import Progress, one_thread

OURS, PAPERS = "Our tracker", "The papers' tracker"


class _Sequences(Project):
    command = "afa study"
    starts_at_marks = True

    def tracker(self, recording: Recording) -> Tracker:
        return partial(_track, recording, self._settings(), self._model())

    def _settings(self) -> dict[str, Any]:
        return load_settings({}).model_dump(mode="json")

    def _model(self) -> Path:
        return SHIPPED


class Studied(_Sequences):
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._entries: dict[str, Entry] = {}

    def stamp(self) -> object:
        return (self.folder / INDEX).stat().st_mtime_ns

    def recordings(self) -> list[Recording]:
        index = read_index(self.folder)
        self._entries, place = (
            {entry.name: entry for entry in index.entries},
            partial(index.located, self.folder),
        )
        self.other_folders = (place(index.manifest_folder),) if index.manifest_folder else ()
        return [
            Recording(
                entry.name,
                tuple(map(place, entry.files)),
                _about(entry.subject, entry.facs),
                entry.doubt,
                entry.cause,
                entry.unreviewed_frame or entry.first_frame,
                entry.last_frame,
                marks=place(own)
                if (own := entry.unreviewed_marks if entry.unreviewed_frame else entry.marks)
                else None,
                marks_2=place(entry.marks_2) if entry.marks_2 else None,
            )
            for entry in index.entries
        ]

    def stored(self, recording: Recording) -> Tracked | None:
        entry = self._entries[recording.name]
        if entry.cause:  # nothing was kept of the frames before the loss, which are the ones to see
            return None
        ours = None
        if entry.track_face:
            with suppress(InputError):  # release 0.1 kept them in another form, and the page tracks again
                ours = load_tracks(self.folder / entry.track_face)
        papers = load_measured(self.folder / entry.track_points)
        return _tracked(entry.first_frame, ours, papers, self._model())

    def is_current(self, recording: Recording, marks: Path | None) -> bool:
        entry = self._entries[recording.name]
        return entry.marks_sha256 == sha256_of(marks) if marks else entry.marks is None

    def _settings(self) -> dict[str, Any]:
        path = self.folder / "provenance.json"  # absent if the study could make no analysis
        return read_json(path)["settings"] if path.exists() else super()._settings()

    def _model(self) -> Path:
        return self.folder / "model" if (self.folder / "model" / WEIGHTS).exists() else SHIPPED


class Manifest(_Sequences):
    """Nothing has been measured, so its doubts come from a look at each first frame, in the background."""

    def __init__(self, path: Path) -> None:
        self.folder, self._path = path.parent, path
        self._read: tuple[int, list[Recording]] = (-1, [])
        self._causes: dict[str, tuple[float, str]] = {}
        self._closed = threading.Event()
        self._pool = ThreadPoolExecutor(1)
        self._looking: Future[None] | None = None
        self._pending = "Looking for faces…"

    def stamp(self) -> object:
        return self._path.stat().st_mtime_ns, len(self._causes)

    def recordings(self) -> list[Recording]:
        if (changed := self._path.stat().st_mtime_ns) != self._read[0]:
            self._read = changed, list(self._rows())
        return [
            replace(recording, doubt=found[0], cause=found[1])
            if (found := self._causes.get(recording.name))
            else recording
            for recording in self._read[1]
        ]

    def stored(self, recording: Recording) -> None:
        return None

    def is_current(self, recording: Recording, marks: Path | None) -> bool:
        return False

    def survey(self) -> str:
        if self._looking is None:  # not sooner, or it would slow the page's opening
            self._looking = self._pool.submit(self._look)
        return self._pending

    def check(self, recording: Recording, marks: Marks, path: Path) -> None:
        if path.resolve() in (recording.marks, recording.marks_2) and marks.frame != recording.first_frame:
            raise InputError(
                f"the manifest names {path} for frame {recording.first_frame}; "
                "empty that cell before marking another frame"
            )

    def close(self) -> None:
        self._closed.set()
        self._pool.shutdown()

    def _rows(self) -> Iterator[Recording]:
        for sequence in read_manifest(self._path).sequences:
            yield Recording(
                sequence.name,
                sequence.files,
                _about(sequence.subject, sequence.facs),
                first_frame=sequence.first_frame,
                last_frame=sequence.last_frame,
                marks=sequence.marks,
                marks_2=sequence.marks_2 if isinstance(sequence.marks_2, Path) else None,
            )

    def _look(self) -> None:
        recordings = [recording for recording in self._read[1] if not recording.marks]
        try:
            for at, recording in enumerate(recordings):
                if self._closed.wait(0.01 if at else 0.5):  # the pause leaves the machine to the page
                    return
                self._pending = f"Looking for faces: {at} of {len(recordings)}."
                if found := _doubt_of(recording):
                    self._causes[recording.name] = found
        except SetupError:  # told when a recording is opened
            pass
        finally:
            self._pending = ""


def _about(subject: str, facs: str | None) -> str:
    return subject + (f" · AU {facs}" if facs else "")


def _doubt_of(recording: Recording) -> tuple[float, str] | None:
    try:
        with closing(read_frames(recording.files, recording.first_frame)) as frames:
            count = len(find_faces(next(frames).rgb()))
    except InputError as error:
        return 1, str(error).removeprefix(f"{recording.files[0]}: ")
    return None if count == 1 else (0.5, f"{count} faces were found") if count else (1, "no face was found")


def _track(
    recording: Recording,
    settings: dict[str, Any],
    model: Path,
    marks: Marks | None,
    _edits: Edits,
    progress: Progress,
) -> Tracked:
    """Run both trackers. The papers' keeps the frames before it loses the anchors."""
    first, last = marks.frame if marks else recording.first_frame, recording.last_frame
    corrections = marks.corrections if marks else {}

    def frames(half: int) -> Iterator[Frame]:
        for frame in read_frames(recording.files, first, last):
            progress((half + (frame.number / last if last else frame.progress)) / 2)
            yield frame

    with one_thread():
        ours = measure_person(frames(0), marks.points if marks else None, corrections)
        start = marks.points if marks else mark(next(frames(1)).rgb())
        alignment, tracker = (
            AlignmentSettings(**settings["alignment"]),
            TrackerSettings(**settings["tracker"]),
        )
        points, notes = [], []
        try:
            for seen in track(frames(1), start, alignment, tracker, corrections):
                points.append(seen.image_points)
        except InputError as error:
            notes.append(f"{PAPERS} fails, so a study leaves this sequence out: {error}")
    papers = {"image_points": np.array(points), "marks": start, "marked_automatically": np.array(not marks)}
    return replace(_tracked(first, ours, papers if points else "", model), notes=tuple(notes))


def _tracked(first: int, ours: Measurements | str | None, papers: Arrays | str, model: Path) -> Tracked:
    """From the two trackers' measurements, of which one may be lacking."""
    automatic, layers = None, []
    if isinstance(papers, dict):
        automatic = Marks(papers["marks"], first) if papers["marked_automatically"] else None
        points = papers["image_points"]
        frames, held = first + np.arange(len(points)), np.isfinite(points[..., 0]).mean(axis=1)
        layers.append(Layer(PAPERS, frames, points, held, automatic, first))
        tracked = Tracked(first, papers.get("time_s", frames), [])
    if isinstance(ours, Measurements):
        tracked = as_coded(sequence_coder(ours, *load_model(model)), first)
    own = [replace(layer, label=OURS, automatic=automatic) for layer in tracked.layers]
    return replace(tracked, layers=own + layers)
