"""Which parts of a face were measured, and how far to trust each.

A part may stop matching its template because something covers it, or because of a strong expression. Its
symmetry tells the two apart: a grimace mostly keeps it, and a hand does not.
"""

import numpy as np

from afa.arrays import BoolArray, FloatArray
from afa.tracking.crop import all_inside
from afa.tracking.fitting import Fit
from afa.tracking.template import Template
from afa.tracking.topology import FEATURES, MIRROR_NODE, PART_OF_NODE, PARTS
from afa.tracking.track import ROUGH

# From the real clips. Under a hand, likeness is below 0.4 and symmetry below 0.5; bare, one is higher.
HIDDEN_BELOW, SEEN_ABOVE = 0.42, 0.55
SYMMETRIC, LOPSIDED = 0.7, 0.35
OVERHANG_PX = 14  # of the crop: a lip's thickness. So far past the picture's edge, the rest of it places it
_SYMMETRY_LEVEL = 2


def parts_in_picture(fit: Fit, nodes: FloatArray) -> BoolArray:
    """`nodes` are in the picture's pixels."""
    beyond = np.maximum(-nodes[FEATURES], nodes[FEATURES] - fit.crop.picture_size).max(axis=1)
    return ~np.isin(range(len(PARTS)), PART_OF_NODE[FEATURES][beyond * fit.crop.zoom > OVERHANG_PX])


class Visibility:
    def __init__(self, template: Template, first: Fit) -> None:
        self._template = template
        self._began_lopsided = self._symmetry(first) < LOPSIDED
        self.reference_was_covered = False

    def confidence(self, fit: Fit, nodes: FloatArray, before: FloatArray) -> FloatArray:
        """For each part its likeness, or 0 where it is covered or has left the picture.

        `nodes` are in the picture. `before` is the last frame's confidence: a hidden part needs a better
        likeness to count again.
        """
        seen = fit.likeness > np.where(before > ROUGH, HIDDEN_BELOW, SEEN_ABOVE)
        if not all(seen.tolist()):
            bare = ~seen & (self._symmetry(fit) > SYMMETRIC)
            self.reference_was_covered |= bool((bare & self._began_lopsided).any())
            seen |= bare & (fit.likeness > ROUGH)  # no symmetry redeems less, as of a mask
        if not all_inside(nodes, fit.crop.picture_size):
            seen &= parts_in_picture(fit, nodes)
        # One part alone cannot tell the head's movement from its own.
        return fit.likeness * seen if np.count_nonzero(seen) >= 2 else np.zeros(len(PARTS), np.float32)

    def _symmetry(self, fit: Fit) -> FloatArray:
        """Each part's correlation with its mirror image."""
        own, mirrored = (
            self._template.grey(fit.crop, nodes, _SYMMETRY_LEVEL)
            for nodes in (fit.nodes, fit.nodes[MIRROR_NODE])
        )
        return self._template.correlation(own, mirrored, _SYMMETRY_LEVEL)
