"""JSON documents that any parser accepts."""

import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from afa.atomic import replacing, write_text


def json_text(document: Any) -> str:
    return json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def write_json(path: Path, document: Any) -> None:
    write_text(path, json_text(document))


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_bundle(path: Path, files: Mapping[str, bytes]) -> None:
    """Several files as one, so that all of them appear or none does."""
    with replacing(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)  # with no date


def read_bundle(path: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
