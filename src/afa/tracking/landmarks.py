"""The 68 landmarks of iBUG, as weighted sums of the nodes. None is on the jaw, so that is extrapolated."""

import numpy as np

from afa.arrays import FloatArray
from afa.face.mean_face import MEAN_MESH
from afa.tracking.topology import MEAN_NODES, PART_OF_NODE, VERTICES, nodes_on

# The nearest vertices of the face mesh.
IBUG = np.array([
    127, 234, 93, 132, 172, 136, 150, 148, 152, 377, 379, 365, 397, 361, 323, 454, 356,
    46, 63, 105, 66, 107, 336, 296, 334, 293, 276,
    168, 197, 5, 4, 75, 97, 2, 326, 305,
    33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380,
    61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91,
    78, 81, 13, 311, 308, 402, 14, 178,
])  # fmt: skip
_REACH = 25  # on the mean face, over which skin moves together


def _weights() -> FloatArray:
    """Kriging with a linear trend in depth too, so that a turned head carries the landmarks exactly."""

    def design(places: FloatArray) -> FloatArray:
        near = np.exp(-np.linalg.norm(places[:, None] - known, axis=2) / _REACH)
        return np.column_stack([near, places, np.ones(len(places))])

    known, count = MEAN_MESH[VERTICES], len(VERTICES)
    system = np.vstack([design(known), np.pad(design(known)[:, count:].T, ((0, 0), (0, 4)))])
    on_vertices = np.linalg.solve(system, design(MEAN_MESH[IBUG]).T)[:count].T
    return on_vertices @ np.linalg.inv(nodes_on(np.eye(len(MEAN_MESH))[:, VERTICES]))


WEIGHTS = _weights()  # (68, nodes)
PART_OF_LANDMARK = PART_OF_NODE[np.linalg.norm(MEAN_MESH[IBUG, None] - MEAN_NODES, axis=2).argmin(axis=1)]
