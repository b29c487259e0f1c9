"""Digests of what a result depends on: values, files and code."""

import ast
import hashlib
import json
import time
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from afa.atomic import version_of, write_text

_SOURCE = Path(__file__).parents[2]
LIBRARIES = {  # those whose release can move a result, by the name that imports them
    "av": "av",
    "cv2": "opencv-python-headless",
    "matplotlib": "matplotlib",
    "numba": "numba",
    "numpy": "numpy",
    "PIL": "pillow",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "statsmodels": "statsmodels",
}


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


class FileDigests:
    """SHA-256 of files, remembered between runs for as long as a file is untouched."""

    def __init__(self, memory: Path) -> None:
        self._memory = memory
        self._known: dict[str, list[Any]] = {}
        self._learned = False
        with suppress(OSError, ValueError):
            self._known = json.loads(memory.read_text(encoding="utf-8"))

    def __call__(self, path: Path) -> str:
        try:
            stamp = list(version_of(path))
            if (known := self._known.get(str(path))) and known[1:] == stamp:
                return known[0]
            with path.open("rb") as file:
                found = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:  # measuring it will fail too, and list it with this cause
            return str(error.strerror)
        if time.time() - path.stat().st_ctime > 2:  # a newer one can change again within a tick of its clock
            self._known[str(path)] = [found, *stamp]
            self._learned = True
        return found

    def remember(self) -> None:
        if self._learned:
            write_text(self._memory, json.dumps(self._known))


@cache
def code_digest(script: Path) -> str:
    """Of a script, the afa modules that it imports at any depth, their data files, and the libraries used."""
    files, libraries, waiting = {script}, set(), [script]
    while waiting:
        for name in _imports(waiting.pop()):
            package = name.partition(".")[0]
            libraries.add(package)
            module = _SOURCE.joinpath(*name.split(".")).with_suffix(".py")
            if package == "afa" and module.is_file() and module not in files:
                files.add(module)
                waiting.append(module)
    contents = sorted(_source_digest(path) for path in files)
    return digest([contents, [library_version(name) for name in sorted(libraries & LIBRARIES.keys())]])


@cache
def library_version(name: str) -> str:
    return metadata.version(LIBRARIES[name])


@cache
def _source_digest(module: Path) -> str:
    """Of a module, and of the files and folders of data beside it that it names."""
    source = module.read_bytes()
    named = [path for path in module.parent.iterdir() if f'"{path.name}"'.encode() in source]
    beside = [path for path in named if path.suffix != ".py" and not (path / "__init__.py").exists()]
    data = sorted(file for path in beside for file in (path, *path.rglob("*")) if file.is_file())
    return hashlib.sha256(b"".join([source, *(path.read_bytes() for path in data)])).hexdigest()


@cache
def _imports(module: Path) -> list[str]:
    names = []
    for node in ast.walk(ast.parse(module.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return names
