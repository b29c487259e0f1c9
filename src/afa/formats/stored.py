"""Stored measurements and models: NumPy archives that say what they are. Opening one runs no code."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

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
    with opened(path, kind, version) as (archive, meta), _reading(path, kind):
        return {name: archive[name] for name in archive if name != "meta"}, meta


@contextmanager
def opened(path: Path, kind: str, version: int) -> Iterator[tuple[NpzFile, dict[str, Any]]]:
    """As `load`, but each array is read when it is asked for."""
    with ExitStack() as held:
        with _reading(path, kind):
            archive = NpzFile(held.enter_context(path.open("rb")), allow_pickle=False)
            meta = json.loads(archive["meta"].tobytes())
        check_header(path, meta, kind, version)
        yield archive, meta


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except zipfile.BadZipFile, ValueError, KeyError, EOFError:
        raise InputError(f"{path}: not an afa {kind} file, or a damaged one") from None
