"""The face that every portrait is drawn on, and the sheet of skin that carries it.

Lengths are in canthus distances, from the midpoint of the inner eye corners: x to the subject's left,
y down, z towards the camera. Tables list the left half. Places are means of the yardstick's first 36 people
where it has the point, and otherwise set by eye.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator, RBFInterpolator

from afa.arrays import FloatArray
from afa.face.points import indices
from afa.face.standard import CANTHUS_PX, STANDARD_FACE

# The atlas is the picture that holds a portrait, with every feature at its standard place.
ATLAS_PX = 72  # pixels per canthus distance
ATLAS_CORNER = np.array([-4.0, -4.0])
ATLAS_SHAPE = (9 * ATLAS_PX + 1, 8 * ATLAS_PX + 1)

INNER_CANTHUS, OUTER_CANTHUS, MOUTH_CORNER = 0.5, 1.36, 0.77  # their x
BACK = -2.3  # z of the ears, and of everything around the head


def smoothstep(value: ArrayLike, start: float, end: float) -> FloatArray:
    """0 up to `start` and 1 from `end`, with no corner at either."""
    part = np.clip((np.asarray(value) - start) / (end - start), 0, 1)
    return part * part * (3 - 2 * part)


def blob(x: FloatArray, y: FloatArray, at_x: float, at_y: float, sd_x: float, sd_y: float) -> FloatArray:
    """A Gaussian of height 1, and its mirror image if it lies off the midline."""
    across = sum(np.exp(-0.5 * ((x - centre) / sd_x) ** 2) for centre in {at_x, -at_x})
    # The floor keeps single precision away from denormal numbers, which are slow.
    return np.maximum(across, 1e-6) * np.maximum(np.exp(-0.5 * ((y - at_y) / sd_y) ** 2), 1e-6)


def lids(x: ArrayLike) -> tuple[FloatArray, FloatArray]:
    """The y of the upper and lower lid margins. They coincide outside the eyes."""
    along = np.clip((np.abs(x) - INNER_CANTHUS) / (OUTER_CANTHUS - INNER_CANTHUS), 0, 1)
    arch = 4 * along * (1 - along) * (0.45 + 0.55 * smoothstep(along, 0, 0.33))  # narrow at the tear duct
    return -0.05 * along - 0.205 * arch**0.9, -0.05 * along + 0.1 * arch * (0.75 + 0.5 * along)


def _outline(*knots: tuple[float, float]) -> PchipInterpolator:
    return PchipInterpolator(*np.transpose(knots))


_LIPS = (
    _outline((0, 1.715), (0.2, 1.67), (0.48, 1.76), (MOUTH_CORNER, 1.93)),
    _outline((0, 1.915), (0.22, 1.895), (0.5, 1.915), (MOUTH_CORNER, 1.93)),
    _outline((0, 2.22), (0.3, 2.19), (0.54, 2.1), (MOUTH_CORNER, 1.93)),
)


def lips(x: ArrayLike) -> list[FloatArray]:
    """The y of the upper lip's outer edge, of the line between the lips, and of the lower lip's edge."""
    return [edge(np.minimum(np.abs(x), MOUTH_CORNER)) for edge in _LIPS]


def head_radius(x: FloatArray, y: FloatArray) -> FloatArray:
    """Distance from the middle of the head, scaled to be 1 on its outline without hair."""
    above, below = np.maximum(0.1 - y, 0) / 3.15, np.maximum(y - 0.1, 0) / 3.24
    return ((np.abs(x) / 2.04) ** 2.2 + above**2.6 + below**2.5) ** (1 / 2.2)


# Hills and hollows on the head: x, y, their SDs, and height.
RELIEF = np.array(
    [
        (0.85, -0.6, 0.5, 0.2, 0.1),  # brow ridge
        (0.72, -0.05, 0.36, 0.3, -0.33),  # eye socket
        (0.93, -0.08, 0.27, 0.19, 0.17),  # eyeball
        (1.25, 0.75, 0.42, 0.4, 0.14),  # cheekbone
        (0, 0.3, 0.19, 0.36, 0.24),  # bridge of the nose
        (0, 0.87, 0.24, 0.23, 0.43),  # its tip
        (0.38, 1.04, 0.12, 0.13, 0.17),  # its wing
        (0, 1.85, 0.58, 0.45, 0.2),  # the arch of the teeth
        (0.11, 1.52, 0.05, 0.14, 0.016),  # ridge of the philtrum
        (0, 1.75, 0.36, 0.08, 0.05),  # upper lip
        (0, 2.08, 0.36, 0.1, 0.09),  # lower lip
        (0.82, 1.94, 0.1, 0.12, -0.035),  # corner of the mouth
        (0, 2.85, 0.5, 0.3, 0.42),  # chin
    ],
    dtype=np.float32,
)


def depth(x: FloatArray, y: FloatArray, relief: FloatArray = RELIEF) -> FloatArray:
    """The z of the skin."""
    # Past the outline the surface falls away gradually, so that a turn stretches a wide band a little.
    radius = head_radius(x, y)
    z = BACK + 2.6 * np.sqrt(np.maximum(1 - (radius / 1.07) ** 3, 0) + 1e-4)
    for *place, height in relief.tolist():
        z += height * blob(x, y, *place)
    return z


def to_atlas(places: ArrayLike) -> FloatArray:
    return (np.asarray(places) - ATLAS_CORNER) * ATLAS_PX


# The sheet is a grid whose rows bend to follow the lid margins and the line between the lips.
def _spaced(knots: Sequence[ArrayLike], steps: Sequence[int]) -> FloatArray:
    ends = np.broadcast_arrays(*knots)
    runs = [np.linspace(ends[at], ends[at + 1], count, endpoint=False) for at, count in enumerate(steps)]
    return np.concatenate([*runs, ends[-1][None]])


_FAR = 40  # the outermost vertices lie beyond any frame
_HALF = _spaced((0, INNER_CANTHUS, MOUTH_CORNER, OUTER_CANTHUS, 2.3, 4, _FAR), (6, 5, 9, 8, 5, 1))
_COLUMNS = np.concatenate([-_HALF[:0:-1], _HALF])
_STEPS = (1, 4, 8, 10, 1, 14, 6, 1, 7, 10, 4, 1)
_SEAM = lips(_COLUMNS)[1]
Y = _spaced((-_FAR, -4, -2.4, -0.9, *lids(_COLUMNS), 1.45, _SEAM, _SEAM, 2.5, 3.7, 5, _FAR), _STEPS)
X = np.broadcast_to(_COLUMNS, Y.shape)
UPPER_LID, UPPER_LIP = sum(_STEPS[:4]), sum(_STEPS[:7])  # rows; the lower lid and lip are the next ones
RIGHT_EYE, LEFT_EYE, MOUTH = (
    np.flatnonzero(np.abs(_COLUMNS - (first + last) / 2) < (last - first) / 2 + 1e-6)
    for first, last in (
        (-OUTER_CANTHUS, -INNER_CANTHUS),
        (INNER_CANTHUS, OUTER_CANTHUS),
        (-MOUTH_CORNER, MOUTH_CORNER),
    )
)
# Where each vertex lies in the atlas, shape (rows, columns, 2). The far ones repeat its border.
ATLAS_XY = np.clip(to_atlas(np.dstack([X, Y])), 0, np.subtract(ATLAS_SHAPE[::-1], 1))

# The 40 points are where the standard face has them, with those of lids and lips moved onto their edges.
POINTS = STANDARD_FACE / CANTHUS_PX
POINTS[indices("mouth_corner"), 0] = -MOUTH_CORNER, MOUTH_CORNER
for _names, _edge in (
    (("upper_lid_inner", "upper_lid_outer"), lids(POINTS[:, 0])[0]),
    (("lower_lid_inner", "lower_lid_outer"), lids(POINTS[:, 0])[1]),
    (("mouth_corner", "upper_lip_side", "upper_lip_peak"), lips(POINTS[:, 0])[0]),
    (("lower_lip_side", "lower_lip_middle"), lips(POINTS[:, 0])[2]),
):
    POINTS[indices(*_names), 1] = _edge[indices(*_names)]

# What else fixes the shape of a face: its place, and its vertices in the face mesh (right, left).
_OUTLINE = (
    ((OUTER_CANTHUS, -0.05), (33, 263)),
    ((0.22, 1.895), (82, 312)),
    ((0.5, 1.915), (80, 310)),
    ((0.5, 3.27), (148, 377)),
    ((1.42, 2.65), (136, 365)),
    ((1.94, 1.4), (132, 361)),
    ((2.04, 0), (127, 356)),
    ((1.2, -1.5), (103, 332)),
)
OUTLINE_VERTICES = [vertex for _, pair in _OUTLINE for vertex in pair]
LANDMARKS = np.vstack([POINTS, [(side * x, y) for (x, y), _ in _OUTLINE for side in (-1, 1)]])


def spline_weights(handles: FloatArray, pins: FloatArray) -> FloatArray:
    """How far each vertex follows each handle in a thin plate held at `pins`: (handles, rows, columns)."""
    knots = np.vstack([handles, pins])
    spline = RBFInterpolator(knots, np.eye(len(knots), len(handles)))
    weights = spline(ATLAS_XY.reshape(-1, 2) / ATLAS_PX + ATLAS_CORNER)
    return np.ascontiguousarray(weights.T).reshape(-1, *X.shape)


@cache
def _shape_weights() -> FloatArray:
    border = [(x, y) for x in (-4, 0, 4) for y in (-4.5, 0.5, 6) if (x, y) != (0, 0.5)]
    return spline_weights(LANDMARKS, np.array(border))


def fit_sheet(landmarks: FloatArray) -> FloatArray:
    """The x and y of the sheet, shape (2, rows, columns), on a face with these `LANDMARKS`."""
    return np.stack([X, Y]) + np.einsum("lk,lrc->krc", landmarks - LANDMARKS, _shape_weights())


def _grid_place(x: float, y: float) -> tuple[float, float]:
    column = float(np.interp(x, _COLUMNS, np.arange(len(_COLUMNS))))
    heights = [np.interp(x, _COLUMNS, row) for row in Y]
    return float(np.interp(y, heights, np.arange(len(Y)))), column


POINTS_IN_GRID = np.array([_grid_place(x, y) for x, y in POINTS]).T  # fractional rows, then columns
