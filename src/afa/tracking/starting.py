"""Starting to track a face that is known to be on a frame, from a person's marks or without them."""

import numpy as np

from afa.arrays import FloatArray
from afa.errors import InputError
from afa.face.marking import points_on
from afa.face.mean_face import MEAN_MESH
from afa.face.mesh import face_near, find_faces, square_around
from afa.face.points import canthus_distance
from afa.media.frames import Frame
from afa.tracking.crop import carry, fit_similarity
from afa.tracking.face_tracker import FaceTracker
from afa.tracking.reference import Reference
from afa.tracking.topology import MEAN_NODES


def start_on(frame: Frame, marks: FloatArray | None = None) -> FaceTracker:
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
    if mesh is not None and is_unmoved(marks, (automatic := FaceTracker(frame, mesh)).reference.marks):
        return automatic
    return FaceTracker(frame, mesh, marks)


def tracker_of(frame: Frame, reference: Reference, provisional: bool = False) -> FaceTracker:
    """A face's tracker again, from its reference frame. It starts as lost."""
    mesh = mesh_at(frame, reference.shape[:, :2].astype(np.float32))
    tracker = FaceTracker(frame, mesh, reference.marks, shape=reference.shape, provisional=provisional)
    tracker.lose()
    tracker.last_frame = None
    return tracker


def mesh_at(frame: Frame, nodes: FloatArray) -> FloatArray | None:
    return face_near(frame.rgb(), square_around(carry(fit_similarity(MEAN_NODES, nodes), MEAN_MESH)))


def is_unmoved(marks: FloatArray, automatic: FloatArray) -> bool:
    """Whether a person saved the automatic marks as they were, but for a file's rounding."""
    return bool(np.abs(marks - automatic).max() < 0.002)


def _under(marks: FloatArray, meshes: list[FloatArray]) -> FloatArray | None:
    near = canthus_distance(marks) / 2
    return next(
        (mesh for mesh in meshes if np.linalg.norm(points_on(mesh) - marks, axis=1).mean() < near), None
    )
