"""Files of marks: ours, iBUG .pts, CK+ landmarks and WebMorph .tem."""

import hashlib
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, FiniteFloat, PositiveInt, ValidationError

from afa.arrays import FloatArray
from afa.atomic import write_text
from afa.errors import InputError
from afa.face.points import ANCHORS, NAMES, POINTS, SIDE, indices
from afa.formats.stored import check_header, header
from afa.formats.text import read_text

VERSION = 2  # 1 has no `others`
MAX_MEGABYTES = 10  # every point corrected on some 4,000 frames

# The points of the 189-point FRL template whose mean is nearest each of ours, on the London portraits.
_FRL = {
    "brow_inner": ((75, 76), (77, 78)),
    "brow_middle": ((73, 84), (80, 85)),
    "brow_outer": ((71,), (82,)),
    "upper_lid_inner": ((20, 21), (24, 25)),
    "upper_lid_outer": ((19, 20), (25, 26)),
    "lower_lid_inner": ((29, 30), (31, 32)),
    "lower_lid_outer": ((28, 29), (32, 33)),
    "nose_root": ((50, 56),),
    "nose_bridge": ((52, 53, 58, 59),),
    "nose_tip": ((54, 60),),
    "nose_side_upper": ((22, 52), (23, 58)),
    "nose_side_lower": ((53, 61, 61), (59, 66, 66)),
    "nostril_wing": ((62,), (67,)),
    "nostril_base": ((63, 64), (68, 69)),
    "nostril_inner": ((64, 180), (69, 181)),
    "mouth_corner": ((87,), (93,)),
    "upper_lip_side": ((88,), (92,)),
    "upper_lip_peak": ((89,), (91,)),
    "lower_lip_side": ((104,), (108,)),
    "lower_lip_middle": ((105,), (107,)),
    "canthus": ((22,), (23,)),
    "philtrum_top": ((55,),),
}


@dataclass(frozen=True)
class Marks:
    points: FloatArray  # (40, 2), pixels
    frame: int = 1
    marker: str = ""  # who or what placed them
    marked_at: str = ""  # ISO 8601
    names_frame: bool = True  # False of other programs' files, which belong to whichever frame is first
    resting_frame: int | None = None  # if the marker chose one
    # By frame, each after the marked one: (40, 2), with NaN for the points that were left as tracked.
    corrections: dict[int, FloatArray] = field(default_factory=dict)
    source: str = ""  # the `fingerprint` of the recording, if it is known
    others: tuple[Marks, ...] = ()  # of the recording's further faces

    @property
    def faces(self) -> list[Marks]:
        return [replace(self, others=()), *self.others]


_Points = dict[str, tuple[FiniteFloat, FiniteFloat]]


class _Stored(BaseModel):
    points: _Points
    frame: PositiveInt = 1
    marker: str = ""
    marked_at: str = ""
    resting_frame: PositiveInt | None = None
    corrections: dict[PositiveInt, _Points] = {}
    source: str = ""
    others: list[dict[str, Any]] = []


def saved_marks(folder: Path, name: str, *, second: bool = False) -> Path:
    """Where `afa review` keeps a recording's marks: in a folder of outputs, or beside a manifest."""
    # Escaped, so that a sequence called ../x stays in the folder.
    stem = re.sub(r'[\x00-\x1f%<>:"/\\|?*]|^\.', lambda found: f"%{ord(found[0]):02X}", name)
    return folder / ("marks_2" if second else "marks") / f"{stem}.json"


def all_saved(folder: Path, name: str) -> list[Path]:
    """Each marker's marks and the edits of events, each with the automatic ones and its earlier versions."""
    paths = [
        *(saved_marks(folder, name, second=second) for second in (False, True)),
        saved_edits(folder, name),
    ]
    return [own for path in paths for own in (path, automatic_marks(path), earlier_marks(path))]


def saved_edits(folder: Path, name: str) -> Path:
    return folder / "edits" / saved_marks(folder, name).name


def current_marks(folders: Sequence[Path], name: str, *, second: bool = False) -> Path | None:
    """Of the copies beside a manifest and in its study: the one saved last, unless it was withdrawn."""
    paths = [saved_marks(folder, name, second=second) for folder in folders]

    def is_withdrawn(path: Path) -> bool:
        retired = (own for other in paths if other != path for own in earlier_marks(other).glob("*.json"))
        return any(own.read_bytes() == path.read_bytes() for own in retired)

    def saved_at(path: Path) -> float:
        with suppress(InputError, ValueError):
            return datetime.fromisoformat(read_marks(path).marked_at).timestamp()
        return path.stat().st_mtime

    found = [path for path in paths if path.exists() and not is_withdrawn(path)]
    return max(found, key=saved_at) if len(found) > 1 else next(iter(found), None)


def automatic_marks(saved: Path) -> Path:
    return saved.parent / "automatic" / saved.name


def earlier_marks(saved: Path) -> Path:
    return saved.parent / "earlier" / f"{saved.stem}.versions"


