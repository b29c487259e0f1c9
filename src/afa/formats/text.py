"""Reading the text files that people write."""

from pathlib import Path

lazy from ftfy import guess_bytes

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
    """UTF-16 if its byte-order mark says so; else UTF-8 if it is valid; else as Excel saves it."""
    try:
        text, _ = guess_bytes(read_bytes(path, max_megabytes=max_megabytes))
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: its text is damaged: {error.reason}") from None
    return text.removeprefix("\N{BYTE ORDER MARK}")


def cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)
