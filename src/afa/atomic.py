"""Writing a file so that it is either whole or absent, and telling when one has been written."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden file to write, which becomes `path` if the block ends without an error.

    It has the suffix of `path`, from which some writers take their format.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def version_of(path: Path) -> tuple[int, int, int, int]:
    """Changes whenever the file does: unlike the date that a copy can carry, ctime cannot be set back."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def cached_by_version[Value](read: Callable[[Path], Value]) -> Callable[[Path], Value]:
    """Remember what was read of the last two files, for as long as they are unchanged."""
    remembered = lru_cache(maxsize=2)(lambda path, _version: read(path))
    return lambda path: remembered(path, version_of(path))
