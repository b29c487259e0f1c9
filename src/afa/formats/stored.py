"""Stored measurements and models: NumPy archives that say what they are. Opening one runs no code."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from afa.atomic import replacing
from afa.errors import InputError


@cache
def made_by() -> str:
    return f"afa {metadata.version('automated-face-analysis')}"


def header(kind: str, version: int) -> dict[str, Any]:
    """The keys that every stored file starts with."""
    return {"format": f"afa-{kind}", "version": version, "made_by": made_by()}


def check_header(path: Path, found: Any, kind: str, version: int) -> None:
    if not isinstance(found, dict) or found.get("format") != f"afa-{kind}":
        raise InputError(f"{path}: not an afa {kind} file")
    if type(found.get("version")) not in (int, float):
        raise InputError(f"{path}: its version must be a number such as 1, without quotes")
    if found["version"] not in range(1, version + 1):
        raise InputError(
            f"{path}: format version {found['version']} was written by {found.get('made_by')}; "
            f"{made_by()} reads up to version {version}"
        )


def save(path: Path, kind: str, version: int, arrays: Mapping[str, Any], **meta: Any) -> None:
    """Write arrays with `meta`, which is anything that JSON can hold."""
    described = np.frombuffer(json.dumps(header(kind, version) | meta).encode(), np.uint8)
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, meta=described, **arrays)


def load(path: Path, kind: str, version: int) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
    """The arrays and the `meta` of a file of this kind, in `version` or an earlier one."""
    with opened(path, kind, version) as (archive, meta):
        return {name: archive[name] for name in archive if name != "meta"}, meta


@contextmanager
def opened(
    path: Path, kind: str, version: int
) -> Iterator[tuple[Mapping[str, NDArray[Any]], dict[str, Any]]]:
    """As `load`, but each array is read when it is asked for."""
    with ExitStack() as held:
        with reading(path, kind):
            archive = _Archive(held.enter_context(path.open("rb")), path, kind)
            meta = json.loads(archive["meta"].tobytes())
        check_header(path, meta, kind, version)
        yield archive, meta


class _Archive(Mapping[str, NDArray[Any]]):
    def __init__(self, file: BinaryIO, path: Path, kind: str) -> None:
        self._arrays, self._name = NpzFile(file, allow_pickle=False), (path, kind)
        # We store arrays as they are, so no file of ours holds much more than its own size.
        if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > 4 * path.stat().st_size + 10**7:
            raise InputError(f"{path}: it unpacks to far more than its size, past the limit for an afa file")

    def __getitem__(self, name: str) -> NDArray[Any]:
        with reading(*self._name):
            return self._arrays[name]

    def __contains__(self, name: object) -> bool:
        return name in self._arrays

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Around what takes a file's content apart, and so meets whatever is wrong with it."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except InputError:
        raise
    except Exception:  # MemoryError too, for an array that declares more than it holds
        raise InputError(f"{path}: not an afa {kind} file, or a damaged one") from None
