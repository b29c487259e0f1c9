"""Maps of the plane, as 3×3 matrices, and resampling a picture through them."""

import math

import cv2
import numpy as np

from afa.arrays import FloatArray, Image

_MOST_SHRINK = 1.75  # bilinear interpolation skips no pixel up to 2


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


def halved(image: Image, times: int) -> Image:
    """The means of blocks of 2**times pixels. OpenCV halves ten times as fast as it divides by 3 or 4."""
    for _ in range(times):
        height, width = image.shape[0] // 2, image.shape[1] // 2
        if height and width:
            image = cv2.resize(
                image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA
            )
    return image


def resample(image: Image, to_output: FloatArray, size: tuple[int, int]) -> Image:
    """The picture through an affine map, as an image of `size` (width, height).

    Where the map shrinks, blocks of pixels are averaged first: interpolation alone would alias.
    """
    shrink = 1 / math.sqrt(abs(to_output[0, 0] * to_output[1, 1] - to_output[0, 1] * to_output[1, 0]))
    if (halvings := math.floor(math.log2(shrink / _MOST_SHRINK)) + 1) > 0:
        block = 2**halvings
        width, height = size
        corners = cv2.invertAffineTransform(to_output[:2]) @ [
            [0, width, 0, width],
            [0, 0, height, height],
            [1, 1, 1, 1],
        ]
        (left, right), (top, bottom) = (
            (
                max(int(min(along) // block) - 1, 0) * block,
                min(int(max(along) // block) + 2, length // block) * block,
            )
            for along, length in zip(corners.tolist(), image.shape[1::-1], strict=True)
        )
        if right > left and bottom > top:
            image = halved(image[top:bottom, left:right], halvings)
            centre = (block - 1) / 2
            to_output = to_output @ np.array([[block, 0, left + centre], [0, block, top + centre], [0, 0, 1]])
    return cv2.warpAffine(image, to_output[:2], size, flags=cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
