"""The units of a whole recording in some 140 bytes a row, gathered while its table goes by."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from afa.arrays import BoolArray, FloatArray, IntArray
from afa.face import camera
from afa.face.points import indices
from afa.face.pose import angles, rotation_of
from afa.formats.frame_table import (
    COLUMNS,
    GAZE,
    INTENSITIES,
    MOVEMENTS,
    PLACES,
    POSE,
    POSITION,
    SIDED_INTENSITIES,
    columns_from,
)
from afa.formats.record import Doubt
from afa.media.clock import Clock
from afa.units.scale import DECIMALS, SIDED, SIDES, UNITS

LOW_CONFIDENCE = 0.8  # one hidden part of the four is below it
MUCH_UNMEASURED = 0.2  # of a recording's frames
_GRADES = np.r_[INTENSITIES, SIDED_INTENSITIES]
_BEARING = np.r_[GAZE, POSE, POSITION]
BEARINGS = [list(COLUMNS)[at] for at in _BEARING]  # of the eyes and the head
_ROW = np.dtype(
    [
        ("frame", "<i4"),
        ("grades", "<i2", len(_GRADES)),
        ("bearings", "<f2", len(BEARINGS)),
        ("turn", "<f4", 3),  # the pose as seen along the line to the face, which needs no focal length
        # The right side's and the left's, in percent of the distance between the inner eye corners.
        *((name, "<f2", len(SIDES)) for name in ("eye_opening", "brow_excursion", "lip_excursion")),
        ("box", "<u2", 3),
        ("doubtful", "?"),
    ]
)
_UNMEASURED = -1
_BROWS, _LIP_CORNERS, _CANTHI = map(indices, ("brow_middle", "mouth_corner", "canthus"))
_UPPER_LIDS, _LOWER_LIDS = (
    [indices(f"{lid}_lid_{at}") for at in ("inner", "outer")] for lid in ("upper", "lower")
)


def channel(unit: int, side: str = "") -> int:
    """The column of `Curves.grades` that has a unit, or one side of it."""
    return len(UNITS) + SIDES.index(side) * len(SIDED) + SIDED.index(unit) if side else UNITS.index(unit)


@dataclass(frozen=True)
class Curves:
    """One face, with a row for each frame on which it is seen."""

    rows: NDArray[np.void]
    neutral_frame: int | None = None

    @classmethod
    def of_nobody(cls) -> Curves:
        return cls(np.empty(0, _ROW))

    @cached_property
    def places(self) -> IntArray:
        """Of its rows among the recording's frames, from 0."""
        return self.rows["frame"] - 1

    def grades(self, rows: IntArray | slice = slice(None), channels: int | slice = slice(None)) -> FloatArray:
        stored = self.rows["grades"][rows, channels]
        return np.where(stored == _UNMEASURED, np.nan, stored / 10**DECIMALS)

    def curve(self, unit: int, side: str = "") -> FloatArray:
        """On every frame of the recording up to the face's last; NaN where it was not measured."""
        curve = np.full(self.places[-1] + 1, np.nan)
        curve[self.places] = self.grades(channels=channel(unit, side))
        return curve

    def sides(self, unit: int) -> FloatArray:
        """Its curves (frames, right and left), which are the same if the unit has no sides."""
        return np.column_stack([self.curve(unit, side * (unit in SIDED)) for side in SIDES])

    @property
    def is_seen(self) -> BoolArray:
        """On each frame of those curves."""
        return np.bincount(self.places) > 0

    def bearings(self, *names: str) -> FloatArray:
        return self.rows["bearings"][:, list(map(BEARINGS.index, names))].astype(float)

    @cached_property
    def peaks(self) -> dict[int, float]:
        """The highest grade of each unit that was ever measured."""
        highest = self.rows["grades"][:, : len(UNITS)].max(axis=0, initial=_UNMEASURED).tolist()
        return {unit: peak / 10**DECIMALS for unit, peak in zip(UNITS, highest, strict=True) if peak >= 0}

    def box(self, frame: int) -> tuple[int, int, int]:
        """The centre and the extent of its points on one of its frames, in pixels."""
        x, y, extent = self.rows["box"][np.searchsorted(self.places, frame - 1)].tolist()
        return x, y, extent


