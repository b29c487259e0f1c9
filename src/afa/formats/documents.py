"""JSON documents that any parser accepts."""

import json
from pathlib import Path
from typing import Any

from afa.atomic import write_text


def json_text(document: Any) -> str:
    return json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def write_json(path: Path, document: Any) -> None:
    write_text(path, json_text(document))


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
