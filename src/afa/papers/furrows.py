"""Paper B's high-gradient components: lines and edges that the first frame did not have (section 2.3.3).

The paper gives the detectors' sizes and the number of blocks. Weights, threshold and layout are ours.
"""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from afa.arrays import FloatArray, Image

# The part of the standard face that is looked at.
WINDOW_SIZE = (240, 320)
WINDOW_ORIGIN = np.array([120, 116])
STANDARD_TO_WINDOW = np.array([[1.0, 0, WINDOW_ORIGIN[0]], [0, 1, WINDOW_ORIGIN[1]], [0, 0, 1]])
_MIDFACE = np.s_[116:190, 60:180]

# Each kernel's positive weights sum to 1, so that it answers in grey levels.
_HORIZONTAL = np.outer([-1, 2, -1], np.ones(5)) / 10
_OFF_DIAGONAL = np.abs(np.subtract.outer(np.arange(5), np.arange(5)))
_DIAGONAL = (_OFF_DIAGONAL == 0) / 5 - (_OFF_DIAGONAL == 2) / 6
_EDGE = np.outer([-1, 0, 1], [1, 2, 1]) / 4
# An edge detector answers a furrow about this many times as strongly as a line detector does.
_EDGE_GAIN = 4
_DETECTORS = {
    "lines": (_HORIZONTAL, _HORIZONTAL.T),
    "diagonals": (_DIAGONAL / 2, _DIAGONAL[::-1] / 2),
    "edges": (_EDGE / _EDGE_GAIN, _EDGE.T / _EDGE_GAIN),
    "crow's feet": (_HORIZONTAL, _DIAGONAL / 2, _DIAGONAL[::-1] / 2),
}


class Zone(NamedTuple):
    """A rectangle of the standard face, cut into blocks at `across` and `down`."""

    detector: str
    across: tuple[int, ...]
    down: tuple[int, ...]

    @property
    def window(self) -> tuple[slice, slice]:
        x, y = WINDOW_ORIGIN
        return np.s_[y + self.down[0] : y + self.down[-1], x + self.across[0] : x + self.across[-1]]

    @property
    def blocks(self) -> list[tuple[int, int, int, int]]:
        """Left, top, right and bottom of each."""
        return [(x0, y0, x1, y1) for y0, y1 in pairwise(self.down) for x0, x1 in pairwise(self.across)]


def _both_sides(detector: str, across: tuple[int, ...], down: tuple[int, ...]) -> list[Zone]:
    return [Zone(detector, tuple(-x for x in across[::-1]), down), Zone(detector, across, down)]


ZONES = {
    "upper": [  # 13 blocks: the forehead, then the brows and the glabella
        Zone("lines", (-90, -30, 30, 90), (-112, -78)),
        Zone("lines", (-100, -55, -18, 18, 55, 100), (-78, -48, -18)),
    ],
    "lower": [  # 16 blocks: the nasolabial furrows, then the lips and the chin
        *_both_sides("diagonals", (44, 92), (36, 76, 116, 156)),
        Zone("edges", (-44, 0, 44), (84, 104, 122, 142, 166, 200)),
    ],
    "eyes": [  # 8 blocks that paper A wants for AU 6: the crow's feet, then the cheeks
        *_both_sides("crow's feet", (86, 116), (-18, 0, 24)),
        *_both_sides("crow's feet", (26, 56, 86), (12, 36)),
    ],
}
_ALL_ZONES = [zone for zones in ZONES.values() for zone in zones]
_BLOCKS = np.array([block for zone in _ALL_ZONES for block in zone.blocks]) + np.tile(WINDOW_ORIGIN, 2)
_PART_OF_BLOCK = np.array([part for part, zones in ZONES.items() for zone in zones for _ in zone.blocks])


def gradients(face: Image) -> FloatArray:
    """The strongest answer of each zone's detectors, in a grey face in the window; 0 outside the zones."""
    # At one brightness, so that one threshold serves every skin and light.
    smooth = cv2.GaussianBlur(face.astype(np.float32), (5, 5), 0) * np.float32(
        128 / max(cv2.mean(face[_MIDFACE])[0], 1)
    )
    strength = np.zeros(smooth.shape, np.float32)
    for zone in _ALL_ZONES:
        skin, strongest = smooth[zone.window], strength[zone.window]
        for kernel in _DETECTORS[zone.detector]:
            answer = np.abs(cv2.filter2D(skin, -1, kernel, borderType=cv2.BORDER_REPLICATE))
            np.maximum(strongest, answer, out=strongest)
    return strength


class FurrowDetector:
    """Finds components that differ by `threshold` from their whole 3×3 neighbourhood in the first frame."""

    def __init__(self, first_face: Image, threshold: float) -> None:
        permanent, neighbourhood = gradients(first_face), np.ones((3, 3), np.uint8)
        self._threshold = threshold
        self._high = cv2.dilate(permanent, neighbourhood) + threshold
        self._low = cv2.erode(permanent, neighbourhood) - threshold

    def __call__(self, face: Image) -> Image:
        """1 on a transient component, and 0 elsewhere."""
        strength = gradients(face)
        return ((strength > self._high) | ((strength < self._low) & (strength > self._threshold))).view(
            np.uint8
        )


def block_means(components: Image) -> FloatArray:
    """The share of each block that is covered."""
    total, (x0, y0, x1, y1) = cv2.integral(components), _BLOCKS.T
    return (total[y1, x1] - total[y0, x1] - total[y1, x0] + total[y0, x0]) / ((x1 - x0) * (y1 - y0))


def furrow_vectors(means: FloatArray, part: str) -> FloatArray:
    """Block means, then their variances, for each frame: 26 upper, 32 lower or 16 at the eyes."""
    own = means[:, part == _PART_OF_BLOCK]
    return np.hstack([own, own * (1 - own)])  # the variance of pixels that are 0 or 1
