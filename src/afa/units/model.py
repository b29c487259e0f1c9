"""A trained unit model: a small network for each region, which grades the right side of a face.

The left side is the right side of the mirror image, so the model has no bias to either.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from afa.arrays import BoolArray, FloatArray, IntArray
from afa.tracking.topology import PARTS
from afa.units.baseline import Baseline
from afa.units.evidence import Evidence
from afa.units.movement import PART_OF_FEATURE, describe, mirrored
from afa.units.scale import MAXIMUM, PLAIN_STRETCH, SIDED, UNITS, column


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
    "lower": Region((9, 10, 12, 14, 15, 17, 20, 23, 24, 25, 26, 27), "mouth", ("nose", "mouth")),
}
EVEN = 1.0  # grades; sides that differ by less are left as they are
_SIDED = list(map(column, SIDED))
_BILATERAL = [column(unit) for unit in UNITS if unit not in SIDED]


class Network(NamedTuple):
    """One hidden layer of rectifiers, beside a linear path that carries on beyond the training data."""

    hidden: FloatArray  # (inputs, width)
    hidden_bias: FloatArray
    output: FloatArray  # (width, units)
    direct: FloatArray  # (inputs, units)
    bias: FloatArray

    def activations(self, inputs: FloatArray) -> FloatArray:
        return np.maximum(inputs @ self.hidden + self.hidden_bias, 0)

    def outputs(self, inputs: FloatArray, activations: FloatArray) -> FloatArray:
        return activations @ self.output + inputs @ self.direct + self.bias


@dataclass(frozen=True)
class UnitModel:
    units: tuple[int, ...]  # those that it has learned
    networks: dict[str, Network]  # by region
    outputs: dict[str, tuple[int, ...]]  # the unit of each; so a model outlives the adding of a unit

    def grade(self, face: Evidence, baseline: Baseline) -> FloatArray:
        return self.grade_movement(describe(face) - baseline.description)

    def grade_movement(self, features: FloatArray) -> FloatArray:
        """Shape (frames, right and left, `UNITS`), with NaN for a hidden part or a unit that it lacks.

        One frame cannot tell a blink from closed eyes, so 43 and 45 are equal until they are postprocessed.
        """
        grades = np.stack([self._right_side(view) for view in (features, mirrored(features))], axis=1)
        # A one-sided action drags the other side along, so a plain difference is larger than it looks.
        grades[..., _SIDED] -= np.fmax(grades[:, ::-1, _SIDED] - grades[..., _SIDED] - EVEN, 0)
        both = grades[..., _BILATERAL]
        grades[..., _BILATERAL] = (np.fmax(both, both[:, ::-1]) + np.fmin(both, both[:, ::-1])) / 2
        grades[..., column(45)] = grades[..., column(43)]
        grades[..., [unit not in self.units for unit in UNITS]] = np.nan
        grades[..., column(26)] *= ~(grades[..., column(27)] >= PLAIN_STRETCH)
        return np.clip(grades, 0, MAXIMUM)

    def scaled(self, gains: Mapping[int, float]) -> UnitModel:
        """The model whose grades of some units are so many times higher."""
        networks = {}
        for name, network in self.networks.items():
            own = np.array([gains.get(unit, 1) for unit in self.outputs[name]], np.float32)
            networks[name] = network._replace(
                output=own * network.output, direct=own * network.direct, bias=own * network.bias
            )
        return replace(self, networks=networks)

    def _right_side(self, features: FloatArray) -> FloatArray:
        grades = np.full((len(features), len(UNITS)), np.nan, np.float32)
        for name, network in self.networks.items():
            region = REGIONS[name]
            inputs = np.nan_to_num(features[:, region.inputs])
            outputs = network.outputs(inputs, network.activations(inputs))
            outputs[~region.is_measured(features)] = np.nan
            grades[:, list(map(column, self.outputs[name]))] = outputs
        return grades
