"""Tracking every face of a recording, each under its own id."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from afa.arrays import FloatArray
from afa.face.mesh import OUTER_CORNERS, face_near, find_faces, is_same_face
from afa.media.frames import Frame
from afa.tracking.face_tracker import FaceTracker, Sighting, faces_camera
from afa.tracking.identity import SAME_PERSON
from afa.tracking.reference import Reference
from afa.tracking.search import GLANCE_FRAMES, FaceSearch
from afa.tracking.topology import FEATURES, nodes_at, nodes_on
from afa.tracking.visibility import MAX_TURN_DEGREES

# A returning face is often blurred, turned or half covered at first, and so passes for a stranger's.
PROBATION_FRAMES = 150  # for this long a newcomer is compared again with the faces that are lost
_RETRY_FRAMES = 5
_LINGER_FRAMES = 10  # a lost face is looked for where it was, on every frame
_MOST_LOST = 16  # the faces that are remembered; each is tried on every newcomer
_NOSE_TIP = nodes_at(4)[0, 0]
_COINCIDENT_PX = 32  # of the crop, between the noses of two templates that lie on one face
REFERENCE_TURN_DEGREES = 40  # a template needs both sides of the face
MIN_EYES_PX = 20  # between the outer corners; below this a lid is thinner than a pixel


@dataclass
class _Face:
    id: int
    tracker: FaceTracker
    last_seen: int


class Tracker:
    """Give it each frame in turn."""

    def __init__(
        self,
        first: FaceTracker | None = None,
        *,
        corrections: Mapping[int, FloatArray] | None = None,
        alone: bool = False,
    ) -> None:
        """`first` is a face that was found or marked beforehand, on any frame. Its id is 0.

        `corrections` of it are by frame number, after that frame: (40, 2), NaN where left as tracked.
        With `alone`, the frames start at that one and show nobody else, however far apart they were taken.
        """
        if (corrections or alone) and not first:
            raise ValueError("there is no first face to correct, or to track alone")
        self.references: dict[int, Reference] = {}
        self.retracted: list[int] = []  # newcomers that the last frame showed to be earlier faces
        self._faces: list[_Face] = []
        self._search: FaceSearch | None = None
        self._first, self._corrections, self._alone = first, corrections or {}, alone
        if first:
            if not alone:
                first.lose()
            self._admit(first, seen=-_LINGER_FRAMES)

    def advance(self, frame: Frame) -> dict[int, Sighting]:
        """The faces that are measured on this frame, by id."""
        if self._first and self._alone:
            self._advance_alone(self._first, frame)
            return self._sightings(frame)
        self.retracted = []
        for face in list(self._faces):
            if face.tracker.sighting or face.tracker.marked:  # no detector need know a marked face
                face.tracker.advance(frame)
                if face.tracker.began_covered:
                    self._start_over(face, frame)
        if self._first:
            self._heed_marker(self._first, frame)
        self._part_doubles(frame)
        self._look_where_lost(frame)
        self._review_newcomers(frame)
        if self._search is None or self._search.size != frame.size:
            self._search = FaceSearch(frame)
        elif frame.number % GLANCE_FRAMES and self._tracked():
            return self._sightings(frame)
        for mesh in self._search.new_faces(frame, [face.tracker.square for face in self._tracked()]):
            self._meet(frame, mesh)
        return self._sightings(frame)

    def _advance_alone(self, tracker: FaceTracker, frame: Frame) -> None:
        if frame.number != tracker.reference.frame and (tracker.sighting or tracker.marked):
            tracker.advance(frame)
        if not tracker.sighting and (meshes := find_faces(frame.rgb())):
            centre = tracker.square.centre
            mesh = min(meshes, key=lambda mesh: float(np.linalg.norm(mesh[:, :2].mean(axis=0) - centre)))
            if faces_camera(mesh, MAX_TURN_DEGREES):
                tracker.resume(frame, tracker.try_on(frame, mesh), mesh)
        if frame.number in self._corrections:
            tracker.correct(frame, self._corrections[frame.number])

    def _tracked(self) -> list[_Face]:
        return [face for face in self._faces if face.tracker.sighting]

    def _lost(self) -> list[_Face]:
        return [face for face in self._faces if not face.tracker.sighting]

    def _sightings(self, frame: Frame) -> dict[int, Sighting]:
        sightings = {}
        for face in self._faces:
            if sighting := face.tracker.sighting:
                face.last_seen = frame.number
                if sighting.confidence.any():
                    sightings[face.id] = sighting
        return sightings

    def _heed_marker(self, marked: FaceTracker, frame: Frame) -> None:
        if frame.number == marked.reference.frame:
            marked.restart(frame)
        elif frame.number in self._corrections:
            marked.correct(frame, self._corrections[frame.number])

    def _start_over(self, face: _Face, frame: Frame) -> None:
        """Give up a template that was made of a hand."""
        if not self._retract(face, frame):
            self._faces.remove(face)
        if (mesh := face_near(frame.rgb(), face.tracker.square)) is not None:
            self._meet(frame, mesh)

    def _part_doubles(self, frame: Frame) -> None:
        """Where two templates lie on one face, the one that fits worse has lost its own."""
        for pair in combinations(self._tracked(), 2):
            one, other = (face.tracker.sighting for face in pair)
            if one and other and _coincide(one, other):
                # A marked face comes first, and is kept.
                worse = pair[
                    int(pair[0].tracker.marked or one.fit.likeness.sum() >= other.fit.likeness.sum())
                ]
                if not self._retract(worse, frame):
                    worse.tracker.lose()

    def _look_where_lost(self, frame: Frame) -> None:
        for face in self._lost():
            if face.tracker.sighting or frame.number - face.last_seen > _LINGER_FRAMES:
                continue
            square = face.tracker.square
            taken = any(is_same_face(square, other.tracker.square) for other in self._tracked())
            if not taken and (mesh := face_near(frame.rgb(), square)) is not None:
                self._meet(frame, mesh)

    def _review_newcomers(self, frame: Frame) -> None:
        for face in self._tracked():
            first = face.tracker.reference.frame
            age = frame.number - first
            if face.tracker is self._first or not 0 < age < PROBATION_FRAMES or age % _RETRY_FRAMES:
                continue
            # Two faces that were ever seen together are two people.
            earlier = [other for other in self._lost() if other.last_seen < first]
            mesh = face_near(frame.rgb(), face.tracker.square) if earlier else None
            if mesh is not None and _recognise(frame, mesh, earlier):
                self._retract(face, frame)

    def _meet(self, frame: Frame, mesh: FloatArray) -> None:
        if (
            faces_camera(mesh, MAX_TURN_DEGREES)
            and not _recognise(frame, mesh, self._lost())
            and _can_be_reference(frame, mesh)
        ):
            self._admit(FaceTracker(frame, mesh), seen=frame.number)

    def _admit(self, tracker: FaceTracker, seen: int) -> None:
        face = _Face(max(self.references, default=-1) + 1, tracker, seen)
        self.references[face.id] = tracker.reference
        forgotten = sorted(self._lost(), key=lambda lost: lost.last_seen)[:-_MOST_LOST]
        self._faces = [kept for kept in self._faces if kept not in forgotten or kept.tracker is self._first]
        self._faces.append(face)

    def _retract(self, face: _Face, frame: Frame) -> bool:
        """Forget a face that is still on probation."""
        if face.tracker is self._first or frame.number - face.tracker.reference.frame >= PROBATION_FRAMES:
            return False
        self._faces.remove(face)
        del self.references[face.id]
        self.retracted.append(face.id)
        return True


def _coincide(one: Sighting, other: Sighting) -> bool:
    apart_px = math.dist(one.nodes[_NOSE_TIP].tolist(), other.nodes[_NOSE_TIP].tolist())
    return apart_px * one.fit.crop.zoom < _COINCIDENT_PX


def _recognise(frame: Frame, mesh: FloatArray, lost: list[_Face]) -> bool:
    """Resume the lost face that this mesh most resembles, if it resembles any."""
    fits = [face.tracker.try_on(frame, mesh) for face in lost]
    scores = [face.tracker.resemblance(fit) for face, fit in zip(lost, fits, strict=True)]
    if max(scores, default=0) <= SAME_PERSON:
        return False
    best = int(np.argmax(scores))
    lost[best].tracker.resume(frame, fits[best], mesh)
    return True


def _can_be_reference(frame: Frame, mesh: FloatArray) -> bool:
    features = nodes_on(mesh)[FEATURES, :2]
    right, left = mesh[list(OUTER_CORNERS)]
    whole = ((features >= 0) & (features < frame.size)).all()
    return bool(
        whole and np.linalg.norm(left - right) >= MIN_EYES_PX and faces_camera(mesh, REFERENCE_TURN_DEGREES)
    )
