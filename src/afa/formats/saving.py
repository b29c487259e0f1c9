"""A file that people save. Nothing that was saved is ever deleted: it becomes an earlier version."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock

from afa.atomic import replacing
from afa.errors import AfaError
from afa.formats.marks import earlier_marks


class StaleError(AfaError):
    """The saved file is no longer the one that the page started from."""


class Saved:
    def __init__(self, paths: Sequence[Path]) -> None:
        """The first path is the file. The others get copies, unless their folders cannot be written."""
        self.paths = paths

    def revision(self) -> str:
        """Differs whenever a file does; empty if there is none."""
        contents = b"".join(path.read_bytes() for path in self.paths if path.exists())
        return hashlib.sha256(contents).hexdigest() if any(map(Path.exists, self.paths)) else ""

    def versions(self) -> list[Path]:
        """The present ones, and then those that were replaced, the newest first."""
        return [*self.paths, *(own for path in self.paths for own in _earlier(path))]

    def save(self, write: Callable[[Path], None], revision: str) -> str:
        """Replace the file of `revision`, and return the new one."""
        with self._retiring(revision) as paths:
            for path in paths:
                write(path)
            return self.revision()

    def withdraw(self, revision: str) -> None:
        with self._retiring(revision) as paths:
            for path in paths:
                path.unlink(missing_ok=True)

    @contextmanager
    def _retiring(self, revision: str) -> Iterator[list[Path]]:
        """Keep copies of the present files, and keep other servers off them while the block changes them."""
        paths = [self.paths[0], *(path for path in self.paths[1:] if os.access(path.parents[1], os.W_OK))]
        with ExitStack() as locks:
            for path in sorted(paths):
                path.parent.mkdir(exist_ok=True)
                locks.enter_context(FileLock(path.parent / ".lock", timeout=10))
            if self.revision() != revision:
                raise StaleError("Somebody has saved this recording since it was opened here.")
            present = dict.fromkeys(path.read_bytes() for path in self.paths if path.exists())
            for path in paths:
                for content in present:
                    number = 1 + max((int(own.stem) for own in _earlier(path)), default=0)
                    with replacing(earlier_marks(path) / f"{number}.json") as partial:
                        partial.write_bytes(content)
            yield paths


def _earlier(path: Path) -> list[Path]:
    found = (own for own in earlier_marks(path).glob("*.json") if own.stem.isdecimal())
    return sorted(found, key=lambda own: -int(own.stem))
