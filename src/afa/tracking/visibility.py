"""Which parts of a face were measured, and how far to trust each.

A part may stop matching its template because something covers it, or because of a strong expression. Its
symmetry tells the two apart: a grimace mostly keeps it, and a hand does not.
"""

import numpy as np

from afa.arrays import FloatArray
from afa.tracking.crop import all_inside
from afa.tracking.fitting import Fit
from afa.tracking.template import Template
from afa.tracking.topology import FEATURES, MIRROR_NODE, PART_OF_NODE, PARTS

# From the real clips. Under a hand, likeness is below 0.4 and symmetry below 0.5; bare, one is higher.
HIDDEN_BELOW, SEEN_ABOVE = 0.42, 0.55
SYMMETRIC, LOPSIDED = 0.7, 0.35
UNRELATED = 0.2  # a likeness that no symmetry redeems, as of a mask
MAX_TURN_DEGREES = 55  # beyond this the nose hides the far eye
OVERHANG_PX = 14  # of the crop: a lip's thickness. So far past the picture's edge, the rest of it places it
_SYMMETRY_LEVEL = 2


class Visibility:
    def __init__(self, template: Template, first: Fit) -> None:
        self._template = template
        self._began_lopsided = self._symmetry(first) < LOPSIDED
        self.reference_was_covered = False

    def confidence(
        self, fit: Fit, nodes: FloatArray, size: tuple[int, int], before: FloatArray
    ) -> FloatArray:
        """For each part its likeness, or 0 where it is covered or has left the picture.

        `nodes` are in the picture. `before` is the last frame's confidence: a hidden part needs a better
        likeness to count again.
        """
        seen = fit.likeness > np.where(before > 0, HIDDEN_BELOW, SEEN_ABOVE)
        if not all(seen.tolist()):
            bare = ~seen & (self._symmetry(fit) > SYMMETRIC)
            self.reference_was_covered |= bool((bare & self._began_lopsided).any())
            seen |= bare & (fit.likeness > UNRELATED)
        if not all_inside(nodes, size):
            beyond = np.maximum(-nodes[FEATURES], nodes[FEATURES] - size).max(axis=1)
            seen[PART_OF_NODE[FEATURES][beyond * fit.crop.zoom > OVERHANG_PX]] = False
        # One part alone cannot tell the head's movement from its own.
        return fit.likeness * seen if np.count_nonzero(seen) >= 2 else np.zeros(len(PARTS), np.float32)

    def _symmetry(self, fit: Fit) -> FloatArray:
        """Each part's correlation with its mirror image."""
        own, mirrored = (
            self._template.grey(fit.crop, nodes, _SYMMETRY_LEVEL)
            for nodes in (fit.nodes, fit.nodes[MIRROR_NODE])
        )
        return self._template.correlation(own, mirrored, _SYMMETRY_LEVEL)
