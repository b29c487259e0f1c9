"""The sheets of an Excel workbook, as rows of text."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import time
from pathlib import Path
from typing import Any

import openpyxl

from afa.errors import InputError
from afa.formats.text import cell_text, read_bytes

MAX_UNPACKED_MB = 150
MAX_ROW, MAX_CELLS = 1_048_576, 10_000_000  # Excel's own last row; and with the empty cells within rows
# The library streams a sheet's rows and the shared texts, and builds all else whole.
_MOST_WHOLE, _MOST_STREAMED = 200_000, 10_000_000  # XML tags
_MOST_PIECES = 400_000


def sheets(path: Path, max_megabytes: int) -> Iterator[Iterator[list[str]]]:
    content = io.BytesIO(read_bytes(path, max_megabytes=max_megabytes))
    with _reading(path):
        _check_size(path, zipfile.ZipFile(content))
        found = openpyxl.load_workbook(content, read_only=True, data_only=True).worksheets
    return (_rows(path, sheet) for sheet in found)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception:  # the library lets through whatever a damaged part causes
        raise InputError(f"{path}: not an Excel workbook, or a damaged one") from None


def _check_size(path: Path, archive: zipfile.ZipFile) -> None:
    if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_MB * 10**6:
        raise InputError(f"{path}: unpacked, it is larger than the limit of {MAX_UNPACKED_MB} MB")
    for part in archive.infolist():
        if part.filename.endswith((".xml", ".rels")) and not _is_modest(part.filename, archive.read(part)):
            raise InputError(f"{path}: its part {part.filename} is larger than the limit of a table")


def _is_modest(name: str, xml: bytes) -> bool:
    if b"<!ENTITY" in xml or xml.count(b"<") > _MOST_STREAMED:
        return False
    end = rb"row>" if "worksheets/" in name else rb"si>" if "sharedStrings" in name else rb"\Z"
    start = 0
    for count, found in enumerate(re.finditer(end, xml)):
        if count > 2 * _MOST_PIECES or xml.count(b"<", start, found.end()) > _MOST_WHOLE:
            return False
        start = found.end()
    return xml.count(b"<", start) <= _MOST_WHOLE


def _rows(path: Path, sheet: Any) -> Iterator[list[str]]:
    cells = 0
    with _reading(path):
        sheet.reset_dimensions()  # some programs state a wrong size, which would hide rows
        for number, row in enumerate(sheet.iter_rows(), 1):
            if number > MAX_ROW or (cells := cells + len(row)) > MAX_CELLS:
                raise InputError(f"{path}: it goes past the limit of row {MAX_ROW}, or of {MAX_CELLS} cells")
            yield ["" if cell.value is None else _as_shown(cell) for cell in row]


def _as_shown(cell: Any) -> str:
    """Excel stores a typed 0:02 as two minutes. It still shows 0:02, which is two seconds in a CSV file."""
    if isinstance(cell.value, time) and "s" not in cell.number_format.lower():
        return f"{cell.value.hour}:{cell.value.minute:02}"
    return cell_text(cell.value)
