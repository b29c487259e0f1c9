"""The prior of the fit: skin resists bending and stretching, but the head turns freely."""

from typing import NamedTuple

import numpy as np

from afa.arrays import FloatArray, IntArray
from afa.tracking.compiled import kernel
from afa.tracking.topology import EDGES, HINGES, NODE_COUNT, ON_INNER_LIPS, UPPER_LIDS

BENDING = 280.0  # over a hinge's mean squared radius
STRETCHING = 3.0  # over an edge's length
YIELD_PX = 1.0  # beyond this strain the cost grows only linearly, so that skin can crease
LID_SLACK, LIP_SLACK = 0.3, 0.5  # the share of vertical stiffness left at the upper lids and the inner lips


class Skin(NamedTuple):
    """Terms that each penalise a weighted sum of up to four nodes' displacements."""

    members: IntArray  # (terms, 4), ascending; -1 where a term has fewer
    weights: FloatArray  # (terms, 4)
    stiffness: FloatArray  # (terms, 2): across and down
    views: FloatArray  # (nodes, 4): an orthonormal basis of all affine views of the 3-D face


def make_skin(shape: FloatArray) -> Skin:
    """The skin of a face whose nodes, in the crop and with depth, are `shape`."""
    corners = shape[HINGES, :2] - shape[HINGES, :2].mean(axis=1, keepdims=True)
    # The one combination of four points that every affine map leaves at zero.
    bend = np.linalg.svd(np.concatenate([corners, np.ones((len(HINGES), 4, 1))], axis=2))[0][..., 3]
    lengths = np.linalg.norm(shape[EDGES[:, 0], :2] - shape[EDGES[:, 1], :2], axis=1)
    members = np.vstack([HINGES, np.pad(EDGES, ((0, 0), (0, 2)), constant_values=-1)])
    weights = np.vstack([bend, np.tile([1, -1, 0, 0], (len(EDGES), 1))])
    stiffness = np.r_[BENDING / ((corners**2).sum(axis=2).mean(axis=1) + 1), STRETCHING / (lengths + 1)]
    slack = np.ones(NODE_COUNT + 1)  # the last is for the members that are absent
    slack[UPPER_LIDS], slack[np.flatnonzero(ON_INNER_LIPS)] = LID_SLACK, LIP_SLACK
    views, _ = np.linalg.qr(np.column_stack([shape, np.ones(NODE_COUNT)]))
    return Skin(
        members,
        weights.astype(np.float32),
        np.column_stack([stiffness, stiffness * slack[members].min(axis=1)]).astype(np.float32),
        np.ascontiguousarray(views, np.float32),
    )


@kernel
def add_prior(
    band: FloatArray,
    force: FloatArray,
    skin: Skin,
    nodes: FloatArray,
    prior: float,
    damping: float,
) -> None:
    """Add a pseudo-Huber cost on what no view of the face explains, and a quadratic one on the step."""
    members, weights, stiffness, views = skin
    unexplained = nodes.copy()
    for axis in range(2):
        for view in range(views.shape[1]):
            amount = 0.0
            for node in range(len(nodes)):
                amount += views[node, view] * nodes[node, axis]
            for node in range(len(nodes)):
                unexplained[node, axis] -= amount * views[node, view]
    for term in range(len(members)):
        size = 4 if members[term, 2] >= 0 else 2
        strain_x = strain_y = 0.0
        for i in range(size):
            strain_x += weights[term, i] * unexplained[members[term, i], 0]
            strain_y += weights[term, i] * unexplained[members[term, i], 1]
        resistance = prior / np.sqrt(1 + (strain_x**2 + strain_y**2) / YIELD_PX**2)
        for i in range(size):
            node = members[term, i]
            across, down = weights[term, i] * stiffness[term, 0], weights[term, i] * stiffness[term, 1]
            force[node, 0] -= resistance * across * strain_x
            force[node, 1] -= resistance * down * strain_y
            for j in range(i, size):
                apart = np.uint64(2 * (members[term, j] - node))
                band[np.uint64(2 * node), apart] += (resistance + damping) * across * weights[term, j]
                band[np.uint64(2 * node + 1), apart] += (resistance + damping) * down * weights[term, j]


@kernel
def add_springs(
    band: FloatArray, force: FloatArray, nodes: FloatArray, anchors: FloatArray, springs: FloatArray
) -> None:
    """Tie each node to its anchor."""
    for node in range(len(nodes)):
        for axis in range(2):
            band[2 * node + axis, 0] += springs[node] + 0.01  # a blank picture must not leave the face adrift
            force[node, axis] += springs[node] * (anchors[node, axis] - nodes[node, axis])
