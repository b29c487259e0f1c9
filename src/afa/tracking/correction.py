"""Taking in a person's correction of some points on a later frame.

The nodes are bent to meet the points, and the template is learned anew from that frame, so that each point
goes on with the skin that it was put on. Parts that were not corrected keep their remembered look: they may
be covered or blinking just then.
"""

from functools import cache

import cv2
import numpy as np

from afa.arrays import BoolArray, FloatArray
from afa.tracking.crop import Crop, carry, fit_similarity, pyramid_of
from afa.tracking.fitting import Fit
from afa.tracking.reference import Reference
from afa.tracking.topology import EDGES, NODE_COUNT, PART_OF_NODE
from afa.tracking.track import PART_OF_POINT
from afa.tracking.warp import DenseWarp

_TETHER = 0.5  # holds each node in place, beside an edge's 1: a drag fades within two or three edges
_GIVE = 1e-8, 1e-3  # of a corrected point, and of one that was left as tracked
_ALL = np.ones(NODE_COUNT, bool)


@cache
def _stiffness() -> FloatArray:
    edges = np.eye(NODE_COUNT)[EDGES[:, 0]] - np.eye(NODE_COUNT)[EDGES[:, 1]]
    return edges.T @ edges + _TETHER * np.eye(NODE_COUNT)


def brought_near(reference: Reference, nodes: FloatArray, points: FloatArray) -> FloatArray:
    """The whole face moved to the given `points`; also turned and scaled, if they span enough of it."""
    given = np.isfinite(points).all(axis=1)
    own = reference.points(nodes)
    if own[given].var(axis=0).sum() > own.var(axis=0).sum() / 4:
        return carry(fit_similarity(own[given].astype(np.float32), points[given].astype(np.float32)), nodes)
    return (nodes + (points - own)[given].mean(axis=0)).astype(np.float32)


def bent(reference: Reference, nodes: FloatArray, points: FloatArray, free: BoolArray = _ALL) -> FloatArray:
    """The `free` nodes, moved as smoothly along the skin as gives these `points`. A NaN point stays."""
    misses, reading = (points - reference.points(nodes)) @ (1, 1j), reference.reading[:, free]
    spread = np.linalg.solve(_stiffness()[np.ix_(free, free)], reading.conj().T)
    give, moves = np.diag(np.where(np.isfinite(misses), *_GIVE)), np.zeros(NODE_COUNT, complex)
    moves[free] = spread @ np.linalg.solve(reading @ spread + give, np.nan_to_num(misses))
    return nodes + np.column_stack([moves.real, moves.imag])


def reach(reference: Reference, given: BoolArray) -> BoolArray:
    """The nodes that the `given` points hang on, and their neighbours in the same parts of the face."""
    own = (reference.shares[given] > 0).any(axis=0)
    near = np.isin(np.arange(NODE_COUNT), EDGES[own[EDGES].any(axis=1)])
    return own | (near & np.isin(PART_OF_NODE, PART_OF_POINT[given]))


def repainted(crop: Crop, nodes: FloatArray, remembered: Fit, parts: BoolArray) -> Crop:
    """The crop, on which the face lies at `nodes`, with some parts as they looked in another."""
    warp, seen = DenseWarp(nodes), crop.pyramid[0]
    known = warp.face(remembered)
    known *= seen[warp.skin].mean() / (known[warp.skin].mean() + 1e-3)
    share = warp.field(np.repeat(parts[PART_OF_NODE, None], 2, axis=1).astype(np.float32), outside=0)[..., 0]
    return crop._replace(pyramid=pyramid_of(cv2.blendLinear(known, seen, share, 1 - share)))
