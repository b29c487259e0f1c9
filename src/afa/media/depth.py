"""How many of 16 bits a camera has filled. A laboratory's often fills only 10 or 12."""

import numpy as np
from numpy.typing import NDArray

_DEPTHS = (8, 10, 12, 14, 16)
_SAMPLED = 20_000


def white_of(levels: NDArray[np.number]) -> float:
    """The level that stands for white. The brightest thousandth may be hot pixels, and has no say."""
    stride = max(round((levels.size / _SAMPLED) ** 0.5), 1)
    top = float(np.quantile(np.nan_to_num(levels[::stride, ::stride]), 0.999))
    if levels.dtype.kind == "f" and top < 2:
        return 1.0
    return next((2.0**bits - 1 for bits in _DEPTHS if top < 2**bits), top)
