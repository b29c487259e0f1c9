"""Coding one recording into its files, or into those of them that are not current."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from afa.analysis.summary import SUMMARY_COLUMNS, summary_rows
from afa.atomic import write_text
from afa.batch.cache import OutputCache
from afa.batch.folder import own_summary
from afa.batch.recordings import OVERLAY_SUFFIX, Recording, marks_of
from afa.batch.running import Outcome
from afa.coding.coder import Coder, code_files
from afa.coding.curves import Gatherer
from afa.coding.events import Event, find_events, write_events_for_elan
from afa.coding.measuring import measure_recording
from afa.coding.openface import openface_blocks
from afa.coding.resting import Moment
from afa.errors import InputError
from afa.fingerprint import code_digest, digest, sha256_of, stamp_of
from afa.formats import openface
from afa.formats.frame_table import write_frame_table
from afa.formats.record import OPENFACE, TRACKS, Record, read_record, record_file
from afa.formats.tables import write_table
from afa.formats.tracks import open_measurements, save_measurements
from afa.formats.unit_model import SHIPPED, weights_file
from afa.media.frames import Frame, read_frames
from afa.media.pictures import is_picture
from afa.workers import Progress, one_thread
lazy from afa.formats.marks import (
    read_marks_of,
    saved_marks,  # pydantic is slow to import
)
lazy from afa.media.seeking import chosen_frames
lazy from afa.report.overlay import draw_overlay, write_overlay
lazy from afa.report.recording import write_page

# An output is made again when the code of its stage changes, or of an earlier one.
_STAGES = {
    "tracking": ("afa.coding.measuring",),
    "grading": ("afa.coding.openface", "afa.coding.events", "afa.analysis.summary", "afa.formats.tables"),
    "pages": ("afa.report.recording", "afa.report.overlay", "afa.media.seeking"),
}


class _Names(NamedTuple):
    """Of a recording's outputs, as paths in the folder."""

    tracks: str
    warning: str
    table: str
    events: str
    summary: str
    elan: str
    page: str
    overlay: str
    openface: str


def _names(recording: Recording) -> _Names:
    name, is_still = recording.name, len(recording.files) == 1 and is_picture(recording.files[0])
    return _Names(
        f"{TRACKS}/{name}.npz",
        f"{name}.incomplete.txt",
        f"{name}.csv",
        f"{name}.events.csv",
        own_summary(name),
        f"{name}.eaf",
        f"{name}.html",
        f"{name}{OVERLAY_SUFFIX}{'.png' if is_still else '.mp4'}",
        f"{OPENFACE}/{name}.csv",
    )


def _described(path: Path) -> dict[str, str]:
    return {"given": str(path.resolve()), "sha256": sha256_of(path)}


def _outcome(record: Record, *notes: str, skipped: bool) -> Outcome:
    is_empty = not (record.doubt and record.doubt.rest_found)
    return Outcome(record.fault, "\n".join([*record.notes, *notes]), record.name, skipped, is_empty)


