"""Reading the text files that people write."""

from pathlib import Path

from charset_normalizer import from_bytes

from afa.errors import InputError

_SAVED_AS = ["utf_8", "utf_16", "cp1252"]  # what editors and spreadsheets write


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
    content = read_bytes(path, max_megabytes=max_megabytes)
    decoded = from_bytes(content, cp_isolation=_SAVED_AS, threshold=1.0).best()
    if decoded is None:
        raise InputError(f"{path}: not a text file; save it as UTF-8")
    return str(decoded)
