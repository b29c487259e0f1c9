"""What the page needs of anything that it is opened on."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from afa.formats.edits import Edits
from afa.formats.marks import Marks
from afa.review.tracked import Tracked
from afa.workers import Progress

# Tracks from some marks, or from automatic ones. It is sent to another process.
Tracker = Callable[[Marks | None, Edits, Progress], Tracked]


@dataclass(frozen=True)
class Recording:
    name: str
    files: tuple[Path, ...]
    about: str = ""  # a few words for the list
    doubt: float | None = None  # from 0; from 1, nothing of it can be used
    cause: str = ""  # of the doubt, if it has a name
    first_frame: int = 1
    last_frame: int | None = None
    frame_count: int | None = None  # if a tracker has counted them
    marks: Path | None = None  # those that hold if none are saved
    marks_2: Path | None = None
    sha256: str = ""  # of its content, if its events can be edited


class Project(ABC):
    folder: Path  # which holds marks/
    other_folders: tuple[Path, ...] = ()  # whose marks/ the next run looks into as well
    command: str  # which uses them
    starts_at_marks: bool  # as a study's sequence does, so that its marked frame is its resting frame

    @abstractmethod
    def stamp(self) -> object:
        """Changes whenever `recordings` would."""

    @abstractmethod
    def recordings(self) -> list[Recording]: ...

    @abstractmethod
    def stored(self, recording: Recording) -> Tracked | None:
        """What the last run measured, if anything."""

    @abstractmethod
    def is_current(self, recording: Recording, marks: Path | None) -> bool:
        """Whether the last run used these marks as they now are."""

    @abstractmethod
    def tracker(self, recording: Recording) -> Tracker:
        """One that tracks as the next run will."""

    def survey(self) -> str:
        """Go on judging the recordings in the background, and say how far that is; empty if done."""
        return ""

    def check(self, recording: Recording, marks: Marks, path: Path) -> None:  # noqa: B027
        """Raise InputError if saving these marks there would break the next run."""

    def close(self) -> None:  # noqa: B027
        """Stop any work in the background."""
