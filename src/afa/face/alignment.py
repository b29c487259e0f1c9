"""Mapping a face to the standard face, which removes its position, tilt, size and proportions."""

from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from afa.arrays import FloatArray, Image
from afa.face.geometry import resample, transform
from afa.face.points import ANCHORS, indices
from afa.face.standard import STANDARD_ANCHORS

# The aligned picture: the standard face, with room for the head to move 100 px on every side.
CANVAS_SIZE = (448, 480)
CANVAS_ORIGIN = np.array([224.0, 190.0])
STANDARD_TO_CANVAS = np.array([[1, 0, CANVAS_ORIGIN[0]], [0, 1, CANVAS_ORIGIN[1]], [0, 0, 1]])

# Three anchors cannot fix a perspective map. It also follows the nose, and these places on the standard
# face, which seldom move: the outer eye corners, the temples, the outer cheeks and the upper forehead.
STEADY_POINTS = np.concatenate([ANCHORS, indices("nose_root", "nose_bridge", "nose_tip", "nose_side_upper")])
STEADY_PLACES = np.array(
    [(side * x, y) for x, y in ((84, -3), (108, 2), (104, 44), (36, -100)) for side in (-1, 1)]
)


class AlignmentSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    transform: Literal["affine", "perspective"]
    per_frame: bool


def affine_to_standard(points: FloatArray) -> FloatArray:
    """The affine maps (..., 3, 3) that take the anchors of `points` (..., 40, 2) to the standard face's."""
    anchors = points[..., ANCHORS, :]
    homogeneous = np.concatenate([anchors, np.ones((*anchors.shape[:-1], 1))], axis=-1)
    return np.linalg.solve(homogeneous, np.column_stack([STANDARD_ANCHORS, np.ones(3)])).mT


def perspective_between(source: FloatArray, target: FloatArray) -> FloatArray:
    """The eight-parameter planar map (3, 3) that takes most of the points `source` to `target`.

    Points that an expression has moved are weighed down by Cauchy's function. OpenCV's robust fits choose a
    subset instead, and the map then jumps from frame to frame.
    """
    held = np.isfinite(source).all(axis=1)
    source, target = source[held], target[held]
    homogeneous = np.column_stack([source, np.ones(len(source))])
    design = np.zeros((len(source), 2, 8))
    design[:, 0, :3] = design[:, 1, 3:6] = homogeneous
    design[:, :, 6:] = -target[:, :, None] * source[:, None, :]
    weights = np.ones((len(source), 1))
    for scale_px in (4, 2, 1, 1, 1):
        solved = np.linalg.lstsq((design * weights[..., None]).reshape(-1, 8), (target * weights).ravel())[0]
        planar = np.append(solved, 1).reshape(3, 3)
        miss = np.linalg.norm(transform(planar, source) - target, axis=1, keepdims=True)
        weights = 1 / np.sqrt(1 + (miss / scale_px) ** 2)
    return planar


def aligned_picture(picture: Image, to_standard: FloatArray) -> Image:
    """A face of any size at the papers' scale, on the canvas."""
    return resample(picture, STANDARD_TO_CANVAS @ to_standard, CANVAS_SIZE)
