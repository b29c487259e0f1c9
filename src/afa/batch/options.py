"""Options that the command and the Python interface share."""

import os
from collections.abc import Sequence
from pathlib import Path

from afa.batch.recordings import Recording
from afa.coding.neutral import resting_picture
from afa.coding.resting import Moment, parse_moment
from afa.errors import InputError
from afa.workers import one_thread


def parse_neutral(given: int | float | str | os.PathLike[str] | None) -> Moment | Path | None:
    """A frame, a time or a file. Text that could be a moment or a file, such as `37`, is a moment."""
    if given is None:
        return None
    if not isinstance(given, os.PathLike):
        try:
            return parse_moment(str(given))
        except InputError as error:
            if not Path(str(given)).exists():
                raise InputError(f"the neutral face: {error}, and there is no such file") from None
    if not (path := Path(given if isinstance(given, os.PathLike) else str(given))).is_file():
        raise InputError(f"{path}: the neutral face must be one picture or clip, and there is no such file")
    return path


def check_options(recordings: Sequence[Recording], neutral: Moment | Path | None, marks: Path | None) -> None:
    """Refuse now what would make every recording fail after it has been tracked."""
    if marks and not marks.is_dir() and len(recordings) > 1:
        raise InputError(
            "one file of marks fits one recording; for several, name a folder of STEM.json files"
        )
    if isinstance(neutral, Path):
        with one_thread():
            resting_picture(neutral)