@dataclass(frozen=True)
class OutputWriter:
    out: Path
    neutral: Moment | Path | None = None
    marks: Path | None = None
    model: Path | None = None
    face: int | None = None
    overlay: bool = False
    elan: bool = False
    report: bool = False
    openface: bool = False

    def if_done(self, recording: Recording, record: Record) -> Outcome | None:
        """The earlier outcome, if the dates of the files show that nothing has changed since."""
        with suppress(OSError):
            if (
                record.state == "finished"
                and record.stamp == stamp_of(*recording.files)
                and record.source == str(recording.source)
                and record.settings == self._settings(recording)
                and self._cache(recording, record).is_untouched(self._wanted(recording))
            ):
                return _outcome(record, skipped=True)
        return None

    def __call__(self, recording: Recording, progress: Progress) -> Outcome:
        record = self._record(recording)
        cache = self._cache(recording, record)
        notes, due = cache.begin(self._wanted(recording)), cache.due
        try:
            if due or record.state != "finished":
                with one_thread(), self._coder(recording, cache, progress) as coder:
                    self._write(recording, cache, coder, progress)
            record.state = "finished"
        except Exception as error:
            record.state, record.fault, record.notes, record.doubt = "failed", str(error), [], None
            raise
        finally:
            cache.close()
        return _outcome(record, *notes, skipped=not due)

    @cached_property
    def _shared_settings(self) -> dict[str, Any]:
        neutral: dict[str, str] | None = None
        if isinstance(self.neutral, Path):
            neutral = _described(self.neutral)
        elif self.neutral:
            neutral = {"given": str(self.neutral), "sha256": ""}
        model = _described(weights_file(self.model or SHIPPED))
        code = {stage: code_digest(*modules) for stage, modules in _STAGES.items()}
        return {"code": code, "model": model, "neutral": neutral, "face": self.face}

    def _settings(self, recording: Recording) -> dict[str, Any]:
        marks = self._marks(recording)
        return self._shared_settings | {
            "marks": marks and _described(marks),
            "intervals": digest(recording.intervals) if recording.intervals else None,
        }

    def _marks(self, recording: Recording) -> Path | None:
        if (self.out / "marks").is_dir() and (saved := saved_marks(self.out, recording.name)).exists():
            return saved
        return marks_of(recording, self.marks)

    def _record(self, recording: Recording) -> Record:
        """The earlier record, if there is one, with today's source and settings."""
        path, source = record_file(self.out, recording.name), recording.source
        record = read_record(path) if path.exists() else Record(recording.name)
        try:
            # The stamp comes first, so that a file which is still being copied is read again next time.
            if (stamp := stamp_of(*recording.files)) != record.stamp or str(source) != record.source:
                if not all(map(Path.is_file, recording.files)):  # a pipe or a camera cannot be read twice
                    raise InputError(f"{recording.files[0]}: not an ordinary file")
                record.stamp, record.sha256 = stamp, sha256_of(*recording.files)
        except OSError as error:
            raise InputError(f"{error.filename}: {error.strerror}") from None
        record.source = record.relative_source = str(source)
        with suppress(ValueError):  # on another drive
            record.relative_source = Path(os.path.relpath(source, self.out.resolve())).as_posix()
        folder = source if len(recording.files) > 1 else source.parent
        record.files = [str(folder / file.name) for file in recording.files]
        record.settings = self._settings(recording)
        return record

    def _wanted(self, recording: Recording) -> list[str]:
        names, elan = _names(recording), self.elan and not is_picture(recording.files[0])
        chosen = {
            names.elan: elan,
            names.page: self.report,
            names.overlay: self.overlay,
            names.openface: self.openface,
        }
        return [names.tracks, names.table, names.events, names.summary, *filter(chosen.get, chosen)]

    def _cache(self, recording: Recording, record: Record) -> OutputCache:
        names, settings = _names(recording), record.settings
        marks, neutral, model = (
            file and (file["sha256"] or file["given"])
            for file in map(settings.get, ("marks", "neutral", "model"))
        )
        tracked = digest([settings["code"]["tracking"], record.sha256, marks])
        coded = digest([tracked, settings["code"]["grading"], neutral, model, settings["face"]])
        drawn = digest([coded, settings["code"]["pages"]])
        recipes = {
            **dict.fromkeys([names.tracks, names.warning], tracked),
            **dict.fromkeys([names.table, names.events, names.openface], coded),
            names.summary: digest([coded, settings["intervals"]]),
            names.elan: digest([coded, record.source, record.relative_source]),
            names.overlay: drawn,
            names.page: digest([drawn, settings["intervals"], record.source]),
        }
        return OutputCache(self.out, record, recipes)

    @contextmanager
    def _coder(self, recording: Recording, cache: OutputCache, progress: Progress) -> Iterator[Coder]:
        """From the stored tracks if they are current, and else from the video."""
        tracks, files, marks_file = _names(recording).tracks, recording.files, self._marks(recording)
        marks = read_marks_of(marks_file, files) if marks_file else None
        code = partial(code_files, files, neutral=self.neutral, marks=marks, model=self.model, face=self.face)
        if tracks not in cache.due:
            with open_measurements(self.out / tracks, str(files[0])) as measurements:
                yield code(measurements=measurements)
            return
        # The tracks are stored before a face or a frame is looked for, so a wrong number costs no tracking.
        measurements = measure_recording(files, marks, progress)
        with cache.writing(tracks) as path:
            save_measurements(path, measurements)
        cache.save()
        yield code(measurements=measurements)

    def _write(self, recording: Recording, cache: OutputCache, coder: Coder, progress: Progress) -> None:
        names, record, due = _names(recording), cache.record, cache.due
        record.fault, record.notes = coder.measurements.fault, list(coder.notes)
        if record.fault and not record.outputs.get(names.warning):
            with cache.writing(names.warning) as path:  # first, so that the table is never there without it
                write_text(
                    path, f"{_printable(record.fault)}\n{names.table} has the frames before the break.\n"
                )

        gatherer = Gatherer()
        blocks = gatherer.passing(_reporting(coder.blocks(), progress))
        if names.table in due:
            with cache.writing(names.table) as path:
                write_frame_table(path, blocks)
        for _ in blocks:
            pass
        course = gatherer.course()
        events, record.doubt = find_events(course), course.doubt()
        record.notes += course.gaps(coder.measurements.source)
        model = record.settings["model"]["sha256"]
        summary = summary_rows(
            recording.name,
            course,
            events,
            recording.intervals,
            complete=not record.fault,
            model=model,
            motionless=coder.motionless,
        )

        if names.events in due:
            with cache.writing(names.events) as path:
                write_table(path, Event._fields, (event._asdict() for event in events))
        if names.summary in due:
            with cache.writing(names.summary) as path:
                write_table(path, SUMMARY_COLUMNS, summary)
        if names.openface in due:
            with cache.writing(names.openface) as path:
                write_frame_table(path, _reporting(openface_blocks(coder), progress), openface.COLUMNS)
        if names.elan in due:
            with cache.writing(names.elan) as path:
                write_events_for_elan(path, recording.source, course, events)
            cache.save()  # from now on a coder's changes to it can be told
        if names.page in due:

            def apexes(numbers: Iterable[int]) -> Iterator[Frame]:
                return _reporting(chosen_frames(recording.files, course.frames, numbers), progress)

            with cache.writing(names.page) as path:
                write_page(path, record, coder, course, events, summary, recording.intervals, apexes)
        if names.overlay in due:
            frames = _reporting(read_frames(recording.files), progress)
            with cache.writing(names.overlay) as path:
                write_overlay(path, draw_overlay(frames, coder.blocks()))


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _reporting(items: Iterator[Any], progress: Progress) -> Iterator[Any]:
    """A worker hears of Ctrl-C only when it reports."""
    for item in items:
        progress(1)
        yield item
