"""The upright crop of a face, in which all fitting is done."""

from typing import NamedTuple

import cv2
import numpy as np

from afa.arrays import FloatArray, Image, IntArray
from afa.face.geometry import resample
from afa.media.frames import Frame
from afa.tracking.compiled import kernel
from afa.tracking.topology import MEAN_NODES

SIZE = (224, 272)  # room for raised brows and a dropped jaw
LEVELS = 4
# The mean face in the crop: the outer eye corners are level and 128 px apart.
ORIGIN = np.array([111.5, 80.0])
STANDARD_NODES = (MEAN_NODES[:, :2] + ORIGIN).astype(np.float32)


class Crop(NamedTuple):
    pyramid: list[Image]  # float32, each level half the size of the one before
    to_crop: FloatArray  # from the picture, 3×3
    to_picture: FloatArray
    picture_size: tuple[int, int]

    @property
    def zoom(self) -> float:
        """Pixels of the crop per pixel of the picture."""
        return float(np.hypot(*self.to_crop[0, :2]))


def crop_face(frame: Frame, to_crop: FloatArray) -> Crop:
    luma, to_picture = frame.luma()
    return Crop(
        pyramid_of(resample(luma, to_crop @ to_picture, SIZE)), to_crop, _inverse(to_crop), frame.size
    )


def pyramid_of(image: Image) -> list[Image]:
    pyramid: list[Image] = [image.astype(np.float32)]
    for _ in range(LEVELS - 1):
        pyramid.append(cv2.pyrDown(pyramid[-1]))
    return pyramid


@kernel
def _inverse(similarity: FloatArray) -> FloatArray:
    (cos, _, x), (sin, _, y) = similarity[0], similarity[1]
    cos, sin = cos / (cos * cos + sin * sin), sin / (cos * cos + sin * sin)
    return np.array(((cos, sin, -cos * x - sin * y), (-sin, cos, sin * x - cos * y), (0.0, 0.0, 1.0)))


@kernel
def all_inside(nodes: FloatArray, size: tuple[int, int]) -> bool:
    inside = True
    for at in range(len(nodes)):
        inside &= 0 <= nodes[at, 0] <= size[0] and 0 <= nodes[at, 1] <= size[1]
    return inside


@kernel
def in_picture(
    to_picture: FloatArray, size: tuple[int, int], nodes: FloatArray, triangles: IntArray
) -> FloatArray:
    """1 for each triangle with at least two corners inside the picture, else 0."""
    placed = carry(to_picture, nodes)
    inside = np.empty(len(triangles), np.float32)
    for t in range(len(triangles)):
        corners = 0
        for node in triangles[t]:
            corners += 0 <= placed[node, 0] < size[0] and 0 <= placed[node, 1] < size[1]
        inside[t] = corners >= 2
    return inside


@kernel
def fit_similarity(source: FloatArray, target: FloatArray) -> FloatArray:
    """The 3×3 similarity that takes `source` nearest to `target`, by least squares."""
    x = y = to_x = to_y = cos = sin = spread = 0.0
    for at in range(len(source)):
        x, y, to_x, to_y = x + source[at, 0], y + source[at, 1], to_x + target[at, 0], to_y + target[at, 1]
    x, y, to_x, to_y = x / len(source), y / len(source), to_x / len(source), to_y / len(source)
    for at in range(len(source)):
        dx, dy = source[at, 0] - x, source[at, 1] - y
        cos += dx * (target[at, 0] - to_x) + dy * (target[at, 1] - to_y)
        sin += dx * (target[at, 1] - to_y) - dy * (target[at, 0] - to_x)
        spread += dx * dx + dy * dy
    cos, sin = cos / spread, sin / spread
    return np.array(
        ((cos, -sin, to_x - cos * x + sin * y), (sin, cos, to_y - sin * x - cos * y), (0.0, 0.0, 1.0))
    )


@kernel
def carry(matrix: FloatArray, nodes: FloatArray) -> FloatArray:
    """Nodes through an affine map, in the single precision that the fit uses."""
    moved = np.empty((len(nodes), 2), np.float32)
    for at in range(len(nodes)):
        for axis in range(2):
            moved[at, axis] = (
                matrix[axis, 0] * nodes[at, 0] + matrix[axis, 1] * nodes[at, 1] + matrix[axis, 2]
            )
    return moved
