"""Reading the text files that people write."""

import logging
from pathlib import Path

lazy from bs4.dammit import UnicodeDammit  # `afa code` seldom reads text, and starts sooner without it

from afa.errors import InputError


def read_bytes(path: Path, *, max_megabytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(max_megabytes * 10**6 + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(content) > max_megabytes * 10**6:
        raise InputError(f"{path}: larger than the limit of {max_megabytes} MB for this kind of file")
    return content


def read_text(path: Path, *, max_megabytes: int = 1) -> str:
    """As its byte-order mark says; else UTF-8 if it is valid; else as Excel saves on Windows."""
    content = read_bytes(path, max_megabytes=max_megabytes)
    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns of an empty file
    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
