"""Which recordings a user's paths name, and what each one's outputs are called."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from natsort import natsorted

from afa.errors import InputError
from afa.media.frames import is_hidden, pictures_in
from afa.media.pictures import is_picture

# Only for picking the videos out of a folder. A file that is named is tried whatever its suffix.
VIDEO_SUFFIXES = {
    ".3gp", ".asf", ".avi", ".dv", ".flv", ".gif", ".m2ts", ".m2v", ".m4v", ".mkv", ".mod", ".mov", ".mp4",
    ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m",
}  # fmt: skip
OVERLAY_SUFFIX = ".overlay"


class Recording(NamedTuple):
    name: str  # of its outputs, unique in the batch
    files: list[Path]  # one video, or pictures in order


def files_of(paths: Sequence[Path]) -> list[Path]:
    """The files of one recording: a video, pictures, or the pictures in a folder."""
    files = pictures_in(paths[0]) if len(paths) == 1 and paths[0].is_dir() else list(paths)
    if not files:
        raise InputError(f"{paths[0]}: the folder has no pictures" if paths else "no recording is named")
    if len(files) > 1 and not all(map(is_picture, files)):
        raise InputError("several files make one recording only if all are pictures")
    return files


def find_recordings(inputs: Sequence[Path], *, as_frames: bool = False) -> tuple[list[Recording], list[str]]:
    """Every recording in files and folders, and a complaint for each folder that has none.

    With `as_frames`, the pictures of one folder are the frames of one recording.
    """
    found: dict[Path, list[Path]] = {}
    complaints = []
    for path in inputs:
        try:
            sources = list(_within(path, as_frames)) if path.is_dir() else [(path, [path])]
        except OSError as error:
            complaints.append(f"{error.filename}: {error.strerror}")
            continue
        if not sources:
            complaints.append(f"{path}: the folder has no videos or pictures")
        for source, files in sources:
            found.setdefault(
                source.resolve() if source.is_dir() else source.parent.resolve() / source.name, files
            )
    return list(map(Recording, _unique_names(list(found)), found.values())), complaints


def _within(folder: Path, as_frames: bool) -> Iterator[tuple[Path, list[Path]]]:
    if as_frames and (pictures := pictures_in(folder)):
        yield folder, pictures
    for path in natsorted(folder.iterdir(), key=lambda path: path.name):
        if is_hidden(path) or path.stem.endswith(OVERLAY_SUFFIX):
            continue
        if path.is_dir():
            if not (path.is_symlink() and folder.resolve().is_relative_to(path.resolve())):
                yield from _within(path, as_frames)
        elif path.suffix.lower() in VIDEO_SUFFIXES or (is_picture(path) and not as_frames):
            yield path, [path]


def _unique_names(sources: list[Path]) -> list[str]:
    """Each source's stem. Those that share one gain their suffix or their folders until they differ."""
    choices = [_names_for(source, sources) for source in sources]
    names = [next(choice) for choice in choices]
    while clashes := {key for key, count in Counter(map(_as_on_disk, names)).items() if count > 1}:
        names = [
            next(choice, f"{name}_{at + 1}") if _as_on_disk(name) in clashes else name
            for at, (name, choice) in enumerate(zip(names, choices, strict=True))
        ]
    return names


def _names_for(source: Path, sources: list[Path]) -> Iterator[str]:
    name = source.name if source.is_dir() else source.stem
    yield name
    if any(
        other != source and other.parent == source.parent and other.stem == source.stem for other in sources
    ):
        name = source.name.replace(".", "_")
        yield name
    for folder in source.parents[:-1]:
        name = f"{folder.name}_{name}"
        yield name


def _as_on_disk(name: str) -> str:
    """Windows and macOS take names that differ in case, or in how an accent is encoded, for one file."""
    return unicodedata.normalize("NFC", name).casefold()
