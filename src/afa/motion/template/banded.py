"""The normal equations of a fit, which are banded because each node touches only its neighbours.

Unknown 2n is node n's step in x, and 2n + 1 its step in y. `band[j, k]` holds row j + k of column j.
"""

import numpy as np

from afa.arrays import FloatArray
from afa.motion.template.compiled import kernel
from afa.motion.template.topology import HINGES, NODE_COUNT

# Known when compiling, and a multiple of the widest vector, so that the inner loop has no remainder.
WIDTH = 48
assert 2 * np.ptp(HINGES, axis=1).max() + 1 < WIDTH, "neighbouring nodes are numbered too far apart"


def empty_system() -> tuple[FloatArray, FloatArray]:
    """The band, padded to twice its width with zeros, and the right-hand side as (nodes, 2)."""
    return np.zeros((2 * NODE_COUNT, 2 * WIDTH), np.float32), np.zeros((NODE_COUNT, 2), np.float32)


@kernel
def solve(band: FloatArray, force: FloatArray) -> FloatArray:
    """Each node's step, by Cholesky's method. The band is overwritten."""
    size = len(band)
    step = np.zeros(size + WIDTH, np.float32)
    step[:size] = force.ravel()
    column = np.empty(WIDTH, np.float32)
    for j in range(size):
        for i in range(WIDTH):
            column[i] = band[j, i]
        remainder = step[j]
        for back in range(1, min(j + 1, WIDTH)):
            earlier = band[j - back, back:]
            factor = earlier[0]
            if factor != 0:
                remainder -= factor * step[j - back]
                for i in range(WIDTH):
                    column[i] -= factor * earlier[i]
        # Rounding can spoil the pivot of a node that nothing holds; that node then stays where it is.
        scale = np.float32(1 / np.sqrt(column[0]) if column[0] > 1e-4 else 0)
        for i in range(WIDTH):
            band[j, i] = column[i] * scale
        step[j] = remainder * scale
    for j in range(size - 1, -1, -1):
        remainder, later = step[j], step[j:]
        step[j] = 0
        for i in range(WIDTH):
            remainder -= band[j, i] * later[i]
        step[j] = remainder / band[j, 0] if band[j, 0] > 0 else 0
    return step[:size].reshape(-1, 2)
