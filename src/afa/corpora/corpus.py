"""A FACS-coded corpus, however it is stored."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from afa.errors import InputError

Faces = Literal["recorded", "rendered"]


@dataclass(frozen=True)
class Sequence:
    """One display by one person, from a neutral face to its apex."""

    name: str
    subject: str
    files: tuple[Path, ...] = ()  # one video, or pictures in order
    facs: str | None = None  # None if uncoded
    first_frame: int = 1
    last_frame: int | None = None
    marks: Path | None = None  # None for automatic marks
    facs_2: str | None = None
    marks_2: Path | Literal["automatic"] | None = None
    # Of marks that a second marker saved on the review page. The first two kinds cannot be compared.
    second_marking: Literal["", "apart", "alone", "paired"] = ""  # on another frame; with no first marker
    unreviewed: tuple[int, Path | None] = (1, None)  # `first_frame` and `marks` as the corpus gives them
    coded_units: tuple[int, ...] | None = None  # None if every unit was looked for
    truth: Path | None = None  # a rendered sequence's true levels
    traits: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Corpus:
    name: str
    faces: Faces
    sequences: list[Sequence]


class Faults:
    """Collects what is wrong with a corpus, so that a user can mend it all at once."""

    def __init__(self) -> None:
        self._found: list[str] = []

    def add(self, where: str, cause: str) -> None:
        self._found.append(f"{where}: {cause}")

    @contextmanager
    def at(self, where: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.add(where, str(error))

    def raise_any(self, corpus: Path) -> None:
        if count := len(self._found):
            raise InputError("\n  ".join([f"{corpus} has {count} fault{'s' * (count > 1)}:", *self._found]))
