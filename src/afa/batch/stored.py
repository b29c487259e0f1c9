"""A recording of a folder of outputs under its settings, with what a person has saved for it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from afa.batch.grading import Grading
from afa.batch.kept import kept, kept_neutral
from afa.batch.names import OutputNames, output_names
from afa.batch.recordings import Recording
from afa.formats.tracks import Measurements, open_measurements
lazy from afa.formats.edits import Edits, read_edits  # pydantic is slow to import
lazy from afa.formats.marks import Marks, read_marks, read_marks_of, saved_edits, saved_marks


@dataclass(frozen=True)
class Stored:
    out: Path
    recording: Recording
    sha256: str

    @property
    def names(self) -> OutputNames:
        return output_names(self.recording.name, self.recording.files)

    @property
    def saved_marks(self) -> Path | None:
        return self._saved("marks", lambda: saved_marks(self.out, self.recording.name))

    @property
    def saved_edits(self) -> Path | None:
        return self._saved("edits", lambda: saved_edits(self.out, self.recording.name))

    def _saved(self, folder: str, file: Callable[[], Path]) -> Path | None:
        """Naming the file imports pydantic, so its folder is looked for first."""
        return path if (self.out / folder).is_dir() and (path := file()).exists() else None

    def marks(self) -> Marks | None:
        """Those that were saved come before any that were given."""
        recording = self.recording
        if not (
            path := self.saved_marks
            or (recording.settings.marks and kept(self.out, recording.settings.marks))
        ):
            return None
        return read_marks(path) if recording.is_archived else read_marks_of(path, recording.files)

    def edits(self) -> Edits | None:
        return read_edits(path, self.sha256) if (path := self.saved_edits) else None

    @contextmanager
    def tracks(self, *, corrected: bool) -> Iterator[Measurements]:
        """As the automatic pass left them, or with the corrections of the last run, if it had any."""
        path = self.out / self.names.corrected
        path = path if corrected and path.exists() else self.out / self.names.tracks
        with open_measurements(path, str(self.recording.files[0])) as measurements:
            yield measurements

    def grading(self, measurements: Measurements, marks: Marks | None, edits: Edits | None) -> Grading:
        settings, files = (
            self.recording.settings,
            None if self.recording.is_archived else self.recording.files,
        )
        model = kept(self.out, settings.model) if settings.model else None
        return Grading.of(
            measurements, settings, model, marks, edits, partial(kept_neutral, self.out, self.sha256, files)
        )
