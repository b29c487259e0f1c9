"""Coding one recording into its files, or into those of them that are not current."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from afa.analysis.tables import tabulate
from afa.atomic import write_text
from afa.batch.cache import OutputCache
from afa.batch.grading import Grading
from afa.batch.identity import size_of
from afa.batch.names import output_names
from afa.batch.recordings import Recording
from afa.batch.running import Outcome
from afa.batch.stored import Stored
from afa.coding.corrections import corrected
from afa.coding.curves import Gatherer
from afa.coding.events import write_events_for_elan
from afa.coding.measuring import measure_recording
from afa.coding.openface import openface_blocks
from afa.errors import InputError
from afa.fingerprint import code_digest, digest, sha256_of, stamp_of
from afa.formats import openface
from afa.formats.baselines import save_baselines
from afa.formats.frame_table import write_frame_table
from afa.formats.record import PARTS, TRACKS, Record, read_record, record_file
from afa.formats.settings import Settings
from afa.formats.stored import made_by
from afa.formats.tables import write_table
from afa.formats.tracks import Measurements, save_measurements
from afa.formats.unit_model import SHIPPED, weights_file
from afa.media.frames import Frame, read_frames
from afa.media.pictures import is_picture
from afa.workers import Progress, one_thread
lazy from afa.media.seeking import chosen_frames
lazy from afa.report.overlay import draw_overlay, write_overlay
lazy from afa.report.recording import write_page

# An output is made again when the code of its stage changes, or of an earlier one.
STAGES = {
    "tracking": ("afa.coding.measuring",),
    "grading": ("afa.batch.stored", "afa.coding.openface", "afa.analysis.tables"),
    "pages": ("afa.report.recording", "afa.report.overlay", "afa.media.seeking"),
}


@cache
def _shipped_sha256() -> str:
    return sha256_of(weights_file(SHIPPED))


def _outcome(record: Record, *notes: str, skipped: bool) -> Outcome:
    is_empty = not (record.doubt and record.doubt.rest_found)
    return Outcome(record.fault, "\n".join([*record.notes, *notes]), record.name, skipped, is_empty)


def baseline_digest(recording: Recording) -> str:
    parts = [
        [
            name,
            region,
            rest.frame,
            str(rest.source),
            sha256(
                rest.regions[region].description.tobytes() + rest.regions[region].picture.tobytes()
            ).hexdigest(),
        ]
        for name, shared in sorted(recording.shared.items())
        for region, rest in shared.items()
    ]
    return digest(parts) if parts else ""


@dataclass(frozen=True)
class OutputWriter:
    out: Path

    def if_done(self, recording: Recording, *, only_rests: bool = False) -> Outcome | None:
        """The earlier outcome, if the dates of the files show that nothing has changed since."""
        record, wanted = recording.record, self._wanted(recording, only_rests)
        with suppress(OSError):
            if (
                record
                and record.state == "finished"
                and (
                    recording.is_archived
                    or (record.stamp, record.source) == (stamp_of(*recording.files), str(recording.source))
                )
                and (record.settings, record.keeps_name) == (recording.settings, recording.keeps_name)
                and record.made_from == self._made_from(recording, record, only_rests)
                and self._cache(recording, record).is_untouched(wanted)
            ):
                return _outcome(record, skipped=True)
        return None

    def rests(self, recording: Recording, progress: Progress) -> Outcome:
        """Only so far as to know the rest of its participants."""
        return self(recording, progress, only_rests=True)

    def __call__(self, recording: Recording, progress: Progress, *, only_rests: bool = False) -> Outcome:
        record, notes = self._record(recording, only_rests)
        cache = self._cache(recording, record)
        notes += cache.begin(self._wanted(recording, only_rests))
        due = cache.due
        try:
            if due or record.state != "finished":
                with one_thread(), self._grading(recording, cache, progress) as grading:
                    self._write(recording, cache, grading, progress, only_rests)
            if not only_rests:
                record.state = "finished"
        except Exception as error:
            record.state, record.fault, record.notes, record.doubt = "failed", str(error), [], None
            if isinstance(error, InputError):  # a wrong face or frame must not spoil the next run too
                record.settings = recording.record.settings if recording.record else Settings()
            raise
        finally:
            cache.close()
        return Outcome(note="\n".join(notes)) if only_rests else _outcome(record, *notes, skipped=not due)

    def _made_from(self, recording: Recording, record: Record, only_rests: bool) -> dict[str, str]:
        settings, stored = recording.settings, Stored(self.out, recording, record.sha256)
        marks, edits = stored.saved_marks, stored.saved_edits
        return {stage: code_digest(*modules) for stage, modules in STAGES.items()} | {
            "model": settings.model.sha256 if settings.model else _shipped_sha256(),
            "marks": sha256_of(marks) if marks else settings.marks.sha256 if settings.marks else "",
            "edits": sha256_of(edits) if edits else "",
            "baseline": record.made_from.get("baseline", "") if only_rests else baseline_digest(recording),
        }

    def _record(self, recording: Recording, only_rests: bool) -> tuple[Record, list[str]]:
        """The earlier record, if there is one, with today's source and settings; and notes."""
        path, names = record_file(self.out, recording.name), output_names(recording.name, recording.files)
        record = read_record(path) if path.exists() else Record(recording.name)
        made_from, notes = self._made_from(recording, record, only_rests), []
        if not recording.is_archived:
            _describe_source(record, recording, self.out)
        elif not (record.outputs.get(names.tracks) and (self.out / names.tracks).exists()):
            raise InputError(f"{recording.files[0]}: it is gone, and so are its tracks")
        else:
            if made_from["marks"] != record.made_from["marks"]:
                notes.append(
                    f"{recording.files[0]}: it is gone, so it cannot be tracked again from other marks"
                )
            extras = (extra for extra in ("report", "overlay") if extra in recording.settings.extras)
            if lacking := [extra for extra in extras if getattr(names, extra) not in record.outputs]:
                notes.append(f"{recording.files[0]}: it is gone, so there is no {' and no '.join(lacking)}")
        if lost := [
            key for key in record.made_from.get("lost", "").split() if not getattr(recording.settings, key)
        ]:
            notes.append(
                f"{recording.files[0]}: give --{' and --'.join(lost)} again, which afa 0.1 did not keep"
            )
        record.settings, record.made_from, record.keeps_name = (
            recording.settings,
            made_from,
            recording.keeps_name,
        )
        return record, notes

    def _wanted(self, recording: Recording, only_rests: bool) -> list[str]:
        names = output_names(recording.name, recording.files)
        is_marked = recording.settings.marks or Stored(self.out, recording, "").saved_marks
        tracks = [names.tracks, *[names.corrected] * bool(is_marked and not recording.is_archived)]
        if only_rests:
            return [*tracks, names.rests]
        impossible = ["elan"] * is_picture(recording.files[0]) + ["report", "overlay"] * recording.is_archived
        extras = [getattr(names, extra) for extra in recording.settings.extras if extra not in impossible]
        return [*tracks, names.table, names.events, names.summary, *extras]

    def _cache(self, recording: Recording, record: Record) -> OutputCache:
        names, settings, made_from = (
            output_names(recording.name, recording.files),
            record.settings,
            record.made_from,
        )
        tracked = digest([made_from["tracking"], record.sha256])
        if recording.is_archived and (entry := record.outputs.get(names.tracks)):
            tracked = entry.recipe
        rests = [
            settings.neutral and settings.neutral.key,
            [row.key[:2] for row in settings.design if row.neutral],
        ]
        marked = digest([tracked, made_from["grading"], made_from["marks"]])
        rested = digest([marked, made_from.get("edits"), rests, settings.faces, settings.fps])
        coded = digest([rested, made_from["model"], made_from["baseline"]])
        design, files = [row.key for row in settings.design], [Path(file).name for file in record.files]
        tabulated = digest([coded, design, settings.intervals])
        recipes = {
            names.tracks: tracked,
            names.corrected: marked,
            names.rests: digest([rested, design, files[0]]),
            names.warning: digest([tracked, record.name, files[0]]),
            names.table: digest([coded, is_picture(recording.files[0]) and files]),
            names.openface: coded,
            names.events: tabulated,
            names.summary: digest([tabulated, record.name]),
            names.elan: digest([coded, record.relative_source]),
            names.overlay: digest([coded, made_from["pages"]]),
            names.report: digest([tabulated, made_from["pages"], record.name, files[0]]),
        }
        needing_video = [
            names.tracks,
            names.report,
            names.overlay,
            *[names.corrected] * bool(made_from["marks"]),
        ]
        return OutputCache(self.out, record, recipes, needing_video * recording.is_archived)

    @contextmanager
    def _grading(self, recording: Recording, cache: OutputCache, progress: Progress) -> Iterator[Grading]:
        """From the stored tracks if they are current, and else from the video."""
        stored = Stored(self.out, recording, cache.record.sha256)
        names, marks, edits = stored.names, stored.marks(), stored.edits()
        with ExitStack() as held:
            # Tracks are stored before a face or a frame is looked for, so a wrong number costs no tracking.
            if names.tracks in cache.due:
                parts = self.out / TRACKS / PARTS / recording.name
                keeping = parts / cache.recipes[names.tracks]
                measurements = _kept(
                    cache, names.tracks, measure_recording(recording.files, progress, None, keeping)
                )
                shutil.rmtree(parts, ignore_errors=True)
                with suppress(OSError):
                    parts.parent.rmdir()
            else:
                is_current = names.corrected not in cache.due
                measurements = held.enter_context(stored.tracks(corrected=is_current))
            if marks and names.corrected in cache.due:
                measurements = _kept(
                    cache, names.corrected, corrected(measurements, recording.files, marks, progress)
                )
            yield stored.grading(measurements, marks, edits)

    def _write(
        self, recording: Recording, cache: OutputCache, grading: Grading, progress: Progress, only_rests: bool
    ) -> None:
        names, record, due = output_names(recording.name, recording.files), cache.record, cache.due

        def output(name: str, write: Callable[[Path], None]) -> None:
            if name in due:
                with cache.writing(name) as path:
                    write(path)

        output(names.rests, lambda path: save_baselines(path, grading.rests()))
        if only_rests:
            return
        coder, intervals = grading.finished(recording.shared), recording.settings.intervals
        record.fault, record.faces, record.made_by = coder.measurements.fault, grading.faces, made_by()
        record.start_s = coder.measurements.start_s
        record.trained_on, record.unvalidated = coder.provenance
        if record.fault and not record.outputs.get(names.warning):
            with cache.writing(names.warning) as path:  # first, so that the table is never there without it
                fault = record.without_folders(record.fault).encode(errors="replace").decode()
                write_text(path, f"{fault}\n{names.table} has the frames before the break.\n")

        gatherer = Gatherer()
        blocks = gatherer.passing(_reporting(coder.blocks(), progress))
        pictures = [file.name for file in recording.files if is_picture(file)]
        output(names.table, lambda path: write_frame_table(path, blocks, coder.columns, pictures))
        for _ in blocks:
            pass
        course = gatherer.course()
        tables = tabulate(recording.name, coder, course, grading.faces, intervals, record.made_from["model"])
        record.doubt, record.notes = course.doubt(), [*coder.notes, *tables.notes]

        def apexes(numbers: Iterable[int]) -> Iterator[Frame]:
            return _reporting(chosen_frames(recording.files, course.frames, numbers), progress)

        output(names.events, lambda path: write_table(path, tables.event_columns, tables.event_rows))
        output(names.summary, lambda path: write_table(path, tables.summary_columns, tables.summary))
        in_openface = _reporting(openface_blocks(coder), progress)
        output(names.openface, lambda path: write_frame_table(path, in_openface, openface.COLUMNS))
        output(
            names.elan,
            lambda path: write_events_for_elan(
                path, record.moved_source(self.out), course, tables.events, record.start_s
            ),
        )
        if names.elan in due:
            cache.save()  # from now on a coder's changes to it can be told
        output(
            names.report,
            lambda path: write_page(path, record, coder, course, tables.events, tables.summary, apexes),
        )
        frames = _reporting(read_frames(recording.files), progress)
        output(names.overlay, lambda path: write_overlay(path, draw_overlay(frames, coder.blocks())))


def _kept(cache: OutputCache, name: str, measurements: Measurements) -> Measurements:
    with cache.writing(name) as path:
        save_measurements(path, measurements)
    cache.save()
    return measurements


def _describe_source(record: Record, recording: Recording, out: Path) -> None:
    source, files = recording.source, recording.files
    try:
        # The stamp comes first, so that a file which is still being copied is read again next time.
        if (stamp := stamp_of(*files)) != record.stamp or str(source) != record.source or not record.size:
            if not all(map(Path.is_file, files)):  # a pipe or a camera cannot be read twice
                raise InputError(f"{files[0]}: not an ordinary file")
            record.stamp, record.size, record.sha256 = stamp, size_of(files), sha256_of(*files)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    record.source = record.relative_source = str(source)
    with suppress(ValueError):  # on another drive
        record.relative_source = Path(os.path.relpath(source, out.resolve())).as_posix()
    folder = source if len(files) > 1 else source.parent
    record.files = [str(folder / file.name) for file in files]


def _reporting(items: Iterator[Any], progress: Progress) -> Iterator[Any]:
    """A worker hears of Ctrl-C only when it reports."""
    for item in items:
        progress(1)
        yield item
