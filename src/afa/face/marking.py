"""Placing the 40 points on a picture, as the papers' markers did with a mouse."""

import cv2
import numpy as np

from afa.arrays import FloatArray, Image
from afa.errors import InputError
from afa.face.mesh import OUTER_CORNERS, find_faces, fit_mesh, refine_lids, square_around
from afa.face.points import MIRRORED, POINTS, SIDE, indices

# From a point's vertex to the point: inward and down, with the outer eye corners 128 apart.
_SHIFTS = {
    # From the brow's upper edge to its centre line, and onto the edge of the lips.
    "brow_inner": (1, 12),
    "brow_middle": (4, 6),
    "brow_outer": (-2, 8),
    "upper_lip_side": (-1.5, 2.5),
    "upper_lip_peak": (0, 1),
    "lower_lip_side": (-6, -2.5),
    "lower_lip_middle": (-3, -1),
    # To the authors' marks on the first 36 London portraits, by benchmarks/marking.py.
    "canthus": (0.63, 1.08),
    "philtrum_top": (0, -1.24),
    "mouth_corner": (-0.69, 0.9),
}
# To a third of the lid: the point, the lid's other point, and the share of the way there.
_SLIDES = (("upper_lid_outer", "upper_lid_inner", 0.20), ("lower_lid_inner", "lower_lid_outer", 0.14))
_VERTICES = [point.vertex for point in POINTS]


def points_on(mesh: FloatArray) -> FloatArray:
    """The 40 points, shape (40, 2), on a face mesh."""
    points = mesh[_VERTICES, :2].astype(float)
    across = (mesh[OUTER_CORNERS[1], :2] - mesh[OUTER_CORNERS[0], :2]) / 128
    down = np.array([-across[1], across[0]])
    for name, (inward, downward) in _SHIFTS.items():
        at = indices(name)
        points[at] += downward * down - inward * SIDE[at, None] * across
    for name, towards, share in _SLIDES:
        points[indices(name)] += share * (points[indices(towards)] - points[indices(name)])
    return points


def mark_face(rgb: Image, mesh: FloatArray, refined: FloatArray | None = None) -> FloatArray:
    """The 40 points of a face that has been found. `refined` is its `refine_lids`, if that is at hand.

    The picture and its mirror image are both marked: the networks lean to one side, and err less on average.
    """
    flipped, flipped_mesh = cv2.flip(rgb, 1), _flip(mesh, rgb)
    flipped_mesh[list(OUTER_CORNERS)] = flipped_mesh[list(OUTER_CORNERS[::-1])]
    flipped_mesh, _ = fit_mesh(flipped, square_around(flipped_mesh))
    other_view = _flip(points_on(refine_lids(flipped, flipped_mesh)), rgb)[MIRRORED]
    return (points_on(refine_lids(rgb, mesh) if refined is None else refined) + other_view) / 2


def _flip(points: FloatArray, picture: Image) -> FloatArray:
    return np.column_stack([picture.shape[1] - 1 - points[:, 0], points[:, 1:]])


def mark(rgb: Image) -> FloatArray:
    """The 40 points of the largest face in a picture, shape (40, 2)."""
    meshes = find_faces(rgb)
    if not meshes:
        raise InputError("no face was found")
    return mark_face(rgb, meshes[0])
