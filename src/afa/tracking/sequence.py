"""Tracking one person through a sequence that is known to show nobody else."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from afa.arrays import FloatArray
from afa.errors import InputError
from afa.face.marking import points_on
from afa.face.mesh import find_faces
from afa.face.points import canthus_distance
from afa.media.frames import Frame
from afa.tracking.face_tracker import FaceTracker, faces_camera
from afa.tracking.topology import NODE_COUNT, PARTS
from afa.tracking.track import Track
from afa.tracking.visibility import MAX_TURN_DEGREES


def begin(frame: Frame, marks: FloatArray | None = None) -> FaceTracker:
    """A tracker of the marked face, or else of the largest."""
    meshes = find_faces(frame.rgb())
    if marks is None:
        if not meshes:
            raise InputError("no face was found")
        return FaceTracker(frame, meshes[0])
    if ((marks < -0.5) | (marks > frame.size)).any(axis=1).mean() > 0.5:
        raise InputError("the marks lie outside the picture, which is {}×{}".format(*frame.size))
    mesh = _under(marks, meshes)
    if mesh is None and meshes:
        mesh = _under(marks, find_faces(frame.rgb(), exhaustive=True))
    return FaceTracker(frame, mesh, marks)


def _under(marks: FloatArray, meshes: list[FloatArray]) -> FloatArray | None:
    near = canthus_distance(marks) / 2
    return next(
        (mesh for mesh in meshes if np.linalg.norm(points_on(mesh) - marks, axis=1).mean() < near), None
    )


def follow_sequence(
    frames: Iterable[Frame],
    marks: FloatArray | None = None,
    *,
    corrections: Mapping[int, FloatArray] | None = None,
) -> Iterator[tuple[Frame, FaceTracker]]:
    """Each frame, with the tracker once it has reached it. `marks` (40, 2) belong to the first frame.

    `corrections` are by frame number: (40, 2), with NaN for the points that are left as tracked.
    Frames may lie far apart, as a neutral and a smiling photograph do.
    """
    tracker = None
    for frame in frames:
        if tracker is None:
            tracker = begin(frame, marks)
        else:
            if tracker.sighting or tracker.marked:
                tracker.advance(frame)
            if not tracker.sighting and (meshes := find_faces(frame.rgb())):
                centre = tracker.square.centre
                mesh = min(meshes, key=lambda mesh: float(np.linalg.norm(mesh[:, :2].mean(axis=0) - centre)))
                if faces_camera(mesh, MAX_TURN_DEGREES):
                    tracker.resume(frame, tracker.try_on(frame, mesh), mesh)
        if corrections and frame.number in corrections:
            tracker.correct(frame, corrections[frame.number])
        yield frame, tracker


def track_sequence(
    frames: Iterable[Frame],
    marks: FloatArray | None = None,
    *,
    corrections: Mapping[int, FloatArray] | None = None,
) -> Track:
    """A track with a row for every frame. Safe to call from several threads at once."""
    return track_of(follow_sequence(frames, marks, corrections=corrections))


def track_of(followed: Iterable[tuple[Frame, FaceTracker]]) -> Track:
    """What `follow_sequence` yields, gathered into a track."""
    numbers, nodes, confidence = [], [], []
    for frame, tracker in followed:
        sighting = tracker.sighting
        numbers.append(frame.number)
        nodes.append(sighting.nodes if sighting else np.full((NODE_COUNT, 2), np.nan))
        confidence.append(sighting.confidence if sighting else np.zeros(len(PARTS)))
    if not numbers:
        raise InputError("the sequence has no frames")
    return Track(tracker.reference, np.array(numbers), np.array(nodes), np.array(confidence))
