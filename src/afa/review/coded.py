"""The output folder of `afa code`, as a project."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from afa.batch import recordings as batch
from afa.batch.planning import participants_of, with_shared_rests
from afa.batch.stored import Stored
from afa.batch.writer import STAGES
from afa.coding.corrections import corrected
from afa.coding.editing import places_of
from afa.coding.measuring import measure_recording
from afa.fingerprint import code_digest, sha256_of
from afa.formats.edits import Edits
from afa.formats.marks import Marks
from afa.formats.record import RECORDS, Record, read_record, read_records, record_file
from afa.formats.tracks import Measurements
from afa.review.layers import as_coded
from afa.review.project import Project, Recording, Tracker
from afa.review.tracked import Tracked
from afa.workers import Progress, one_thread


class Coded(Project):
    """It grades the stored tracks by the same steps as `afa code`, and so shows what that would write."""

    command = "afa code"
    starts_at_marks = False

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def stamp(self) -> object:
        return (self.folder / RECORDS).stat().st_mtime_ns  # a record is replaced, never written into

    def recordings(self) -> list[Recording]:
        return [self._listed(record) for record in read_records(self.folder)]

    def stored(self, recording: Recording) -> Tracked | None:
        record = self._record(recording)
        if record.state != "finished":
            return None
        stored = _stored(self.folder, record)
        with stored.tracks(corrected=False) as automatic, stored.tracks(corrected=True) as measurements:
            marks = (
                stored.marks() if self.is_current(recording, stored.saved_marks or recording.marks) else None
            )
            return _graded(stored, automatic, measurements, marks, stored.edits() or Edits())

    def is_current(self, recording: Recording, marks: Path | None) -> bool:
        record = self._record(recording)
        return _are_tracks_current(record) and record.made_from["marks"] == (
            sha256_of(marks) if marks else ""
        )

    def tracker(self, recording: Recording) -> Tracker:
        return partial(_code, self.folder, recording.name)

    def _record(self, recording: Recording) -> Record:
        return read_record(record_file(self.folder, recording.name))

    def _listed(self, record: Record) -> Recording:
        files, settings, doubt = tuple(record.located_files(self.folder)), record.settings, record.doubt
        marks = Path(settings.marks.given) if settings.marks else None
        listed = Recording(record.name, files, marks=marks, sha256=record.sha256)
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


def _are_tracks_current(record: Record) -> bool:
    return record.state == "finished" and record.made_from.get("tracking") == code_digest(*STAGES["tracking"])


def _stored(out: Path, record: Record) -> Stored:
    def recording(own: Record) -> batch.Recording:
        return batch.Recording(own.name, own.located_files(out), own.settings)

    own = recording(record)
    others = [
        recording(other)
        for other in (read_records(out) if participants_of(own) else ())
        if other.name != own.name
    ]
    return Stored(out, with_shared_rests(out, [own, *others])[0], record.sha256)


def _code(out: Path, name: str, marks: Marks | None, edits: Edits, progress: Progress) -> Tracked:
    stored = _stored(out, record := read_record(record_file(out, name)))
    files = stored.recording.files

    def graded(automatic: Measurements) -> Tracked:
        return _graded(
            stored,
            automatic,
            corrected(automatic, files, marks, progress) if marks else automatic,
            marks,
            edits,
        )

    with one_thread():
        if not _are_tracks_current(record):
            return graded(measure_recording(files, progress))
        with stored.tracks(corrected=False) as automatic:
            return graded(automatic)


def _graded(
    stored: Stored, automatic: Measurements, measurements: Measurements, marks: Marks | None, edits: Edits
) -> Tracked:
    with one_thread():
        grading = stored.grading(measurements, marks, edits).sharing(stored.recording.shared)
        tracked, settings = as_coded(grading.coder), stored.recording.settings
    layers = []
    for layer in tracked.layers:
        reference, rest = automatic.references.get(layer.face), grading.coder.rests.get(layer.face)
        given = [
            own.given
            for own in (
                settings.neutral,
                *(row.neutral for row in settings.design if row.face in (None, layer.face)),
            )
            if own
        ]
        neutral = (rest.source or Path(given[-1])).name if given and rest and rest.is_named else ""
        layers.append(
            replace(
                layer,
                automatic=Marks(reference.marks, reference.frame) if reference else None,
                neutral=neutral,
            )
        )
    return replace(
        tracked,
        layers=layers,
        edits=(grading.edits or edits).model_copy(update={"places": places_of(measurements)}),
    )
