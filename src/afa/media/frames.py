"""Sources of frames: a video, picture files, or arrays."""

import re
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from natsort import natsorted, ns

from afa.arrays import FloatArray, Image
from afa.errors import InputError
from afa.media.pictures import HeldFrame, Picture, is_picture, white_of_series
from afa.media.video import read_video


class Frame(Protocol):
    """One upright picture with square pixels. It is converted only when asked for."""

    @property
    def number(self) -> int:
        """Counted from 1 at the start of the source."""

    @property
    def time_s(self) -> float:
        """Since the source's first frame; NaN for a picture."""

    @property
    def progress(self) -> float:
        """Roughly the share of the source that has been read, from 0 to 1."""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""

    @property
    def start_s(self) -> float:
        """When a player shows the source's first frame; later than 0 if the sound starts before it."""

    @property
    def damaged(self) -> bool:
        """Whether the decoder had to make up some of it."""

    def luma(self) -> tuple[Image, FloatArray]:
        """The brightness as stored, if possible not copied, and its 3×3 map to the upright picture.

        Black may be 0 or 16.
        """

    def grey(self) -> Image: ...

    def rgb(self) -> Image: ...


@dataclass(frozen=True)
class HeldFrames:
    """A recording that is in memory."""

    pictures: Sequence[Image]
    name: str = "frames"

    def frame(self, number: int) -> Frame:
        return HeldFrame(self.pictures[number - 1], number, progress=number / len(self.pictures))


type Footage = Sequence[Path] | HeldFrames  # the paths are one video, or pictures in order


def name_of(footage: Footage) -> str:
    return footage.name if isinstance(footage, HeldFrames) else str(footage[0])


def is_hidden(path: Path) -> bool:
    """True of what systems leave among a user's files, such as `._001.png` and `__MACOSX`."""
    return path.name.startswith(".") or path.name == "__MACOSX"


def pictures_in(folder: Path) -> list[Path]:
    """A folder's pictures in natural order, so that 9 comes before 10, and 0.033 before 0.1."""
    found = [path for path in folder.iterdir() if is_picture(path) and not is_hidden(path)]
    decimal = 0 if _are_counted([path.stem for path in found]) else ns.FLOAT | ns.NOEXP
    return natsorted(
        found, key=lambda path: (path.stem.replace(",", "."), path.name), alg=ns.IGNORECASE | decimal
    )


def _are_counted(names: Sequence[str]) -> bool:
    """Whether what follows a point counts the frames, as in take2.9 and take2.10, and is no fraction."""
    parts = [found.groups() for name in names if (found := re.fullmatch(r"(.*\d)[.,](\d{1,9})\D*", name))]
    numbers = [int(digits) for _, digits in parts]
    if not parts or any(len(digits) > 1 and digits[0] == "0" for _, digits in parts):
        return not parts
    return len({before for before, _ in parts}) == 1 and 2 * len(numbers) > max(numbers) - min(numbers)


def read_frames(files: Footage, first: int = 1, last: int | None = None) -> Generator[Frame]:
    """Frames `first` to `last` of one video or of several pictures, one at a time."""
    frames: Generator[Frame]
    if isinstance(files, HeldFrames):
        frames = (files.frame(at + 1) for at in range(len(files.pictures)))
    elif is_picture(files[0]):
        white = white_of_series(files)
        frames = (
            Picture(path, at, progress=at / len(files), white=white) for at, path in enumerate(files, 1)
        )
    else:
        frames = read_video(files[0])
    count = 0
    with closing(frames):
        for frame in frames:
            count = frame.number
            if count >= first:
                yield frame
            if count == last:
                return
    if count < (last or first):
        raise InputError(f"{name_of(files)}: frame {last or first} is asked for, but there are only {count}")
