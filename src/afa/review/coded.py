"""The output folder of `afa code`, as a project."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
lazy import pandas as pd

from afa.coding.coder import code_files
from afa.coding.events import Event
from afa.coding.resting import Moment, parse_moment
from afa.errors import InputError
from afa.fingerprint import sha256_of
from afa.formats.marks import Marks
from afa.formats.record import RECORDS, Record, read_record, read_records, record_file, tracks_file
from afa.formats.tracks import open_measurements
from afa.formats.unit_model import SHIPPED, WEIGHTS, load_model
from afa.review.layers import SHOWN, as_coded, from_tables
from afa.review.project import Project, Recording, Tracker
from afa.review.tracked import Tracked
from afa.workers import Progress, one_thread


class Coded(Project):
    command = "afa code"
    starts_at_marks = False

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def stamp(self) -> object:
        return (self.folder / RECORDS).stat().st_mtime_ns  # a record is replaced, never written into

    def recordings(self) -> list[Recording]:
        return [self._listed(record) for record in read_records(self.folder)]

    def stored(self, recording: Recording) -> Tracked | None:
        record, path = self._record(recording), self.folder / f"{recording.name}.csv"
        if record.state != "finished":
            return None
        try:
            written = pd.read_csv(path, usecols=SHOWN.__contains__, dtype=np.float32)
            table = written.reindex(columns=SHOWN).to_numpy(np.float32)  # an earlier afa knew fewer units
            listed = pd.read_csv(path.with_name(f"{recording.name}.events.csv"), usecols=Event._fields)
            events = [Event(**row) for row in listed.to_dict("records")]
        except ValueError, FileNotFoundError:
            raise InputError(f"{path} or its events are no longer as `afa code` wrote them") from None
        if not len(table) or not np.isin(np.diff(table[:, 0], prepend=0), (0, 1)).all():
            raise InputError(f"{path} has lost rows, or their order, since `afa code` wrote it")
        model = _model(record)
        graded_by = load_model(model)[1].trained_on if model else "unknown faces (its file is gone)"
        with open_measurements(tracks_file(self.folder, recording.name), record.files[0]) as measurements:
            return from_tables(
                table, events, measurements, graded_by, record.notes, marked=recording.marks is not None
            )

    def is_current(self, recording: Recording, marks: Path | None) -> bool:
        used = self._record(recording).settings["marks"]
        return (used and used["sha256"]) == (marks and sha256_of(marks))

    def tracker(self, recording: Recording) -> Tracker:
        record = self._record(recording)
        neutral: Moment | Path | None = None
        if (given := record.settings["neutral"]) and record.state == "finished":
            neutral = Path(given["given"]) if given["sha256"] else parse_moment(given["given"])
        return partial(_code, recording.files, neutral, _model(record) or SHIPPED)

    def _record(self, recording: Recording) -> Record:
        return read_record(record_file(self.folder, recording.name))

    def _listed(self, record: Record) -> Recording:
        files, settings, doubt = tuple(record.located_files(self.folder)), record.settings, record.doubt
        warnings = []
        if settings["neutral"]:
            warnings.append(
                "It was coded with --neutral, which overrides a resting frame that is chosen here."
            )
        if settings["face"]:
            warnings.append(f"It was coded with --face {settings['face']}; once marked, that face is face 0.")
        listed = Recording(
            record.name,
            files,
            marks=settings["marks"] and Path(settings["marks"]["given"]),
            warnings=tuple(warnings),
        )
        fault = record.fault.removeprefix(f"{record.source}: ")
        if record.state != "finished" or doubt is None:
            return replace(listed, doubt=2, cause=fault or "its coding has not finished")
        causes = {
            fault: fault,
            "no face was found": not doubt.faces,
            "no units were measured": not doubt.rest_found,
            f"no face on {doubt.unmeasured:.0%} of frames": doubt.unmeasured >= 0.05,
            f"poorly seen on {doubt.low_confidence:.0%} of frames": doubt.low_confidence >= 0.05,
        }
        return replace(
            listed,
            about=f"{doubt.frames} frame{'s' * (doubt.frames > 1)}"
            + f", {doubt.faces} faces" * (doubt.faces > 1),
            doubt=max(doubt.score, bool(fault)),
            cause=next((cause for cause, holds in causes.items() if holds), ""),
            frame_count=doubt.frames,
        )


def _model(record: Record) -> Path | None:
    """The one that coded it, unless it has been trained again since or is on a colleague's machine."""
    used = record.settings["model"]
    files = filter(Path.is_file, (Path(used["given"]), SHIPPED / WEIGHTS))
    return next((path for path in files if sha256_of(path) == used["sha256"]), None)


def _code(
    files: tuple[Path, ...],
    neutral: Moment | Path | None,
    model: Path,
    marks: Marks | None,
    progress: Progress,
) -> Tracked:
    neutral = None if marks and marks.resting_frame else neutral
    with one_thread():
        coder = code_files(files, neutral=neutral, marks=marks, model=model, progress=progress)
        return as_coded(coder, marked=marks is not None)