def fingerprint(files: Sequence[Path]) -> str:
    """Tells one recording from another of the same name, at little cost and wherever it is moved."""
    size, digest = files[0].stat().st_size, hashlib.sha256()
    with files[0].open("rb") as file:
        for start in (0, size // 2):  # raw videos of one size may well begin alike
            file.seek(start)
            digest.update(file.read(2**16))
    return f"{size}-{digest.hexdigest()[:16]}"


def check_source(path: Path, marks: Marks, files: Sequence[Path]) -> None:
    """Refuse the marks of `path` if they were placed on another recording than `files`."""
    if marks.source and marks.source != fingerprint(files):
        raise InputError(
            f"{path}: these marks were placed on another recording than {files[0]}; mark it again, "
            'or delete their "source" line if the frames are the same'
        )


def as_document(marks: Marks) -> dict[str, Any]:
    """The content of our own file, without its header."""

    def named(points: FloatArray) -> dict[str, list[float]]:
        pairs = zip(NAMES, points.astype(float).round(3), strict=True)
        return {name: point.tolist() for name, point in pairs if np.isfinite(point).all()}

    return {
        "marker": marks.marker,
        "marked_at": marks.marked_at,
        "source": marks.source,
        "frame": marks.frame,
        "resting_frame": marks.resting_frame,
        "points": named(marks.points),
        "corrections": {frame: named(points) for frame, points in sorted(marks.corrections.items())},
        "others": [
            {key: own[key] for key in ("frame", "resting_frame", "points", "corrections")}
            for own in map(as_document, marks.others)
        ],
    }


def from_document(document: Any) -> Marks:
    """The reverse of `as_document`. A ValueError says what is wrong."""
    try:
        stored = _Stored.model_validate(document)
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    if missing := [name for name in NAMES if name not in stored.points]:
        raise ValueError(f"there is no mark for {', '.join(missing)}")
    for frame, points in stored.corrections.items():
        if frame <= stored.frame:
            raise ValueError(f"a correction on frame {frame} is not after the marks, on frame {stored.frame}")
        if unknown := sorted(set(points) - set(NAMES)):
            raise ValueError(f"there is no point called {unknown[0]}")

    def placed(points: _Points) -> FloatArray:
        return np.array([points.get(name, (np.nan, np.nan)) for name in NAMES]).round(3)  # as it is saved

    return Marks(
        _unmirrored(placed(stored.points)),
        stored.frame,
        stored.marker,
        stored.marked_at,
        resting_frame=stored.resting_frame,
        corrections={frame: placed(points) for frame, points in stored.corrections.items()},
        source=stored.source,
        others=tuple(from_document(own | {"others": []}) for own in stored.others),
    )


def write_marks(path: Path, marks: Marks) -> None:
    write_text(path, json.dumps(header("marks", VERSION) | as_document(marks), indent=1) + "\n")


def read_marks(path: Path) -> Marks:
    """Marks in the format that the file's suffix names."""
    others = {".pts": _from_pts, ".txt": _from_landmarks, ".tem": _from_tem}
    suffix = path.suffix.lower()
    if suffix not in (".json", *others):
        raise InputError(f"{path}: marks must be a .json, .pts, .txt (CK+ landmarks) or .tem file")
    text = read_text(path, max_megabytes=MAX_MEGABYTES)
    try:
        if suffix == ".json":
            document = json.loads(text)
            check_header(path, document, "marks", VERSION)
            return from_document(document)
        lines = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]
        return Marks(_unmirrored(others[suffix](lines)), names_frame=False)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _unmirrored(points: FloatArray) -> FloatArray:
    right, left, philtrum = points[ANCHORS]
    if np.linalg.det([left - right, philtrum - right]) <= 0:
        raise ValueError("the anchors are mirrored or in one line; left and right are the subject's")
    return points


def _coordinates(lines: list[str], count: int) -> FloatArray:
    if len(lines) != count:
        raise ValueError(f"there are {len(lines)} points, not {count}")
    rows = []
    for line in lines:
        try:
            x, y = map(float, line.split())
        except ValueError:
            raise ValueError(f"{line[:40]!r} is not an x and a y with decimal points") from None
        rows.append((x, y))
    if not np.isfinite(rows).all():
        raise ValueError("a coordinate is not a number")
    return np.array(rows)


def _from_pts(lines: list[str]) -> FloatArray:
    inside = "\n".join(lines).partition("{")[2].partition("}")[0]
    return from_ibug(_coordinates(inside.strip().splitlines(), 68) - 1)  # .pts counts pixels from 1


def _from_landmarks(lines: list[str]) -> FloatArray:
    return from_ibug(_coordinates(lines, 68))


def _from_tem(lines: list[str]) -> FloatArray:
    if lines[:1] != ["189"]:
        raise ValueError("only the 189-point FRL template is known, and its first line is 189")
    template = _coordinates(lines[1:190], 189)
    points = np.empty((len(NAMES), 2))
    for name, groups in _FRL.items():
        points[indices(name)] = [template[list(group)].mean(axis=0) for group in groups]
    return points


def from_ibug(landmarks: FloatArray) -> FloatArray:
    """Our 40 points from the 68 of iBUG."""
    points = np.array([landmarks[list(point.ibug)].mean(axis=0) for point in POINTS])
    # iBUG has no point on the nostril's wing: go out and up from its base, as on the face mesh.
    across = points[ANCHORS[1]] - points[ANCHORS[0]]
    wings = indices("nostril_wing")
    points[wings] += 0.10 * SIDE[wings, None] * across - 0.20 * np.array([-across[1], across[0]])
    return points


def read_marks_of(path: Path, files: Sequence[Path]) -> Marks:
    """Marks that must have been made on these frames."""
    marks = read_marks(path)
    check_source(path, marks, files)
    return marks
