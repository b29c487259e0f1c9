"""The first pass over a picture or clip of the person at rest.

The mesh places each picture's nodes by itself, and understates what has changed. So the face is tracked from
the resting picture to one frame of the recording, and the difference says how it would lie there at rest.
"""

from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import partial
from operator import itemgetter
from pathlib import Path

import cv2
import numpy as np

from afa.arrays import FloatArray, Image
from afa.atomic import cached_by_version
from afa.coding.first_pass import row_of
from afa.coding.measuring import measure_recording
from afa.coding.people import samples, sightings
from afa.coding.resting import Neutral, baseline_of
from afa.errors import InputError
from afa.formats.tracks import Measurements, Rows
from afa.media.frames import Footage, Frame, HeldFrames
from afa.tracking.face_tracker import FaceTracker
from afa.tracking.starting import mesh_at
from afa.tracking.topology import NODE_COUNT
from afa.tracking.track import ROUGH, Track
from afa.units.evidence import CHANNELS
lazy from afa.media.seeking import chosen_frames

# A resemblance. One person's two portraits, or two frames of a clip, are above it; 99% of strangers are not.
ALIKE = 0.46
_MOST_FACES = 16  # of a recording, those seen longest, that a resting picture is tried on
_PER_PX = 0.01  # among rows that share their features, the one that lies in the same place is the likest
_PER_PART, _PER_RADIAN = 10, 10  # a part that was not tracked; the head's turn
_COPY_PX, _COPY_LEVELS = 5, 8  # by which a frame's copy may differ: in its nodes, and in its pixels

type FrameSource = Callable[[Iterable[int]], Iterable[Frame]]  # gives frames by their rising numbers


class RestingPicture:
    """The main face of a picture, or of the frame of a clip on which it is most at rest."""

    def __init__(self, source: Path, measurements: Measurements, frames: FrameSource) -> None:
        if not (counts := sightings(measurements)):
            raise InputError(f"{source}: no face was found in this neutral picture or clip")
        ((face, sample),) = samples(measurements, dict(counts.most_common(1))).items()
        rest = baseline_of(measurements.evidence(face, sample))
        self.source, self.row = source, sample[sample["frame"] == rest.frame]
        (frame,) = frames([rest.frame])
        mesh = mesh_at(frame, self.row["nodes"][0])
        self._pixels = self._face_in(frame) if len(sample) == 1 else None
        self._tracker = None if mesh is None else FaceTracker(frame, mesh)
        if self._tracker:
            self._there = row_of(self._tracker)
            self._tracker.lose()
            self._tracker.last_frame = None
        # The clip's rest is the median of many frames, and differs by this much from that one.
        (own,) = measurements.faces_in(self.row).values()
        self._facing = own.track.view[0, 2]
        self._to_median = np.nan_to_num(rest.nodes - own.track.still_nodes[0])

    def for_likest(self, measurements: Measurements, anchors: Iterable[tuple[Rows, Frame]]) -> Neutral:
        """For the face that it most resembles. Each anchor is one row of a face, with its picture."""
        candidates = []
        for anchor, frame in anchors:
            if np.abs(anchor["nodes"] - self.row["nodes"]).mean() < _COPY_PX and self._is_copy_of(frame):
                return Neutral(self.source, anchor)
            if self._tracker and (mesh := mesh_at(frame, anchor["nodes"][0])) is not None:
                tracker = deepcopy(self._tracker)  # so that no recording depends on those before it
                tracker.resume(frame, fit := tracker.try_on(frame, mesh), mesh)
                candidates.append((self._tracker.resemblance(fit), anchor, tracker))
        resemblance, *likest = max(candidates, key=itemgetter(0), default=[0])
        return Neutral(
            self.source, self._at_rest(measurements, *likest) if resemblance > ALIKE else self.row[:0]
        )

    def _face_in(self, frame: Frame) -> Image:
        (left, top), (right, bottom) = (
            np.percentile(self.row["nodes"][0], [0, 100], axis=0).clip(0).astype(int)
        )
        return frame.rgb()[top:bottom, left:right].copy()

    def _is_copy_of(self, frame: Frame) -> bool:
        """A frame that was saved as a picture is that frame, and need not be tracked to."""
        if self._pixels is None or tuple(self.row["size"][0]) != frame.size:
            return False
        return bool(np.percentile(cv2.absdiff(self._pixels, self._face_in(frame)), 99) <= _COPY_LEVELS)

    def taken_for(self, face: int) -> Neutral:
        """Without the recording, it can be neither compared nor tracked: it shows only the face's build."""
        row = self.row.copy()
        row["face"], row["confidence"] = face, np.minimum(row["confidence"], ROUGH)
        return Neutral(self.source, row)

    def _at_rest(self, measurements: Measurements, anchor: Rows, tracker: FaceTracker) -> Rows:
        """The anchor's row as it would be at rest. `tracker` has gone from the resting picture to it."""
        row, pair = self.row.copy(), np.concatenate([self._there, row_of(tracker)])
        row["face"] = anchor["face"]
        row["confidence"] = anchor["confidence"] * (pair["confidence"] > ROUGH).all(axis=0)
        if np.count_nonzero(row["confidence"] > ROUGH) < 2:
            row["confidence"] = np.minimum(self.row["confidence"], ROUGH)
            return row
        still = Track(
            tracker.reference, pair["frame"], pair["nodes"], pair["confidence"], pair["size"]
        ).still_nodes
        own = measurements.evidence(int(anchor["face"][0]), anchor).track.still_nodes[0]
        # The view of the head on that frame, as an affine map.
        seen = np.isfinite(own[:, 0])
        view = np.linalg.lstsq(np.c_[own, np.ones(NODE_COUNT)][seen], anchor["nodes"][0, seen])[0]
        row["nodes"] = anchor["nodes"] + np.nan_to_num(still[0] - still[1] + self._to_median) @ view[:2]
        for name in CHANNELS:
            row[name] = anchor[name] + (pair[name][0] - pair[name][1])
        return row

    def unlikeness(self, rows: Rows, track: Track) -> FloatArray:
        """Of rows of one face, and their track. A face is tracked best between pictures that are alike."""
        looks = np.nan_to_num(rows["picture"].astype(np.float32) - self.row["picture"], nan=1)
        apart_px = np.linalg.norm(rows["nodes"] - self.row["nodes"], axis=2).mean(axis=1)
        turn, untracked = (
            np.linalg.norm(track.view[:, 2] - self._facing, axis=1),
            (rows["confidence"] <= ROUGH).sum(axis=1),
        )
        return np.linalg.norm(looks, axis=1) + _PER_PX * apart_px + _PER_RADIAN * turn + _PER_PART * untracked


