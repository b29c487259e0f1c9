"""The digests of a corpus's files, which are too many to read at every run."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from afa.atomic import version_of, write_text
from afa.fingerprint import sha256_of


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
            found = sha256_of(path)
        except OSError as error:  # measuring it will fail too, and list it with this cause
            return str(error.strerror)
        if time.time() - path.stat().st_ctime > 2:  # a newer one can change again within a tick of its clock
            self._known[str(path)] = [found, *stamp]
            self._learned = True
        return found

    def remember(self) -> None:
        if self._learned:
            write_text(self._memory, json.dumps(self._known))
