"""Paper B's dense flow over the standard face (section 2.3.2).

In place of Wu's wavelet model it is our tracker's own warp; benchmarks/flow.py compares that with OpenCV's
methods. The warp is linear in the movement of its nodes, so a frame's flow is stored as that movement.
"""

from functools import cache

import numpy as np

from afa.arrays import BoolArray, FloatArray
from afa.tracking.crop import ORIGIN
from afa.tracking.topology import NODE_COUNT
from afa.tracking.warp import DenseWarp

# The rows of the face that each region spans, below the outer eye corners, which are 128 px apart.
_ROWS = {"brow": (-np.inf, -12), "eye": (-14, 40), "smile": (-14, 40), "mouth": (40, np.inf)}
_LEVEL = 1  # flow is smooth, so every other pixel holds all of it


@cache
def face_grid() -> DenseWarp:
    return DenseWarp(level=_LEVEL)


def region_mask(region: str) -> BoolArray:
    """The pixels of `face_grid` that are the region's skin."""
    skin, (top, bottom) = face_grid().skin, _ROWS[region]
    depth = np.arange(len(skin))[:, None] * 2**_LEVEL - ORIGIN[1]
    return skin & (top <= depth) & (depth < bottom)


@cache
def _basis(region: str) -> tuple[FloatArray, FloatArray]:
    """Orthonormal flows (pixels, k) that span all that the region can do, and (k, nodes) to reach them."""
    mask = region_mask(region)
    of_each_node = [
        face_grid().field(np.repeat(one[:, None], 2, axis=1))[mask, 0] for one in np.eye(NODE_COUNT)
    ]
    flows, lengths, mixtures = np.linalg.svd(np.array(of_each_node, float).T, full_matrices=False)
    kept = lengths > 1e-4 * lengths[0]
    return flows[:, kept], lengths[kept, None] * mixtures[kept]


def region_flow(node_movement: FloatArray, region: str) -> FloatArray:
    """The horizontal and the vertical flow, shape (frames, 2, k), from movement (frames, nodes, 2).

    These are the pixels' flows in an orthonormal basis. Distances and inner products are those of the
    pixels, so principal components are too. A frame on which the region was not measured is NaN.
    """
    weights = _basis(region)[1]
    used = np.abs(weights).max(axis=0) > 1e-6
    return node_movement[:, used].mT @ weights[:, used].T


def flow_picture(flow: FloatArray, region: str) -> FloatArray:
    """One direction of a `region_flow`, shape (k,), on the pixels of `face_grid`; NaN outside the region."""
    picture = np.full(face_grid().skin.shape, np.nan)
    picture[region_mask(region)] = _basis(region)[0] @ flow
    return picture
