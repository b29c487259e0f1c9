"""What made a recording's outputs: OUT/records/NAME.json. docs/outputs.md describes the fields."""

import json
import os
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from afa.atomic import write_text
from afa.errors import InputError
from afa.fingerprint import sha256_of, stamp_of
from afa.formats.intervals import Columns
from afa.formats.settings import Settings
from afa.formats.stored import check_header, header, made_by

VERSION = 2  # 1 has only digests of some settings
RECORDS, TRACKS, OPENFACE = "records", "tracks", "openface"
PARTS = "parts"  # in TRACKS: of long videos that are not yet tracked to their end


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


@dataclass(frozen=True)
class Face:
    """What the design says of one."""

    columns: Columns = frozendict()
    is_bystander: bool = False  # it never moves, or the design names other faces and not this


@dataclass
class Record:
    name: str
    source: str = ""  # absolute: the video, the picture, or the folder of frames
    relative_source: str = ""  # from the folder of outputs, for when the two are moved together
    files: list[str] = field(default_factory=list)  # absolute
    stamp: str = ""  # of those files' sizes and dates
    size: int = 0  # of their content, in bytes; 0 if it is unknown
    sha256: str = ""
    start_s: float = 0  # when a player shows the first frame
    keeps_name: bool = False  # even when a namesake comes
    next_name: str = ""  # while its outputs are being renamed
    settings: Settings = field(default_factory=Settings)
    made_from: dict[str, str] = field(
        default_factory=dict
    )  # digests of the rest: code, model, marks, baseline
    made_by: str = field(default_factory=made_by)
    trained_on: str = ""  # the model
    unvalidated: bool = True
    state: Literal["started", "finished", "failed"] = "started"
    fault: str = ""  # why it failed, or why a finished recording breaks off
    notes: list[str] = field(default_factory=list)
    doubt: Doubt | None = None
    faces: dict[int, Face] = field(default_factory=dict)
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

    def without_folders(self, text: str) -> str:
        """A message with only the names of its files, for what a user may share."""
        given = (self.settings.neutral, *(row.neutral for row in self.settings.design))
        for path in (Path(own.given) for own in given if own and own.sha256):
            text = text.replace(str(path), path.name)
        name = Path(self.files[0]).name
        return re.sub(rf"^.*?[/\\](?={re.escape(name)}: )", "", text)

    def is_in_place(self, out: Path) -> bool:
        """False once the source has been archived, or another recording has taken its name."""
        try:
            files = self.located_files(out)
            return stamp_of(*files) == self.stamp or sha256_of(*files) == self.sha256
        except OSError:
            return False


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
        found = _from_version_1(found) if found["version"] == 1 else found
        record = Record(**{name: found[name] for name in Record.__dataclass_fields__})
        record.settings = Settings.from_document(found["settings"])
        record.faces = {int(face): Face(**entry) for face, entry in found["faces"].items()}
        record.doubt = found["doubt"] and Doubt(**found["doubt"])
        record.outputs = {name: entry and Output(**entry) for name, entry in found["outputs"].items()}
    except ValueError, KeyError, TypeError, AttributeError:
        raise InputError(f"{path}: not an afa record file, or a damaged one") from None
    if record.name != path.stem:
        raise InputError(f"{path}: it is the record of {record.name}")
    return record


def _from_version_1(found: dict[str, Any]) -> dict[str, Any]:
    """It kept only a digest of its intervals, and no copy of a file. What is `lost` must be given again."""
    name, old = found["name"], found["settings"]
    given = {key: old.get(key) for key in ("model", "neutral", "marks")}
    made_from = {key: own["sha256"] if (own := given[key]) else "" for key in ("model", "marks")}
    if given["model"] and Path(given["model"]["given"]).match("afa/model/units.npz"):
        given["model"] = None
    if given["marks"]:  # those in the folder's own marks/ were saved, and not given
        beside = Path(given["marks"]["given"], "../..", found["relative_source"])
        given["marks"] = None if os.path.normpath(beside) == found["source"] else given["marks"]
    gone = [key for key, own in given.items() if own and own["sha256"] and not Path(own["given"]).exists()]
    if lost := gone + ["intervals"] * bool(old.get("intervals")):
        made_from["lost"] = " ".join(lost)
    suffixes = {"report": ["html"], "elan": ["eaf"], "overlay": ["overlay.mp4", "overlay.png"]}
    settings = vars(Settings()) | given | dict.fromkeys(gone)
    settings["faces"] = [] if old.get("face") is None else [old["face"]]
    settings["extras"] = [
        key for key, ends in suffixes.items() if any(f"{name}.{end}" in found["outputs"] for end in ends)
    ]
    return vars(Record(name, keeps_name=True)) | found | {"settings": settings, "made_from": made_from}


def read_records(out: Path) -> list[Record]:
    """Those of a folder of outputs, in no order. Other files are passed over."""
    records = []
    for path in (out / RECORDS).glob("*.json"):
        with suppress(InputError):
            records.append(read_record(path))
    return records
