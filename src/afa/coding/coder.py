"""The second pass over a recording: refer its measurements to the resting face, without the video."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from afa.arrays import FloatArray
from afa.coding.curves import Course, Gatherer
from afa.coding.people import is_motionless, samples, sightings
from afa.coding.resting import Neutrals, choose_rests
from afa.coding.rulings import Ruled
from afa.errors import InputError
from afa.face.points import POINTS, SIDE
from afa.formats.frame_table import (
    COLUMNS,
    GAZE,
    MOVEMENTS,
    PLACES,
    POSE,
    POSITION,
    columns_from,
    enter_grades,
    with_unit,
)
from afa.formats.tracks import NO_FACE, Measurements, Rows
from afa.formats.unit_model import SHIPPED, Provenance, load_model
from afa.tracking.topology import PARTS
from afa.tracking.track import PART_OF_POINT, overall_confidence
from afa.units.baseline import Baseline
from afa.units.gaze import gaze_of
from afa.units.model import UnitModel
from afa.units.postprocessing import postprocess
from afa.units.scale import COVERABLE, SIDES, UNITS

_SIDE_OF_POINT = (SIDE > 0).astype(int)
_CAN_BE_COVERED = np.array([point.part in COVERABLE for point in POINTS])
_COVER_OF_POINT = np.array(
    [list(COVERABLE).index(point.part) if point.part in COVERABLE else 0 for point in POINTS]
)
_ON_UPPER_FACE = PARTS.index("nose") > PART_OF_POINT


class Graded(NamedTuple):
    """Rows of the table whose units are not yet entered, and the grades of each frame by itself."""

    rows: Rows
    table: FloatArray
    grades: FloatArray


@dataclass(frozen=True)
class Coder:
    """Turns a recording's measurements into the rows of its per-frame table."""

    measurements: Measurements
    rests: dict[int, Baseline]  # by face id; a face without one has no movement
    model: UnitModel
    provenance: Provenance
    ids: Mapping[int, int] | None = None  # the only faces to report, and under which ids
    notes: tuple[str, ...] = ()  # what the user should be told, such as why units are empty
    motionless: frozenset[int] = frozenset()  # the faces that may be photographs
    rulings: Mapping[tuple[int, int], Ruled] = frozendict()  # a person's, by reported face and unit

    @classmethod
    def of(
        cls,
        measurements: Measurements,
        *,
        neutrals: Neutrals = (),
        model: Path | None = None,
        faces: Sequence[int] = (),
    ) -> Self:
        """From measurements alone, fresh or stored. `faces` are the only ones to report."""
        for face in set(faces) - measurements.references.keys():
            found = ", ".join(map(str, measurements.references)) or "none"
            raise InputError(f"{measurements.source}: there is no face {face}; the faces found are: {found}")
        counts = {id_: count for id_, count in sightings(measurements).items() if id_ in faces or not faces}
        sampled = samples(measurements, counts)
        rests, remarks = choose_rests(measurements, sampled, neutrals)
        motionless = frozenset(
            id_ for id_, sample in sampled.items() if is_motionless(measurements, id_, sample)
        )
        remarks += [(id_, "never moves, and may be a photograph") for id_ in motionless]
        several = len(measurements.references) > 1
        notes = [
            f"{measurements.source}: {f'face {id_}' if several else 'the face'} {text}"
            for id_, text in sorted(remarks)
        ]
        if not measurements.references:
            notes.append(f"{measurements.source}: no face was found, so its rows are empty")
        if measurements.damaged:
            notes.append(
                f"{measurements.source}: damaged frames, whose rows are empty: {measurements.damaged}"
            )
        ids = {face: face for face in faces} or None
        return cls(measurements, rests, *load_model(model or SHIPPED), ids, tuple(notes), motionless)

    def blocks(self) -> Iterator[FloatArray]:
        """The table, a block at a time: shape (rows, columns), with NaN for what was not measured."""
        # A blink or a lowered jaw may cross a border, so each block is postprocessed between its neighbours.
        before = current = None
        for after in chain(map(self.graded, self.measurements.rows()), [None]):
            if current:
                yield self._ruled(
                    postprocessed(current, [block for block in (before, current, after) if block])
                )
            before, current = current, after

    @property
    def columns(self) -> dict[str, int]:
        """Of the table. A unit that a person has ruled on has one more, which is 1 on those frames."""
        return COLUMNS | {f"AU{unit:02}_checked": 0 for unit in sorted({unit for _, unit in self.rulings})}

    def _ruled(self, table: FloatArray) -> FloatArray:
        if not self.rulings:
            return table
        units = sorted({unit for _, unit in self.rulings})
        checked = np.zeros((len(table), len(units)))
        for (face, unit), ruled in self.rulings.items():
            own = table[:, 1] == face
            places = table[own, 0].astype(int) - 1
            table[own] = with_unit(table[own], unit, ruled.sides[places])
            checked[own, units.index(unit)] = ruled.rulings[places] >= 0
        return np.hstack([table, checked])

    def course(self) -> Course:
        """The units alone, for those who need no table."""
        gatherer = Gatherer()
        for block in self.blocks():
            gatherer.add(block)
        return gatherer.course()

    def graded(self, rows: Rows) -> Graded:
        rows = self.chosen(rows)
        table = np.full((len(rows), len(COLUMNS)), np.nan)
        grades = np.full((len(rows), len(SIDES), len(UNITS)), np.nan)
        seen = rows["face"] != NO_FACE
        face_ids, confidence = (
            np.where(seen, rows["face"], np.nan),
            seen * overall_confidence(rows["confidence"]),
        )
        table[:, columns_from("frame", 5)] = np.column_stack(
            [rows["frame"], face_ids, rows["time_s"], confidence, seen]
        )
        for face, evidence in self.measurements.faces_in(rows).items():
            own, track, rest = rows["face"] == face, evidence.track, self.rests.get(face)
            grades[own] = self.model.grade(evidence, rest)
            table[own, POSE], table[own, POSITION] = track.pose, track.position
            table[own, GAZE] = gaze_of(evidence, load_model()[0], grades[own])
            covered = self.model.hidden(evidence)[:, _SIDE_OF_POINT, _COVER_OF_POINT] & _CAN_BE_COVERED
            gaps = np.where(covered, np.nan, 0)[..., None]
            table[own, PLACES] = (track.points + gaps).reshape(own.sum(), -1)
            if rest:
                moved = track.point_movement(rest) + gaps + _never_at_rest(rest)
                table[own, MOVEMENTS] = moved.reshape(own.sum(), -1)
                table[own, columns_from("neutral_frame")] = np.nan if rest.source else rest.frame
        if self.ids:
            rows["face"][seen] = table[seen, 1] = [self.ids[face] for face in rows["face"][seen].tolist()]
        return Graded(rows, table, grades)

    def chosen(self, rows: Rows) -> Rows:
        """Those of a block's rows that the table has."""
        if self.ids is None:
            return rows
        own, firsts = (
            rows[np.isin(rows["face"], list(self.ids))],
            rows[np.unique(rows["frame"], return_index=True)[1]],
        )
        empty = firsts[~np.isin(firsts["frame"], own["frame"])]
        empty["face"] = NO_FACE
        chosen = np.concatenate([own, empty])
        return chosen[np.argsort(chosen["frame"], kind="stable")]


def _never_at_rest(rest: Baseline) -> FloatArray:
    """NaN for the points (40, 1) of a region that always acts, and whose movement from rest is so unknown."""
    upper, lower = (name in rest.regions and bool(rest.regions[name].acting) for name in ("upper", "lower"))
    return np.where(np.where(_ON_UPPER_FACE, upper, lower) & (not rest.is_named), np.nan, 0)[:, None]


def postprocessed(block: Graded, around: Sequence[Graded]) -> FloatArray:
    """A block's table with its units. `around` are consecutive blocks, of which it is one."""
    frames, faces, times_s = (
        np.concatenate([other.rows[name] for other in around]) for name in ("frame", "face", "time_s")
    )
    grades, places = np.concatenate([other.grades for other in around]), frames - frames[0]
    clock = np.empty(places[-1] + 1)
    clock[places] = times_s
    final = block.grades.copy()
    for face in np.unique(block.rows["face"]):
        curves = np.full((len(clock), *grades.shape[1:]), np.nan)
        curves[places[faces == face]] = grades[faces == face]
        own = block.rows["face"] == face
        final[own] = postprocess(curves, clock)[block.rows["frame"][own] - frames[0]]
    enter_grades(block.table, final)
    return block.table
