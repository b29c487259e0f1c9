"""Tracking every face of a recording, each under its own id."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from afa.arrays import FloatArray
from afa.face.detection import Square
from afa.face.mesh import OUTER_CORNERS, face_near, find_faces, is_same_face, square_around
from afa.media.frames import Frame
from afa.tracking.face_tracker import MAX_TURN_DEGREES, FaceTracker, Sighting, faces_camera
from afa.tracking.identity import SAME_PERSON
from afa.tracking.reference import Reference
from afa.tracking.search import GLANCE_FRAMES, FaceSearch
from afa.tracking.topology import FEATURES, nodes_at, nodes_on

# A returning face is often blurred, turned or half covered at first, and so passes for a stranger's.
PROBATION_FRAMES = 150  # for this long a newcomer is compared again with the faces that are lost
_RETRY_FRAMES = 5
_LINGER_FRAMES = 10  # a lost face is looked for where it was, on every frame
_MOST_LOST = 16  # the faces that are remembered; each is tried on every newcomer
_NOSE_TIP = nodes_at(4)[0, 0]
_COINCIDENT_PX = 32  # of the crop, between the noses of two templates that lie on one face
REFERENCE_TURN_DEGREES = 40  # a template needs both sides of the face
MIN_EYES_PX = 20  # between the outer corners; below this a lid is thinner than a pixel

type Matches = dict[int, int | None]  # by id: its place among the faces that were found, if it is one


@dataclass
class _Face:
    id: int
    tracker: FaceTracker
    first_seen: int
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

        With `alone`, the frames start at that one and show nobody else, however far apart they were taken. It
        may then have `corrections`, by frame number: (40, 2), NaN where left as tracked.
        """
        self.references: dict[int, Reference] = {}
        self.joined: dict[int, int] = {}  # newcomers that proved to be earlier faces, and the ids of those
        self.rough_until: dict[int, int] = {}  # the frame before which a face had another template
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
        for face in list(self._faces):
            if face.tracker.sighting or face.tracker.marked:  # no detector need know a marked face
                face.tracker.advance(frame)
                self._better_reference(face, frame)
        if self._first and frame.number == self._first.reference.frame:
            self._first.restart(frame)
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

    def remembered(self) -> dict[int, FaceTracker]:
        """The faces that are tracked or may return, by id."""
        return {face.id: face.tracker for face in self._faces}

    def remember(self, references: Mapping[int, Reference], lost: Mapping[int, FaceTracker]) -> None:
        """Begin with what another tracker knew, later in the same recording."""
        self.references |= references
        self._faces = [_Face(face, tracker, 0, 0) for face, tracker in lost.items()]

    def take_up(self, frame: Frame, places: Mapping[int, Square] | None) -> tuple[list[Square], Matches]:
        """Find the remembered faces at their `places`, or else by their looks. Tell what was found."""
        self._search, faces = FaceSearch(frame), self.remembered()
        meshes = self._search.new_faces(frame, [])
        found = list(map(square_around, meshes))
        taken = _by_looks(frame, meshes, faces) if places is None else matched(places, found)
        for face, at in sorted(taken.items()):
            mesh = face_near(frame.rgb(), (places or {})[face]) if at is None else meshes[at]
            if mesh is not None:
                faces[face].resume(frame, faces[face].try_on(frame, mesh), mesh)
        for at, mesh in enumerate(meshes):
            if at not in taken.values():
                self._meet(frame, mesh)
        return found, taken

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

    def _better_reference(self, face: _Face, frame: Frame) -> None:
        """Give up a template that was made of a hand, or of a face that was turned or cut off."""
        old = face.tracker
        if not (old.provisional or old.began_covered) or not old.sighting:
            return
        mesh = old.mesh if old.provisional else face_near(frame.rgb(), old.square)
        if mesh is not None and can_be_reference(frame, mesh) and not self._join(face, frame, mesh):
            face.tracker = FaceTracker(frame, mesh)
            if frame.number - old.reference.frame < PROBATION_FRAMES:
                self.rough_until[face.id] = frame.number
            self.references[face.id] = face.tracker.reference

    def _part_doubles(self, frame: Frame) -> None:
        """Where two templates lie on one face, the one that fits worse has lost its own."""
        for pair in combinations(self._tracked(), 2):
            if _coincide(pair[0].tracker, pair[1].tracker):
                worse, better = sorted(pair, key=_claim)
                worse.tracker.lose()
                if better.last_seen < worse.first_seen:  # a person has pointed out a face that was lost
                    self._merge(worse, better)

    def _look_where_lost(self, frame: Frame) -> None:
        for face in self._lost():
            tracker = face.tracker
            if frame.number - face.last_seen > _LINGER_FRAMES:
                tracker.last_frame = None
            elif not tracker.sighting and not any(
                is_same_face(tracker.square, other.tracker.square) for other in self._tracked()
            ):
                self._meet(frame, face_near(frame.rgb(), tracker.square))

    def _review_newcomers(self, frame: Frame) -> None:
        for face in self._tracked():
            age = frame.number - face.tracker.reference.frame
            is_due = 0 < age < PROBATION_FRAMES and age % _RETRY_FRAMES == 0 and self._seen_before(face)
            if is_due and (mesh := face_near(frame.rgb(), face.tracker.square)) is not None:
                self._join(face, frame, mesh)

    def _seen_before(self, face: _Face) -> list[_Face]:
        """The faces that this one may be. Two that were ever seen together are two people."""
        earlier = [other for other in self._lost() if other.last_seen < face.first_seen]
        return [] if face.tracker is self._first else earlier

    def _join(self, face: _Face, frame: Frame, mesh: FloatArray) -> bool:
        if earlier := _recognise(frame, mesh, self._seen_before(face)):
            self._merge(face, earlier)
        return earlier is not None

    def _merge(self, newcomer: _Face, earlier: _Face) -> None:
        self._faces.remove(newcomer)
        self.joined[newcomer.id] = earlier.id

    def _meet(self, frame: Frame, mesh: FloatArray | None) -> None:
        if mesh is None or not faces_camera(mesh, MAX_TURN_DEGREES) or _recognise(frame, mesh, self._lost()):
            return
        if is_large_enough(mesh):
            tracker = FaceTracker(frame, mesh, provisional=not can_be_reference(frame, mesh))
            if not any(_coincide(tracker, other.tracker) for other in self._tracked()):
                self._admit(tracker, seen=frame.number)

    def _admit(self, tracker: FaceTracker, seen: int) -> None:
        face = _Face(len(self.references), tracker, seen, seen)
        self.references[face.id] = tracker.reference
        forgotten = sorted(self._lost(), key=lambda lost: lost.last_seen)[:-_MOST_LOST]
        self._faces = [kept for kept in self._faces if kept not in forgotten or kept.tracker is self._first]
        self._faces.append(face)


