"""Finding the codings in a file or folder, and pairing two sets of them by recording."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import pandas as pd
from natsort import natsorted

from afa.errors import InputError
from afa.facs.notation import Action
from afa.formats.design import PARTICIPANT
from afa.formats.disfa import LABEL_FILE, read_disfa
from afa.formats.elan import read_elan
from afa.formats.frame_codes import FrameCodes, frame_codes, is_frame_table, read_frame_codes
from afa.formats.intervals import Columns, Interval, read_intervals
from afa.formats.record import OPENFACE, RECORDS, Face, read_record, record_file
from afa.formats.span_codes import SpanCodes, TierMap, span_codes
from afa.formats.tables import HeldTable, NoHeaderError, Table, column_name
from afa.media.frames import is_hidden
from afa.media.video import VIDEO_SUFFIXES
from afa.typed import as_on_disk

_SUFFIXES = {".eaf", ".csv", ".tsv", ".txt", ".xlsx", ".xlsm"}
_NOT_CODINGS = re.compile(
    r".*\.(events\.csv|incomplete\.txt)|(summary|all_photographs)\.csv|.*_of_details\.txt", re.IGNORECASE
)


class Source(NamedTuple):
    recording: str
    path: Path
    read: Callable[[], FrameCodes | SpanCodes]  # tables of frames are large, so each is read in its turn
    by_frame: bool
    participant: str = ""


@dataclass(frozen=True)
class HeldCoding:
    """A per-frame table that is in memory: of several recordings if it has the column `recording`."""

    name: str
    table: pd.DataFrame
    faces: Mapping[str, Mapping[int, Face]] = frozendict()  # by recording

    def __str__(self) -> str:
        return self.name


type Codings = Table | HeldCoding


@dataclass
class Side:
    """All the codings of A, or of B."""

    path: Path
    meanings: TierMap
    face: int | None
    sources: dict[str, list[Source]] = field(default_factory=dict)
    span_units: set[Action] = field(default_factory=set)  # named anywhere in its tiers and labels
    graded: dict[int, bool] = field(default_factory=dict)  # by unit: whether any span has a grade
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, source: Source) -> None:
        self.sources.setdefault(as_on_disk(source.recording), []).append(source)

    def grades(self, unit: int) -> bool:
        """Whether its spans give intensity. If not, their absence is no intensity of 0 either."""
        return self.graded.get(unit, any(self.graded.values()))

    @property
    def is_one_coding(self) -> bool:
        """True of one file, or one DISFA subject's folder, that the user named."""
        return [source.path for found in self.sources.values() for source in found] == [self.path]

    def source(self, key: str) -> Source:
        """`afa code` may write a recording's table and its ELAN file; the table is the exact one."""
        found = self.sources[key]
        chosen = [source for source in found if source.by_frame] or found
        if len(chosen) > 1:
            files = " and ".join(str(source.path) for source in chosen)
            raise InputError(f"{files} code the same recording; keep one of them in the folder")
        self.notes += [
            f"{other.path}: passed over for {chosen[0].path}" for other in found if other not in chosen
        ]
        return chosen[0]


def find_codings(given: Codings, meanings: TierMap, face: int | None) -> Side:
    path = Path(str(given))
    side, labels = Side(path, meanings, face), dict[tuple[Path, str], list[Path]]()
    if isinstance(given, HeldTable):
        _add_spans(side, path, _by_recording(read_intervals(given)), [])
        return side
    if isinstance(given, HeldCoding):
        for name, table in (
            given.table.groupby("recording") if "recording" in given.table else [(given.name, given.table)]
        ):
            read = partial(frame_codes, Path(str(name)), table, face)
            side.add(Source(str(name), path, read, True, _participant_of(given.faces.get(name, {}), face)))
        return side
    for file in _files(path) if path.is_dir() else [path]:
        if name := LABEL_FILE.fullmatch(file.name):
            labels.setdefault((file.parent, name["subject"]), []).append(file)
            continue
        try:
            _add_file(side, file)
        except InputError as error:
            if file == path:
                raise
            if isinstance(error, NoHeaderError):
                side.notes.append(f"{file}: passed over, as it is no table of frames or of intervals")
            else:
                side.faults.append(str(error))
    for (folder, subject), files in labels.items():
        side.add(Source(subject, folder, partial(read_disfa, files), by_frame=True, participant=subject))
    if not side.sources:
        raise InputError("\n".join([f"{path}: no coding was found", *side.faults, *side.notes[:3]]))
    return side


