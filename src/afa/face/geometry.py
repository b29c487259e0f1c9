"""Maps of the plane, as 3×3 matrices, and resampling a picture through them."""

import math

import cv2
import numpy as np

from afa.arrays import FloatArray, Image


def transform(matrix: FloatArray, points: FloatArray) -> FloatArray:
    """Map points (..., n, 2) by matrices (..., 3, 3)."""
    mapped = points @ matrix[..., :2].mT + matrix[..., None, :, 2]
    return mapped[..., :2] / mapped[..., 2:]


def similarity(centre: FloatArray, scale: float, angle: float, to: tuple[float, float]) -> FloatArray:
    """The map that takes `centre` to `to`, enlarges by `scale`, and levels a line that slopes by `angle`."""
    cos, sin = scale * math.cos(angle), scale * math.sin(angle)
    linear = np.array([[cos, sin], [-sin, cos]])
    return np.vstack([np.column_stack([linear, to - linear @ centre]), [0, 0, 1]])


def slope(start: FloatArray, end: FloatArray) -> float:
    """The angle of a line in radians, clockwise on the picture."""
    return math.atan2(end[1] - start[1], end[0] - start[0])


def resample(image: Image, to_output: FloatArray, size: tuple[int, int]) -> Image:
    """The picture through an affine map, as an image of `size` (width, height).

    Where the map shrinks, blocks of pixels are averaged first: interpolation alone would alias.
    """
    block = int(1 / math.sqrt(abs(np.linalg.det(to_output[:2, :2]))) + 0.25)
    if block > 1:
        corners = transform(np.linalg.inv(to_output), np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * size)
        low = np.maximum(corners.min(axis=0) // block - 1, 0).astype(int)
        high = np.minimum(corners.max(axis=0) // block + 2, np.array(image.shape[1::-1]) // block).astype(int)
        if (high > low).all():
            (left, top), (right, bottom) = low * block, high * block
            image = cv2.resize(image[top:bottom, left:right], high - low, interpolation=cv2.INTER_AREA)
            centre = (block - 1) / 2
            to_output = to_output @ np.array([[block, 0, left + centre], [0, block, top + centre], [0, 0, 1]])
    return cv2.warpAffine(image, to_output[:2], size, flags=cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
