"""Which parts of a face were measured, and how far to trust each."""

import numpy as np

from afa.arrays import FloatArray
from afa.motion.template.topology import FEATURES, PART_OF_NODE, PARTS

# On the real clips, a part under a hand has a likeness below the first, and a bare one rarely does.
HIDDEN_BELOW, SEEN_ABOVE = 0.42, 0.55
MAX_TURN_DEGREES = 55  # beyond this the nose hides the far eye


def confidence(
    likeness: FloatArray, before: FloatArray, nodes: FloatArray, size: tuple[int, int]
) -> FloatArray:
    """For each part its likeness, or 0 where it is covered or leaves the picture.

    `before` is the last frame's confidence: a hidden part needs a better likeness to count again.
    """
    seen = likeness > np.where(before > 0, HIDDEN_BELOW, SEEN_ABOVE)
    outside = (np.abs(nodes[FEATURES] * 2 + 1 - size) > size).any(axis=1)
    if outside.any():
        seen[PART_OF_NODE[FEATURES][outside]] = False
    # One part alone cannot tell the head's movement from its own.
    return likeness * seen if seen.sum() >= 2 else np.zeros(len(PARTS), np.float32)
