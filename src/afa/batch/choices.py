"""From the options of a command or a call to each recording's settings. What is not given stays as it was."""

import math
import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Self

from afa.analysis.matching import dealt, listed
from afa.batch.recordings import Recording
from afa.coding.resting import parse_moment
from afa.errors import InputError
from afa.formats.design import DesignRow, read_design
from afa.formats.intervals import Interval, read_intervals
from afa.formats.settings import EXTRAS, Given, Person, Settings
from afa.formats.tables import Table
from afa.formats.unit_model import SHIPPED, load_model, weights_file
from afa.media.pictures import is_picture

_MARKS_SUFFIXES = (".json", ".pts", ".tem", ".txt")
_MOST_FPS = 100_000

type Describe = Callable[[Path], Given]


@dataclass(frozen=True)
class Options:
    neutral: Given | None = None
    marks: Path | None = None  # a file, or a folder of them
    model: Path | None = None
    face: int | None = None
    fps: float | None = None
    design: Table | None = None
    intervals: Table | None = None
    extras: Collection[str] = ()
    reset: bool = False


def parse_neutral(
    given: int | float | str | os.PathLike[str],
    folders: Sequence[Path] = (Path(),),
    describe: Describe = Given.of,
) -> Given:
    """A frame, a time or a span; or a file in one of `folders`. Text that could be either is a moment."""
    cause = "it must be one picture or clip"
    if not isinstance(given, os.PathLike):
        try:
            return Given(str(parse_moment(str(given))))
        except InputError as error:
            cause = str(error)
    text = os.fspath(given) if isinstance(given, os.PathLike) else str(given)
    for folder, name in product(folders, (text, text.replace("\\", "/"))):  # a design may come from Windows
        if (folder / name).is_file():
            return describe(folder / name)
    raise InputError(f"the neutral face {text}: {cause}, and there is no such file")


@dataclass(frozen=True)
class Choices:
    """The options, with their files read. A mistake in one is found before any output changes."""

    options: Options
    model: Given | None
    design: list[DesignRow]
    intervals: list[Interval]

    @classmethod
    def read(cls, options: Options) -> Self:
        if options.fps is not None and not (math.isfinite(options.fps) and 0 < options.fps <= _MOST_FPS):
            raise InputError(f"the frame rate must be above 0, and at most {_MOST_FPS}")
        load_model(options.model or SHIPPED)
        return cls(
            options,
            Given.of(weights_file(options.model)) if options.model else None,
            read_design(options.design) if options.design else [],
            read_intervals(options.intervals) if options.intervals else [],
        )

    def applied(
        self, batch: Sequence[Recording], others: Collection[str] = (), *, is_series: bool = False
    ) -> tuple[list[Recording], list[str]]:
        """The recordings with their new settings, and notes.

        `others` are the folder's further recordings. One that `is_series` is frames in memory.
        """
        options, sources, describe = self.options, {own.name: own.source for own in batch}, cache(Given.of)
        if options.marks and not options.marks.is_dir() and len(batch) > 1:
            raise InputError(
                "one file of marks fits one recording; for several, name a folder of STEM.json files"
            )
        rows, notes = dealt([(row.recording, row) for row in self.design], sources, "the design", others)
        spans, more = dealt(
            [(span.recording, span) for span in self.intervals], sources, "the table of intervals", others
        )
        notes = notes * bool(options.design) + more * bool(options.intervals)
        settled = []
        for recording in batch:
            settings = Settings() if options.reset else _refreshed(recording.settings, describe)
            if own := rows[recording.name]:
                settings = _designed(settings, self._people(own, recording, describe))
            if own_spans := spans[recording.name]:
                settings = replace(
                    settings, intervals=tuple(span._replace(recording="") for span in own_spans)
                )
            if options.fps and (is_series or len(recording.files) > 1):
                settings = replace(settings, fps=options.fps)
            settled.append(recording._replace(settings=self._with_options(settings, recording)))
        if options.fps and not any(own.settings.fps for own in settled):
            notes.append(
                "--fps times only the pictures that --frames takes as one recording, and there are none"
            )
        if "elan" in options.extras and (untimed := [own.name for own in batch if is_picture(own.files[0])]):
            notes.append(f"ELAN needs a video, so there is no ELAN file for: {listed(untimed)}")
        named = [
            own.name for own in settled if any(row.neutral and row.columns for row in own.settings.design)
        ]
        if options.neutral and options.face is None and not options.design and named:
            notes.append(f"the design's own neutral comes before --neutral in: {listed(named)}")
        return settled, notes

    def _with_options(self, settings: Settings, recording: Recording) -> Settings:
        options, extras = self.options, {*settings.extras, *self.options.extras}
        settings = replace(
            settings, model=self.model or settings.model, extras=tuple(filter(extras.__contains__, EXTRAS))
        )
        if options.marks:
            files = [options.marks / (recording.name + suffix) for suffix in _MARKS_SUFFIXES]
            found = next(filter(Path.exists, files), None) if options.marks.is_dir() else options.marks
            settings = replace(settings, marks=Given.of(found) if found else None)
        if options.face is not None:
            settings = replace(settings, faces=tuple(sorted({*settings.faces, options.face})))
        if options.neutral:
            design = [row for row in settings.design if row.columns or options.face not in (None, row.face)]
            if options.face is None:
                return replace(settings, neutral=options.neutral, design=tuple(design))
            return replace(settings, design=(*design, Person(options.face, options.neutral)))
        return settings

    def _people(self, rows: Sequence[DesignRow], recording: Recording, describe: Describe) -> list[Person]:
        """Rows for one face are joined, such as a row for every take of a stimulus and one for this take."""
        table, people = self.options.design, dict[object, Person]()
        folders = [*([table.parent] if isinstance(table, Path) else []), Path(), recording.source.parent]
        for row in rows:
            try:
                neutral = parse_neutral(row.neutral, folders, describe) if row.neutral else None
                key = neutral.sha256 or None if neutral and row.face is None else row.face
                earlier = people.get(key, Person())
                cells = {name: cell for name, cell in earlier.columns.items() if cell}
                differing = [name for name, cell in cells.items() if row.columns[name] not in ("", cell)]
                if differing := differing + ["neutral"] * (len({neutral, earlier.neutral} - {None}) > 1):
                    raise InputError(
                        f"an earlier row gives {recording.name} another {differing[0]}; "
                        "for two people, give each row a face_id or a neutral picture"
                    )
            except InputError as error:
                raise InputError(f"{table}: row {row.number}: {error}") from None
            people[key] = Person(row.face, neutral or earlier.neutral, frozendict({**row.columns, **cells}))
        return list(people.values())


def _designed(settings: Settings, people: Sequence[Person]) -> Settings:
    """A new design replaces the old, but a resting face stays until another is named."""
    named = {row.face for row in people if row.neutral}
    rests = [
        Person(row.face, row.neutral)
        for row in settings.design
        if row.neutral and not (named and (row.face is None or {None, row.face} & named))
    ]
    return replace(settings, design=(*rests, *people))


def _refreshed(settings: Settings, describe: Describe) -> Settings:
    """A file that was chosen before may have been saved anew."""

    def today(given: Given | None) -> Given | None:
        with suppress(OSError):
            return describe(Path(given.given)) if given and given.sha256 else given
        return given

    design = tuple(replace(row, neutral=today(row.neutral)) for row in settings.design)
    model, neutral, marks = map(today, (settings.model, settings.neutral, settings.marks))
    return replace(settings, model=model, neutral=neutral, marks=marks, design=design)
