"""How patches of a tracked face look: what shows an action where no node moves, such as furrows and teeth."""

import cv2
import numpy as np

from afa.arrays import FloatArray
from afa.tracking.face_tracker import Sighting
from afa.tracking.topology import MEAN_NODES, OPENING_TRIANGLES, PART_OF_NODE, TRIANGLES, nodes_at

# A patch is the triangles whose corners are all among these vertices of the right side, or their twins.
PATCHES = {
    "inner_forehead": (108, 151, 9, 65),
    "outer_forehead": (104, 108, 65, 52, 53, 71),
    "glabella": (108, 9, 55, 168),
    "upper_lid": (33, 160, 158, 133, 29, 28),
    "eye": (33, 160, 158, 133, 153, 144),
    "crows_feet": (46, 33, 143, 117),
    "lower_lid": (33, 144, 153, 133, 229, 231),
    "cheek": (229, 231, 101, 117),
    "nose_flank": (168, 133, 188, 195, 198, 231),
    "upper_fold": (198, 101, 129, 206, 98),
    "lower_fold": (206, 187, 212, 61, 40),
    "above_lip": (98, 2, 164, 167, 37, 0, 39),
    "upper_lip": (40, 39, 37, 0, 80, 81, 82, 13),
    "mouth_middle": (81, 82, 13, 178, 87, 14),
    "mouth_side": (61, 80, 88, 81, 178),
    "lower_lip": (91, 181, 84, 17, 88, 178, 87, 14),
    "below_corner": (61, 212, 91, 211),
    "below_lip": (181, 84, 17, 200, 201),
    "chin_boss": (201, 200, 175, 171),
}
QUALITIES = ("brightness", "vertical_lines", "horizontal_lines")
SHAPE = (2, len(PATCHES), len(QUALITIES))  # the right side, then the left
SIZE = int(np.prod(SHAPE))

_LEVEL = 1  # the eye corners are 64 px apart: furrows still show, and most sensor noise is gone
_FLOORS = np.array([0.15, 0.015, 0.015], np.float32)  # shares of the face's brightness; less is noise
_ACROSS = np.array([[1, -2, 1]], np.float32)
_ALL_TRIANGLES = np.vstack([TRIANGLES, OPENING_TRIANGLES])
_NODES = [[nodes_at(*vertices)[side] for vertices in PATCHES.values()] for side in (0, 1)]
_MEMBERS = np.array([np.isin(_ALL_TRIANGLES, nodes).all(axis=1) for side in _NODES for nodes in side])
_TRIANGLES, _MEMBERS = _ALL_TRIANGLES[_MEMBERS.any(axis=0)], _MEMBERS[:, _MEMBERS.any(axis=0)]
# The corners' shares in fifteen places of a triangle, which are the same whichever corner comes first.
_SHARES = (np.array([(u, v, 4 - u - v) for u in range(5) for v in range(5 - u)], np.float32) + 1 / 3) / 5
_AVERAGING = (_MEMBERS / _MEMBERS.sum(axis=1, keepdims=True)).astype(np.float32)
_ON_CHEEKS = np.tile([name in ("cheek", "nose_flank", "upper_fold") for name in PATCHES], 2)
_EXPOSURE = (_ON_CHEEKS / _ON_CHEEKS.sum()).astype(np.float32)
CENTRES = np.array([MEAN_NODES[nodes].mean(axis=0) for side in _NODES for nodes in side])
PART_OF_PATCH = np.array([[np.bincount(PART_OF_NODE[nodes]).argmax() for nodes in side] for side in _NODES])


def read(sighting: Sighting) -> FloatArray:
    """The log of each patch's qualities, as shares of the cheeks' brightness: `SHAPE`, flattened."""
    fit = sighting.fit
    grey = fit.crop.pyramid[_LEVEL]
    lines = (np.abs(cv2.filter2D(grey, -1, across)) for across in (_ACROSS, _ACROSS.T))
    x, y = _SHARES @ (fit.nodes.T / 2**_LEVEL)[:, _TRIANGLES.T]
    read = cv2.remap(cv2.merge([grey, *lines]), x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    patches = _AVERAGING @ read.mean(axis=0)
    return np.log(patches / (_EXPOSURE @ patches[:, 0] + 1) + _FLOORS).ravel()
