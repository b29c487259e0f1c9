"""What a user chose for one recording. It is kept in its record, and holds until it is changed."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from afa.fingerprint import sha256_of
from afa.formats.intervals import Columns, Interval

EXTRAS = ("report", "elan", "overlay", "openface")


@dataclass(frozen=True)
class Given:
    """A file by its absolute path, or a moment as it was typed."""

    given: str
    sha256: str = ""  # of a file

    @classmethod
    def of(cls, path: Path) -> Self:
        return cls(str(path.resolve()), sha256_of(path))

    @property
    def key(self) -> str:
        """What a result depends on, which is not where a file lies."""
        return self.sha256 or self.given


@dataclass(frozen=True)
class Person:
    """A row of a design, or a `--neutral` that came with a `--face`."""

    face: int | None = None  # if None: the face that its neutral file resembles, or else every face
    neutral: Given | None = None
    columns: Columns = frozendict()

    @property
    def key(self) -> Any:
        return self.face, self.neutral and self.neutral.key, self.columns


@dataclass(frozen=True)
class Settings:
    model: Given | None = None  # None is the shipped one
    neutral: Given | None = None  # for a face that has none of its own
    marks: Given | None = None
    faces: tuple[int, ...] = ()  # the only ones to report
    fps: float | None = None
    design: tuple[Person, ...] = ()
    intervals: tuple[Interval, ...] = ()
    extras: tuple[str, ...] = ()  # of EXTRAS

    @classmethod
    def from_document(cls, found: Mapping[str, Any]) -> Self:
        def given(entry: Any) -> Given | None:
            return entry and Given(**entry)

        people = [
            Person(row["face"], given(row["neutral"]), frozendict(row["columns"])) for row in found["design"]
        ]
        return cls(
            model=given(found["model"]),
            neutral=given(found["neutral"]),
            marks=given(found["marks"]),
            faces=tuple(found["faces"]),
            fps=found["fps"],
            design=tuple(people),
            intervals=tuple(
                Interval._make([*span[:-1], frozendict(span[-1])]) for span in found["intervals"]
            ),
            extras=tuple(found["extras"]),
        )
