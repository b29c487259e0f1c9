"""Which recordings a user's paths name, and what each one's outputs are called."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from natsort import natsorted

from afa.fingerprint import sha256_of
from afa.formats.intervals import Interval
from afa.formats.record import Record
from afa.media.frames import is_hidden, pictures_in
from afa.media.pictures import is_picture
from afa.media.video import VIDEO_SUFFIXES
from afa.typed import as_on_disk

OVERLAY_SUFFIX = ".overlay"
_MARKS_SUFFIXES = (".json", ".pts", ".tem", ".txt")
_NAME_BYTES = 200  # leaves room for the outputs' suffixes, where a file's name may have 255


class Recording(NamedTuple):
    name: str  # of its outputs, unique in their folder
    files: list[Path]  # one video, or pictures in order
    intervals: Sequence[Interval] = ()

    @property
    def source(self) -> Path:
        """The absolute path of the file, or of the folder of frames."""
        folder = self.files[0].parent.resolve()
        return folder if len(self.files) > 1 else folder / self.files[0].name


def find_recordings(inputs: Sequence[Path], *, as_frames: bool = False) -> tuple[list[Recording], list[str]]:
    """Every recording in files and folders, by its stem, and a complaint for each folder that has none.

    With `as_frames`, the pictures of one folder are the frames of one recording.
    """
    found: dict[Path, Recording] = {}
    complaints = []
    for path in inputs:
        try:
            within = list(_within(path, as_frames)) if path.is_dir() else [Recording(path.stem, [path])]
        except OSError as error:
            complaints.append(f"{error.filename}: {error.strerror}")
            continue
        if not within:
            complaints.append(f"{path}: the folder has no videos or pictures")
        for recording in within:
            found.setdefault(recording.source, recording)
    return list(found.values()), complaints


def _is_overlay(path: Path) -> bool:
    return path.stem.endswith(OVERLAY_SUFFIX)


def _within(folder: Path, as_frames: bool) -> Iterator[Recording]:
    if as_frames and (pictures := list(filterfalse(_is_overlay, pictures_in(folder)))):
        yield Recording(folder.resolve().name, pictures)
    for path in natsorted(folder.iterdir(), key=lambda path: path.name):
        if is_hidden(path) or _is_overlay(path):
            continue
        if path.is_dir():
            if not (path.is_symlink() and folder.resolve().is_relative_to(path.resolve())):
                yield from _within(path, as_frames)
        elif path.suffix.lower() in VIDEO_SUFFIXES or (is_picture(path) and not as_frames):
            yield Recording(path.stem, [path])


def named_apart(
    recordings: Sequence[Recording], records: Collection[Record] = (), out: Path = Path()
) -> list[Recording]:
    """A recording keeps the name that it has in the records of `out`.

    Other stems gain their suffix or their folders until they differ from each other and from those.
    """
    sources = [recording.source for recording in recordings]
    names = _earlier_names(dict(zip(sources, recordings, strict=True)), records, out)
    taken = [as_on_disk(record.name) for record in records]
    siblings = Counter((source.parent, source.stem) for source in sources)
    choices = {
        source: _names_for(recording.name, source, siblings[source.parent, source.stem] > 1)
        for source, recording in zip(sources, recordings, strict=True)
        if source not in names
    }
    clashing = list(enumerate(choices, 1))
    while clashing:
        for at, source in clashing:
            names[source] = next(choices[source], None) or f"{names[source]}_{at}"
        counts = Counter(taken + [as_on_disk(names[source]) for source in choices])
        clashing = [
            (at, source) for at, source in enumerate(choices, 1) if counts[as_on_disk(names[source])] > 1
        ]
    return [
        recording._replace(name=names[source]) for source, recording in zip(sources, recordings, strict=True)
    ]


def _earlier_names(found: dict[Path, Recording], records: Collection[Record], out: Path) -> dict[Path, str]:
    """A record belongs to the source at its path, or to the same content that has been moved from there."""
    names, left = {}, dict[str, list[Record]]()
    for record in records:
        if (source := Path(record.source)) in found:
            names[source] = record.name
        elif not source.exists() or record.moved_source(out) in found:
            left.setdefault(source.name, []).append(record)
    for source, recording in found.items():
        if source not in names and left.get(source.name):
            with suppress(OSError):
                content = sha256_of(*recording.files)
                same = [record for record in left[source.name] if record.sha256 == content]
                if record_ := max(same, key=lambda record: record.moved_source(out) == source, default=None):
                    names[source] = record_.name
                    left[source.name].remove(record_)
    return names


def _names_for(stem: str, source: Path, has_namesake: bool) -> Iterator[str]:
    def fitted(name: str) -> str:
        return name.encode(errors="replace")[-_NAME_BYTES:].decode(errors="ignore").lstrip(".") or "_"

    name = fitted(stem)
    is_reserved = name.casefold() == "summary" or name.casefold().endswith(".events")
    if not is_reserved:
        yield name
    if is_reserved or has_namesake:
        name = fitted(source.name.replace(".", "_") + "_frames" * source.is_dir())
        yield name
    for folder in source.parents[:-1]:
        name = fitted(f"{folder.name}_{name}")
        yield name


def marks_of(recording: Recording, marks: Path | None) -> Path | None:
    """From a file of marks, or a folder of them."""
    if marks is None or not marks.is_dir():
        return marks
    return next(
        filter(Path.exists, (marks / f"{recording.name}{suffix}" for suffix in _MARKS_SUFFIXES)), None
    )


def with_intervals(
    recordings: Sequence[Recording], intervals: Sequence[Interval]
) -> tuple[list[Recording], list[str]]:
    """Each recording with the intervals that name it or name none, and notes on what found no partner."""
    by_name = {as_on_disk(recording.name): recording for recording in recordings}
    by_ending: dict[tuple[str, ...], list[Recording]] = {}
    for recording in recordings:
        *folders, file = map(as_on_disk, recording.source.parts)
        for start in range(len(folders) + 1):
            for last in {file, file if len(recording.files) > 1 else Path(file).stem}:
                by_ending.setdefault((*folders[start:], last), []).append(recording)
    # A Windows path splits at either kind of slash.
    paths = {
        span.recording: PureWindowsPath(as_on_disk(span.recording)) for span in intervals if span.recording
    }
    namesakes = Counter(path.name for path in set(paths.values()))

    def meant(cell: str) -> list[Recording]:
        path = paths[cell]
        if exact := by_name.get(as_on_disk(cell)):
            return [exact]
        found = by_ending.get(tuple(part for part in path.parts if part not in (path.anchor, "..")), [])
        elsewhere = by_ending.get((path.name,), []) if path.anchor else []  # a path on another computer
        return found or (elsewhere if len(elsewhere) == namesakes[path.name] == 1 else [])

    owners = {cell: meant(cell) for cell in paths} | {"": list(recordings)}
    own: dict[str, list[Interval]] = {recording.name: [] for recording in recordings}
    for interval in intervals:
        for recording in owners[interval.recording]:
            own[recording.name].append(interval)
    lists = {
        "the intervals name recordings that are not among the inputs": [
            cell for cell in paths if not owners[cell]
        ],
        "no interval belongs to": [name for name, spans in own.items() if not spans],
        "pictures have no times, so intervals cannot split": [
            recording.name
            for recording in recordings
            if own[recording.name] and is_picture(recording.files[0])
        ],
    }
    notes = [f"{text}: {listed(names)}" for text, names in lists.items() if names]
    if intervals and not paths and len(recordings) > 1:
        notes.append("the intervals have no column `recording`, so each applies to every recording")
    return [recording._replace(intervals=own[recording.name]) for recording in recordings], notes


def listed(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)
