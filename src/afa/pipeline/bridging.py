"""Tracking a face from one picture to another that was taken apart from it.

The mesh places each picture's nodes by itself, and understates what has changed. A template of the one, laid
on the other, follows the skin.
"""

from collections.abc import Iterator

from afa.arrays import FloatArray
from afa.face.mean_face import MEAN_MESH
from afa.face.mesh import face_near, square_around
from afa.media.frames import Frame
from afa.motion.template.crop import carry, fit_similarity
from afa.motion.template.follower import Follower
from afa.motion.template.topology import MEAN_NODES
from afa.motion.template.track import Track
from afa.recognition.units.features import track_and_looks

Place = tuple[Frame, FloatArray]  # a frame, and the nodes of the face that is meant


def bridge(start: Place, end: Place) -> tuple[Track, FloatArray] | None:
    """A track of two rows and their appearance, or None if the mesh does not see the face on both."""
    first, second = (
        face_near(frame.rgb(), square_around(carry(fit_similarity(MEAN_NODES, nodes), MEAN_MESH)))
        for frame, nodes in (start, end)
    )
    if first is None or second is None:
        return None
    follower = Follower(start[0], first)

    def steps() -> Iterator[tuple[Frame, Follower]]:
        yield start[0], follower
        follower.lose()
        follower.resume(end[0], follower.try_on(end[0], second), second)
        yield end[0], follower

    return track_and_looks(steps())
