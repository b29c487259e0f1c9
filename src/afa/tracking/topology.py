"""The template's nodes, which are vertices of the face mesh, and the triangles between them.

Every array of nodes has shape (..., NODE_COUNT, 2) and the order of `VERTICES`.
"""

from itertools import combinations

import numpy as np

from afa.arrays import BoolArray, FloatArray, IntArray
from afa.face.mean_face import MEAN_MESH, MIRROR_VERTEX

# Vertices of the midline and the subject's right; the left is their mirror image.
_FOREHEAD = (151, 71, 104, 108)
_BROW = (9, 46, 53, 52, 65, 55)
_UPPER_LID, _LOWER_LID, _EYE_CORNERS = (160, 158), (144, 153), (33, 133)
_ORBIT = (29, 28, 229, 231, 143)
_NOSE = (168, 195, 4, 2, 188, 198, 129, 98)
_CHEEK = (117, 101, 187, 206)
_OUTER_LIPS = (61, 40, 39, 37, 0, 91, 181, 84, 17)
_UPPER_INNER_LIP, _LOWER_INNER_LIP = (80, 81, 82, 13), (88, 178, 87, 14)
_EYE = _UPPER_LID + _LOWER_LID + _EYE_CORNERS
_INNER_LIPS = _UPPER_INNER_LIP + _LOWER_INNER_LIP
_ACROSS_THE_LIP = (40, 39, 37, 0, 91, 181, 84, 17)  # the outer vertex opposite each of _INNER_LIPS


def _both_sides(vertices: tuple[int, ...]) -> IntArray:
    return np.concatenate([vertices, MIRROR_VERTEX[list(vertices)]])


# Roughly from top to bottom, then exchanged at random until no two nodes of adjacent triangles were more
# than 23 places apart. That span is the bandwidth of the fit's equations.
VERTICES = np.array([
    52, 108, 151, 28, 337, 9, 104, 65, 53, 158, 71, 295, 29, 55, 258, 160, 282, 285, 333, 283, 259, 385, 46,
    168, 133, 276, 143, 362, 387, 301, 33, 380, 195, 153, 412, 144, 188, 198, 373, 263, 372, 117, 4, 346,
    420, 451, 231, 98, 229, 449, 129, 101, 330, 358, 167, 81, 2, 327, 206, 37, 187, 39, 164, 393, 411, 426,
    13, 269, 40, 80, 212, 82, 311, 267, 0, 432, 270, 312, 310, 91, 61, 396, 321, 88, 201, 291, 314, 405,
    171, 431, 181, 318, 211, 175, 17, 84, 421, 178, 87, 14, 200, 317, 402,
])  # fmt: skip
NODE_COUNT = len(VERTICES)
_NODE_OF = np.full(len(MEAN_MESH), -1)
_NODE_OF[VERTICES] = np.arange(NODE_COUNT)
MIRROR_NODE = _NODE_OF[MIRROR_VERTEX[VERTICES]]


def nodes_at(*vertices: int) -> IntArray:
    """The nodes at vertices of the right side, shape (2, len(vertices)): the right, then their twins."""
    return _NODE_OF[_both_sides(vertices)].reshape(2, -1)


def _among(vertices: tuple[int, ...]) -> BoolArray:
    return np.isin(VERTICES, _both_sides(vertices))


UPPER_LIDS, LOWER_LIDS = nodes_at(*_UPPER_LID), nodes_at(*_LOWER_LID)
OUTER_CORNERS = nodes_at(*_EYE_CORNERS)[:, 0]
ON_LIDS = _among(_UPPER_LID + _LOWER_LID)
ON_INNER_LIPS = _among(_INNER_LIPS)
ON_LIPS = _among(_OUTER_LIPS + _INNER_LIPS)
FEATURES = np.flatnonzero(_among(_EYE + _NOSE + _OUTER_LIPS + (52, 65, 55)))  # those away from the outline