def measure_neutral(
    picture: RestingPicture, measurements: Measurements, files: Footage, face: int | None
) -> Neutral:
    """For the face of a measured recording that the picture resembles, or for `face` if it resembles that."""
    likest = dict[int, tuple[float, Rows]]()
    faces = [face] if face is not None else dict(sightings(measurements).most_common(_MOST_FACES))
    for rows in measurements.rows():
        for id_ in set(faces) & set(rows["face"].tolist()):
            own = rows[rows["face"] == id_]
            unlike = picture.unlikeness(own, measurements.evidence(id_, own).track)
            if id_ not in likest or unlike.min() < likest[id_][0]:
                likest[id_] = float(unlike.min()), own[[unlike.argmin()]]
    anchors = [anchor for _, anchor in likest.values()]
    frames = (
        _frames_of(files, measurements, sorted({int(anchor["frame"][0]) for anchor in anchors}))
        if anchors
        else ()
    )
    return picture.for_likest(
        measurements,
        ((anchor, frame) for frame in frames for anchor in anchors if anchor["frame"] == frame.number),
    )


def resting_picture(given: Path | Image) -> RestingPicture:
    if isinstance(given, Path):
        if not given.is_file():
            raise InputError(f"{given}: there is no such file")
        return _in_file(given)
    return _resting_picture(Path("the resting picture"), HeldFrames([given]))


def _resting_picture(source: Path, files: Footage) -> RestingPicture:
    measurements = measure_recording(files)
    return RestingPicture(source, measurements, partial(_frames_of, files, measurements))


_in_file = cached_by_version(
    lambda path: _resting_picture(path, [path])
)  # it serves recording after recording


def _frames_of(files: Footage, measurements: Measurements, numbers: Iterable[int]) -> Iterable[Frame]:
    return chosen_frames(files, int(np.asarray(measurements.blocks[-1])["frame"][-1]), numbers)
