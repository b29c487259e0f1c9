"""Grades from movement alone: a small network for each region, which grades the right side of a face.

The left side is the right side of the mirror image, so the model has no bias to either.
"""

from typing import NamedTuple

import numpy as np

from afa.arrays import BoolArray, FloatArray, IntArray
from afa.tracking.topology import PARTS
from afa.units.movement import PART_OF_FEATURE, mirrored
from afa.units.scale import COVERABLE, MAXIMUM, SIDED, UNITS, column, mean_of_sides


class Region(NamedTuple):
    units: tuple[int, ...]
    needs: str  # the part without which they are not measured
    sees: tuple[str, ...]

    @property
    def inputs(self) -> IntArray:
        return np.flatnonzero(np.isin(PART_OF_FEATURE, [PARTS.index(part) for part in self.sees]))

    def is_measured(self, features: FloatArray) -> BoolArray:
        return np.isfinite(features[:, np.equal(PART_OF_FEATURE, PARTS.index(self.needs))]).sum(axis=1) > 0


# Neither region sees the other, so a unit is not inferred from the company that it kept in training.
REGIONS = {
    "upper": Region((1, 2, 4, 5, 6, 7, 43), "right_eye", ("right_eye", "left_eye", "nose")),
    "lower": Region(COVERABLE["mouth"], "mouth", ("nose", "mouth")),
}
EVEN = 1.0  # grades; sides that differ by less are left as they are
_SIDED = list(map(column, SIDED))
_BILATERAL = [column(unit) for unit in UNITS if unit not in SIDED]


class Network(NamedTuple):
    """One hidden layer of rectifiers, beside a linear path that carries on beyond the training data."""

    units: tuple[int, ...]  # of its outputs; so a model outlives the adding of a unit
    hidden: FloatArray  # (inputs, width)
    hidden_bias: FloatArray
    output: FloatArray  # (width, units)
    direct: FloatArray  # (inputs, units)
    bias: FloatArray

    def activations(self, inputs: FloatArray) -> FloatArray:
        return np.maximum(inputs @ self.hidden + self.hidden_bias, 0)

    def outputs(self, inputs: FloatArray, activations: FloatArray) -> FloatArray:
        return activations @ self.output + inputs @ self.direct + self.bias

    def sides(self, region: Region, features: FloatArray) -> FloatArray:
        """Shape (frames, right and left, `UNITS`); NaN for a hidden part, or a unit that it lacks."""
        grades = np.full((len(features), 2, len(UNITS)), np.nan, np.float32)
        for side, view in enumerate((features, mirrored(features))):
            inputs = np.nan_to_num(view[:, region.inputs])
            outputs = self.outputs(inputs, self.activations(inputs))
            outputs[~region.is_measured(view)] = np.nan
            grades[:, side, list(map(column, self.units))] = outputs
        # A one-sided action drags the other side along, so a plain difference is larger than it looks.
        grades[..., _SIDED] -= np.fmax(grades[:, ::-1, _SIDED] - grades[..., _SIDED] - EVEN, 0)
        grades[..., _BILATERAL] = mean_of_sides(grades[..., _BILATERAL])
        return np.clip(grades, 0, MAXIMUM)
