"""What the picture networks see: the upper or the lower face, as its right half and its mirrored left half.

A network grades one half, so it has no bias to either side, and learns twice from each face.
"""

from typing import NamedTuple

import cv2
import numpy as np

from afa.arrays import FloatArray, Image
from afa.tracking.crop import fit_similarity
from afa.tracking.topology import MEAN_NODES, nodes_at
from afa.units.scale import COVERABLE

SCALE = 0.625  # pixels of a view for each of the mean face, whose outer eye corners are 128 apart
FEATURES = 96  # that a network gives of a half
_OVERLAP_PX = 8  # by which a half reaches past the midline
# Eye corners, nose, upper lip and temples: expression moves them least.
_STEADY = np.unique(nodes_at(33, 133, 168, 195, 2, 143, 71, 164))


class View(NamedTuple):
    top: float  # on the mean face, below the eyes
    height: int
    half_width: int
    units: tuple[int, ...]  # that it learns
    parts: tuple[str, ...]  # of `COVERABLE`

    @property
    def size(self) -> tuple[int, int]:
        return 2 * (self.half_width - _OVERLAP_PX), self.height

    @property
    def from_mean_face(self) -> FloatArray:
        return np.array([[SCALE, 0, (self.size[0] - 1) / 2], [0, SCALE, -SCALE * self.top], [0, 0, 1]])

    def cut(self, image: Image, to_mean_face: FloatArray) -> Image:
        to_view = (self.from_mean_face @ to_mean_face)[:2]
        return cv2.warpAffine(image, to_view, self.size, borderMode=cv2.BORDER_REPLICATE)

    def halves(self, picture: Image) -> FloatArray:
        """A network's input, shape (2, 1, height, half_width), from a picture that is `evened`."""
        return np.stack([picture[:, : self.half_width], picture[:, : -self.half_width - 1 : -1]])[:, None]


VIEWS = {
    "upper": View(-64, 80, 64, (1, 2, 4, 5, 6, 7, 9, 43), ("brow", "eye")),
    "lower": View(36, 80, 48, (6, *COVERABLE["mouth"]), ("mouth",)),
}


def to_mean_face(nodes: FloatArray) -> FloatArray:
    return fit_similarity(nodes[_STEADY, :2].astype(np.float32), MEAN_NODES[_STEADY, :2].astype(np.float32))


def evened(picture: Image, power: float = 0.6) -> Image:
    """With a mean of 0 and an SD of 1 in the middle, whatever the exposure. The power lifts dark skin."""
    picture = cv2.pow(np.maximum(picture, 0, dtype=np.float32) + 4, power)
    mean, sd = (value.item() for value in cv2.meanStdDev(picture[8:-8, 12:-12]))
    return (picture - mean) / (sd + 0.02 * mean)
