"""Which recordings a user's paths name."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple, Self

from natsort import natsorted

from afa.formats.record import Record
from afa.formats.settings import Settings
from afa.media.frames import is_hidden, pictures_in
from afa.media.pictures import is_picture
from afa.media.video import VIDEO_SUFFIXES
from afa.units.sharing import SharedRest

OVERLAY_SUFFIX = ".overlay"


class Recording(NamedTuple):
    name: str  # of its outputs, unique in their folder
    files: list[Path]  # one video, or pictures in order
    settings: Settings = Settings()
    record: Record | None = None  # of an earlier run
    keeps_name: bool = False
    is_archived: bool = False  # its files are no longer there, so it has only its tracks
    shared: Mapping[str, SharedRest] = frozendict()  # by participant

    @classmethod
    def of(cls, record: Record, out: Path) -> Self:
        files, is_archived = record.located_files(out), not record.is_in_place(out)
        return cls(record.name, files, record.settings, record, record.keeps_name, is_archived)

    @property
    def source(self) -> Path:
        """The absolute path of the file, or of the folder of frames."""
        folder = self.files[0].parent.resolve()
        return folder if len(self.files) > 1 else folder / self.files[0].name


def find_recordings(
    inputs: Sequence[Path], *, as_frames: bool = False, may_be_empty: Collection[Path] = ()
) -> tuple[list[Recording], list[str]]:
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
        if not within and path not in may_be_empty:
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
