"""What the unit model sees of a frame: where the nodes lie without head motion, and how the skin looks."""

import numpy as np

from afa.arrays import FloatArray
from afa.tracking.topology import MIRROR_NODE, NODE_COUNT, PART_OF_NODE, nodes_at
from afa.tracking.track import ROUGH
from afa.units import appearance as patches
from afa.units.evidence import Evidence

_NODES = slice(0, 2 * NODE_COUNT)
_PATCHES = slice(_NODES.stop, _NODES.stop + patches.SIZE)
# Small differences between two nodes that move far together. A network is slow to find them by itself.
_GAPS = (
    (160, 144), (158, 153),  # the eye's opening
    (13, 14), (81, 178),  # the mouth's
    (37, 82), (87, 84),  # the lips' thickness
    (17, 200), (2, 0), (61, 0),  # lip to chin, nose to lip, and the lips' curve
)  # fmt: skip
_ABOVE, _BELOW = (nodes_at(*vertices).ravel() for vertices in zip(*_GAPS, strict=True))
FEATURE_COUNT = _PATCHES.stop + len(_ABOVE)
IS_APPEARANCE = np.isin(np.arange(FEATURE_COUNT), np.arange(FEATURE_COUNT)[_PATCHES])
PART_OF_FEATURE = np.concatenate(
    [PART_OF_NODE.repeat(2), patches.PART_OF_PATCH.repeat(len(patches.QUALITIES)), PART_OF_NODE[_BELOW]]
)
_TWIN = np.concatenate(
    [
        (2 * MIRROR_NODE[:, None] + [0, 1]).ravel(),
        _PATCHES.start + np.roll(np.arange(patches.SIZE), patches.SIZE // 2),
        _PATCHES.stop + np.roll(np.arange(len(_ABOVE)), len(_GAPS)),
    ]
)
_SIGN = np.ones(FEATURE_COUNT, np.float32)
_SIGN[_NODES][::2] = -1


def assembled(nodes: FloatArray, looks: FloatArray) -> FloatArray:
    """Nodes (frames, nodes, 2) and appearance, or changes of both, in the order of the features."""
    gaps = nodes[:, _BELOW, 1] - nodes[:, _ABOVE, 1]
    return np.hstack([nodes.reshape(len(nodes), -1), looks, gaps], dtype=np.float32)


def describe(face: Evidence) -> FloatArray:
    """Each frame by itself, shape (frames, FEATURE_COUNT); NaN where a part was not tracked."""
    described = assembled(face.track.still_nodes, face.channels["appearance"])
    described[face.track.part_confidence[:, PART_OF_FEATURE] <= ROUGH] = np.nan
    return described


def mirrored(features: FloatArray) -> FloatArray:
    """The features of the face's mirror image."""
    return features[..., _TWIN] * _SIGN


def nodes_of(described: FloatArray) -> FloatArray:
    return described[..., _NODES].reshape(*described.shape[:-1], NODE_COUNT, 2)
