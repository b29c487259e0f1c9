"""What the unit model sees of a frame: where the nodes lie without head motion, and how the skin looks."""

from collections.abc import Iterable, Iterator

import numpy as np

from afa.arrays import FloatArray
from afa.media.frames import Frame
from afa.tracking.face_tracker import FaceTracker
from afa.tracking.sequence import track_of
from afa.tracking.topology import MIRROR_NODE, NODE_COUNT, PART_OF_NODE, nodes_at
from afa.tracking.track import Track
from afa.units import appearance as patches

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


def track_and_looks(followed: Iterable[tuple[Frame, FaceTracker]]) -> tuple[Track, FloatArray]:
    """What `follow_sequence` yields, as a track and the face's appearance on each frame; NaN while lost."""
    looks, lost = [], np.full(patches.SIZE, np.nan, np.float32)

    def noted() -> Iterator[tuple[Frame, FaceTracker]]:
        for frame, tracker in followed:
            looks.append(patches.appearance_of(tracker.sighting.fit) if tracker.sighting else lost)
            yield frame, tracker

    return track_of(noted()), np.array(looks)


def assembled(nodes: FloatArray, looks: FloatArray) -> FloatArray:
    """Nodes (frames, nodes, 2) and appearance, or changes of both, in the order of the features."""
    gaps = nodes[:, _BELOW, 1] - nodes[:, _ABOVE, 1]
    return np.hstack([nodes.reshape(len(nodes), -1), looks, gaps], dtype=np.float32)


def describe(track: Track, looks: FloatArray) -> FloatArray:
    """Each frame by itself, shape (frames, FEATURE_COUNT). `looks` has the appearance of each."""
    described = assembled(track.still_nodes, looks)
    described[track.part_confidence[:, PART_OF_FEATURE] <= 0] = np.nan
    return described


def features(track: Track, looks: FloatArray) -> FloatArray:
    """The features of a sequence that starts at rest, shape (frames, FEATURE_COUNT); NaN where hidden."""
    described = describe(track, looks)
    return described - described[0]


def mirrored(features: FloatArray) -> FloatArray:
    """The features of the face's mirror image."""
    return features[..., _TWIN] * _SIGN


def nodes_of(described: FloatArray) -> FloatArray:
    return described[..., _NODES].reshape(*described.shape[:-1], NODE_COUNT, 2)
