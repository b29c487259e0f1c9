"""Starting to track a face that is known to be on a frame, from a person's marks or without them."""

import numpy as np

from afa.arrays import FloatArray
from afa.errors import InputError
from afa.face.marking import points_on
from afa.face.mesh import find_faces
from afa.face.points import canthus_distance
from afa.media.frames import Frame
from afa.tracking.face_tracker import FaceTracker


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


def is_unmoved(marks: FloatArray, automatic: FloatArray) -> bool:
    """Whether a person saved the automatic marks as they were, but for a file's rounding."""
    return bool(np.abs(marks - automatic).max() < 0.002)


def _under(marks: FloatArray, meshes: list[FloatArray]) -> FloatArray | None:
    near = canthus_distance(marks) / 2
    return next(
        (mesh for mesh in meshes if np.linalg.norm(points_on(mesh) - marks, axis=1).mean() < near), None
    )
