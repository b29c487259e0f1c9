"""Tracking a face from one picture to another that was taken apart from it.

The mesh places each picture's nodes by itself, and understates what has changed. A template of the one, laid
on the other, follows the skin.
"""

from collections.abc import Iterator
from copy import deepcopy

from afa.arrays import FloatArray
from afa.face.mean_face import MEAN_MESH
from afa.face.mesh import face_near, square_around
from afa.media.frames import Frame
from afa.tracking.crop import carry, fit_similarity
from afa.tracking.face_tracker import FaceTracker
from afa.tracking.topology import MEAN_NODES
from afa.tracking.track import Track
from afa.units.movement import track_and_looks


class Bridge:
    """From one picture of a face to any number of others. `nodes` say which face of a frame is meant."""

    def __init__(self, frame: Frame, nodes: FloatArray) -> None:
        self._frame, mesh = frame, _mesh_at(frame, nodes)
        self._follower = None if mesh is None else FaceTracker(frame, mesh)

    def to(self, frame: Frame, nodes: FloatArray) -> tuple[Track, FloatArray] | None:
        """A track of two rows and their appearance, or None if the mesh does not see the face on both."""
        if self._follower is None or (mesh := _mesh_at(frame, nodes)) is None:
            return None
        tracker = deepcopy(self._follower)  # so that no picture depends on those before it

        def steps() -> Iterator[tuple[Frame, FaceTracker]]:
            yield self._frame, tracker
            tracker.lose()
            tracker.resume(frame, tracker.try_on(frame, mesh), mesh)
            yield frame, tracker

        return track_and_looks(steps())


def _mesh_at(frame: Frame, nodes: FloatArray) -> FloatArray | None:
    return face_near(frame.rgb(), square_around(carry(fit_similarity(MEAN_NODES, nodes), MEAN_MESH)))
