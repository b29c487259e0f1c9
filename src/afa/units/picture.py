"""The channel `picture`: the last features of the two networks that look at a face.

A network runs only when its view has changed, and its features are carried over the frames between. So a
still face costs nothing, and keeps exactly the same grades.
"""

import threading
from collections import Counter
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from afa.arrays import FloatArray, Image
from afa.fingerprint import sha256_of
from afa.tracking.crop import all_inside
from afa.tracking.face_tracker import Sighting
from afa.tracking.topology import nodes_at
from afa.units.views import FEATURES, VIEWS, View, evened, to_mean_face

SHAPE = (len(VIEWS), 2, FEATURES)  # each view's right half, then its left
SIZE = int(np.prod(SHAPE))
NETWORKS = {
    "upper": Path(__file__).parents[1] / "model" / "upper.onnx",
    "lower": Path(__file__).parents[1] / "model" / "lower.onnx",
}
# A view is looked at again once a pixel of its thumbnail has changed by this share of the brightness: at
# once for a large change, and after some frames for one that is just above the noise.
CHANGE, LEAST_CHANGE = 0.08, 0.03
_LEVEL = 3  # of the crop's pyramid, from which thumbnails are cut
_THUMBNAIL = 0.25  # of a view's size
_CORES = {"upper": nodes_at(33, 133), "lower": nodes_at(61, 13)}  # a half without these has left the picture
_loaded = threading.local()  # a cv2.dnn net keeps its input, so threads cannot share one


@cache
def version() -> str:
    """Features mean something only to heads that were fitted to the same networks."""
    return sha256_of(*NETWORKS.values())[:16]


class Reader:
    def __init__(self) -> None:
        self._features = np.zeros(SHAPE, np.float32)
        self._seen: dict[str, Image] = {}
        self._waited = Counter[str]()

    def __call__(self, sighting: Sighting) -> FloatArray:
        crop, to_face = sighting.fit.crop, to_mean_face(sighting.fit.nodes)
        for features, (name, view) in zip(self._features, VIEWS.items(), strict=True):
            thumbnail = _thumbnail(view, crop.pyramid[_LEVEL], to_face)
            self._waited[name] += 1
            enough = max(CHANGE / self._waited[name], LEAST_CHANGE)
            if name not in self._seen or cv2.norm(thumbnail, self._seen[name], cv2.NORM_INF) > enough:
                self._seen[name], self._waited[name] = thumbnail, 0
                features[:] = _run(name, view.halves(evened(view.cut(crop.pyramid[0], to_face))))
        found = self._features.copy()
        if not all_inside(sighting.nodes, crop.picture_size):
            for halves, cores in zip(found, _CORES.values(), strict=True):
                middles = sighting.nodes[cores].mean(axis=1)
                halves[((middles < 0) | (middles > crop.picture_size)).any(axis=1)] = np.nan
        return found.ravel()


def _thumbnail(view: View, level: Image, to_face: FloatArray) -> Image:
    to_thumbnail = _THUMBNAIL * (view.from_mean_face @ to_face)[:2] * (2**_LEVEL, 2**_LEVEL, 1)
    width, height = (round(_THUMBNAIL * length) for length in view.size)
    # Its border is the background's, which moves by itself.
    small = cv2.warpAffine(level, to_thumbnail, (width, height), borderMode=cv2.BORDER_REPLICATE)[2:-2, 2:-2]
    return small / (cv2.mean(small)[0] + 10)


def _run(name: str, halves: FloatArray) -> FloatArray:
    if not hasattr(_loaded, name):
        # From a buffer, because OpenCV cannot open every path on Windows.
        setattr(_loaded, name, cv2.dnn.readNetFromONNX(np.frombuffer(NETWORKS[name].read_bytes(), np.uint8)))
    network = getattr(_loaded, name)
    network.setInput(halves)
    return network.forward()
