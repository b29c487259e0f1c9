"""What one picture shows: linear heads on the features of the picture networks."""

from typing import NamedTuple

import numpy as np

from afa.arrays import FloatArray
from afa.units import picture
from afa.units.scale import COVERABLE, SIDED, UNITS, mean_of_sides
from afa.units.views import VIEWS

EVEN = 2.5  # logits; in an even action, a half lies within so much of the two's mean
_IS_SIDED = np.isin(UNITS, SIDED)
PART_OF_UNIT = np.array(
    [next(at for at, own in enumerate(COVERABLE.values()) if unit in own) for unit in UNITS]
)
_VIEW_OF_PART = [
    next(at for at, view in enumerate(VIEWS.values()) if part in view.parts) for part in COVERABLE
]


class Seen(NamedTuple):
    """Each has shape (frames, right and left, units or parts), with NaN where there is no picture."""

    presence: FloatArray  # logits
    grade: FloatArray  # that a unit has if it is present
    hidden: FloatArray  # logits, for each of `COVERABLE`


def inputs_of(channel: FloatArray) -> FloatArray:
    """The features of each half from both views, and a 1: shape (frames, right and left, inputs)."""
    halves = channel.reshape(-1, *picture.SHAPE).swapaxes(1, 2).reshape(len(channel), 2, -1)
    return np.concatenate([halves, np.ones((len(channel), 2, 1))], axis=2, dtype=np.float32)


class Heads(NamedTuple):
    """Each has a row for each input, and a column for each unit or part. A unit that it lacks is NaN."""

    presence: FloatArray
    grade: FloatArray
    hidden: FloatArray
    iris: FloatArray  # from the middle of the eye, towards the nose and down, in tenths of its width

    def read(self, channel: FloatArray) -> Seen:
        inputs = np.nan_to_num(inputs_of(channel))
        gone = np.isnan(channel.reshape(-1, *picture.SHAPE)[..., 0][:, _VIEW_OF_PART]).swapaxes(1, 2)
        presence, grade = (np.where(gone[..., PART_OF_UNIT], np.nan, inputs @ head) for head in self[:2])
        return Seen(presence, grade, np.where(gone, np.nan, inputs @ self.hidden))

    def iris_offsets(self, channel: FloatArray) -> FloatArray:
        """Shape (frames, right and left, 2): to the subject's left and down, in widths of an eye."""
        return np.nan_to_num(inputs_of(channel)) @ self.iris * [(0.1, 0.1), (-0.1, 0.1)]


def alike(logits: FloatArray) -> FloatArray:
    """Two halves judge better than one, so each takes their mean as far as it can."""
    return mean_of_sides(logits).clip(logits - EVEN, logits + EVEN)


def evened_sides(logits: FloatArray) -> FloatArray:
    """Of units. Only those that can be one-sided may differ."""
    return np.where(_IS_SIDED, alike(logits), mean_of_sides(logits))
