"""A recording's saved marks. Nothing that was saved is ever deleted: it becomes an earlier version."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from afa.atomic import replacing
from afa.errors import AfaError
from afa.formats.marks import Marks, automatic_marks, earlier_marks, saved_marks, write_marks


class StaleError(AfaError):
    """The saved marks are no longer those that the page started from."""


class Saved:
    def __init__(self, folder: Path, name: str, *, second: bool = False) -> None:
        self.path = saved_marks(folder, name, second=second)
        self.automatic = automatic_marks(self.path)
        self._versions = earlier_marks(self.path)

    def revision(self) -> str:
        """Differs whenever the file does; empty if there is none."""
        return hashlib.sha256(self.path.read_bytes()).hexdigest() if self.path.exists() else ""

    def earlier(self) -> list[Path]:
        """The versions that were replaced, the newest first."""
        found = (path for path in self._versions.glob("*.json") if path.stem.isdecimal())
        return sorted(found, key=lambda path: -int(path.stem))

    def save(self, marks: Marks, automatic: Marks | None, revision: str) -> str:
        """Replace the marks of `revision`, and return the new one."""
        with self._retiring(revision):
            if automatic:
                write_marks(self.automatic, automatic)
            write_marks(self.path, marks)
            return self.revision()

    def withdraw(self, revision: str) -> None:
        with self._retiring(revision):
            self.path.unlink(missing_ok=True)

    @contextmanager
    def _retiring(self, revision: str) -> Iterator[None]:
        """Keep a copy of the present file, and keep other servers off it while the block changes it."""
        self.path.parent.mkdir(exist_ok=True)
        with FileLock(self.path.parent / ".lock", timeout=10):
            if self.revision() != revision:
                raise StaleError("Other marks have been saved for this recording since it was opened here.")
            if revision:
                number = 1 + max((int(path.stem) for path in self.earlier()), default=0)
                with replacing(self._versions / f"{number}.json") as partial:
                    partial.write_bytes(self.path.read_bytes())
            yield
