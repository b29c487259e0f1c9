"""What made a recording's outputs: OUT/records/NAME.json. docs/code.md describes the fields."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from afa.atomic import write_text
from afa.errors import InputError
from afa.formats.stored import check_header, header

VERSION = 1
RECORDS, TRACKS, OPENFACE = "records", "tracks", "openface"


@dataclass(frozen=True)
class Doubt:
    """How much a recording needs a person's eye."""

    frames: int
    faces: int
    unmeasured: float  # the share of frames without a face
    low_confidence: float  # the share of frames with a face that is poorly seen or partly hidden
    rest_found: bool  # for the face that is seen most

    @property
    def score(self) -> float:
        """For ranking: the share of doubtful frames, plus 1 if there is no resting face."""
        return self.unmeasured + self.low_confidence + (not self.rest_found)


@dataclass(frozen=True)
class Output:
    recipe: str  # a digest of all that it was made from
    stamp: str
    sha256: str


@dataclass
class Record:
    name: str
    source: str = ""  # absolute: the video, the picture, or the folder of frames
    relative_source: str = ""  # from the folder of outputs, for when the two are moved together
    files: list[str] = field(default_factory=list)  # absolute
    stamp: str = ""  # of those files' sizes and dates
    sha256: str = ""  # of their content
    settings: dict[str, Any] = field(default_factory=dict)
    state: Literal["started", "finished", "failed"] = "started"
    fault: str = ""  # why it failed, or why a finished recording breaks off
    notes: list[str] = field(default_factory=list)
    doubt: Doubt | None = None
    outputs: dict[str, Output | None] = field(default_factory=dict)  # by path in the folder; None if begun

    def moved_source(self, out: Path) -> Path:
        """Where the source is if it has been moved with the outputs."""
        return Path(os.path.normpath(out.resolve() / self.relative_source))

    def located_files(self, out: Path) -> list[Path]:
        """`files`, or if they are gone and the source has been moved with the outputs, those there."""
        files = list(map(Path, self.files))
        if files[0].exists() or not (moved := self.moved_source(out)).exists():
            return files
        return [moved / file.name for file in files] if moved.is_dir() else [moved]


def record_file(out: Path, name: str) -> Path:
    return out / RECORDS / f"{name}.json"


def tracks_file(out: Path, name: str) -> Path:
    return out / TRACKS / f"{name}.npz"


def write_record(out: Path, record: Record) -> None:
    document = header("record", VERSION) | vars(record)
    write_text(record_file(out, record.name), json.dumps(document, indent=1, default=asdict) + "\n")


def read_record(path: Path) -> Record:
    try:
        found = json.loads(path.read_bytes())
        check_header(path, found, "record", VERSION)
        record = Record(**{name: found[name] for name in Record.__dataclass_fields__})
        record.doubt = found["doubt"] and Doubt(**found["doubt"])
        record.outputs = {name: entry and Output(**entry) for name, entry in found["outputs"].items()}
    except ValueError, KeyError, TypeError, AttributeError:
        raise InputError(f"{path}: not an afa record file, or a damaged one") from None
    if record.name != path.stem:
        raise InputError(f"{path}: it is the record of {record.name}")
    return record


def read_records(out: Path) -> list[Record]:
    """Those of a folder of outputs, in no order. Other files are passed over."""
    records = []
    for path in (out / RECORDS).glob("*.json"):
        with suppress(InputError):
            records.append(read_record(path))
    return records
