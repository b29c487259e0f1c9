"""A person's rulings on a recording's events and faces: edits/NAME.json.

Each says what is so on some frames, and not what to change, so it holds under any model.
"""

import json
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    model_validator,
)

from afa.atomic import write_text
from afa.errors import InputError
from afa.formats.stored import check_header, header
from afa.formats.text import read_text
from afa.units.scale import MAXIMUM, TRACE, UNITS

VERSION = 1
MAX_MEGABYTES = 20  # some 80,000 rulings


class _Signed(BaseModel):
    model_config = ConfigDict(frozen=True)

    face: NonNegativeInt
    by: str = ""
    at: str = ""  # ISO 8601


class EventEdit(_Signed):
    """The unit is present from `first` to `last`, or absent there if it was deleted."""

    verdict: Literal["accepted", "deleted", "added", "changed"]
    unit: int
    first: PositiveInt
    last: PositiveInt
    peak: Annotated[float, Field(ge=TRACE, le=MAXIMUM)] = TRACE
    side: Literal["both", "left", "right"] | None = None
    was: tuple[PositiveInt, PositiveInt] | None = None  # its frames before it was moved

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.unit not in UNITS:
            raise ValueError(f"there is no unit {self.unit}")
        if self.last < self.first:
            raise ValueError("an event ends before it starts")
        return self


class FaceEdit(_Signed):
    into: NonNegativeInt | None = None  # the face that it is joined to; None drops it


class Edits(BaseModel):
    model_config = ConfigDict(frozen=True)

    events: tuple[EventEdit, ...] = ()  # a later one overrides an earlier
    faces: tuple[FaceEdit, ...] = ()
    # By id: a frame, and the face's nose tip and size on it. A later release may number the faces otherwise.
    places: dict[int, tuple[PositiveInt, FiniteFloat, FiniteFloat, FiniteFloat]] = {}
    source: str = ""  # the SHA-256 of the recording


def read_edits(path: Path, sha256: str = "") -> Edits:
    """With `sha256`, they must have been made on that recording."""
    try:
        document = json.loads(read_text(path, max_megabytes=MAX_MEGABYTES))
        check_header(path, document, "edits", VERSION)
        edits = Edits.model_validate(document)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None
    if sha256 and edits.source not in ("", sha256):
        raise InputError(
            f'{path}: they were made on another recording; delete their "source" if its frames are the same'
        )
    return edits


def write_edits(path: Path, edits: Edits) -> None:
    write_text(path, json.dumps(header("edits", VERSION) | edits.model_dump(mode="json"), indent=1) + "\n")
