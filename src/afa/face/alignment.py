"""Mapping a face to the standard face, which removes its position, tilt, size and proportions."""

import numpy as np

from afa.arrays import FloatArray, Image
from afa.face.geometry import resample
from afa.face.points import ANCHORS
from afa.face.standard import STANDARD_ANCHORS

# The aligned picture: the standard face, with room for the head to move 100 px on every side.
CANVAS_SIZE = (448, 480)
CANVAS_ORIGIN = np.array([224.0, 190.0])
STANDARD_TO_CANVAS = np.array([[1, 0, CANVAS_ORIGIN[0]], [0, 1, CANVAS_ORIGIN[1]], [0, 0, 1]])


def affine_to_standard(points: FloatArray) -> FloatArray:
    """The affine maps (..., 3, 3) that take the anchors of `points` (..., 40, 2) to the standard face's."""
    anchors = points[..., ANCHORS, :]
    homogeneous = np.concatenate([anchors, np.ones((*anchors.shape[:-1], 1))], axis=-1)
    return np.linalg.solve(homogeneous, np.column_stack([STANDARD_ANCHORS, np.ones(3)])).mT


def aligned_picture(picture: Image, to_standard: FloatArray) -> Image:
    """A face of any size at the papers' scale, on the canvas."""
    return resample(picture, STANDARD_TO_CANVAS @ to_standard, CANVAS_SIZE)
