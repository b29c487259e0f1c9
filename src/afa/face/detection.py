"""Finding where faces may be."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from afa.arrays import FloatArray, Image
from afa.face import networks
from afa.face.geometry import halved, similarity, slope

INPUT_PX = 128
MIN_TILE_PX = 200  # a face that needs a smaller tile is too small to measure
_MARGIN = 1.5


class Square(NamedTuple):
    """A tilted square of the picture, which a network looks at."""

    centre: FloatArray
    side: float
    angle: float

    def to_input(self, input_px: int) -> FloatArray:
        middle = (input_px - 1) / 2
        return similarity(self.centre, input_px / self.side, self.angle, (middle, middle))


def _cell_centres(cells: int, per_cell: int) -> FloatArray:
    down, across = np.mgrid[:cells, :cells].reshape(2, -1)
    return np.repeat((np.column_stack([across, down]) + 0.5) * INPUT_PX / cells - 0.5, per_cell, axis=0)


_CELLS = np.vstack([_cell_centres(16, 2), _cell_centres(8, 6)])  # the detector's 896 priors


def tile_levels(width: int, height: int, levels: int) -> Iterator[list[Square]]:
    """The whole picture as one square, and with a margin; then overlapping squares of ever half the side.

    Last comes the whole picture upside down. The detector misses a face narrower than about a tenth of what
    it is shown, and one that fills it.
    """
    for share in (1, _MARGIN, *(1 / 2**level for level in range(1, levels))):
        side = share * max(width, height)
        if share < 1 and side < MIN_TILE_PX:
            break
        across, down = (_tile_centres(length, side) for length in (width, height))
        yield [Square(np.array([x, y]), side, 0.0) for y in down for x in across]
    yield [Square((np.array([width, height]) - 1) / 2, max(width, height), np.pi)]


def _tile_centres(length: int, side: float) -> FloatArray:
    spare = max(length - side, 0)
    # An overlap of a quarter holds whole any face that the level above was too coarse for.
    return (length - 1) / 2 + np.linspace(-spare / 2, spare / 2, 1 + int(np.ceil(4 * spare / (3 * side))))


def detect(rgb: Image, tiles: list[Square]) -> list[Square]:
    """A square around each likely face in tiles of one size, as the mesh wants it, the likeliest first."""
    halvings = max(int(np.log2(tiles[0].side / INPUT_PX)), 0)
    small = halved(rgb, halvings)
    covered = np.array(small.shape[1::-1]) * 2**halvings
    size = np.maximum(np.round(covered * INPUT_PX / tiles[0].side), 1).astype(int)
    small, shrink = cv2.resize(small, size, interpolation=cv2.INTER_AREA), covered / size
    logits, boxes = [], []
    for tile in tiles:
        corner = np.round((tile.centre + 0.5) / shrink - INPUT_PX / 2)
        view = cv2.warpAffine(small, np.column_stack([np.eye(2), -corner]), (INPUT_PX, INPUT_PX))
        way = -1 if tile.angle else 1
        offsets, logit = networks.run(
            "detector", view[::way, ::way].astype(np.float32) / 127.5 - 1, ["regressors", "classificators"]
        )
        found = logit > 0
        box = offsets.reshape(-1, 8, 2)[found, :4].astype(float)  # centre, size, right eye, left eye
        middle = (INPUT_PX - 1) / 2
        box[:, [0, 2, 3]] = way * (box[:, [0, 2, 3]] + _CELLS[found, None] - middle) + middle + corner + 0.5
        box *= shrink
        box[:, [0, 2, 3]] -= 0.5
        logits.append(logit[found])
        boxes.append(box)
    return list(_merge(np.concatenate(logits), np.concatenate(boxes)))


def _merge(logits: FloatArray, boxes: FloatArray) -> Iterator[Square]:
    """Average the boxes that share a face: steadier than keeping only the best."""
    while len(boxes):
        centre, size = boxes[logits.argmax(), :2]
        same = np.linalg.norm(boxes[:, 0] - centre, axis=1) <= abs(size[0]) / 2
        centre, size, right_eye, left_eye = np.average(boxes[same], axis=0, weights=logits[same])
        yield Square(centre, 1.5 * size.max(), slope(right_eye, left_eye))
        logits, boxes = logits[~same], boxes[~same]
