"""A person's face at rest, from which its actions are measured."""

from dataclasses import dataclass
from pathlib import Path

from afa.arrays import FloatArray
from afa.tracking.track import Rest
from afa.units.evidence import Evidence
from afa.units.movement import describe


@dataclass(frozen=True)
class Baseline(Rest):
    description: FloatArray  # as the unit model sees it
    source: Path | None = None  # the file that `frame` belongs to, if it is not the recording itself


def baseline_at(face: Evidence, row: int = 0, source: Path | None = None) -> Baseline:
    rest = face.track.rest_at(row)
    return Baseline(rest.frame, rest.nodes, rest.points, describe(face)[row].copy(), source)
