"""A search for how far each eye is closed. A blink is too quick for gradients to follow."""

import numpy as np

from afa.arrays import FloatArray
from afa.motion.template.crop import Crop
from afa.motion.template.samples import Samples, read_grey
from afa.motion.template.template import Template
from afa.motion.template.topology import LOWER_LIDS, NODE_COUNT, TRIANGLES, UPPER_LIDS, nodes_at

LEVEL = 1
OPENINGS_PX = np.array([1.5, 4, 6.5, 9, 11.5, 14], np.float32)  # the mean face's eyes are 13 px open
MARGIN = 0.85  # another opening must cost less than this share of the present one's cost
SCALE = 20.0
FOLD = 0.3
_FOLDS = nodes_at(29, 28)


class LidSearch:
    """Tries each eye's upper lid at several heights, all in one reading of the crop."""

    def __init__(self, template: Template) -> None:
        samples = template.samples[LEVEL]
        counts = np.diff(samples.starts)
        triangle = np.repeat(np.arange(len(TRIANGLES)), counts)
        moved = [np.flatnonzero(np.isin(TRIANGLES, lid).any(axis=1)) for lid in UPPER_LIDS]
        taken = [np.flatnonzero(np.isin(triangle, triangles)) for triangles in moved]
        both, trials = np.concatenate(taken), 1 + len(OPENINGS_PX)
        self._triangles = np.vstack(
            [TRIANGLES[np.concatenate(moved)] + trial * NODE_COUNT for trial in range(trials)]
        )
        self._samples = Samples(
            np.cumsum(np.r_[0, np.tile(counts[np.concatenate(moved)], trials)]).astype(np.uint32),
            np.tile(samples.u[both], trials),
            np.tile(samples.v[both], trials),
            samples.zoom,
        )
        self._remembered = template.reference[LEVEL].grey[both]
        self._eye_of_sample = np.repeat(np.eye(2, dtype=np.float32), [len(at) for at in taken], axis=0)

    def __call__(self, crop: Crop, nodes: FloatArray, gain: float) -> FloatArray:
        """The nodes with each upper lid where it matches best. `gain` evens out the crop's exposure."""
        opening = (nodes[LOWER_LIDS, 1] - nodes[UPPER_LIDS, 1]).mean(axis=1)
        drop = (opening - OPENINGS_PX[:, None])[..., None]
        trials = np.repeat(nodes[None], 1 + len(OPENINGS_PX), axis=0)
        trials[1:, UPPER_LIDS, 1] += drop
        trials[1:, _FOLDS, 1] += FOLD * drop
        grey = read_grey(crop.pyramid[LEVEL], trials.reshape(-1, 2), self._triangles, self._samples, 0.0, 0.0)
        squared = (gain * grey.reshape(len(trials), -1) - self._remembered) ** 2
        cost = np.log1p(squared / SCALE**2) @ self._eye_of_sample
        cost[0] *= MARGIN
        nodes = nodes.copy()
        for eye, best in enumerate(cost.argmin(axis=0)):
            if best:
                nodes[UPPER_LIDS[eye]] = trials[best, UPPER_LIDS[eye]]
                nodes[_FOLDS[eye]] = trials[best, _FOLDS[eye]]
        return nodes