@dataclass(frozen=True)
class Course:
    """A recording's times and faces."""

    times_s: FloatArray  # of each frame, and then of the last one's end; NaN for pictures
    faces: dict[int, Curves]

    @property
    def frames(self) -> int:
        return len(self.times_s) - 1

    @property
    def is_timed(self) -> bool:
        return bool(np.isfinite(self.times_s[-1]))

    @cached_property
    def clock(self) -> Clock:
        return Clock(self.times_s[:-1])

    def doubt(self) -> Doubt:
        seen, doubtful = np.zeros((2, self.frames), bool)
        for curves in self.faces.values():
            seen[curves.places] = True
            doubtful[curves.places] |= curves.rows["doubtful"]
        main = max(self.faces.values(), key=lambda curves: len(curves.rows), default=None)
        shares = (round(float(share), 4) for share in (1 - seen.mean(), doubtful.mean()))
        return Doubt(self.frames, len(self.faces), next(shares), next(shares), bool(main and main.peaks))

    def gaps(self, source: str) -> list[str]:
        """What to tell the user of time without frames, and of much without a face or with a hidden one."""
        stalls = []
        if len(gaps_s := self.clock.gaps_s):
            (start_s, end_s), more = gaps_s[0], len(gaps_s) - 1
            others = f", nor in {more} more gaps, {np.diff(gaps_s).sum():.1f} s in all" * (more > 0)
            stalls.append(
                f"{source}: no frames from {start_s:.2f} to {end_s:.2f} s{others}; a gap is not measured"
            )
        whole = np.zeros(self.frames, bool)
        for curves in self.faces.values():
            known = curves.rows["grades"][:, list(map(channel, curves.peaks))] != _UNMEASURED
            whole[curves.places] |= known.all(axis=1)
        if not self.faces or (share := 1 - whole.mean()) < MUCH_UNMEASURED:
            return stalls
        empty = self.doubt().unmeasured
        causes = {"no face": empty, "a face that is partly hidden": share - empty}
        told = (f"{part:.0%} of the frames have {cause}" for cause, part in causes.items() if part >= 0.005)
        return [*stalls, f"{source}: {', and '.join(told)}; what was not measured is empty"]


def _eye_openings(points: FloatArray, yaw: FloatArray) -> FloatArray:
    """Between the lids, at a right angle to the line of the eyes, as if seen from the front."""
    places = points @ [1, 1j]
    gaps = (places[:, _LOWER_LIDS] - places[:, _UPPER_LIDS]).mean(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.clip(100 * np.cos(yaw)[:, None] * (gaps / np.diff(places[:, _CANTHI])).imag, 0, 1000)


class Gatherer:
    """Keeps what events and summaries need of the table's blocks."""

    def __init__(self) -> None:
        self._times: list[FloatArray] = []
        self._rows = defaultdict[int, list[NDArray[np.void]]](list)
        self._neutral: dict[int, int | None] = {}

    def passing(self, blocks: Iterable[FloatArray]) -> Iterator[FloatArray]:
        for block in blocks:
            self.add(block)
            yield block

    def add(self, block: FloatArray) -> None:
        frames, faces, times_s, confidence, seen = block[:, columns_from("frame", 5)].T
        self._times.append(times_s[np.diff(frames, prepend=0) > 0])
        points = block[:, PLACES].reshape(len(block), -1, 2)
        low, high = np.fmin.reduce(points, axis=1), np.fmax.reduce(points, axis=1)
        rows = np.empty(len(block), _ROW)
        rows["frame"], rows["doubtful"] = frames, confidence < LOW_CONFIDENCE
        rows["grades"] = np.fmax(np.rint(block[:, _GRADES] * 10**DECIMALS), _UNMEASURED)
        rows["bearings"] = block[:, _BEARING]
        to_camera = camera.towards(np.where(np.isnan(block[:, POSITION]), (0, 0, 1), block[:, POSITION]))
        rows["turn"] = angles(to_camera.mT @ rotation_of(block[:, POSE]))
        rows["eye_opening"] = _eye_openings(points, rows["turn"][:, 1])
        moved = np.linalg.norm(block[:, MOVEMENTS].reshape(points.shape), axis=2)
        rows["brow_excursion"], rows["lip_excursion"] = moved[:, _BROWS], moved[:, _LIP_CORNERS]
        rows["box"] = np.fmax(np.column_stack([(low + high) / 2, (high - low).max(axis=1)]), 0)
        for face in set(faces[seen > 0].tolist()):
            own = faces == face
            self._rows[int(face)].append(rows[own])
            neutral = block[own.argmax(), columns_from("neutral_frame")].item()
            self._neutral[int(face)] = None if np.isnan(neutral) else int(neutral)

    def course(self) -> Course:
        """Once all blocks are in."""
        times_s = np.concatenate(self._times)
        end_s = Clock(times_s.round(COLUMNS["timestamp"])).ends_s[-1]
        faces = {
            face: Curves(np.concatenate(self._rows.pop(face)), self._neutral[face])
            for face in sorted(self._rows)
        }
        return Course(np.append(times_s, end_s).round(COLUMNS["timestamp"]), faces)
