"""The output folder of `afa code`, as a project."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
lazy import pandas as pd

from afa.batch import recordings as batch
from afa.batch.grading import Grading
from afa.batch.kept import kept, kept_neutral
from afa.batch.planning import with_shared_rests
from afa.coding.events import Event
from afa.coding.measuring import measure_recording
from afa.errors import InputError
from afa.fingerprint import sha256_of
from afa.formats.marks import Marks
from afa.formats.record import RECORDS, Record, read_record, read_records, record_file, tracks_file
from afa.formats.tracks import open_measurements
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
        graded_by = record.trained_on or "faces that its record does not name"
        with open_measurements(tracks_file(self.folder, recording.name), record.files[0]) as measurements:
            return from_tables(
                table, events, measurements, graded_by, record.notes, marked=bool(record.made_from["marks"])
            )

    def is_current(self, recording: Recording, marks: Path | None) -> bool:
        return self._record(recording).made_from["marks"] == (sha256_of(marks) if marks else "")

    def tracker(self, recording: Recording) -> Tracker:
        return partial(_code, self.folder, recording.name)

    def _record(self, recording: Recording) -> Record:
        return read_record(record_file(self.folder, recording.name))

    def _listed(self, record: Record) -> Recording:
        files, settings, doubt = tuple(record.located_files(self.folder)), record.settings, record.doubt
        warnings = []
        if settings.neutral or any(row.neutral for row in settings.design):
            warnings.append(
                "It was coded with --neutral, which overrides a resting frame that is chosen here."
            )
        if any(settings.faces):
            warnings.append(
                f"It was coded with --face {max(settings.faces)}; once marked, that face is face 0."
            )
        listed = Recording(
            record.name,
            files,
            marks=Path(settings.marks.given) if settings.marks else None,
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


def _code(out: Path, name: str, marks: Marks | None, progress: Progress) -> Tracked:
    """As the next run would, from these marks."""
    everyone = with_shared_rests(
        out, [batch.Recording(own.name, own.located_files(out), own.settings) for own in read_records(out)]
    )
    recording = next(own for own in everyone if own.name == name)
    settings, files, sha256 = recording.settings, recording.files, read_record(record_file(out, name)).sha256
    with one_thread():
        grading = Grading.of(
            measure_recording(files, marks, progress),
            replace(settings, faces=()),
            kept(out, settings.model) if settings.model else None,
            marks.resting_frame if marks else None,
            lambda measurements, given, face: kept_neutral(out, sha256, files, measurements, given, face),
        )
        return as_coded(grading.sharing(recording.shared).coder, marked=marks is not None)
