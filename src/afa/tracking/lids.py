"""A search for how far each eye is closed. A blink is too quick for gradients to follow."""

import numpy as np

from afa.arrays import FloatArray
from afa.tracking.crop import Crop
from afa.tracking.samples import Samples, gain, read_grey
from afa.tracking.template import Template
from afa.tracking.topology import LOWER_LIDS, NODE_COUNT, TRIANGLES, UPPER_LIDS, nodes_at

LEVEL = 1
OPENINGS_PX = np.array([1.5, 4, 6.5, 9, 11.5, 14], np.float32)  # the mean face's eyes are 12 px open
SHUT_PX = 7.5  # the open eyes of the real clips have 9 to 13.5
CLOSING = 0.6  # of an eye's height in the template
OPENED_PX = 3.0  # more than the mesh's jitter
MARGIN = 0.7  # another opening must cost less than this share of the present one's cost
SCALE = 20.0  # of the Cauchy loss, in grey levels
FOLD = 0.3  # the share of the lid's movement that the fold above it follows


def _closing() -> FloatArray:
    """For each eye, how the nodes (flattened) move as its upper lid drops by one pixel."""
    movement = np.zeros((2, NODE_COUNT, 2), np.float32)
    for eye, (lid, fold) in enumerate(zip(UPPER_LIDS, nodes_at(29, 28), strict=True)):
        movement[eye, lid, 1], movement[eye, fold, 1] = 1, FOLD
    return movement.reshape(2, -1)


_CLOSING = _closing()
_GAP = (np.eye(NODE_COUNT)[LOWER_LIDS] - np.eye(NODE_COUNT)[UPPER_LIDS]).mean(axis=1, dtype=np.float32)


def opening(nodes: FloatArray) -> FloatArray:
    """The height of the right eye and of the left, for nodes in the crop."""
    return _GAP @ nodes[:, 1]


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

    def __call__(self, crop: Crop, nodes: FloatArray, recent: FloatArray) -> FloatArray:
        """The nodes with each upper lid where it matches best. A `recent` reading gives the exposure."""
        drops = np.zeros((1 + len(OPENINGS_PX), 2), np.float32)
        drops[1:] = opening(nodes) - OPENINGS_PX[:, None]
        trials = nodes + (drops @ _CLOSING).reshape(len(drops), -1, 2)
        grey = read_grey(crop.pyramid[LEVEL], trials.reshape(-1, 2), self._triangles, self._samples, 0.0, 0.0)
        misses = (float(gain(recent)) * grey.reshape(len(trials), -1) - self._remembered) / SCALE
        cost = np.log1p(misses * misses) @ self._eye_of_sample
        cost[0] *= MARGIN
        return nodes + (drops[cost.argmin(axis=0), (0, 1)] @ _CLOSING).reshape(-1, 2)
