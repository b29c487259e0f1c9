"""The last step of grading, and a lab's own version of it for some units."""

from typing import NamedTuple

import numpy as np

from afa.arrays import FloatArray
from afa.units.scale import MAXIMUM, TRACE, column

_RAMP = 4  # logits, from a trace to a unit's full grade, and from a trace to 0
_MOST_LOGITS = 8  # beyond which one says no more


class Cues(NamedTuple):
    """What a model makes of some frames. All but `picture` have shape (frames, right and left, units)."""

    logit: FloatArray  # of presence, from picture and movement together
    size: FloatArray  # the grade of a unit that is plainly present
    shown: FloatArray  # the picture's own logit
    moved: FloatArray  # the grade of movement alone
    picture: FloatArray  # (frames, inputs): the heads' inputs, as the mean of both halves

    def of_unit(self, unit: int) -> FloatArray:
        """Shape (frames, right and left, `CUE_COUNT`)."""
        logit, size, shown, moved = (own[..., column(unit)] for own in self[:4])
        logits = (own.clip(-_MOST_LOGITS, _MOST_LOGITS) for own in (logit, shown))
        return np.stack([size, graded(logit, size), np.nan_to_num(moved), *logits], axis=-1)


CUE_COUNT = 5


def graded(logit: FloatArray, size: FloatArray) -> FloatArray:
    return TRACE + np.clip(logit / _RAMP, -1, 1) * np.where(logit < 0, TRACE, size - TRACE)


class Tuning(NamedTuple):
    """Linear in one unit's cues. The last of the picture's inputs is 1, and so its weight is the bias."""

    presence: FloatArray  # (cues + inputs,)
    size: FloatArray  # (cues + 1,)

    def grades(self, cues: Cues, unit: int) -> FloatArray:
        own = cues.of_unit(unit)
        logit = own @ self.presence[:CUE_COUNT] + (cues.picture @ self.presence[CUE_COUNT:])[:, None]
        return graded(logit, np.clip(own @ self.size[:-1] + self.size[-1], TRACE, MAXIMUM))
