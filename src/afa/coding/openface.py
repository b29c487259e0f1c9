"""The per-frame table again, in the columns of OpenFace 2.2. docs/openface.md says what each holds."""

from collections.abc import Iterator

import numpy as np

from afa.arrays import FloatArray
from afa.coding.coder import Coder
from afa.face import camera
from afa.face.gaze import CENTRE, RADIUS, gaze_lines
from afa.formats import frame_table
from afa.formats.frame_table import GAZE, INTENSITIES, PLACES, POSE, POSITION
from afa.formats.openface import COLUMNS, GRADED, MERGED, PRESENT, SHAPE_PARAMETERS
from afa.tracking.landmarks import PART_OF_LANDMARK
from afa.tracking.track import PART_OF_POINT, Track
from afa.units.scale import TRACE, column

_IRIS_MM = 5.9  # its radius hardly differs between people
_TURNS = np.linspace(0, 2 * np.pi, 8, endpoint=False)
_RING = _IRIS_MM * np.column_stack([-np.cos(_TURNS), -np.sin(_TURNS), 0 * _TURNS])  # clockwise from the left
# A lid's cubic through its two corners and two landmarks, read at six steps.
_LID = np.vander(np.arange(6) / 6, 4) @ np.linalg.inv(np.vander(np.arange(4) / 3, 4))


def openface_blocks(coder: Coder) -> Iterator[FloatArray]:
    for rows, table in zip(map(coder.chosen, coder.measurements.rows()), coder.blocks(), strict=True):
        block = np.full((len(rows), len(COLUMNS)), np.nan)
        block[:, :5] = table[:, frame_table.columns_from("frame", 5)]
        block[:, 1] = np.nan_to_num(block[:, 1])  # OpenFace calls nobody face 0 too
        for face, evidence in coder.measurements.faces_in(rows).items():
            own = rows["face"] == face
            block[own, 5:] = _measured(table[own], evidence.track)
        yield block


def _measured(table: FloatArray, track: Track) -> FloatArray:
    face, lines, grades = track.landmarks, gaze_lines(table[:, GAZE]), table[:, INTENSITIES].copy()
    placed = np.isfinite(table[:, PLACES][:, ::2])
    face[~(placed @ np.equal.outer(PART_OF_POINT, PART_OF_LANDMARK))] = np.nan
    eyes = np.hstack([_eye(face[:, first : first + 6], lines, track) for first in (36, 42)])
    for unit, other in MERGED.items():
        grades[:, column(unit)] = np.fmax(grades[:, column(unit)], grades[:, column(other)])
    present = grades[:, list(map(column, PRESENT))]

    def flat(places: FloatArray) -> list[FloatArray]:
        return [*np.moveaxis(camera.in_picture(places, track.sizes), 2, 0), *np.moveaxis(places, 2, 0)]

    return np.hstack(
        [
            *(lines, lines, table[:, GAZE], *flat(eyes), table[:, POSITION], table[:, POSE], *flat(face)),
            np.full((len(table), len(SHAPE_PARAMETERS)), np.nan),
            grades[:, list(map(column, GRADED))],
            np.where(np.isnan(present), np.nan, present >= TRACE),
        ]
    )


def _eye(landmarks: FloatArray, lines: FloatArray, track: Track) -> FloatArray:
    """From its six landmarks, the 28 points of the iris, the lids and the pupil, which is not measured."""
    corners = landmarks[:, [0, 3]]
    width = np.linalg.norm(corners[:, 0] - corners[:, 1], axis=1, keepdims=True)
    iris = corners.mean(axis=1) + width * (track.to_camera @ track.view @ CENTRE + RADIUS * lines)
    ring = iris[:, None] + _RING @ camera.towards(-lines).mT
    return np.hstack([ring, _LID @ landmarks[:, :4], _LID @ landmarks[:, [3, 4, 5, 0]], np.nan * ring])
