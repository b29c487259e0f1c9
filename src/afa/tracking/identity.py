"""Telling whether a face is the one that a template was made from.

Any two faces look alike once they are warped to one shape, except in their finest detail: creases, moles,
the hairs of the brows. That detail is compared with the reference and with a few recent views. Nothing here
can name a person, or know one in another recording's light.
"""

from collections import deque

import cv2
import numpy as np

from afa.arrays import FloatArray
from afa.face.detection import Square
from afa.face.geometry import resample
from afa.face.mesh import face_near, is_same_face, square_around
from afa.media.frames import Frame
from afa.tracking.fitting import Fit
from afa.tracking.samples import read_grey
from afa.tracking.template import Template
from afa.tracking.topology import TRIANGLES

# Above all 1,080 pairs of different London portraits, at two sizes.
SAME_PERSON = 0.66
# Shares of a head's contrast. Quick grimaces stay below both, and 98% of pairs of London portraits do not.
_SAME_HEAD, _SAME_SKIN = 0.42, 0.13
_BAND_PX = (1.0, 2.0)  # the detail is the difference of these two blurs
_RECENT_VIEWS = 3


def is_same_head(before: Frame, was_at: Square, now: Frame, is_at: Square) -> bool:
    """Whether two consecutive frames show one head, which a grimace or a quick turn has blurred or bent.

    It stays in its place, and keeps its hair, the colour of its skin and what lies behind it.
    """
    if (mesh := face_near(before.rgb(), was_at)) is not None:  # the template may have slipped
        was_at = square_around(mesh)
    one, other = (
        cv2.resize(
            resample(frame.rgb(), square.to_input(64), (64, 64)), (16, 16), interpolation=cv2.INTER_AREA
        )
        for frame, square in ((before, was_at), (now, is_at))
    )
    change = np.subtract(one, other, dtype=np.float32) / (one.std() + 1)
    skin = np.abs(change[5:11, 5:11].mean(axis=(0, 1))).max()
    return (
        is_same_face(was_at, is_at) and np.abs(change).max(axis=2).mean() < _SAME_HEAD and skin < _SAME_SKIN
    )


class Gallery:
    """Views of one face."""

    def __init__(self, template: Template, first: Fit) -> None:
        self._template = template
        self._first = _View(template, first)
        self._recent = deque[_View](maxlen=_RECENT_VIEWS)

    def remember(self, fit: Fit) -> None:
        self._recent.append(_View(self._template, fit))

    def resemblance(self, fit: Fit, *more: Fit) -> float:
        """The best correlation with any view or `more`. The worst part is left out: it may be hidden."""
        seen = _View(self._template, fit).detail()
        views = [self._first, *self._recent, *(_View(self._template, other) for other in more)]
        return max(
            float(np.sort(self._template.correlation(seen, view.detail(), 0))[1:].mean()) for view in views
        )


class _View:
    """A fit whose detail is worked out only if it is ever compared."""

    def __init__(self, template: Template, fit: Fit) -> None:
        self._image, self._nodes, self._samples = fit.crop.pyramid[0], fit.nodes, template.samples[0]
        self._detail: FloatArray | None = None

    def detail(self) -> FloatArray:
        if self._detail is None:
            fine, coarse = (cv2.GaussianBlur(self._image, (0, 0), sd) for sd in _BAND_PX)
            band = fine - coarse
            # Equalised, so that the eyes and lips, which everyone has, do not outweigh the skin.
            contrast = (
                cv2.GaussianBlur(band * band, (0, 0), 2 * _BAND_PX[1]) + (0.006 * coarse.mean() + 0.01) ** 2
            )
            self._detail = read_grey(
                band / np.sqrt(contrast), self._nodes, TRIANGLES, self._samples, 0.0, 0.0
            )
        return self._detail