def _files(folder: Path) -> Iterator[Path]:
    for path in natsorted(folder.rglob("*"), key=str):
        within = path.relative_to(folder)
        hidden = any(map(is_hidden, [within, *within.parents[:-1]])) or path.name.startswith("~$")
        wanted = path.suffix.lower() in _SUFFIXES and not _NOT_CODINGS.fullmatch(path.name)
        beside_record = path.parent.name == RECORDS and path.with_suffix(".json").exists()
        # With --openface, `afa code` writes each table twice.
        is_copy = within.parent.name == OPENFACE and record_file(path.parents[1], path.stem).exists()
        if wanted and not (hidden or beside_record or is_copy) and not path.is_dir():
            yield path


def _add_file(side: Side, path: Path) -> None:
    record = None
    with suppress(InputError, OSError):  # only `afa code` writes one
        record = read_record(record_file(path.parent, path.stem.removesuffix(".events")))
    if is_frame_table(path):

        def read() -> FrameCodes:
            return replace(read_frame_codes(path, side.face), start_s=record.start_s if record else None)

        side.add(
            Source(path.stem, path, read, True, _participant_of(record.faces if record else {}, side.face))
        )
    elif path.suffix.lower() == ".eaf":
        tiers, intervals, untimed, _ = read_elan(path)
        side.notes += [f"{path}: annotations left out for want of a time: {untimed}"] * bool(untimed)
        _add_spans(side, path, {"": intervals}, tiers)
    else:
        start_s = record.start_s if record and path.stem.endswith(".events") else 0
        _add_spans(side, path, _by_recording(read_intervals(path)), [], start_s)


def _participant_of(faces: Mapping[int, Face], face: int | None) -> str:
    return _participant_in(own.columns for id_, own in faces.items() if face in (None, id_))


def _participant_in(rows: Iterable[Columns]) -> str:
    """Empty unless they name just one."""
    named = {cell for row in rows for name, cell in row.items() if cell and column_name(name) == PARTICIPANT}
    return named.pop() if len(named) == 1 else ""


def _by_recording(intervals: Iterable[Interval]) -> dict[str, list[Interval]]:
    found: dict[str, list[Interval]] = {}
    for interval in intervals:
        file = PureWindowsPath(interval.recording)
        found.setdefault(file.stem if file.suffix.lower() in VIDEO_SUFFIXES else file.name, []).append(
            interval
        )
    return found


def _add_spans(
    side: Side, path: Path, by_recording: dict[str, list[Interval]], tiers: list[str], start_s: float = 0
) -> None:
    shared = by_recording.pop("", [])
    for name, own in (by_recording or {path.stem: []}).items():
        codes = span_codes(path, own + shared, tiers, side.meanings, side.face)
        codes.start_s = start_s
        side.span_units |= codes.units
        for action, _, _ in codes.spans:
            side.graded[action.unit] = side.graded.get(action.unit) or bool(action.intensity)
        participant = _participant_in(
            span.columns for span in own + shared if side.face is None or span.applies_to(side.face)
        )
        side.add(Source(name, path, partial(lambda codes: codes, codes), False, participant))


def pair(a: Side, b: Side) -> list[tuple[str, str]]:
    """The keys of the recordings that both have. Two lone codings are a pair whatever their names."""
    if a.is_one_coding and b.is_one_coding:
        return list(zip(a.sources, b.sources, strict=True))
    pairs = [(key, key) for key in a.sources if key in b.sources]
    left_a, left_b = (
        _by_subject(own.sources.keys() - other.sources.keys()) for own, other in ((a, b), (b, a))
    )
    for subject in left_a.keys() & left_b.keys():
        if [subject] in (left_a[subject], left_b[subject]):  # the labels are those of both cameras
            pairs += product(left_a[subject], left_b[subject])
    return natsorted(pairs)


def _by_subject(keys: set[str]) -> dict[str, list[str]]:
    """DISFA's labels for SN001 belong to a video with a longer name, such as LeftVideoSN001_comp."""
    found: dict[str, list[str]] = {}
    for key in keys:
        if subject := re.search(r"sn\d{3}(?!\d)", key):
            found.setdefault(subject[0], []).append(key)
    return found