def matched(places: Mapping[int, Square], found: list[Square]) -> Matches:
    taken: Matches = {}
    for face, place in sorted(places.items()):
        same = (at for at, own in enumerate(found) if is_same_face(own, place) and at not in taken.values())
        taken[face] = next(same, None)
    return taken


def _by_looks(frame: Frame, meshes: list[FloatArray], faces: Mapping[int, FaceTracker]) -> Matches:
    pairs = [
        (tracker.resemblance(tracker.try_on(frame, mesh)), face, at)
        for face, tracker in faces.items()
        for at, mesh in enumerate(meshes)
    ]
    taken: Matches = {}
    for _, face, at in sorted(pairs, reverse=True):
        if face not in taken and at not in taken.values():
            taken[face] = at
    return taken


def _claim(face: _Face) -> float:
    assert face.tracker.sighting
    return math.inf if face.tracker.marked else float(face.tracker.sighting.fit.likeness.sum())


def _coincide(*trackers: FaceTracker) -> bool:
    one, other = (tracker.sighting for tracker in trackers)
    if not (one and other):
        return False
    apart_px = math.dist(one.nodes[_NOSE_TIP].tolist(), other.nodes[_NOSE_TIP].tolist())
    return apart_px * one.fit.crop.zoom < _COINCIDENT_PX


def _recognise(frame: Frame, mesh: FloatArray, lost: list[_Face]) -> _Face | None:
    """Resume the lost face that this mesh most resembles, or else the one whose place it has kept."""
    fits = [face.tracker.try_on(frame, mesh) for face in lost]
    scores = [face.tracker.resemblance(fit) for face, fit in zip(lost, fits, strict=True)]
    for at in np.argsort(scores)[::-1]:
        if scores[at] > SAME_PERSON or lost[at].tracker.follows_on(frame, mesh):
            lost[at].tracker.resume(frame, fits[at], mesh)
            return lost[at]
    return None


def is_large_enough(mesh: FloatArray) -> bool:
    return bool(np.linalg.norm(np.subtract(*mesh[list(OUTER_CORNERS)])) >= MIN_EYES_PX)


def can_be_reference(frame: Frame, mesh: FloatArray) -> bool:
    features = nodes_on(mesh)[FEATURES, :2]
    return bool(((features >= 0) & (features < frame.size)).all()) and faces_camera(
        mesh, REFERENCE_TURN_DEGREES
    )
