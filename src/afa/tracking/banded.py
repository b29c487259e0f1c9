"""The normal equations of a fit, which are banded because each node touches only its neighbours.

Unknown 2n is node n's step in x, and 2n + 1 its step in y. `band[j, k]` holds row j + k of column j.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from afa.arrays import FloatArray
from afa.tracking.compiled import kernel
from afa.tracking.topology import HINGES, NODE_COUNT

WIDTH = 48  # a multiple of the widest vector
assert 2 * np.ptp(HINGES, axis=1).max() + 1 < WIDTH, "neighbouring nodes are numbered too far apart"


def empty_system() -> tuple[FloatArray, FloatArray]:
    """The band, padded to twice its width with zeros, and the right-hand side as (nodes, 2)."""
    return np.zeros((2 * NODE_COUNT, 2 * WIDTH), np.float32), np.zeros((NODE_COUNT, 2), np.float32)


@intrinsic
def _subtract(_: Any, target: Any, at: Any, factor: Any, source: Any, start: Any) -> Any:
    """`target[at : at + WIDTH] -= factor * source[start : start + WIDTH]`, on contiguous float32 arrays.

    It is written as one vector operation, because numba compiles so short a loop to three times the time.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector, lane = ir.VectorType(ir.FloatType(), WIDTH), ir.IntType(32)

        def address(which: int) -> Any:
            data = context.make_array(signature.args[which])(context, builder, arguments[which]).data
            return builder.bitcast(builder.gep(data, [arguments[which + 1]]), vector.as_pointer())

        factors = builder.insert_element(vector(None), arguments[2], lane(0))
        factors = builder.shuffle_vector(factors, factors, ir.VectorType(lane, WIDTH)(None))
        product = builder.fmul(factors, builder.load(address(3), align=4))
        builder.store(builder.fsub(builder.load(address(0), align=4), product), address(0), align=4)

    return types.void(target, types.intp, types.float32, source, types.intp), emit


@kernel
def solve(band: FloatArray, force: FloatArray) -> FloatArray:
    """Each node's step, by LDLᵀ factorisation. The band is overwritten."""
    size, stride = band.shape
    factor = band.ravel()
    step = np.zeros(size + WIDTH, np.float32)
    for j in range(size):  # numba takes two seconds to compile an assignment to a slice
        step[j] = force[j // 2, j % 2]
    for j in range(size):
        diagonal = j * stride
        # Rounding can spoil the pivot of a node that nothing holds; that node then stays where it is.
        inverse = np.float32(1) / band[j, 0] if band[j, 0] > 1e-4 else np.float32(0)
        for below in range(1, min(WIDTH, size - j)):
            if band[j, below] != 0:
                _subtract(
                    factor, diagonal + below * stride, band[j, below] * inverse, factor, diagonal + below
                )
        _subtract(step, j + 1, step[j] * inverse, factor, diagonal + 1)
        band[j, 0] = inverse
    for j in range(size - 1, -1, -1):
        remainder, later = step[j], step[j:]
        for below in range(1, WIDTH):
            remainder -= band[j, below] * later[below]
        step[j] = remainder * band[j, 0]
    return step[:size].reshape(-1, 2)
