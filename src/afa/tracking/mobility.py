"""How far expression moves each node, and which nodes it moves together."""

import numpy as np

from afa.arrays import FloatArray
from afa.tracking.topology import MEAN_NODES, MIRROR_NODE, NODE_COUNT, UPPER_LIDS, nodes_at

# RMS movement of each vertex across and down, with the outer eye corners 128 apart: measured at the apex of
# the rendered displays of the first 36 London portraits.
_RMS_PX = {
    108: (1.1, 2.9), 151: (0.8, 2.8), 104: (2.1, 4.8), 9: (0.5, 3.0), 52: (2.0, 4.6), 65: (1.7, 4.6),
    71: (1.8, 3.8), 53: (1.9, 4.2), 55: (1.0, 3.7), 46: (1.5, 3.2), 28: (0.7, 2.0), 29: (0.8, 1.7),
    168: (0.3, 2.5), 158: (0.4, 1.2), 160: (0.5, 1.1), 33: (0.4, 0.6), 133: (0.2, 0.5), 153: (0.5, 1.2),
    144: (0.4, 1.5), 143: (0.9, 1.5), 188: (0.4, 1.1), 231: (0.8, 2.4), 229: (0.5, 2.8), 195: (0.2, 1.3),
    117: (0.7, 3.1), 198: (0.5, 2.0), 101: (1.0, 4.1), 4: (0.3, 1.3), 129: (1.8, 3.4), 98: (1.9, 3.3),
    2: (0.3, 1.2), 187: (2.9, 5.9), 206: (3.5, 6.2), 164: (0.3, 2.2), 167: (1.5, 2.8), 37: (1.6, 3.6),
    0: (0.3, 3.4), 39: (2.9, 4.6), 40: (3.5, 5.5), 82: (1.4, 3.8), 13: (0.4, 3.6), 81: (2.4, 4.4),
    80: (3.1, 5.1), 61: (4.1, 7.2), 88: (3.2, 9.8), 178: (2.5, 11.3), 87: (1.5, 12.6), 14: (0.7, 12.9),
    212: (4.3, 7.7), 91: (3.4, 9.6), 181: (2.8, 11.8), 84: (1.7, 13.1), 17: (0.7, 13.6), 211: (2.5, 8.7),
    201: (1.7, 12.4), 200: (0.8, 13.0), 171: (1.5, 11.3), 175: (0.9, 12.2),
}  # fmt: skip
BLINK_PX = 4.0  # of the upper lids alone; no display ends in a blink
REACH_PX = 30.0  # skin this close moves together
SYMMETRY = 0.6  # the correlation between the two sides
OWN_SHARE = 0.7  # of a node's movement, which its neighbours do not share
NOISE_PX = 0.2  # the tracker's own


def expression_covariance() -> FloatArray:
    """Of the nodes' coordinates, flattened: a Gaussian process that is nearly mirror-symmetric."""
    rms = np.empty((NODE_COUNT, 2))
    rms[nodes_at(*_RMS_PX)] = list(_RMS_PX.values())
    apart = np.linalg.norm(MEAN_NODES[:, None, :2] - MEAN_NODES[:, :2], axis=2)
    near = np.exp(-((apart / REACH_PX) ** 2) / 2)
    shared = np.zeros((2 * NODE_COUNT, 2 * NODE_COUNT))
    shared[0::2, 0::2] = near - SYMMETRY * near[:, MIRROR_NODE]
    shared[1::2, 1::2] = near + SYMMETRY * near[:, MIRROR_NODE]
    scale = rms.ravel() / np.sqrt(shared.diagonal())
    own = (OWN_SHARE * rms) ** 2 + NOISE_PX**2
    own[UPPER_LIDS, 1] += BLINK_PX**2
    return shared * np.outer(scale, scale) + np.diag(own.ravel())
