"""The first pass's measurements of a recording, in blocks so that their length costs no memory."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from afa.arrays import FloatArray, IntArray
from afa.errors import InputError
from afa.formats import stored
from afa.tracking.reference import Reference
from afa.tracking.topology import NODE_COUNT, PARTS, VERTICES
from afa.tracking.track import Track
from afa.units.evidence import CHANNELS, Evidence

VERSION = 2  # 1 has no `size`, and no channel `picture`
NO_FACE = -1
# One row for each frame and face, and one with NO_FACE for a frame that has none.
ROW = np.dtype(
    [
        ("frame", "<i4"),
        ("face", "<i4"),
        ("time_s", "<f8"),
        ("size", "<f4", 2),  # the picture's width and height
        ("confidence", "<f4", len(PARTS)),
        ("nodes", "<f4", (NODE_COUNT, 2)),
        *((name, "<f2", channel.size) for name, channel in CHANNELS.items()),
    ]
)
Rows = NDArray[np.void]


class Bends(NamedTuple):
    """What a person's corrections add to a face's nodes."""

    frames: IntArray  # rising
    moves: FloatArray  # (frames, nodes, 2)

    def on(self, frames: IntArray) -> FloatArray:
        at = np.searchsorted(self.frames, frames).clip(max=len(self.frames) - 1)
        return self.moves[at].astype(np.float32) * (self.frames[at] == frames)[:, None, None]


@dataclass(frozen=True)
class Measurements:
    source: str
    references: dict[int, Reference]  # by face id
    blocks: Sequence[ArrayLike]  # of rows, in order; each holds whole frames
    fault: str = ""  # why the recording breaks off; empty if it is complete
    bends: Mapping[int, Bends] = frozendict()  # by face id
    start_s: float = 0  # when a player shows its first frame
    damaged: int = 0  # frames, which have no face

    def rows(self) -> Iterator[Rows]:
        return map(np.asarray, self.blocks)

    def evidence(self, face: int, rows: Rows) -> Evidence:
        """Of rows that show this face, or none."""
        bends = self.bends[face].on(rows["frame"]) if face in self.bends else None
        track = Track(
            self.references[face], rows["frame"], rows["nodes"], rows["confidence"], rows["size"], bends
        )
        return Evidence(track, {name: rows[name] for name in CHANNELS})

    def faces_in(self, rows: Rows) -> dict[int, Evidence]:
        """Each face's share of some rows."""
        faces = sorted(set(rows["face"].tolist()) - {NO_FACE})
        return {face: self.evidence(face, rows[rows["face"] == face]) for face in faces}

    def at_rate(self, fps: float) -> Measurements:
        """With times for the frames that have none."""
        return replace(self, blocks=[_Timed(block, fps) for block in self.blocks])

    @cached_property
    def whole(self) -> Evidence:
        """Of a sequence that shows one person, with a row for every frame."""
        return self.evidence(0, np.concatenate(list(self.rows())))


@dataclass(frozen=True)
class _Timed:
    block: ArrayLike
    fps: float

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Rows:
        rows = np.asarray(self.block).copy()
        rows["time_s"] = np.where(np.isnan(rows["time_s"]), (rows["frame"] - 1) / self.fps, rows["time_s"])
        return rows


def save_measurements(path: Path, measurements: Measurements, **more: Any) -> None:
    references = measurements.references.values()
    arrays: dict[str, Any] = {
        "vertices": VERTICES,
        "faces": np.array(list(measurements.references), int),
        "reference_frames": np.array([reference.frame for reference in references], int),
        "shapes": [reference.shape for reference in references],
        "marks": [reference.marks for reference in references],
    }
    arrays |= {f"rows_{at}": block for at, block in enumerate(measurements.blocks)}
    for face, bends in measurements.bends.items():
        arrays |= {f"bent_{name}_{face}": values for name, values in bends._asdict().items()}
    described = {
        "bent": list(measurements.bends),
        "source": Path(measurements.source).name,
        "fault": measurements.fault.replace(measurements.source, Path(measurements.source).name),
        "start_s": measurements.start_s,
        "damaged": measurements.damaged,
        "blocks": len(measurements.blocks),
        "channels": {name: channel.version() for name, channel in CHANNELS.items()},
    }
    stored.save(path, "tracks", VERSION, arrays, **described, **more)


def load_measurements(path: Path) -> Measurements:
    with stored.reading(path, "tracks"):
        return _measurements(path, *stored.load(path, "tracks", VERSION))


@contextmanager
def open_measurements(path: Path, source: str) -> Iterator[Measurements]:
    """Tracks that stay on disk, since an hour is over 100 MB. `source` is where the recording is now."""
    with stored.opened(path, "tracks", VERSION) as (archive, meta):
        with stored.reading(path, "tracks"):
            fault = meta["fault"] and source + meta["fault"].removeprefix(meta["source"])
            found = _measurements(path, archive, meta | {"source": source, "fault": fault})
        yield found


@dataclass(frozen=True)
class _Block:
    arrays: Mapping[str, NDArray[Any]]
    name: str
    lacking: list[str]  # columns

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Rows:
        rows = self.arrays[self.name]
        if not self.lacking:
            return rows
        upgraded = np.empty(len(rows), ROW)
        for name in ROW.names or ():
            upgraded[name] = np.nan if name in self.lacking else rows[name]
        return upgraded


def _measurements(path: Path, arrays: Mapping[str, NDArray[Any]], meta: dict[str, Any]) -> Measurements:
    if not np.array_equal(arrays["vertices"], VERTICES):
        raise InputError(f"{path}: {meta['made_by']} measured faces in another way; code the recording again")
    references = map(
        Reference, arrays["reference_frames"].tolist(), arrays["shapes"], arrays["marks"], strict=True
    )
    versions = meta.get("channels", {"appearance": ""})
    lacking = [name for name, channel in CHANNELS.items() if versions.get(name) != channel.version()]
    lacking += ["size"] * (meta["version"] < 2)
    blocks = [_Block(arrays, f"rows_{at}", lacking) for at in range(meta["blocks"])]
    bends = {
        face: Bends(*(arrays[f"bent_{name}_{face}"] for name in Bends._fields))
        for face in meta.get("bent", ())
    }
    by_face = dict(zip(arrays["faces"].tolist(), references, strict=True))
    return Measurements(
        meta["source"], by_face, blocks, meta["fault"], bends, meta.get("start_s", 0), meta.get("damaged", 0)
    )