def nodes_on(mesh: FloatArray) -> FloatArray:
    """The nodes of a face mesh, with as many coordinates as it has."""
    placed = mesh.copy()
    inner, outer = _both_sides(_INNER_LIPS), _both_sides(_ACROSS_THE_LIP)
    # A quarter of the way into the lip: its very edge looks different once the mouth opens.
    placed[inner] += (mesh[outer] - mesh[inner]) / 4
    return placed[VERTICES]


MEAN_NODES = nodes_on(MEAN_MESH)

# The parts of a face, which can be hidden one at a time.
PARTS = ("right_eye", "left_eye", "nose", "mouth")
PART_OF_NODE = np.select(
    [_among(_NOSE + _CHEEK), _among(_FOREHEAD + _BROW + _EYE + _ORBIT)], [2, MEAN_NODES[:, 0] > 0], 3
)


# The right half: Delaunay triangles of the mean face, with holes at the eyes and the mouth.
_RIGHT_TRIANGLES = _NODE_OF[np.array([
    (108, 151, 9), (108, 104, 65), (108, 9, 55), (108, 65, 55), (104, 52, 65), (104, 52, 53), (104, 71, 53),
    (9, 55, 168), (52, 65, 28), (52, 53, 29), (52, 28, 29), (65, 55, 28), (71, 53, 46), (71, 46, 143),
    (53, 46, 29), (55, 28, 133), (55, 168, 133), (46, 29, 33), (46, 33, 143), (28, 29, 158), (28, 158, 133),
    (29, 158, 160), (29, 160, 33), (168, 133, 188), (168, 188, 195), (33, 144, 229), (33, 143, 117),
    (33, 229, 117), (133, 153, 231), (133, 188, 231), (153, 144, 231), (144, 231, 229), (188, 231, 198),
    (188, 195, 198), (231, 229, 101), (231, 198, 101), (229, 117, 101), (195, 198, 4), (117, 101, 187),
    (198, 101, 129), (198, 4, 129), (101, 129, 206), (101, 187, 206), (4, 129, 98), (4, 98, 2),
    (129, 98, 206), (98, 2, 167), (98, 206, 39), (98, 167, 39), (2, 164, 167), (187, 206, 212),
    (206, 39, 40), (206, 40, 61), (206, 61, 212), (164, 167, 37), (164, 37, 0), (167, 37, 39), (37, 0, 82),
    (37, 39, 81), (37, 81, 82), (0, 82, 13), (39, 40, 80), (39, 81, 80), (40, 80, 61), (178, 88, 181),
    (178, 87, 84), (178, 181, 84), (88, 61, 91), (88, 91, 181), (87, 14, 17), (87, 84, 17), (61, 212, 91),
    (212, 91, 211), (91, 181, 211), (181, 84, 201), (181, 211, 201), (84, 17, 200), (84, 201, 200),
    (211, 201, 171), (201, 200, 175), (201, 171, 175),
])]  # fmt: skip
# Across the eye and the mouth. They are not skin, and the fit does not use them.
_RIGHT_OPENINGS = _NODE_OF[np.array([
    (33, 160, 144), (160, 144, 153), (160, 158, 153), (158, 153, 133), (61, 80, 88), (80, 88, 178),
    (80, 81, 178), (81, 178, 87), (81, 82, 87), (82, 87, 14), (82, 13, 14),
])]  # fmt: skip
# Each triangle's nodes ascend, which the banded equations rely on.
TRIANGLES, OPENING_TRIANGLES = (
    np.sort(np.vstack([half, MIRROR_NODE[half]]), axis=1) for half in (_RIGHT_TRIANGLES, _RIGHT_OPENINGS)
)


def _edges_and_hinges() -> tuple[IntArray, IntArray]:
    opposite: dict[tuple[int, ...], list[int]] = {}
    for triangle in TRIANGLES.tolist():
        for edge in combinations(triangle, 2):
            opposite.setdefault(edge, []).append(sum(triangle) - sum(edge))
    hinges = [sorted([*edge, *tips]) for edge, tips in opposite.items() if len(tips) == 2]
    return np.array(list(opposite)), np.array(hinges)


EDGES, HINGES = _edges_and_hinges()  # a hinge is the four nodes of two adjacent triangles
