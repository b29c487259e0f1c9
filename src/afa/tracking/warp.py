"""The template's warp as a dense map: the face with its head motion and its expression's movement undone."""

import cv2
import numpy as np

from afa.arrays import FloatArray, Image
from afa.tracking.crop import SIZE, STANDARD_NODES
from afa.tracking.fitting import Fit
from afa.tracking.samples import Samples, locate, rasterise
from afa.tracking.topology import OPENING_TRIANGLES, TRIANGLES

_ALL_TRIANGLES = np.vstack([OPENING_TRIANGLES, TRIANGLES])


class DenseWarp:
    """A grid of pixels that is pinned to the skin. Make one, and use it for every frame and every face.

    `layout` places the nodes on the grid; by default it is the mean face in the tracker's crop. `level`
    halves the grid that many times. The eyes and the mouth are spanned too, and `skin` is False there.
    """

    def __init__(
        self, layout: FloatArray = STANDARD_NODES, size: tuple[int, int] = SIZE, level: int = 0
    ) -> None:
        self.level = level
        self.layout = (layout / 2**level).astype(np.float32)
        owner, shares = rasterise(self.layout, _ALL_TRIANGLES, size[1] >> level, size[0] >> level)
        self.inside, self.skin = owner >= 0, owner >= len(OPENING_TRIANGLES)
        order = np.argsort(owner, axis=None, kind="stable")
        self._pixels = order[owner.ravel()[order] >= 0]
        starts = np.searchsorted(owner.ravel()[self._pixels], np.arange(len(_ALL_TRIANGLES) + 1))
        u, v = shares.reshape(-1, 2)[self._pixels].T.copy()
        self._samples = Samples(starts.astype(np.uint32), u, v, 1.0)

    def field(self, at_nodes: FloatArray, outside: float = np.nan) -> FloatArray:
        """Vectors at the nodes spread over the grid, shape (height, width, 2).

        The nodes' movement gives the dense flow; their places give where each pixel of skin now is.
        """
        field = np.full((2, self.inside.size), outside, np.float32)
        x, y = locate(np.ascontiguousarray(at_nodes, np.float32), _ALL_TRIANGLES, self._samples, 0.0, 0.0)
        field[0, self._pixels], field[1, self._pixels] = x, y
        return field.reshape(2, *self.inside.shape).transpose(1, 2, 0)

    def face(self, fit: Fit) -> Image:
        """The face's grey levels on the grid, as float32; 0 outside it."""
        x, y = self.field(fit.nodes / 2**self.level, outside=-2).transpose(2, 0, 1)
        return cv2.remap(fit.crop.pyramid[self.level], x, y, cv2.INTER_LINEAR)
