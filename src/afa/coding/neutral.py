"""The first pass over a picture or clip of the person at rest.

The mesh places each picture's nodes by itself, and understates what has changed. So the face is tracked from
the resting picture to one frame of the recording, and the difference says how it would lie there at rest.
"""

from collections.abc import Callable, Sequence
from contextlib import closing
from copy import deepcopy
from functools import partial
from pathlib import Path

import numpy as np

from afa.arrays import FloatArray
from afa.atomic import cached_by_version
from afa.coding.measuring import measure_recording, row_of
from afa.coding.resting import Neutral, best_shown, most_at_rest, samples, sightings
from afa.errors import InputError
from afa.face.mean_face import MEAN_MESH
from afa.face.mesh import face_near, square_around
from afa.formats.tracks import Measurements, Rows
from afa.media.frames import Frame, read_frames
from afa.tracking.crop import carry, fit_similarity
from afa.tracking.face_tracker import FaceTracker
from afa.tracking.topology import MEAN_NODES, NODE_COUNT
from afa.tracking.track import Track
from afa.units.evidence import CHANNELS


class RestingPicture:
    """The frame on which the main face of a picture or clip is most at rest."""

    def __init__(self, source: Path, measurements: Measurements, frame_at: Callable[[int], Frame]) -> None:
        if not (counts := sightings(measurements)):
            raise InputError(f"{source}: no face was found in this neutral picture or clip")
        (sample,) = samples(measurements, dict(counts.most_common(1))).values()
        self.source, self._row = source, most_at_rest(measurements, sample)
        frame = frame_at(int(self._row["frame"][0]))
        mesh = _mesh_at(frame, self._row["nodes"][0])
        self._tracker = None if mesh is None else FaceTracker(frame, mesh)

    def as_neutral(self, measurements: Measurements, anchor: Rows, frame: Frame) -> Neutral:
        """For the face of the row `anchor` of a recording, whose picture is `frame`."""
        row = self._row.copy()
        row["face"] = anchor["face"]
        if not self._tracker or (mesh := _mesh_at(frame, anchor["nodes"][0])) is None:
            return Neutral(self.source, row, is_rough=True)
        tracker = deepcopy(self._tracker)  # so that no recording depends on those before it
        there = row_of(tracker)
        tracker.lose()
        tracker.resume(frame, tracker.try_on(frame, mesh), mesh)
        pair = np.concatenate([there, row_of(tracker)])
        if not (pair["confidence"].all() and anchor["confidence"].all()):
            return Neutral(self.source, row, is_rough=True)
        still = Track(tracker.reference, pair["frame"], pair["nodes"], pair["confidence"]).still_nodes
        (own,) = measurements.faces_in(anchor).values()
        # The view of the head on that frame, as an affine map.
        view = np.linalg.lstsq(np.c_[own.track.still_nodes[0], np.ones(NODE_COUNT)], anchor["nodes"][0])[0]
        row["nodes"] = anchor["nodes"] + (still[0] - still[1]) @ view[:2]
        for name in CHANNELS:
            row[name] = anchor[name] + (pair[name][0] - pair[name][1])
        return Neutral(self.source, row, is_rough=False)


def measure_neutral(
    path: Path, measurements: Measurements, files: Sequence[Path], face: int | None
) -> Neutral | None:
    """For `face` of a measured recording, or else for the one that is seen longest."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    picture, counts = resting_picture(path), sightings(measurements)
    if (face := max(counts, key=counts.__getitem__, default=None) if face is None else face) not in counts:
        return None
    # An early frame is quickly read.
    early = next(own for rows in measurements.rows() if len(own := rows[rows["face"] == face]))
    anchor = most_at_rest(measurements, best_shown(early))
    return picture.as_neutral(measurements, anchor, _frame_of(files, int(anchor["frame"][0])))


@cached_by_version  # a batch has one neutral
def resting_picture(path: Path) -> RestingPicture:
    return RestingPicture(path, measure_recording([path]), partial(_frame_of, [path]))


def _frame_of(files: Sequence[Path], number: int) -> Frame:
    with closing(read_frames(files, number)) as frames:
        return next(frames)


def _mesh_at(frame: Frame, nodes: FloatArray) -> FloatArray | None:
    return face_near(frame.rgb(), square_around(carry(fit_similarity(MEAN_NODES, nodes), MEAN_MESH)))
