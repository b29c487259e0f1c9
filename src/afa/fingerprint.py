"""Digests of what a result depends on: values, files and code. Both caches go by them."""

import hashlib
import json
import re
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from afa.atomic import version_of

LIBRARIES = {  # those whose release can move a result, by the name that imports them
    "av": "av",
    "cv2": "opencv-python-headless",
    "matplotlib": "matplotlib",
    "ncnn": "ncnn",
    "numba": "numba",
    "numpy": "numpy",
    "PIL": "pillow",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "statsmodels": "statsmodels",
}
_PACKAGE = Path(__file__).parent
# Imports as ruff lays them out. Parsing the source would add a tenth of a second to every command.
_IMPORT = re.compile(r"(?m)^(?:lazy )?(?:import ([\w.]+)|from ([\w.]+) import (\([^)]*|.*))")


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def sha256_of(*files: Path) -> str:
    """Of the files' bytes, one after the other."""
    found = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: found)
    return found.hexdigest()


def stamp_of(*files: Path) -> str:
    """Changes whenever one of the files is written. A removable disk numbers its files anew at each mount."""
    return digest([[version_of(path)[:3] for path in files]])


@cache
def code_digest(*roots: str | Path, data: bool = True) -> str:
    """Of modules or scripts, the afa modules that they import at any depth, their `data` and libraries."""
    waiting = [root if isinstance(root, Path) else _file_of(root) for root in roots]
    files, libraries = set(waiting), set()
    while waiting:
        for name in _imports(waiting.pop()):
            libraries.add(package := name.partition(".")[0])
            if package == "afa" and (module := _file_of(name)) not in files and module.is_file():
                files.add(module)
                waiting.append(module)
    versions = [library_version(name) for name in sorted(libraries & LIBRARIES.keys())]
    return digest([sorted(map(_source_digest if data else sha256_of, files)), versions])


@cache
def library_version(name: str) -> str:
    return metadata.version(LIBRARIES[name])


def _file_of(module: str) -> Path:
    return _PACKAGE.parent / f"{module.replace('.', '/')}.py"


@cache
def _source(module: Path) -> str:
    return module.read_text(encoding="utf-8")


def _imports(module: Path) -> Iterator[str]:
    for whole, package, names in _IMPORT.findall(_source(module)):
        yield whole or package
        yield from (f"{package}.{name}" for name in re.findall(r"\b[a-z_]\w*", names))  # they may be modules


@cache
def _data_for(folder: Path) -> list[Path]:
    """The files and folders of data that a module can name: those beside it, and the shipped weights."""
    found = [*folder.iterdir(), *(_PACKAGE / "model").iterdir()]
    return [path for path in found if path.suffix != ".py" and not (path / "__init__.py").exists()]


@cache
def _source_digest(module: Path) -> str:
    named = [path for path in _data_for(module.parent) if f'"{path.name}"' in _source(module)]
    return sha256_of(
        module, *sorted(file for path in named for file in (path, *path.rglob("*")) if file.is_file())
    )
