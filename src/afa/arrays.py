"""Names for the kinds of array that signatures use."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.floating[Any]]
IntArray = NDArray[np.integer[Any]]
BoolArray = NDArray[np.bool_]
Labels = NDArray[Any]  # class names or subject ids, one per sample
Image = NDArray[Any]  # (height, width) or (height, width, 3); 8-bit unless a docstring says otherwise
